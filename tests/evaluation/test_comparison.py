from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import logsumexp

from jlsm.evaluation.comparison import compare
from jlsm.evaluation.criteria import count_parameters, pointwise_criteria, summarise_draws
from jlsm.posterior.prediction.pointwise import draws_along_rows, log_likelihood
from jlsm.simulation import simulate
from tests.posterior.oracle import EVERYTHING, FIVE, dataset_of, oracle


def fitted(simulated, noise=0.3, converged=True, **changes):
    fit = oracle(simulated, shape=(2, 200), noise=noise, dataset=dataset_of(simulated, **changes))
    fit.verdict = SimpleNamespace(converged=converged)
    return fit


def summarised(values):
    return summarise_draws(draws_along_rows(values.T), values.shape[1])


@pytest.mark.filterwarnings("ignore")
def test_loo_and_pareto_k_match_arviz():
    import arviz as az

    fit = fitted(simulate(15, FIVE, 2, seed=1, **EVERYTHING), noise=0.5)
    theirs = az.loo(fit.to_inference_data(log_likelihood=True), pointwise=True, reff=1)
    ours = pointwise_criteria(fit, ("ties", "answers"), None)
    assert_allclose(ours.pareto_k, theirs.pareto_k, atol=1e-6)
    row = compare({"one": fit}).loc["one"]
    assert row.loo == pytest.approx(-2 * theirs.elpd)
    # ArviZ divides the variance by n - 1, and we by n.
    assert row.loo_se == pytest.approx(2 * theirs.se, rel=1 / row.observations)
    assert row.high_pareto_k == (theirs.pareto_k > theirs.good_k).sum() > 0
    assert "Pareto k" in row.warning


def test_loo_matches_exact_refits_of_a_normal_mean():
    rng = np.random.default_rng(2)
    y = rng.normal(size=10)
    values = stats.norm.logpdf(y[:, None], rng.normal(y.mean(), 10**-0.5, 20_000))
    exact = stats.norm.logpdf(y, (y.sum() - y) / 9, np.sqrt(1 + 1 / 9))
    assert_allclose(summarised(values)[0], exact, atol=0.03)


def test_a_constant_likelihood_is_its_own_loo_with_no_warning():
    assert_allclose(summarised(np.full((1, 200), -0.7))[:2], [[-0.7], [0]])


@pytest.mark.bounds
@pytest.mark.parametrize("count", [100, 333, 4001])
def test_sums_over_draws_keep_their_digits_from_narrow_to_wild_likelihoods(count):
    spread = np.array([1e-6, 0.1, 1, 30, 300, 1e4])[:, None]
    values = -3 - spread * np.random.default_rng(1).normal(size=(6, count)) ** 2
    loo, shape, fitted, mean, variance = summarised(values)
    assert_allclose(fitted, logsumexp(values, axis=1) - np.log(count), rtol=1e-11)
    assert_allclose([mean, variance], [values.mean(axis=1), values.var(axis=1, ddof=1)], rtol=1e-9)
    assert_allclose(loo[:2], np.log(count) - logsumexp(-values[:2], axis=1), atol=0.01)
    assert np.isfinite(loo).all()
    assert (shape[:2] < 0.7).all()
    assert (shape[3:] > 2).all()


def test_the_other_criteria_match_their_definitions():
    simulated = simulate(20, 4, 1, seed=3, network=False)
    fit = fitted(simulated, converged=False)
    values = log_likelihood(fit).reshape(400, 80)
    mean = (
        fit.sample().position.mean(axis=0) @ simulated.truth.loading.T + simulated.truth.intercept
    )
    deviance = -2 * stats.norm.logpdf(simulated.data, mean).sum()
    row = compare({"one": fit}).loc["one"]
    lppd = (logsumexp(values, axis=0) - np.log(400)).sum()
    assert row.waic == pytest.approx(-2 * (lppd - values.var(axis=0, ddof=1).sum()))
    assert row.dic == pytest.approx(-4 * values.mean(axis=0).sum() - deviance)
    assert row.parameters == 20 - 2 + 3 * 4
    assert (row.aic, row.bic) == pytest.approx((deviance + 60, deviance + 30 * np.log(80)))
    assert "not converged" in row.warning


@pytest.mark.parametrize("parts", [("ties",), ("answers",), ("ties", "answers")])
def test_the_parameter_count_is_the_rank_of_the_linear_predictors(parts):
    def predictors(flat):
        position, loading, sociality, intercept = np.split(flat, [20, 32, 52])
        position, (sender, receiver) = position.reshape(10, 2), sociality.reshape(2, 10)
        logit = sender[:, None] + receiver + position @ position.T
        eta = position @ loading.reshape(2, 6) + intercept
        both = {"ties": logit[~np.eye(10, dtype=bool)], "answers": eta.ravel()}
        return np.concatenate([both[part] for part in parts])

    point = np.random.default_rng(4).normal(size=58)
    jacobian = [predictors(point + step) - predictors(point - step) for step in np.eye(58)]
    fit = oracle(simulate(10, {"binary": 6}, 2, seed=4, directed=True))
    reciprocity = "ties" in parts
    assert count_parameters(fit, parts) == np.linalg.matrix_rank(jacobian) + reciprocity


def test_observations_are_paired_by_label_and_the_best_comes_first():
    simulated = simulate(20, 3, 2, seed=5, missing_answers=0.1)
    fit = fitted(simulated, noise=0.1)
    reverse = fitted(simulated, data=simulated.data[::-1], attributes="y3 + y2 + y1")
    flipped = ("position", "sociality", "loading", "intercept")
    reverse.draws = replace(fit.draws, **{n: getattr(fit.draws, n)[:, :, ::-1] for n in flipped})
    table = compare({"noisy": fitted(simulated, noise=1), "plain": fit, "reverse": reverse})
    assert table.index[-1] == "noisy"
    assert table.loo_difference["noisy"] > 3 * table.difference_se["noisy"] > 0
    assert_allclose(
        table.loc[["plain", "reverse"], ["loo_difference", "difference_se"]], 0, atol=1e-3
    )


@pytest.mark.parametrize(
    ("change", "reason", "common"),
    [
        (lambda s: {"network": None}, "only one has ties", "answers"),
        (lambda s: {"network": s.network[1:]}, "their ties, or their missing", "answers"),
        (lambda s: {"data": s.data.assign(y1=s.data.y1 * 2)}, "answers to 'y1' differ", "ties"),
        (lambda s: {"attributes": "y1 + y2"}, "'y2' is binary in one and gaussian", "ties"),
        (lambda s: {"attributes": "y1"}, "only one has the items 'y2'", "ties"),
    ],
)
def test_different_observations_are_refused_unless_a_common_part_is_chosen(change, reason, common):
    simulated = simulate(20, {"gaussian": 1, "binary": 1}, 1, seed=6)
    fits = {"a": fitted(simulated), "b": fitted(simulated, **change(simulated))}
    with pytest.raises(ValueError, match=reason):
        compare(fits)
    assert compare(fits, observations=common).loo_difference.max() == pytest.approx(0)


def test_fits_need_names():
    with pytest.raises(TypeError, match="fits by name"):
        compare([pd.DataFrame()])
