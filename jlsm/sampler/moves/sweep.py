"""The order of the moves."""

import math
from typing import Any

import numpy as np
from numba import typeof

from jlsm.numerics.buffers import copy
from jlsm.numerics.compiling import addressable, entry, inlined
from jlsm.numerics.pointers import address_of, call
from jlsm.sampler.density.log_posterior import answer_log_likelihood, tie_log_likelihood
from jlsm.sampler.density.workspace import Workspace
from jlsm.sampler.moves.adaptation import adapt, fill_inverse_mass
from jlsm.sampler.moves.birth_death import birth_or_death, plant
from jlsm.sampler.moves.correlations import draw_correlations
from jlsm.sampler.moves.group_means import move_means
from jlsm.sampler.moves.group_priors import draw_coupling_share, draw_group_socialities, draw_ratios
from jlsm.sampler.moves.group_turns import turn_groups
from jlsm.sampler.moves.hamiltonian import DIVERGENT, hamiltonian_step
from jlsm.sampler.moves.rescaling import rescale
from jlsm.sampler.moves.schedule import Schedule
from jlsm.sampler.moves.sharpening import sharpen
from jlsm.sampler.moves.symmetries import rotate, slide, translate
from jlsm.sampler.moves.variances import draw_sociality_prior, draw_strengths
from jlsm.sampler.state.chain_state import ANSWERS, DIMENSION, HIGHEST, LOWEST, SWEEP, TIES, State
from jlsm.sampler.state.layout import factor_start
from jlsm.sampler.state.problem import Target

STATISTICS = (
    "dimension",
    "total_log_likelihood",
    "acceptance_rate",
    "step_size",
    "n_steps",
    "diverging",
    "energy",
)


@inlined
def _due(rate: float, sweep: int) -> int:
    return int(rate * (sweep + 1)) - int(rate * sweep)


@addressable
def _rarer_moves(
    target: Target, state: State, work: Workspace, schedule: Schedule, rng: np.random.Generator
) -> float:
    """Those of groups and of large networks, which no other model should wait to compile."""
    sweep, factors = state.counters[SWEEP], target.layout.spikes + state.counters[DIMENSION]
    for _ in range(_due(schedule.group_priors, sweep)):
        draw_ratios(target, state.values, work, factors, rng)
        if target.layout.couplings:
            draw_coupling_share(target, state.values, factors, rng)
        if target.learns_sociality:
            draw_group_socialities(target, state.values, work, rng)
    for _ in range(_due(schedule.group_means, sweep)):
        move_means(target, state, work, factors, rng)
    for _ in range(_due(schedule.group_turns, sweep)):
        turn_groups(target, state, work, factors, rng)
    for _ in range(_due(schedule.sharpenings, sweep)):
        sharpen(target, state, work, factors, rng)
    for _ in range(_due(schedule.plantings, sweep)):
        plant(target, state, work, rng)
    return 0.0


def run_sweeps(
    target: Target,
    state: State,
    work: Workspace,
    schedule: Schedule,
    rng: np.random.Generator,
    *rest: Any,
) -> int:
    """Sweep to a count, or until a birth might find no room. Returns the count of draws stored.

    The ``rest`` are that count, the thinning, and the room for the draws and their statistics.
    """
    shared = (target, state, work, schedule, rng)
    needed = target.layout.groups or schedule.sharpenings or schedule.plantings
    return _sweeps(*shared, address_of(_rarer_moves, *map(typeof, shared)) if needed else 0, *rest)


@entry
def _sweeps(
    target: Target,
    state: State,
    work: Workspace,
    schedule: Schedule,
    rng: np.random.Generator,
    rarer_moves: int,
    until: int,
    thinning: int,
    draws: np.ndarray,
    statistics: np.ndarray,
) -> int:
    layout, counters, values = target.layout, state.counters, state.values
    stored = 0
    while counters[SWEEP] < until:
        sweep, factors = counters[SWEEP], layout.spikes + counters[DIMENSION]
        jumps = _due(schedule.jumps, sweep) if sweep >= schedule.settling else 0
        plantings = _due(schedule.plantings, sweep)
        if factor_start(layout, factors + jumps + plantings) > len(values):
            break
        if math.isnan(state.log_likelihood[TIES]):
            copy(values, work.proposal, factor_start(layout, factors))
            state.log_likelihood[TIES] = tie_log_likelihood(target, work, factors)
            state.log_likelihood[ANSWERS] = answer_log_likelihood(target, work, factors)

        error, step, steps, acceptance, energy = 0.0, 0.0, 0, 1.0, 0.0
        for _ in range(_due(schedule.hamiltonian, sweep)):
            fill_inverse_mass(target, state, work, factors, schedule)
            outcome = hamiltonian_step(target, state, work, factors, schedule.fourth_order, rng)
            error, step, steps, elasticity, energy = outcome
            acceptance = math.exp(min(-error, 0.0))
            if sweep < schedule.warmup:
                adapt(target, state, work, factors, acceptance, elasticity, schedule)
        for _ in range(_due(schedule.rotations, sweep)):
            rotate(target, values, factors, rng)
        for _ in range(_due(schedule.translations, sweep)):
            translate(target, values, work, factors, rng)
            slide(target, values, work, rng)
        for _ in range(_due(schedule.strengths, sweep)):
            draw_strengths(target, values, factors, schedule.fading, rng)
        for _ in range(_due(schedule.sociality, sweep) if target.learns_sociality else 0):
            draw_sociality_prior(target, values, work, rng)
        for _ in range(_due(schedule.correlations, sweep)):
            draw_correlations(target, values, work, rng)
        for _ in range(_due(schedule.rescalings, sweep) if target.factors.tie.learned else 0):
            for factor in range(layout.spikes, factors):
                rescale(target, state, work, factors, factor, rng)
        for _ in range(jumps):
            birth_or_death(target, state, work, rng)
        if rarer_moves:
            call(rarer_moves, (target, state, work, schedule, rng))

        dimension = counters[DIMENSION]
        counters[SWEEP] += 1
        counters[LOWEST] = min(counters[LOWEST], dimension)
        counters[HIGHEST] = max(counters[HIGHEST], dimension)
        if sweep >= schedule.warmup and (sweep + 1 - schedule.warmup) % thinning == 0:
            copy(values, draws[stored], factor_start(layout, layout.spikes + dimension))
            fit = state.log_likelihood[TIES] + state.log_likelihood[ANSWERS]
            row = (float(dimension), fit, acceptance, step, float(steps), 1.0 * (error > DIVERGENT))
            for index, statistic in enumerate((*row, energy)):
                statistics[stored, index] = statistic
            stored += 1
    return stored
