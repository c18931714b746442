"""The order of the moves. Each is compiled apart, and only for a model that makes it."""

import math
from typing import NamedTuple

import numpy as np
from numba import typeof, types

from jlsm.numerics.buffers import copy
from jlsm.numerics.compiling import addressable, entry, inlined
from jlsm.numerics.pointers import address_of, call, perform
from jlsm.numerics.references import ReferenceType, reference
from jlsm.sampler.density.log_posterior import answer_log_likelihood, tie_log_likelihood
from jlsm.sampler.density.workspace import Workspace
from jlsm.sampler.moves.adaptation import adapt, fill_inverse_mass
from jlsm.sampler.moves.birth_death import birth_or_death, plant
from jlsm.sampler.moves.boost import is_detour
from jlsm.sampler.moves.correlations import draw_correlations
from jlsm.sampler.moves.groups.means import move_means
from jlsm.sampler.moves.groups.priors import draw_group_priors
from jlsm.sampler.moves.groups.turns import turn_groups
from jlsm.sampler.moves.hamiltonian import DIVERGENT, hamiltonian_step
from jlsm.sampler.moves.item_scales import draw_item_precisions
from jlsm.sampler.moves.last_named import move_last_named
from jlsm.sampler.moves.rescaling import rescale
from jlsm.sampler.moves.schedule import Schedule
from jlsm.sampler.moves.sharpening import sharpen
from jlsm.sampler.moves.socialities import draw_sociality_prior
from jlsm.sampler.moves.symmetries import rotate, translate
from jlsm.sampler.moves.variances import draw_strengths
from jlsm.sampler.state.chain_state import (
    ANSWERS,
    BOOST_HEIGHT,
    DETOURS,
    DIMENSION,
    HIGHEST,
    LOWEST,
    SWEEP,
    TIES,
    State,
)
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
# Python hears Ctrl-C between calls.
_DETOURS_A_CALL = 500

# What follows the Hamiltonian step, by the names of the rates in a ``Schedule``.
MOVES = {
    "rotations": rotate,
    "translations": translate,
    "strengths": draw_strengths,
    "item_scales": draw_item_precisions,
    "sociality": draw_sociality_prior,
    "last_named": move_last_named,
    "correlations": draw_correlations,
    "rescalings": rescale,
    "jumps": birth_or_death,
    "group_priors": draw_group_priors,
    "group_means": move_means,
    "group_turns": turn_groups,
    "sharpenings": sharpen,
    "plantings": plant,
}


class Sweep(NamedTuple):
    """A schedule, the address of ``_sweeps``, and the address and the rate of each of its moves."""

    schedule: Schedule
    loop: int
    moves: np.ndarray
    rates: np.ndarray


def prepare(target: Target, state: State, work: Workspace, schedule: Schedule) -> Sweep:
    shared = [ReferenceType(typeof(record)) for record in (target, state, work)]
    rng, whole = typeof(np.random.default_rng(0)), types.intp
    due = {move: rate for name, move in MOVES.items() if (rate := getattr(schedule, name))}
    moves = np.array([address_of(move, *shared, whole, rng) for move in due], np.int64)
    sweep = Sweep(schedule, 0, moves, np.array(list(due.values()), float))
    room = (types.float32[:, ::1], types.float64[:, ::1])
    loop = address_of(_sweeps, *shared, typeof(sweep), rng, whole, whole, *room)
    return sweep._replace(loop=loop)


@entry
def run_sweeps(
    target: Target,
    state: State,
    work: Workspace,
    sweep: Sweep,
    rng: np.random.Generator,
    until: int,
    thinning: int,
    draws: np.ndarray,
    statistics: np.ndarray,
) -> int:
    """Sweep to a count, or pause if a birth might find no room. Returns the draws stored."""
    shared = (reference(target), reference(state), reference(work))
    stored = int(call(sweep.loop, (*shared, sweep, rng, until, thinning, draws, statistics))) - 1
    if stored < 0:
        raise RuntimeError("A sweep failed, with the error that is printed above.")
    return stored


@inlined
def _due(rate: float, sweep: int) -> int:
    return int(rate * (sweep + 1)) - int(rate * sweep)


@addressable
def _sweeps(
    target: Target,
    state: State,
    work: Workspace,
    sweep: Sweep,
    rng: np.random.Generator,
    until: int,
    thinning: int,
    draws: np.ndarray,
    statistics: np.ndarray,
) -> float:
    layout, schedule, counters, values = target.layout, sweep.schedule, state.counters, state.values
    stored, boosted, pause = 0, state.tuning[BOOST_HEIGHT] > 0, counters[DETOURS] + _DETOURS_A_CALL
    while counters[SWEEP] < until and counters[DETOURS] < pause:
        count, factors = counters[SWEEP], layout.spikes + counters[DIMENSION]
        births = math.ceil(schedule.jumps) + math.ceil(schedule.plantings)
        if factor_start(layout, factors + births) > len(values):
            break
        if math.isnan(state.log_likelihood[TIES]):
            copy(values, work.proposal, factor_start(layout, factors))
            state.log_likelihood[TIES] = tie_log_likelihood(target, work, factors)
            state.log_likelihood[ANSWERS] = answer_log_likelihood(target, work, factors)

        # Detours are exact only if every sweep is the same random move.
        turn = int(1e6 * rng.random()) if boosted else count
        error, step, steps, acceptance, energy = 0.0, 0.0, 0, 1.0, 0.0
        for _ in range(_due(schedule.hamiltonian, turn)):
            fill_inverse_mass(target, state, work, factors, schedule)
            outcome = hamiltonian_step(target, state, work, factors, schedule.fourth_order, rng)
            error, step, steps, elasticity, energy = outcome
            acceptance = math.exp(min(-error, 0.0))
            if count < schedule.warmup:
                adapt(target, state, work, factors, acceptance, elasticity, schedule)
        for move in range(len(sweep.moves)):
            for _ in range(_due(sweep.rates[move], turn)):
                factors = layout.spikes + counters[DIMENSION]
                perform(sweep.moves[move], (target, state, work, factors, rng))

        dimension = counters[DIMENSION]
        if boosted and is_detour(target, state, layout.spikes + dimension, rng):
            continue
        counters[SWEEP] += 1
        counters[LOWEST] = min(counters[LOWEST], dimension)
        counters[HIGHEST] = max(counters[HIGHEST], dimension)
        if count >= schedule.warmup and (count + 1 - schedule.warmup) % thinning == 0:
            copy(values, draws[stored], factor_start(layout, layout.spikes + dimension))
            fit = state.log_likelihood[TIES] + state.log_likelihood[ANSWERS]
            row = (float(dimension), fit, acceptance, step, float(steps), 1.0 * (error > DIVERGENT))
            for index, statistic in enumerate((*row, energy)):
                statistics[stored, index] = statistic
            stored += 1
    # An error cannot pass through an address, and leaves a result of zero.
    return stored + 1.0
