from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

from jlsm.core.dataset import Item
from jlsm.families.items import FAMILIES
from jlsm.fit import Fit
from tests.posterior.synthetic import MIXED, ordinal_items, synthetic


def test_shares_are_those_of_the_simulated_variances():
    fit, truth = synthetic(ordinal_items(6), nodes=300, noise=0)
    products = truth.position @ truth.position.T
    logits = truth.sociality + truth.sociality.T + products
    common = (truth.position @ truth.loading.T).var(axis=0)
    shares = fit.factors().sum()
    assert shares["ties"] == pytest.approx(products.var() / (logits.var() + np.pi**2 / 3), 1e-4)
    assert shares["items"] == pytest.approx((common / (common + 1)).mean(), 1e-4)


def test_standardising_uses_each_familys_residual():
    fit, truth = synthetic(MIXED[:3], dimension=1, noise=0)
    slopes = truth.loading[:, 0] * truth.position.std()
    gaussian = fit.item_parameters().loc[("height", "residual_sd", ""), "mean"]
    expected = slopes / np.hypot(slopes, [gaussian, np.pi / np.sqrt(3), 1])
    found = fit.loadings(standardized=True)["F1"]
    np.testing.assert_allclose(found, expected * np.sign(expected.sum()), atol=1e-5)


def test_item_parameters_of_one_factor():
    fit, truth = synthetic(dimension=1, noise=0, loading=np.full((7, 1), 0.5))
    table, slope = fit.item_parameters(), 0.5 * truth.position.std()
    smokes = table.loc["smokes"].droplevel("level")
    assert smokes.loc["slope_F1", "mean"] == pytest.approx(slope, 1e-4)
    assert smokes.loc["intercept", "mean"] == pytest.approx(truth.intercept[1], 1e-4)
    assert smokes.loc["difficulty", "median"] == pytest.approx(-truth.intercept[1] / slope, 1e-4)
    assert (smokes["link"] == FAMILIES["binary"].link).all()
    mood = table.loc["mood"]
    np.testing.assert_allclose(
        mood.loc["difficulty", "median"], fit.thresholds().loc["mood"].dropna() / slope, rtol=1e-4
    )
    assert list(table.loc["office"].loc["slope_F1"].index) == ["north", "south", "west"]
    with_difficulty = table.xs("difficulty", level="parameter").index.unique("item")
    assert list(with_difficulty) == ["smokes", "mood", "music"]


def test_rotated_item_parameters_agree_with_the_other_tables():
    fit, _ = synthetic(shape=(2, 210))
    table = fit.item_parameters("varimax")["mean"]
    assert table["mood", "slope_F2", ""] == pytest.approx(fit.loadings("varimax").loc["mood", "F2"])
    np.testing.assert_allclose(table["music"]["threshold"], fit.thresholds().loc["music"])


def test_information_is_that_of_the_two_parameter_logistic_model():
    items = tuple(Item(name, "binary", (0, 1)) for name in "ab")
    fit, truth = synthetic(items, dimension=1, noise=0, loading=np.array([[0.5], [1.5]]))
    scores, slopes = np.array([-1.0, 0, 2]), truth.loading[:, 0] * truth.position.std()
    chance = expit(truth.intercept + scores[:, None] * slopes)
    expected = slopes**2 * chance * (1 - chance)
    np.testing.assert_allclose(fit.information(by="item", scores=scores), expected, rtol=1e-4)
    np.testing.assert_allclose(fit.information(scores=scores)["test"], expected.sum(1), rtol=1e-4)
    long = fit.information(by="item", scores=scores, interval=0.9)
    assert long.loc[("F1", 2.0, "b"), "upper"] == pytest.approx(expected[2, 1], 1e-3)


def test_information_follows_oblique_factors():
    items = tuple(Item(f"x{j}", "gaussian") for j in range(6))
    fit, _ = synthetic(items, noise=0)
    sd = fit.item_parameters().xs("residual_sd", level="parameter")["mean"].to_numpy()
    found = fit.information("oblimin", by="item", scores=[0.5])
    np.testing.assert_allclose(found, (fit.loadings("oblimin").T / sd) ** 2, atol=1e-3)


def test_reliability_with_and_without_the_network():
    items = tuple(Item(f"x{j}", "gaussian") for j in range(3))
    position = np.random.default_rng(3).normal(size=(1500, 1))
    fit, _ = synthetic(
        items, nodes=1500, dimension=1, position=position, loading=np.full((3, 1), 0.6), noise=0
    )
    parameters = fit.item_parameters()["mean"]
    precision = ((parameters[:, "slope_F1"] / parameters[:, "residual_sd"]) ** 2).sum()
    table = fit.reliability().loc["F1"]
    assert table["with_network"] == pytest.approx(1)
    assert table["without_network"] == pytest.approx(precision / (1 + precision), abs=0.03)


def test_reliability_is_the_share_of_variance_that_is_not_posterior_noise():
    fit, truth = synthetic(nodes=400, dimension=1, network=False, noise=0.5)
    variance = truth.position.var()
    assert fit.reliability().to_dict() == {
        "without_network": {"F1": pytest.approx(variance / (variance + 0.25), abs=0.01)}
    }


@pytest.fixture(scope="module")
def biased():
    """Age shifts both traits, and has an effect of its own on the last item."""
    loading = np.kron(np.eye(2), np.linspace(0.6, 1.2, 4)[:, None])
    effect = loading @ [[0.5], [-0.3]]
    effect[-1] += 0.4
    return synthetic(ordinal_items(8), covariates=True, loading=loading, effect=effect, noise=0.02)


def test_anchors_separate_a_trait_shift_from_item_bias(biased):
    fit, truth = biased
    anchors = [f"q{j}" for j in range(7)]
    table = fit.covariate_effects(anchors)
    np.testing.assert_allclose(table.loc["dif", "mean"], [0] * 7 + [0.4], atol=0.015)
    flagged = table.loc["dif"].query("lower > 0 or upper < 0")
    assert list(flagged.index) == [("q7", "age")]
    np.testing.assert_allclose(table.loc["total"], fit.covariate_effects())
    np.testing.assert_allclose(table.loc["total", "mean"], truth.effect[:, 0], atol=0.01)
    shifts = fit.trait_shifts(anchors, "oblimin")["mean"]
    np.testing.assert_allclose(shifts, [0.5, -0.3] / truth.position.std(axis=0), atol=0.015)


def test_an_anchors_units_do_not_change_the_other_items_bias():
    fit, _ = synthetic(tuple(Item(f"x{j}", "gaussian") for j in range(5)), covariates=True)
    units, draws = np.array([1000, 1, 1, 1, 1], dtype=np.float32), fit.draws
    rescaled = replace(
        draws,
        loading=draws.loading * units[:, None],
        covariate_effect=draws.covariate_effect * units[:, None],
        own=draws.own + np.log(units),
    )
    other = Fit(fit.dataset, fit.specification, rescaled, fit.run)
    found, expected = (
        each.covariate_effects(["x0", "x1", "x2"]).loc["dif"] for each in (other, fit)
    )
    np.testing.assert_allclose(found.loc["x4"], expected.loc["x4"], atol=1e-4)


def test_bad_anchors_are_explained(biased):
    with pytest.raises(ValueError, match="no item 'q9'"):
        biased[0].covariate_effects(["q0", "q9"])
    with pytest.raises(ValueError, match="one anchor item for each factor"):
        biased[0].covariate_effects("q0")
    with pytest.raises(ValueError, match=r"Add covariate\(x\)"):
        synthetic()[0].covariate_effects()
