"""A wrong gradient or integrator leaves the posterior right and only slows the chains."""

import numba
import numpy as np
import pytest

from jlsm.core.specification import Specification
from jlsm.sampler.density.log_posterior import (
    answer_log_likelihood,
    fill_gradient,
    tie_log_likelihood,
)
from jlsm.sampler.density.log_prior import fill_precision
from jlsm.sampler.density.workspace import make_workspace
from jlsm.sampler.moves.integrators import force_gradient, three_stage
from jlsm.sampler.state.chain_state import first_state
from jlsm.sampler.state.parts import Parts
from jlsm.sampler.state.problem import build_problem
from tests.sampler.designs import DESIGNS
from tests.sampler.joint import MILD

FACTORS = 2


@numba.njit
def log_posterior(target, work, factors, strides, time, fourth_order):
    fill_precision(target, work.proposal, factors, work.prior_precision)
    prior = fill_gradient(target, work, factors)
    for _ in range(strides):
        if fourth_order:
            prior = force_gradient(target, work, factors, time / strides)
        else:
            prior = three_stage(target, work, factors, time / strides)
    ties = tie_log_likelihood(target, work, factors)
    return prior + ties + answer_log_likelihood(target, work, factors)


class Path:
    def __init__(self, design):
        problem = build_problem(DESIGNS[design](), Specification(FACTORS, MILD))
        layout, rng = problem.target.layout, np.random.default_rng(0)
        self.target, self.work = problem.target, make_workspace(problem.target, FACTORS)
        self.start = first_state(problem, FACTORS, rng).values
        free = self.work.inverse_mass
        free[: len(problem.information)] = problem.information > 0
        parts = Parts(layout, free)
        parts.position[:], parts.coupling[:], parts.loading[:] = 1, 1, self.target.traits.is_open
        parts.direction[:] = 1
        self.start += 0.2 * free * rng.standard_normal(len(free)) * bool(layout.traits)
        Parts(layout, self.start).reciprocity[:] *= 8
        self.momentum = free * rng.standard_normal(len(free))

    def follow(self, start, momentum, strides=0, time=0.0, fourth_order=False):
        """The energy at the end."""
        self.work.proposal[:], self.work.momentum[:] = start, momentum
        height = log_posterior(self.target, self.work, FACTORS, strides, time, fourth_order)
        return self.work.momentum**2 @ self.work.inverse_mass / 2 - height


@pytest.mark.parametrize(
    "design",
    [
        "two lanes",
        "items",
        "covariates",
        "directed",
        "directed, two lanes",
        "traits",
        "directed traits",
        "traits alone",
        "relations",
        "directed ratings",
        "directed counts",
        "large counts",
        "cap, two lanes",
        "every kind of tie",
    ],
)
def test_the_gradient_is_that_of_the_energy(design):
    path = Path(design)
    free = np.flatnonzero(path.work.inverse_mass)
    slopes = [
        (path.follow(path.start - nudge, 0) - path.follow(path.start + nudge, 0)) / 2e-5
        for nudge in 1e-5 * np.eye(len(path.start))[free]
    ]
    path.follow(path.start, 0)
    np.testing.assert_allclose(path.work.gradient[free], slopes, rtol=1e-3, atol=2e-3)


@pytest.mark.parametrize(("fourth_order", "order"), [(False, 2), (True, 4)])
def test_paths_are_reversible_and_have_their_order(fourth_order, order):
    path = Path("gaussian")
    before = path.follow(path.start, path.momentum)
    coarse, fine = (
        path.follow(path.start, path.momentum, strides, 0.6, fourth_order) - before
        for strides in (6, 12)
    )
    assert np.log2(coarse / fine) == pytest.approx(order, abs=0.5)
    path.follow(path.work.proposal, -path.work.momentum, 12, 0.6, fourth_order)
    np.testing.assert_allclose(path.work.proposal, path.start, atol=1e-5)
