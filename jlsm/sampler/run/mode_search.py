"""Warm-up at a fixed dimension: look for the modes, and leave those of negligible probability.

With fewer factors than the data hold, a chain keeps some and cannot trade them for others. One
that explores grows spare factors, among which it can turn, and then drops the weakest. A chain in
a mode that may be about as probable as the best stays there, for the verdict to report.
"""

from collections.abc import Callable, Iterable, Sequence
from copy import deepcopy
from typing import Any

import numpy as np
from joblib import delayed

from jlsm.sampler.moves.schedule import Schedule
from jlsm.sampler.run.chain import Chain, advance
from jlsm.sampler.run.mode_mass import Mode, watch
from jlsm.sampler.run.plan import SHORTEST_WARMUP, Plan, budget
from jlsm.sampler.state.chain_state import DIMENSION, SWEEP, first_state, with_capacity
from jlsm.sampler.state.factor_prior import size_squared
from jlsm.sampler.state.parts import Parts, rows_of
from jlsm.sampler.state.problem import Problem

_SPARE_FACTORS, _GROWING, _SETTLING = 3, 80, 40
_ROUNDS = 4
_LEAST_BUDGET = 10_000


def search_sweep(problem: Problem, plan: Plan) -> int | None:
    """When the search is due, if this run has one."""
    layout = problem.target.layout
    applies = problem.specification.dimension and not (layout.traits or layout.groups)
    affordable = plan.warmup >= SHORTEST_WARMUP and budget(problem, "hmc") >= _LEAST_BUDGET
    compared = plan.network_update == "hmc" and len(plan.start_dimension) > 1
    return plan.warmup // 2 if applies and affordable and compared else None


def _explored(problem: Problem, schedule: Schedule, chain: Chain) -> Chain:
    layout, prior = problem.target.layout, problem.target.factors
    dimension = chain.state.counters[DIMENSION]
    state = with_capacity(layout, chain.state, dimension + _SPARE_FACTORS)
    spare = first_state(problem, _SPARE_FACTORS, chain.rng).values
    state.values[layout.length(dimension) :] = spare[layout.length(0) :]
    state.counters[DIMENSION] += _SPARE_FACTORS
    chain = Chain(state, chain.rng)
    for sweeps in (_GROWING, *[_SETTLING] * (_SPARE_FACTORS - 1)):
        chain.state.log_likelihood[:] = np.nan
        chain, _ = advance(problem, schedule, None, chain, chain.state.counters[SWEEP] + sweeps, 1)
        parts, rows = Parts(layout, chain.state.values), rows_of(layout, chain.state.values)
        variance = parts.position_variance
        size = size_squared.py_func(prior, variance, variance * parts.loading_variance)
        # Strength is a rough guide to worth, and a little chance varies the search.
        weakest = np.argmin(size * chain.rng.lognormal(0, 0.4, len(size)))
        rows[layout.first_factor + weakest] = rows[-1]
        chain.state.counters[DIMENSION] -= 1
    chain.state.log_likelihood[:] = np.nan
    return advance(problem, schedule, None, chain, chain.state.counters[SWEEP] + _GROWING, 1)[0]


def _watched(
    problem: Problem, schedule: Schedule, chain: Chain, explores: bool
) -> tuple[Chain, Mode]:
    chain = _explored(problem, schedule, deepcopy(chain)) if explores else deepcopy(chain)
    return chain, watch(problem.target, schedule, chain)


def search_modes(
    problem: Problem,
    usual: Schedule,
    given: Sequence[Chain],
    parallel: Callable[[Iterable[Any]], list],
    has_time: Callable[[], bool],
) -> tuple[Chain, ...]:
    """The chains after the search, which counts as a fixed part of warm-up, whatever it took."""
    schedule, counters = usual._replace(warmup=2**40), given[0].state.counters.copy()
    chains, explores = list(given), [number % 2 == 1 for number in range(len(given))]
    for _ in range(_ROUNDS):
        tasks = zip(chains, explores, strict=True)
        watched = parallel(delayed(_watched)(problem, schedule, *task) for task in tasks)
        best, best_mode = max(watched, key=lambda found: found[1].log_mass)
        explores = [best_mode.log_mass - mode.log_mass > mode.error for _, mode in watched]
        chains = [
            Chain(deepcopy(best.state), chain.rng) if is_behind else chain
            for (chain, _), is_behind in zip(watched, explores, strict=True)
        ]
        if not any(explores) or not has_time():
            break
    counters[SWEEP] += min(usual.warmup // 4, SHORTEST_WARMUP)
    for chain in chains:
        chain.state.counters[:] = counters
    return tuple(chains)
