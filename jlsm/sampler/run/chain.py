"""Advance one chain. A call changes none of its arguments, so it can run anywhere."""

import math
from copy import deepcopy
from typing import NamedTuple

import numpy as np

from jlsm.sampler.density.crew import with_crew
from jlsm.sampler.density.workspace import make_workspace
from jlsm.sampler.gibbs.learned_priors import Learned, with_learned
from jlsm.sampler.gibbs.update import Gibbs
from jlsm.sampler.moves.schedule import Schedule, stage
from jlsm.sampler.moves.sweep import STATISTICS, prepare, run_sweeps
from jlsm.sampler.run.record import Record
from jlsm.sampler.state.chain_state import DIMENSION, SWEEP, State, with_capacity
from jlsm.sampler.state.problem import Problem
from jlsm.sampler.state.unpacking import unpack

# Rows kept free beyond one sweep's births. A chain that fills them moves to a larger state.
_SPARE_FACTORS = 3


class Chain(NamedTuple):
    state: State
    rng: np.random.Generator


def advance(
    problem: Problem,
    usual: Schedule,
    gibbs: Gibbs | None,
    chain: Chain,
    until: int,
    thinning: int,
    threads: int = 1,
) -> tuple[Chain, list[Record]]:
    """The chain after sweep ``until``, and the draws kept on the way."""
    layout = problem.target.layout
    state, rng, records = chain.state, deepcopy(chain.rng), []
    while state.counters[SWEEP] < until:
        target, schedule, limit = stage(problem.target, usual, int(state.counters[SWEEP]))
        end = int(min(limit, until))
        roomy = state.counters[DIMENSION] + _SPARE_FACTORS * bool(schedule.jumps)
        capacity = roomy + math.ceil(schedule.jumps) + math.ceil(schedule.plantings)
        state = with_capacity(layout, state, capacity)
        before, after = (
            max(s - schedule.warmup, 0) // thinning for s in (state.counters[SWEEP], end)
        )
        draws = np.zeros((after - before, len(state.values)), np.float32)
        statistics = np.zeros((after - before, len(STATISTICS)))
        learned: list[Learned] = []
        with with_crew(target, make_workspace(target, capacity), threads) as work:
            fixed = (target, state, work, prepare(target, state, work, schedule), rng)
            stored = 0
            while state.counters[SWEEP] < end and state.counters[DIMENSION] <= roomy:
                rest = (thinning, draws[stored:], statistics[stored:])
                if gibbs:
                    factors = layout.spikes + state.counters[DIMENSION]
                    drawn = gibbs.update(state.values, factors, work.for_value.answers, rng)
                    state.log_likelihood[:] = np.nan
                    learned += [drawn] * run_sweeps(*fixed, state.counters[SWEEP] + 1, *rest)
                    stored = len(learned)
                else:
                    stored += run_sweeps(*fixed, end, *rest)
        if stored:
            unpacked = unpack(problem, draws[:stored], statistics[:stored, 0].astype(int))
            sweeps = schedule.warmup + thinning * (before + 1 + np.arange(stored))
            columns = dict(zip(STATISTICS[1:], statistics[:stored, 1:].T, strict=True))
            unpacked = with_learned(problem, unpacked, learned)
            records.append(Record(unpacked, columns | {"sweep": sweeps}))
    return Chain(state, rng), records
