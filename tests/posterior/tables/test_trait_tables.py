"""Homophily, the traits' effects and omega, against the truth and against direct formulas."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats

from benchmarks.trait_data import simulate_traits
from jlsm.core.dataset import Network
from jlsm.fit import Fit
from tests.posterior.synthetic import synthetic
from tests.posterior.trait_fits import confirmatory_fit, joint_fit, short_fit


def altered(fit, draws=None, **of_dataset):
    draws = replace(fit.draws, **draws or {})
    return Fit(replace(fit.dataset, **of_dataset), fit.specification, draws, fit.run)


def across(ties, scores):
    source, target = ties.nonzero()
    return np.corrcoef(scores[source], scores[target])[0, 1]


def test_likeness_and_effects_recover_the_truth():
    fit, truth = joint_fit()
    table = fit.homophily()
    assert list(table) == ["mean", "sd", "lower", "upper", "chance"]
    assert list(table.index) == ["a", "b", "F1", "F2"]
    assert (abs(table["mean"][:2] - truth.likeness) < 3 * table["sd"][:2]).all()
    pd.testing.assert_frame_equal(fit.homophily("oblimin")[:2], table[:2])

    effects = fit.trait_effects()
    assert effects.index.names == ["trait", "effect"]
    assert list(effects.loc["a"].index) == ["similarity", "popularity", "activity", "age"]
    assert list(effects.loc["b"].index) == ["similarity", "popularity", "activity"]
    # One unit of age is half of its standard deviation.
    true = [-0.4, 0.4, -0.3, 0.2, 0, 0, 0]
    assert (abs(effects["mean"] - true) < 3 * effects["sd"]).all()
    assert (effects["sd"] < 0.15).all()


def test_rows_of_traits_use_the_draws_of_every_dimension():
    fit, _ = joint_fit()
    dimension = fit.draws.dimension.copy()
    dimension[0, :150] = 1
    mixed = altered(fit, {"dimension": dimension})
    pd.testing.assert_frame_equal(mixed.homophily()[:2], fit.homophily()[:2])
    pd.testing.assert_frame_equal(mixed.trait_effects(), fit.trait_effects())


@pytest.mark.parametrize("rotation", [None, "oblimin"])
@pytest.mark.parametrize("directed", [False, True])
def test_homophily_of_factors_is_the_correlation_in_each_draw(rotation, directed):
    fit, _ = synthetic(directed=directed)
    draws = fit.plausible_values(80, rotation=rotation)
    found = [[across(fit.dataset.network.ties, x) for x in one.to_numpy().T] for one in draws]
    table = fit.homophily(rotation, interval=0.5)
    np.testing.assert_allclose(table["mean"], np.mean(found, axis=0), atol=1e-6)
    np.testing.assert_allclose(table["upper"], np.quantile(found, 0.75, axis=0), atol=1e-6)


@pytest.mark.parametrize("directed", [False, True])
def test_chance_is_the_mean_over_permutations_even_with_hubs(directed):
    rng = np.random.default_rng(0)
    weight = np.linspace(0.1, 1, 30) ** 2
    ties = (rng.random((30, 30)) < np.outer(weight, weight)) & ~np.eye(30, dtype=bool)
    ties = sparse.csr_array(ties if directed else ties | ties.T)
    fit, _ = synthetic(directed=directed)
    fit = altered(fit, relations=(Network(ties, sparse.csr_array((30, 30), dtype=bool), directed),))
    scores = rng.normal(size=30)
    permuted = np.mean([across(ties, rng.permutation(scores)) for _ in range(4000)])
    assert fit.homophily()["chance"].iloc[0] == pytest.approx(permuted, abs=0.005)
    assert permuted < -1 / 29 - 0.01


def test_a_regressor_called_popularity_does_not_hide_the_effect_on_ties():
    fit, _ = joint_fit()
    renamed = altered(fit, regressors=(replace(fit.dataset.regressors[0], label="popularity"),))
    table = renamed.trait_effects()
    assert list(table.loc["a"].index) == ["similarity", "popularity", "activity", "~ popularity"]
    np.testing.assert_array_equal(table, fit.trait_effects())


def test_what_a_fit_lacks_is_refused():
    fit, _ = confirmatory_fit()
    with pytest.raises(ValueError, match="no network"):
        fit.homophily()
    with pytest.raises(ValueError, match="no network and no regressors"):
        fit.trait_effects()
    with pytest.raises(ValueError, match="no named traits"):
        synthetic()[0].trait_effects()
    assert "omega" not in synthetic()[0].reliability()
    assert synthetic(dimension=0)[0].homophily().empty


def test_omega_of_gaussian_items_with_a_reversed_one_and_a_cross_loading():
    arguments, truth = simulate_traits(300, network=False, loading=0.65)
    arguments["data"]["a2"] *= -10
    arguments["data"]["b1"] += truth.scores[:, 0]
    fit = short_fit(arguments | {"traits": "a =~ 'a[1-5]' + b1; b =~ 'b[1-5]'"})
    loadings, correlation = fit.loadings(standardized=True), fit.factor_correlations().to_numpy()
    for number, items in enumerate([loadings.index[:6], loadings.index[5:]]):
        keyed = loadings.loc[items].abs().to_numpy().sum(axis=0)
        variance = keyed @ correlation @ keyed + (1 - fit.communalities()[items]).sum()
        expected = (keyed @ correlation[number]) ** 2 / variance
        assert fit.reliability()["omega"].iloc[number] == pytest.approx(expected, abs=0.012)


def test_omega_of_ordinal_items_is_that_of_the_observed_sum():
    arguments, _ = simulate_traits(400, ("ordinal",) * 5, 1, network=False, loading=0.7)
    data = arguments["data"]
    data[data.columns[2:]] = data[data.columns[2:]].clip(3, 5)
    fit = short_fit(arguments)
    slopes, thresholds = fit.loadings().to_numpy(), fit.thresholds().to_numpy()
    scores, weights = np.polynomial.hermite_e.hermegauss(41)
    weights /= weights.sum()
    above = stats.norm.sf(thresholds[..., None] - slopes[..., None] * scores)
    mean, square = above.sum(axis=1), above[:, 0] + 3 * above[:, 1]
    true = np.cov(mean.sum(axis=0), aweights=weights, ddof=0)
    expected = true / (true + (square - mean**2).sum(axis=0) @ weights)
    assert fit.reliability().loc["a", "omega"] == pytest.approx(expected, abs=0.012)
    loadings = fit.loadings(standardized=True)["a"]
    assert loadings.sum() ** 2 / (loadings.sum() ** 2 + (1 - loadings**2).sum()) > expected + 0.05


def test_holzinger_agrees_with_lavaan(shared):
    data = pd.read_csv(shared / "data/holzinger/nodes.csv", index_col="id")
    traits = "visual =~ 'x[1-3]'; textual =~ 'x[4-6]'; speed =~ 'x[7-9]'"
    fit = short_fit({"attributes": "gaussian('x*')", "data": data, "traits": traits})
    lavaan = [0.772, 0.424, 0.581, 0.852, 0.855, 0.838, 0.570, 0.723, 0.665]
    np.testing.assert_allclose(fit.loadings(standardized=True).sum(axis=1), lavaan, atol=0.05)
    correlations = fit.factor_correlations().to_numpy()[np.triu_indices(3, 1)]
    np.testing.assert_allclose(correlations, [0.459, 0.471, 0.283], atol=0.05)
