"""Ratings, counts and capped names against SciPy and the textbook form of the copula."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse, stats
from scipy.special import expit

from jlsm.core.dataset import Network
from jlsm.families.ties import family_of
from jlsm.families.ties.capped import LAST

EMPTY = sparse.csr_array((3, 3), dtype=bool)
PLAIN = Network(EMPTY, EMPTY, True)
CUTS = np.array([-np.inf, -1.5, 0, 0.4, np.inf])
# A network, its own parameters, the outcomes to try, and P(outcome ≤ x) at a logit.
CASES = {
    "ordinal": (
        replace(PLAIN, family="ordinal", levels=(-1, 0, 1, 3)),
        np.log([1.5, 0.4]),
        [-1, 0, 1, 3],
        lambda x, logit: expit(CUTS[np.searchsorted([-1, 0, 1, 3], x, "right")] - logit),
    ),
    "count": (
        replace(PLAIN, family="count"),
        np.log([0.5]),
        range(30),
        lambda x, logit: stats.nbinom.cdf(x, 2, 2 / (2 + np.exp(logit))),
    ),
    "cap": (
        replace(PLAIN, cap=2),
        np.zeros(0),
        [0, 1],
        lambda x, logit: np.choose(x + 1, [0, expit(-logit), 1]),
    ),
}
THERE, BACK = 0.3, -0.8


def copula(u, v, reciprocity):
    odds = np.exp(reciprocity)
    total = 1 + (odds - 1) * (u + v)
    return (total - np.sqrt(total**2 - 4 * odds * (odds - 1) * u * v)) / (2 * (odds - 1))


def logits(shape, reciprocity):
    return np.full(shape, THERE), np.full(shape, BACK), np.full((shape[0], 1), reciprocity)


def table(case, reciprocity):
    """Every two outcomes, and their probability."""
    *_, outcomes, below = CASES[case]
    x, y = (part.ravel() for part in np.meshgrid(outcomes, outcomes, indexing="ij"))
    corners = (
        (-1) ** (i + j) * copula(below(x - i, THERE), below(y - j, BACK), reciprocity)
        for i in (0, 1)
        for j in (0, 1)
    )
    return x, y, sum(corners)


def likelihood(case, reciprocity, x, y):
    network, own = CASES[case][:2]
    given = logits((1, np.broadcast(x, y).size), reciprocity)
    return np.exp(family_of(network).log_likelihood(network, own[None], given, x, y)[0])


@pytest.mark.parametrize("reciprocity", [-4, 0.01, 2, 7])
@pytest.mark.parametrize("case", CASES)
def test_pairs_have_the_copulas_probabilities_and_keep_their_margins(case, reciprocity):
    x, y, expected = table(case, reciprocity)
    np.testing.assert_allclose(likelihood(case, reciprocity, x, y), expected, 1e-8, 1e-12)
    below = CASES[case][3]
    margin = below(x, THERE) - below(x - 1, THERE)
    np.testing.assert_allclose(likelihood(case, reciprocity, x, np.nan), margin, 1e-8, 1e-14)


def test_reciprocity_is_the_log_odds_ratio_at_every_cut():
    x, y, _ = table("ordinal", 1)
    found = likelihood("ordinal", 1.7, x, y)
    for first, second in [(-1, -1), (0, 1), (1, -1)]:
        cells = np.bincount(2 * (x > first) + (y > second), found)
        assert np.log(cells) @ [1, -1, -1, 1] == pytest.approx(1.7)


def test_a_last_name_has_the_density_of_its_utility():
    u, v, step = expit(-THERE), expit(-BACK), 1e-5
    slope = (copula(u + step, v, 2) - copula(u - step, v, 2)) / (2 * step)
    found = likelihood("cap", 2, LAST, np.array([0, 1]))
    np.testing.assert_allclose(found, u * (1 - u) * np.array([slope, 1 - slope]), 1e-7)


def test_large_counts_keep_their_digits():
    network, counts = CASES["count"][0], np.array([[0, 900, 3000, 10_000], [2500, 3100, 2900, 0]])
    given = (np.full((1, 4), 8.0), np.full((1, 4), 8.0), np.zeros((1, 1)))
    found = family_of(network).log_likelihood(network, np.log([[1e-3]]), given, *counts)
    expected = stats.nbinom.logpmf(counts, 1e3, 1e3 / (1e3 + np.exp(8))).sum(axis=0)
    np.testing.assert_allclose(found[0], expected, 1e-9)


@pytest.mark.parametrize("reciprocity", [-2, 3])
@pytest.mark.parametrize("case", CASES)
def test_simulations_and_means_follow_the_likelihood(case, reciprocity):
    (network, own, *_), (x, y, chance) = CASES[case], table(case, reciprocity)
    family, given = family_of(network), logits((1, 100_000), reciprocity)
    made = np.array(family.simulate(network, own[None], given, np.random.default_rng(0)))[:, 0]
    made = made > 0 if network.cap else made
    shares = [
        np.mean((made[0] == one) & (made[1] == other))
        for one, other in zip(x[:200], y[:200], strict=True)
    ]
    np.testing.assert_allclose(shares, chance[:200], atol=0.006)

    given, each = logits((400, 2), reciprocity), np.tile(own, (400, 1))
    np.testing.assert_allclose(family.expected(network, each, given), x @ chance, 1e-6)
    np.testing.assert_allclose(family.tie_probability(network, each, given), (x > 0) @ chance, 1e-6)
    means = [np.average(x[y == back], weights=chance[y == back]) for back in (0, 1)]
    found = family.expected_given(network, each, given, np.array([0, 1])).mean(axis=0)
    np.testing.assert_allclose(found, means, atol=0.01)


def test_large_counts_are_simulated_with_their_mean_and_variance():
    network, given = CASES["count"][0], (np.full((1, 20_000), np.log(80)), None, None)
    made, _ = family_of(network).simulate(network, np.log([[0.5]]), given, np.random.default_rng(0))
    assert (made.mean(), made.var()) == pytest.approx((80, 80 + 80**2 / 2), rel=0.05)


def test_a_cap_keeps_each_rows_highest_utilities():
    utilities = sparse.csr_array([[0, 0.2, 3, 1], [0, 0, 0, 0], [0.1, 0, 0, 0], [5, 4, 6, 0]])
    network = CASES["cap"][0]
    kept = family_of(network).recorded(network, utilities).toarray()
    assert kept.tolist() == [[0, 0, 1, 1], [0, 0, 0, 0], [1, 0, 0, 0], [1, 0, 1, 0]]
