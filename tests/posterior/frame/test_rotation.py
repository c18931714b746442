import numpy as np
import pandas as pd
import pytest
from statsmodels.multivariate.factor_rotation import rotate_factors

from jlsm import simulate
from tests.posterior.synthetic import ordinal_items, synthetic

PATTERN = np.kron(np.diag([0.8, 0.7, 0.5]), np.ones((4, 1)))
CORRELATIONS = np.array([[1, 0.4, -0.2], [0.4, 1, 0.3], [-0.2, 0.3, 1]])


def simple_structure(noise=0.0, network=True):
    """A fit whose standardised pattern and factor correlations are the two above."""
    white = np.random.default_rng(0).normal(size=(100, 3))
    white = np.linalg.qr(white - white.mean(axis=0)).Q * 10
    scores = white @ np.linalg.cholesky(CORRELATIONS).T
    slopes = PATTERN / np.sqrt(1 - PATTERN**2)
    scale = np.array([2, 1, 0.5])
    fit, _ = synthetic(
        ordinal_items(12),
        nodes=100,
        dimension=3,
        position=scores * scale,
        loading=slopes / scale,
        noise=noise,
        network=network,
    )
    return fit, scores, slopes


@pytest.mark.parametrize("network", [True, False])
def test_oblimin_finds_the_pattern_correlations_and_scores(network):
    fit, scores, slopes = simple_structure(network=network)
    np.testing.assert_allclose(fit.loadings("oblimin", standardized=True), PATTERN, atol=2e-3)
    np.testing.assert_allclose(fit.loadings("oblimin"), slopes, atol=2e-3)
    np.testing.assert_allclose(fit.factor_correlations(), CORRELATIONS, atol=2e-3)
    np.testing.assert_allclose(fit.positions("oblimin"), scores, atol=1e-2)
    np.testing.assert_allclose(fit.communalities(), (PATTERN**2).sum(axis=1), atol=1e-5)


def test_promax_gives_the_pattern_and_not_the_structure():
    fit, _, _ = simple_structure()
    np.testing.assert_allclose(fit.loadings("promax", True), PATTERN, atol=0.01)
    np.testing.assert_allclose(fit.factor_correlations("promax"), CORRELATIONS, atol=0.02)


@pytest.mark.parametrize(("ours", "theirs"), [("varimax", "varimax"), ("oblimin", "quartimin")])
def test_criteria_agree_with_statsmodels(ours, theirs):
    fit, _ = synthetic(ordinal_items(10), dimension=3, noise=0)
    expected, _ = rotate_factors(fit.loadings(standardized=True).to_numpy(), theirs)
    found = fit.loadings(ours, standardized=True).to_numpy()
    gaps = np.abs(np.abs(found)[:, :, None] - np.abs(expected)[:, None]).max(axis=0)
    assert gaps.min(axis=1).max() < 2e-3


@pytest.mark.parametrize("rotation", [None, "varimax", "oblimin", "promax"])
def test_rotation_changes_no_predictor_and_no_total(rotation):
    fit, scores, slopes = simple_structure()
    found = fit.positions(rotation).to_numpy() @ fit.loadings(rotation).to_numpy().T
    np.testing.assert_allclose(found, scores @ slopes.T, atol=1e-3)
    np.testing.assert_allclose(fit.factors(rotation).sum(), fit.factors().sum(), atol=1e-5)
    assert fit.factors(rotation)["items"].sum() == pytest.approx(fit.communalities().mean())


def test_noisy_draws_keep_their_order_and_signs():
    table = simple_structure(noise=0.08)[0].loadings("oblimin", True, interval=0.9)
    assert table["sd"].between(0.005, 0.15).all()
    assert (table["lower"] < PATTERN.ravel() + 0.02).all()
    assert (table["upper"] > PATTERN.ravel() - 0.02).all()


def test_a_target_sets_names_order_and_signs_and_is_matched_by_label():
    fit, _, _ = simple_structure()
    wanted = pd.DataFrame(PATTERN[:, ::-1] * [1, -1, 1], fit.loadings().index, list("cba"))
    target = wanted.copy()
    target.iloc[1::4] = target.iloc[1::4].where(target == 0)
    found = fit.loadings("target", True, target=target.iloc[::-1])
    pd.testing.assert_frame_equal(found, wanted, atol=2e-3, check_names=False)
    orthogonal = fit.factor_correlations("orthogonal_target", target=wanted.to_numpy())
    np.testing.assert_allclose(orthogonal, np.eye(3), atol=1e-6)


def test_new_positions_are_placed_like_known_ones():
    fit, _, _ = simple_structure(noise=0.05)
    view = fit.factor_view("oblimin")
    placed = view.place(fit.take(view.chosen).position[:, :5]).mean(axis=0)
    np.testing.assert_allclose(placed, fit.positions("oblimin").iloc[:5])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"rotation": "geomin"}, "one of .*varimax"),
        ({"rotation": PATTERN}, "one of .*varimax"),
        ({"rotation": "target"}, "both or neither"),
        ({"target": PATTERN}, "both or neither"),
        ({"rotation": "target", "target": PATTERN[:, :2]}, "12 by 3"),
        ({"rotation": "target", "target": pd.DataFrame(PATTERN)}, "no row for the items .*q0"),
        ({"rotation": "target", "target": np.full((12, 3), "high")}, "finite numbers"),
        ({"rotation": "target", "target": PATTERN * [1, 1, 0]}, "needs a non-zero loading"),
    ],
)
def test_bad_rotations_are_explained(arguments, message):
    with pytest.raises(ValueError, match=message):
        simple_structure()[0].loadings(**arguments)


def test_rotation_needs_items_but_not_one_for_each_factor():
    with pytest.raises(ValueError, match="needs items"):
        synthetic(())[0].positions("varimax")
    fit, _ = synthetic(ordinal_items(2), dimension=3, noise=0)
    assert (fit.factors("varimax")["items"] > 1e-6).tolist() == [True, True, False]


def test_factors_that_no_item_measures_stay_out_of_a_rotation():
    simulated = simulate(150, 10, dimension=4, tie_only_factors=2, seed=1)
    options = {"chains": 2, "warmup": 300, "draws": 300, "seed": 1, "progress": False}
    fit = simulated.model(dimension=4).fit(**options, n_jobs=1)
    assert (fit.loadings("oblimin", standardized=True).abs().max() > 0.3).tolist() == [1, 1, 0, 0]
    assert fit.reliability("oblimin")["with_network"].min() > 0.9
    np.testing.assert_allclose(fit.factor_correlations("oblimin").iloc[:2, 2:], 0, atol=1e-6)
