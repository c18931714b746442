"""The pass over the pairs against plain NumPy, on a network of several tiles and stripes."""

import numba
import numpy as np
import pytest

from jlsm import simulate
from jlsm.core.specification import Specification
from jlsm.sampler.density.crew import with_crew
from jlsm.sampler.density.log_posterior import fill_gradient, tie_log_likelihood
from jlsm.sampler.density.ties import TILE
from jlsm.sampler.density.workspace import make_workspace
from jlsm.sampler.state.chain_state import first_state
from jlsm.sampler.state.parts import Parts
from jlsm.sampler.state.problem import build_problem

NODES, FACTORS = 2103, 3


@numba.njit
def value_and_gradient(target, work, factors):
    fill_gradient(target, work, factors)
    return tie_log_likelihood(target, work, factors)


def by_numpy(network, terms, parts):
    """The log-likelihood, and its gradient by name. An unseen direction is summed out."""
    tie, seen = network.ties.toarray(), ~network.missing.toarray() & ~np.eye(NODES, dtype=bool)
    logit = parts.position.T @ parts.position + parts.sociality[0, :, None] + parts.sociality[-1]
    logit += np.tensordot(parts.tie_effect, terms, 1)
    if network.directed:
        odds, returned = np.exp(logit), np.exp(parts.reciprocity)
        weights = np.array([[1 + 0 * odds, odds.T], [odds, odds * odds.T * returned]])
        possible = np.array([~seen | ~tie, ~seen | tie])
        kept = weights * (possible[:, None] & possible.mT)
        change = kept / kept.sum((0, 1)) - weights / weights.sum((0, 1))
        value, slope = np.log(kept.sum((0, 1)) / weights.sum((0, 1))).sum() / 2, change[1].sum(0)
        slopes = {"reciprocity": change[1, 1].sum() / 2, "sociality": [slope.sum(1), slope.sum(0)]}
    else:
        value = (seen * (tie * logit - np.logaddexp(0, logit))).sum() / 2
        slope = seen * (tie - 1 / (1 + np.exp(-logit))) / 2
        slopes = {"sociality": [2 * slope.sum(1)]}
    slopes["position"] = parts.position @ (slope + slope.T)
    return value, slopes | {"tie_effect": np.tensordot(terms, slope, 2)}


@pytest.mark.parametrize("directed", [False, True])
def test_likelihood_and_gradient_match_numpy_on_any_number_of_threads(directed):
    effects = {"same(group)": 0.5, "absdiff(age)": -0.3, "sum(age)": 0.2}
    options = {"directed": directed, "tie_effects": effects, "pair_effects": {"contact": 0.4}}
    simulated = simulate(NODES, 0, 2, seed=1, sociality=(-3, -2), missing_ties=0.02, **options)
    dataset, rng = simulated.model().dataset, np.random.default_rng(2)
    problem = build_problem(dataset, Specification(FACTORS))
    target, values = problem.target, first_state(problem, FACTORS, rng).values
    parts = Parts(target.layout, values)
    parts.tie_effect[:], parts.reciprocity[:] = [0.4, -0.2, 0.1, 0.3], 0.8 * directed
    # Without a prior, the gradient is that of the likelihood alone.
    parts.sociality_precision[:] = 0

    group, age = (simulated.data[name].to_numpy() for name in ("group", "age"))
    terms = [group[:, None] == group, abs(age[:, None] - age), age[:, None] + age]
    terms = np.array([*terms, simulated.pair_covariates["contact"].to_numpy()])
    terms = terms * target.pairs.term_scale[:, None, None] - problem.term_loss[:, None, None]
    value, slopes = by_numpy(dataset.network, terms, parts)

    results = []
    for threads in (1, 3):
        with with_crew(target, make_workspace(target, FACTORS), threads) as work:
            work.proposal[:] = values
            results.append((value_and_gradient(target, work, FACTORS), work.gradient))
            assert bool(work.crew) == (threads > 1)
    assert NODES > 4 * TILE
    np.testing.assert_equal(*results)
    assert results[0][0] == pytest.approx(value, rel=1e-8)
    gradient = Parts(target.layout, results[0][1])
    for name, expected in slopes.items():
        limit = 1e-4 * np.abs(expected).max()
        np.testing.assert_allclose(getattr(gradient, name), expected, atol=limit, err_msg=name)
