"""Each move alone, in the manner of ``joint.py``. The whole sweep is tested with the others."""

from copy import deepcopy

import numpy as np
import pytest

from jlsm.core.specification import Factorisation, Specification
from jlsm.sampler.gibbs.invariances import change_basis, shift_columns, shift_positions
from jlsm.sampler.gibbs.learned_priors import with_learned
from jlsm.sampler.run.prior_draws import prior_vectors
from jlsm.sampler.state.parts import Parts
from jlsm.sampler.state.problem import build_problem
from jlsm.sampler.state.unpacking import unpack
from tests.sampler.designs import DESIGNS
from tests.sampler.joint import LIMIT, simulate_data, statistics
from tests.sampler.moves.test_joint_distribution import WISHART, assert_unchanged

COUNT = WISHART.wishart_count


def predictors(parts):
    return parts.position.mT @ parts.loading + parts.offset.mT + parts.intercept[:, None]


def with_precisions(dataset, draws, data):
    """The covariances' tails are too heavy to show a small fault. Their inverses' are light."""
    found = statistics(dataset, draws, data)
    for name in ("position", "loading"):
        precision = np.linalg.inv(getattr(draws, f"{name}_covariance"))
        found[f"{name} precision"] = np.einsum("dff->d", precision)
        found[f"{name} volume"] = np.linalg.slogdet(precision)[1]
    return found


@pytest.fixture(scope="module")
def z_scores():
    dataset, rng = DESIGNS["ratings"](), np.random.default_rng(2024)
    problem = build_problem(dataset, Specification(3, WISHART, Factorisation()))
    layout, (vectors, dimensions, learned) = (
        problem.target.layout,
        prior_vectors(problem, 2500, rng),
    )
    before = with_learned(problem, unpack(problem, vectors, dimensions), learned)
    data = simulate_data(dataset, before, rng)
    old = with_precisions(dataset, before, data)

    def of(move, *arguments):
        moved, carried, rng = vectors.astype(float), deepcopy(learned), np.random.default_rng(1)
        for vector, hyperparameters in zip(moved, carried, strict=True):
            move(Parts(layout, vector), hyperparameters, *arguments, rng)
        start, end = (predictors(Parts(layout, v.astype(float))) for v in (vectors, moved))
        np.testing.assert_allclose(end, start, rtol=1e-5, atol=1e-5)
        after = with_learned(problem, unpack(problem, moved, dimensions), carried)
        change = with_precisions(dataset, after, data) - old
        change = change.loc[:, change.std() > 1e-3]
        return change.mean() / change.sem()

    return of


@pytest.mark.parametrize(
    ("move", "moved"), [(shift_positions, "position_mean sum"), (shift_columns, "offset squares")]
)
def test_a_shift_keeps_the_joint_distribution(z_scores, move, moved):
    assert_unchanged(z_scores(move, COUNT), moved)
    assert z_scores(move, 1.5 * COUNT).abs().max() > LIMIT


def test_a_change_of_basis_keeps_the_joint_distribution(z_scores):
    def under_a_wrong_scale(parts, learned, rng):
        learned["position_covariance"] *= 1.3
        change_basis(parts, learned, rng)
        learned["position_covariance"] /= 1.3

    assert_unchanged(z_scores(change_basis), "position_covariance squares")
    assert z_scores(under_a_wrong_scale).abs().max() > LIMIT
