from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.special import log_expit

from jlsm import JLSM, Priors, simulate
from jlsm.sampler.state.stick_breaking import log_dimension_prior

QUIET = {"seed": 1, "progress": False, "n_jobs": 1}


def simulated_dimensions(first_stick, later_sticks, count, rng, columns=30):
    """The COSS prior as it is written: sticks, then labels, then the count of slab columns."""
    shapes = np.array([first_stick] + [later_sticks] * (columns - 1))
    unbroken = (1 - rng.beta(shapes, 1, (count, columns))).cumprod(axis=1)
    return (rng.random((count, columns)) < unbroken).sum(axis=1)


@pytest.mark.parametrize("sticks", [(2, 3), (1, 1), (0.2, 1.5), (8.5, 8)])
def test_prior_on_the_dimension_is_that_of_the_sticks(sticks):
    chances, count = np.exp(log_dimension_prior(*sticks)), 200_000
    counts = np.bincount(
        simulated_dimensions(*sticks, count, np.random.default_rng(0)), minlength=9
    )
    assert chances.sum() == pytest.approx(1)
    assert (np.abs(counts[:9] - count * chances[:9]) < 4 * np.sqrt(count * chances[:9]) + 1).all()


def test_uniform_sticks_give_a_poisson_far_into_the_tail():
    ratios = np.exp(np.diff(log_dimension_prior(1, 1)))
    np.testing.assert_allclose(ratios, 1 / np.arange(1, len(ratios) + 1), rtol=1e-8)


TIES = np.kron(np.eye(2), np.ones((2, 2))) - np.eye(4)
ANSWERS = np.array([[1, 1], [1, 1], [0, 0], [0, 0]])
TINY = {"first_stick": 1, "later_sticks": 1, "slab_shape": 3, "slab_scale": 3, "item_shape": 3}
TINY |= {
    "item_scale": 2,
    "strength_ceiling": None,
    "sociality_variance": 1,
    "intercept_variance": 1,
}


def integrated_probabilities(priors, rng, count=1_000_000, most=6):
    """P(K) from the mean likelihood over draws of the prior, adding one factor after another."""
    first, second = np.array(list(combinations(range(4), 2))).T
    sociality = rng.normal(size=(count, 4))
    ties = sociality[:, first] + sociality[:, second]
    answers = rng.normal(size=(count, 1, 2)).repeat(4, axis=1)
    evidence = []
    for dimension in range(most + 1):
        variance = 3 / rng.gamma(3, size=(count, 1)) if dimension else priors.spike_variance
        if dimension or priors.spike_variance:
            of_loadings = priors.loading_variance or 2 / rng.gamma(3, size=(count, 1)) / variance
            position = rng.normal(size=(count, 4)) * np.sqrt(variance)
            loading = rng.normal(size=(count, 2)) * np.sqrt(of_loadings)
            ties += position[:, first] * position[:, second]
            answers += position[:, :, None] * loading[:, None]
        fit = log_expit((2 * TIES[first, second] - 1) * ties).sum(axis=1)
        fit += log_expit((2 * ANSWERS - 1) * answers).sum(axis=(1, 2))
        evidence.append(np.exp(fit).mean())
    prior = np.bincount(simulated_dimensions(1, 1, count, rng, columns=14))[: most + 1]
    return prior * evidence / (prior @ evidence)


@pytest.mark.parametrize("spike", [{}, {"spike_variance": 0.1, "loading_variance": 1}])
def test_sampled_probabilities_match_brute_force(spike):
    priors = Priors(**TINY | spike)
    model = JLSM(TIES, "binary(a, b)", pd.DataFrame(ANSWERS, columns=["a", "b"]), priors=priors)
    sampled = model.fit(chains=2, draws=100_000, **QUIET).dimension_probabilities
    # One batch has a standard error of 0.005, and the sampler one of 0.002.
    rng = np.random.default_rng(1)
    exact = np.mean([integrated_probabilities(priors, rng) for _ in range(6)], axis=0)
    assert np.abs(exact - np.exp(log_dimension_prior(1, 1))[:7]).max() > 0.2
    np.testing.assert_allclose(sampled.reindex(range(7), fill_value=0), exact, atol=0.012)


MIXED = {"gaussian": 8, "binary": 8, "ordinal": 8}


@pytest.mark.parametrize(
    ("dimension", "options"),
    [
        (0, {}),
        (1, {}),
        (8, {}),
        (4, {"tie_only_factors": 1, "item_only_factors": 1}),
        (3, {"network": False}),
        (2, {"directed": True, "reciprocity": 1.0, "sociality": (-2, -1)}),
    ],
)
def test_chains_from_both_sides_find_the_true_dimension(dimension, options):
    model = simulate(200, MIXED, dimension, seed=11, **options).model()
    fit = model.fit(chains=2, warmup=500, draws=1000, **QUIET)
    assert fit.run.start_dimension == (0, 15)
    assert [np.bincount(chain).argmax() for chain in fit.draws.dimension] == [dimension] * 2


def test_the_number_of_factors_outgrows_every_start():
    fit = (
        simulate(300, 0, dimension=18, seed=1).model().fit(chains=2, warmup=600, draws=100, **QUIET)
    )
    assert fit.dimension == 18


def test_factors_shows_which_side_measures_a_factor():
    model = simulate(200, MIXED, 2, seed=3, tie_only_factors=1, item_only_factors=1).model()
    shares = model.fit(chains=2, warmup=500, draws=300, **QUIET).factors().sort_values("ties")
    np.testing.assert_array_equal(shares > 0.1, [[False, True], [True, False]])
    np.testing.assert_array_equal(shares < 0.01, [[True, False], [False, True]])
