"""Everything about a chain that changes, other than its random numbers."""

from typing import NamedTuple

import numpy as np

from jlsm.sampler.state.grouping import FIRST_RATIO, fill_factor_means
from jlsm.sampler.state.layout import Layout
from jlsm.sampler.state.parts import Parts
from jlsm.sampler.state.problem import Problem

DIMENSION, SWEEP, LOWEST, HIGHEST, DETOURS = range(5)
TIES, ANSWERS = range(2)
STEP_SIZE, PATH_LENGTH, BOOST_HEIGHT, BOOST_EDGE = range(4)


class State(NamedTuple):
    """``values`` follows the ``Layout``, and has room for more factors than are alive.

    ``counters`` has the dimension, the sweeps done, the extremes that the dimension reached, and
    the detours. ``log_likelihood`` is that of the ties and of the answers. The rest is learned:
    the ``tuning`` of Hamiltonian steps and of the boost, the ``mass`` of each entry before the
    factors, and a ``gain`` on the mass of each column of the factors.
    """

    values: np.ndarray
    counters: np.ndarray
    log_likelihood: np.ndarray
    tuning: np.ndarray
    mass: np.ndarray
    gain: np.ndarray


def with_capacity(layout: Layout, state: State, capacity: int) -> State:
    """A copy with room for this many slab factors."""
    values = np.zeros(layout.length(capacity))
    used = layout.length(state.counters[DIMENSION])
    values[:used] = state.values[:used]
    return State(values, *(part.copy() for part in state[1:]))


def blank_state(problem: Problem, dimension: int) -> State:
    """The data's margins, and factors of zeros."""
    layout = problem.target.layout
    length = layout.length(dimension)
    return State(
        np.pad(problem.guess, (0, length - len(problem.guess))),
        counters=np.array([dimension, 0, dimension, dimension, 0], np.int64),
        log_likelihood=np.full(2, np.nan),
        tuning=np.array([0.5 * length**-0.25, 1.5, 0.0, 0.0]),
        mass=problem.information.copy(),
        gain=np.ones(layout.stride),
    )


def first_state(problem: Problem, dimension: int, rng: np.random.Generator) -> State:
    """A blank state, jittered, with random factors about as strong as the data can detect."""
    layout, prior = problem.target.layout, problem.target.factors
    state, moving = blank_state(problem, dimension), np.flatnonzero(problem.information)
    state.values[moving] += rng.normal(0, np.minimum(problem.information[moving] ** -0.5, 0.3))
    parts = Parts(layout, state.values)
    parts.position_variance[:] = prior.tie.detectable if prior.tie.learned else 1.0
    parts.loading_variance[:] = prior.item.detectable / parts.position_variance
    parts.fill_factors(problem.target.traits.is_open, rng)
    parts.similarity[:] = 0
    # At exactly zero, the couplings' share of variance would have no proper conditional.
    spread = np.sqrt(parts.position_variance / layout.nodes)[:, None]
    parts.coupling[:] = rng.normal(0, spread, parts.coupling.shape)
    # A factor that began with negative weights could settle on a weak pattern of that sign.
    parts.direction[:] = rng.normal(1, 0.5, parts.direction.shape) / max(layout.relations, 1) ** 0.5
    parts.loading_variance[: layout.spikes if prior.item.learned else None] = prior.loading_variance
    parts.position_variance[: layout.spikes] = prior.spike_variance
    if layout.groups and layout.open_predictors:
        fill_factor_means(parts, FIRST_RATIO, rng)
    return state
