from itertools import product

import numpy as np
import pytest
from scipy.special import log_expit, logsumexp

from jlsm.families.ties.binary import pair_log_likelihood, simulate_pairs, tie_probability

OUTCOMES = list(product([0, 1], repeat=2))


def log_weights(logit, reverse, reciprocity):
    return np.array([x * logit + y * reverse + x * y * reciprocity for x, y in OUTCOMES])


@pytest.mark.parametrize("spread", [1, 400])
@pytest.mark.parametrize(("tie", "back"), list(product([0, 1, np.nan], repeat=2)))
def test_directed_pairs_match_the_sum_over_their_outcomes(tie, back, spread):
    logit, reverse, reciprocity = np.random.default_rng(0).normal(0, spread, (3, 37))
    weights = log_weights(logit, reverse, reciprocity)
    possible = [x != 1 - tie and y != 1 - back for x, y in OUTCOMES]
    expected = logsumexp(weights[possible], axis=0) - logsumexp(weights, axis=0)
    result = pair_log_likelihood(logit, tie, reverse, back, reciprocity)
    np.testing.assert_allclose(result, expected, atol=1e-10)


def test_undirected_pairs_are_bernoulli():
    logit = np.array([[-800], [-1.5], [0], [250]])
    expected = np.hstack([log_expit(-logit), log_expit(logit), 0 * logit])
    np.testing.assert_allclose(pair_log_likelihood(logit, [0, 1, np.nan]), expected, atol=1e-12)


def test_simulated_pairs_have_the_four_probabilities():
    weights = log_weights(-1.0, 0.3, 1.5)
    expected = np.exp(weights - logsumexp(weights))
    tie, back = simulate_pairs(np.full(100_000, -1.0), np.random.default_rng(1), 0.3, 1.5)
    np.testing.assert_allclose(np.bincount(2 * tie + back) / len(tie), expected, atol=0.006)
    assert tie_probability(-1.0, 0.3, 1.5) == pytest.approx(expected[2:].sum())
