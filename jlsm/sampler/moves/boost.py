"""Detours through a posterior in which weak factors are more likely.

A factor can be born or die only while it is weak, and the prior on K makes that state rare. So a
chain whose K is slow samples posterior × W, where each factor adds max(0, height × (1 − size² /
edge²)) to log W. A sweep counts with chance 1 / W, and is otherwise a detour that leaves no draw.
The sweeps that count follow the posterior itself.

A chain's first detours learn the edge, and the chains then keep their median. Only if one makes
more than ten detours a sweep does its edge fall, until the boost is gone. That bounds its time.
"""

import math

import numpy as np

from jlsm.numerics.compiling import inlined, kernel
from jlsm.sampler.state.chain_state import (
    BOOST_EDGE,
    BOOST_HEIGHT,
    DETOURS,
    PATH_LENGTH,
    STEP_SIZE,
    SWEEP,
    State,
)
from jlsm.sampler.state.factor_prior import FactorPrior, size_squared
from jlsm.sampler.state.layout import LOADING_VARIANCE, POSITION_VARIANCE, factor_start
from jlsm.sampler.state.problem import Target

LEARNING, MOST_DETOURS, SPARE_DETOURS = 1000, 10, 5000
_COUNTED_SHARE = 0.3
_FIRST_EDGE, _WIDEST_EDGE, _RETREAT = 3.0, 6.0, 0.998
# The height makes up for this much of the log prior's fall from K to K + 1.
_SHARE_OF_PRIOR = 0.6
_LONGER_STEP, _SHORTER_PATH = 1.15, 0.6
# K is slow if its autocorrelation over this many sweeps is above a half.
_LAG = 25
_LEAST_VARIANCE = 0.04


def is_slow(dimension: np.ndarray, thinning: int) -> bool:
    """Whether these (chain, draw) values of K are in doubt, and seldom change."""
    lag, variance = min(-(-_LAG // thinning), dimension.shape[1] - 1), dimension.var()
    moved = np.mean((dimension[:, lag:] - dimension[:, :-lag]) ** 2)
    return bool(variance > max(moved, _LEAST_VARIANCE))


def with_boost(prior: FactorPrior, state: State, dimension: int) -> State:
    """Its paths are shorter too: they now serve the strengths, which need only a quarter turn."""
    step, path = state.tuning[[STEP_SIZE, PATH_LENGTH]] * (_LONGER_STEP, _SHORTER_PATH)
    height = -_SHARE_OF_PRIOR * np.diff(prior.log_dimension)[dimension]
    return state._replace(tuning=np.array([step, path, height, _FIRST_EDGE]))


@inlined
def boost_parabola(state: State) -> tuple[float, float]:
    """Log W has the first, less the second × size², for each factor where that is positive."""
    height = state.tuning[BOOST_HEIGHT]
    return height, height / state.tuning[BOOST_EDGE] ** 2 if height else 0.0


@kernel
def log_boost(target: Target, state: State, values: np.ndarray, factor: int) -> float:
    end = factor_start(target.layout, factor + 1)
    variance, (height, fall) = values[end + POSITION_VARIANCE], boost_parabola(state)
    size = size_squared(target.factors, variance, variance * values[end + LOADING_VARIANCE])
    return max(height - fall * size, 0.0)


@kernel
def total_log_boost(target: Target, state: State, values: np.ndarray, factors: int) -> float:
    boost = 0.0
    for factor in range(target.layout.spikes, factors):
        boost += log_boost(target, state, values, factor)
    return boost


@kernel
def is_detour(target: Target, state: State, factors: int, rng: np.random.Generator) -> bool:
    """Whether the sweep just made is one. If so, it is added to the chain's detours."""
    chance = math.exp(-total_log_boost(target, state, state.values, factors))
    detours, tuning = state.counters[DETOURS], state.tuning
    if detours < LEARNING:
        growth = math.exp(3 * (chance - _COUNTED_SHARE) / (detours + 100))
        tuning[BOOST_EDGE] = min(tuning[BOOST_EDGE] * growth, _WIDEST_EDGE)
    elif rng.random() < chance:
        return False
    elif detours > SPARE_DETOURS + MOST_DETOURS * state.counters[SWEEP]:
        tuning[BOOST_EDGE] *= _RETREAT
    state.counters[DETOURS] += 1
    return True
