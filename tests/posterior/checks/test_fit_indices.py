"""Fit indices against published values, maximum likelihood and known correlations."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, stats

from benchmarks.trait_data import simulate_traits
from jlsm import JLSM, simulate
from jlsm.posterior.checks.latent_correlations import (
    latent_correlations,
    ordered_scores,
    plain_scores,
)
from jlsm.posterior.checks.normal_deviance import NormalAnswers
from tests.posterior.oracle import FIVE, dataset_of, oracle

SHORT = {"chains": 2, "warmup": 200, "draws": 250, "seed": 1, "n_jobs": 1, "progress": False}


def test_holzinger_has_the_indices_of_lavaan(shared):
    data = pd.read_csv(shared / "data/holzinger/nodes.csv")
    traits = "visual =~ x1 + x2 + x3; textual =~ x4 + x5 + x6; speed =~ x7 + x8 + x9"
    table = JLSM(None, "gaussian('x*')", data, traits=traits).fit(**SHORT).fit_indices()
    assert list(table) == ["mean", "sd", "lower", "upper"]
    assert_allclose(table["mean"][["SRMR", "RMSEA", "CFI"]], [0.065, 0.092, 0.931], atol=0.015)


@pytest.mark.parametrize("correlation", [-0.5, 0.3, 0.9])
def test_latent_correlations_are_recovered_net_of_a_covariate(correlation):
    rng, size = np.random.default_rng(1), 200_000
    signs = np.array([1, 1, 1, np.sign(correlation)])
    truth = np.outer(signs, signs) * abs(correlation)
    np.fill_diagonal(truth, 1)
    latent, shift = rng.multivariate_normal(np.zeros(4), truth, size).T, rng.integers(3, size=size)
    seen = rng.random((4, size)) < 0.8
    scores = [plain_scores(5 * latent[0, seen[0]] + 3)]
    for row, cuts, kept in zip(latent[1:], [[2], [1], [0, 1.5, 2, 3]], seen[1:], strict=True):
        scores.append(ordered_scores(np.digitize(row + shift, cuts)[kept], 1.0 * shift[kept]))
    pairs = np.triu_indices(4, 1)
    assert_allclose(latent_correlations(seen, scores)[pairs], truth[pairs], atol=0.02)


@pytest.mark.parametrize(
    ("counts", "margins", "neither"),
    [([60, 20, 5, 15], [0.8, 0.65], 0.6), ([70, 20, 10, 0], [0.9, 0.8], 0.705)],
)
def test_two_binary_items_give_the_tetrachoric_correlation(counts, margins, neither):
    one, other = np.repeat([[0, 0, 1, 1], [0, 1, 0, 1]], counts, axis=1)
    scores = [ordered_scores(y, np.zeros(100)) for y in (one, other)]
    found = latent_correlations(np.ones((2, 100), bool), scores)[0, 1]
    normal = stats.multivariate_normal(cov=[[1, found], [found, 1]])
    assert normal.cdf(stats.norm.ppf(margins)) == pytest.approx(neither, abs=1e-4)


def test_the_deviance_and_its_least_value_use_every_answer():
    rng = np.random.default_rng(2)
    design = np.column_stack([np.ones(30), rng.normal(size=30)])
    y = rng.normal(size=(30, 2)) @ [[1, 0.6], [0, 1]] + design[:, 1:]
    y[:8, 0] = y[6:12, 1] = np.nan
    answers = NormalAnswers(y, design)

    def moments(x):
        root = np.array([[x[4], 0], [x[5], x[6]]])
        return x[:4].reshape(2, 2), root @ root.T

    start = np.array([0.1, 0.2, 0.3, 0.4, 1, 0.5, 2])
    effects, covariance = moments(start)
    log_density = sum(
        stats.multivariate_normal.logpdf(row[seen], mean[seen], covariance[seen][:, seen])
        for row, mean, seen in zip(y, design @ effects, ~np.isnan(y), strict=True)
        if seen.any()
    )
    constant = 46 * np.log(2 * np.pi)
    assert answers.deviance(effects, covariance) + constant == pytest.approx(-2 * log_density)
    least = optimize.minimize(lambda x: answers.deviance(*moments(x)), start).fun
    assert answers.saturated_deviance(effects, covariance) == pytest.approx(least, abs=1e-3)
    assert (answers.people, answers.moments) == (28, 7)


def test_a_true_model_fits_and_merged_traits_do_not():
    arguments, _ = simulate_traits(600, ("gaussian",) * 4, network=False, slope=0.6, loading=0.7)
    data, items = arguments["data"], [f"{name}{k}" for name in "ab" for k in range(1, 5)]
    data["income"] = data.age + data.sex
    data[items] = data[items].add(data.income, axis=0)
    data[items] = data[items].mask(np.random.default_rng(3).random((600, 8)) < 0.15)
    arguments["attributes"] += " + covariate(income)"
    true = JLSM(**arguments).fit(**SHORT).fit_indices()["mean"]
    assert true.SRMR < 0.04
    assert true.RMSEA < 0.04
    assert true.CFI > 0.97
    merged = JLSM(**arguments | {"traits": "both =~ " + " + ".join(items)})
    wrong = merged.fit(**SHORT).fit_indices()
    assert wrong.lower.SRMR > 0.08
    assert wrong.lower.RMSEA > 0.08
    assert wrong.upper.CFI < 0.85


def test_posterior_noise_does_not_count_as_misfit():
    simulated = simulate(3000, 6, 1, seed=4, network=False)
    exact = oracle(simulated, shape=(1, 500))
    loading = exact.draws.loading
    noisy = oracle(simulated, shape=(1, 500))
    noise = np.random.default_rng(4).normal(size=loading.shape)
    exact.draws = replace(exact.draws, loading=0.8 * loading)
    noisy.draws = replace(exact.draws, loading=loading * (0.8 + 0.1 * noise))
    found = [fit.fit_indices().loc["SRMR"] for fit in (exact, noisy)]
    assert found[1]["sd"] > 0.005
    assert found[1]["mean"] == pytest.approx(found[0]["mean"], abs=0.004)


def test_every_family_with_a_latent_response_is_reproduced_at_the_truth():
    simulated = simulate(20_000, FIVE, 2, seed=5, network=False, covariate_effects={"age": 0.8})
    fit = oracle(simulated)
    table = fit.fit_indices()
    assert list(table.index) == ["SRMR"]
    assert table["mean"].SRMR < 0.015
    assert table.equals(fit.fit_indices(items=[f"y{k}" for k in range(1, 7)]))
    assert list(fit.fit_indices(items=["y1", "y2"]).index) == ["SRMR", "RMSEA", "CFI"]
    with pytest.raises(ValueError, match="at least two items"):
        fit.fit_indices(items=["y1", "y7", "y8"])


def test_what_cannot_be_estimated_is_named(monkeypatch):
    simulated = simulate(20, 25, 1, seed=6, network=False)
    fit = oracle(simulated, dataset=dataset_of(simulated))
    with pytest.warns(UserWarning, match="RMSEA and CFI are left out"):
        assert list(fit.fit_indices().index) == ["SRMR"]
    monkeypatch.setattr("jlsm.posterior.checks.fit_indices._MOST_ITEMS", 24)
    with pytest.raises(ValueError, match="at most 24 items, not 25"):
        fit.fit_indices()
