"""Named traits keep their axes, on a fit to simulated data with a known truth."""

import numpy as np
import pandas as pd
import pytest

from jlsm.posterior.frame.moments import joined, joined_draws
from jlsm.posterior.linear import block_logits
from tests.posterior.trait_fits import OPEN, confirmatory_fit, joint_fit

ROTATIONS = [None, "varimax", "oblimin", "promax"]


@pytest.mark.parametrize("rotation", ROTATIONS)
@pytest.mark.parametrize("standardized", [False, True])
def test_traits_come_first_unrotated_with_exact_zeros(rotation, standardized):
    fit, _ = joint_fit()
    table = fit.loadings(rotation, standardized, interval=0.9)
    assert list(table.index.unique("factor")) == ["a", "b", "F1", "F2"]
    outside = np.array([item[0] not in (factor, "o") for item, factor in table.index])
    assert (table[outside] == 0).all().all()
    assert (table["sd"][~outside] > 0).all()
    for method in (fit.loadings, fit.positions):
        pd.testing.assert_frame_equal(
            method(rotation, standardized)[["a", "b"]], method(None, standardized)[["a", "b"]]
        )


@pytest.mark.parametrize("rotation", ROTATIONS)
def test_a_view_keeps_the_predictors_the_products_and_the_shares(rotation):
    fit, _ = joint_fit()
    view, draws = fit.factor_view(rotation), fit.sample()
    centred = draws.position - draws.position.mean(axis=1, keepdims=True)
    scores = view.place(draws.position)
    np.testing.assert_allclose(scores @ view.loading.mT, centred @ draws.loading.mT, atol=1e-4)
    weights = np.pad(draws.similarity, [(0, 0), (0, 2)], constant_values=1)[:, None]
    np.testing.assert_allclose(
        scores @ view.tie_weights @ scores.mT, centred * weights @ centred.mT, atol=1e-3
    )
    shares = fit.factors(rotation)
    assert shares["items"].sum() == pytest.approx(fit.communalities().mean(), abs=1e-5)
    assert shares["ties"].sum() == pytest.approx(fit.factors()["ties"].sum())
    assert (fit.factors(rotation, interval=0.99).loc[["a", "b"], "lower"][::2] >= 0).all()


def test_factors_are_net_of_the_traits_and_loadings_on_traits_are_total():
    fit, truth = joint_fit()
    scores = fit.factor_view(standardized=True).place(fit.sample().position)
    assert np.abs((scores.mT @ scores / scores.shape[1]).mean(axis=0)[:2, 2:]).max() < 0.06
    assert (fit.factor_correlations().loc[["a", "b"], ["F1", "F2"]] == 0).all().all()
    assert np.corrcoef(fit.positions()["a"], truth.scores[:, 0])[0, 1] > 0.8
    assert fit.loadings("oblimin", True).loc[OPEN].mean()[["a", "F1"]].tolist() == pytest.approx(
        [0.4, 0.7], abs=0.15
    )


def test_traits_are_standardised_by_the_population():
    fit, _ = joint_fit()
    np.testing.assert_allclose(fit.factor_view().covariance[:, [0, 1], [0, 1]], 1, atol=1e-5)
    fit, _ = confirmatory_fit()
    row = fit.factor_correlations(interval=0.9).loc["a", "b"]
    assert row["sd"] == pytest.approx(fit.draws.position_covariance[..., 0, 1].std())


def test_the_export_keeps_the_logits_and_has_the_traits_effects():
    fit, _ = joint_fit()
    exported = fit.to_inference_data(prior="answers")
    found = {name: joined(x.to_numpy()) for name, x in exported.posterior.data_vars.items()}
    weights = np.pad(found["similarity"], [(0, 0), (0, 2)], constant_values=1)[:, None]
    logits = found["position"] * weights @ found["position"].mT
    logits += found["sender"][..., None] + found["receiver"][:, None]
    nodes = np.arange(len(fit.dataset.nodes))
    raw = block_logits(joined_draws(fit.draws), fit.dataset.network, nodes, nodes)[0]
    np.testing.assert_allclose(logits, raw, atol=1e-3)
    np.testing.assert_allclose(found["sender"].mean(axis=0), fit.socialities()["sender"], atol=1e-4)
    for group in (exported.posterior, exported.prior):
        assert list(group["factor"].to_numpy()) == ["a", "b", "F1", "F2"]
        assert (group["loading"].sel(item="a1", factor=["b", "F1", "F2"]) == 0).all()
        assert list(group["regression"].to_numpy()) == ["a ~ age"]
        assert group["curvature"].dims[2:] == ("role", "trait")
        for name in ("similarity", "popularity", "activity", "likeness"):
            assert list(group[name]["trait"].to_numpy()) == ["a", "b"]
        np.testing.assert_allclose(group["trait_correlation"][..., 0, 0], 1, atol=1e-4)


def test_a_target_is_for_the_unnamed_factors_alone():
    fit, _ = joint_fit()
    target = pd.DataFrame({"rest": 0.7}, OPEN)
    table = fit.loadings("target", True, target=target)
    assert list(table) == ["a", "b", "rest", "F2"]
    whole = fit.loadings("target", True, target=target.reindex(table.index))
    pd.testing.assert_frame_equal(table, whole)
    with pytest.raises(ValueError, match="Traits are never rotated"):
        fit.loadings("target", target=target.assign(a=0.5))


def test_every_trait_needs_an_anchor():
    fit, _ = joint_fit()
    with pytest.raises(ValueError, match="None loads on 'b'"):
        fit.trait_shifts(["a1", "a2", "a3", "a4"])
    assert (fit.trait_shifts(["a1", "b1", *OPEN])["sd"] > 0).all()


def test_everything_works_with_traits_and_no_unnamed_factor(tmp_path):
    fit, _ = confirmatory_fit()
    assert fit.dimension == 0
    assert list(fit.positions("oblimin")) == list(fit.reliability().index) == ["a", "b"]
    assert list(fit.score(fit.dataset.table.head(2))) == ["a", "b"]
    assert fit.item_curves(["b2"]).index.unique("factor").tolist() == ["b"]
    assert (fit.information(by="item").loc["a", "b1"] == 0).all()
    assert "difficulty" in fit.item_parameters().loc["b2"].index
    assert "trait_correlation" in fit.to_inference_data().posterior
    assert "Standardised loadings" in fit.summary()
    fit.report(tmp_path / "report.html", checks=False)
    assert "Trait correlations" in (tmp_path / "report.html").read_text("utf-8")
