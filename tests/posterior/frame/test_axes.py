"""One name is one axis, and a rotation keeps a single scale on a single factor."""

import numpy as np
import pandas as pd
import pytest

from jlsm.posterior.frame.moments import joined
from tests.posterior.synthetic import ordinal_items, synthetic

SLOPE = 0.7 / np.sqrt(1 - 0.7**2)


def one_scale(r, cross_loading=0.0):
    """Two factors of the ties, and a trait that correlates r with the first."""
    scores = np.random.default_rng(5).normal(size=(200, 3))
    weights, spread = np.array([r, 0, np.sqrt(1 - r**2)]), np.array([1, 1, 0.2])
    loading = np.tile(SLOPE * weights / spread / (scores @ weights).std(), (8, 1))
    loading[0, 1] = cross_loading
    fit, _ = synthetic(
        ordinal_items(8),
        nodes=200,
        dimension=3,
        position=scores * spread,
        loading=loading,
        noise=0.02,
    )
    return fit, scores @ weights


@pytest.mark.parametrize("r", [0, 0.4, 0.8])
def test_standardising_only_rescales_each_axis_in_every_draw(r):
    fit, _ = one_scale(r)
    position = joined(fit.draws.position)
    raw, standard = (fit.factor_view(standardized=x).place(position) for x in (False, True))
    np.testing.assert_allclose(raw / raw.std(axis=1, keepdims=True), standard, atol=1e-4)
    np.testing.assert_allclose(standard.mT @ standard / 200 - np.eye(3), 0, atol=1e-4)


@pytest.mark.parametrize("r", [0, 0.4, 0.8])
@pytest.mark.parametrize("rotation", [None, "varimax", "oblimin", "promax"])
def test_item_shares_are_the_mean_squared_standardised_loadings(r, rotation):
    fit, _ = one_scale(r)
    table = fit.loadings(rotation, standardized=True, interval=0.9)
    squares = (table["mean"] ** 2 + table["sd"] ** 2).groupby(level="factor").mean()
    np.testing.assert_allclose(fit.factors(rotation)["items"], squares, atol=1e-6)


def test_the_export_has_the_tables_axes():
    fit, _ = one_scale(0.8)
    exported = fit.to_inference_data().posterior.mean(["chain", "draw"])
    np.testing.assert_allclose(exported["position"], fit.positions(), atol=2e-3)
    np.testing.assert_allclose(exported["loading"], fit.loadings(), atol=2e-3)


@pytest.mark.parametrize("r", [0, 0.4, 0.8])
@pytest.mark.parametrize(
    "rotation", ["varimax", "oblimin", "promax", "target", "orthogonal_target"]
)
def test_one_factor_holds_the_scale(r, rotation):
    fit, trait = one_scale(r)
    turn = {"rotation": rotation, "target": np.full((8, 1), 0.5) if "target" in rotation else None}
    loadings = fit.loadings(standardized=True, **turn)
    np.testing.assert_allclose(loadings, [[0.7, 0, 0]] * 8, atol=0.01)
    assert np.corrcoef(fit.positions(**turn)["F1"], trait)[0, 1] > 0.999
    np.testing.assert_allclose(fit.factor_correlations(**turn), np.eye(3), atol=1e-6)
    shares = fit.factors(**turn)["ties"]
    assert (shares["F1"] < 0.01) == (r == 0)
    assert shares["F2"] > shares["F3"] > 0.03


@pytest.mark.parametrize(
    ("name", "names"), [("mood", ["mood", "F2", "F3"]), ("F3", ["F3", "F1", "F2"])]
)
def test_factors_that_a_target_leaves_out_get_names_of_their_own(name, names):
    fit, _ = one_scale(0.4)
    target = pd.DataFrame({name: 0.7}, fit.loadings().index)
    assert list(fit.factors("target", target=target).index) == names


def test_loadings_that_are_all_noise_are_not_rotated():
    fit, _ = synthetic(ordinal_items(6), loading=np.zeros((6, 2)))
    np.testing.assert_allclose(fit.positions("oblimin"), fit.positions(None, True), atol=1e-4)


def test_a_slight_but_certain_cross_loading_does_not_split_the_scale():
    loadings = one_scale(0, cross_loading=0.25)[0].loadings("varimax", standardized=True)
    np.testing.assert_allclose(loadings["F1"], 0.7, atol=0.02)
