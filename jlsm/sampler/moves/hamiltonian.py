"""Hamiltonian Monte Carlo on all parameters at once, given the dimension and the variances.

The path follows a single-precision gradient. That map is still reversible and preserves volume, so
accepting on the double-precision energy leaves the exact conditional posterior unchanged.
"""

import math

import numpy as np

from jlsm.numerics.buffers import copy
from jlsm.numerics.compiling import kernel
from jlsm.numerics.lanes import LANES, cast, load, total
from jlsm.sampler.density.log_posterior import (
    answer_log_likelihood,
    fill_gradient,
    tie_log_likelihood,
)
from jlsm.sampler.density.log_prior import fill_precision
from jlsm.sampler.density.workspace import Workspace
from jlsm.sampler.moves.integrators import STAGES, force_gradient, three_stage
from jlsm.sampler.state.chain_state import ANSWERS, PATH_LENGTH, STEP_SIZE, TIES, State
from jlsm.sampler.state.layout import factor_start
from jlsm.sampler.state.problem import Target

MOST_STEPS = 43 * STAGES
DIVERGENT = 1000.0
# Now and then a much shorter step lets a chain out of a corner that warm-up never saw.
_CAUTIOUS_SHARE, _CAUTIOUS_STEP = 0.03, 0.3


@kernel
def hamiltonian_step(
    target: Target,
    state: State,
    work: Workspace,
    factors: int,
    fourth_order: bool,
    rng: np.random.Generator,
) -> tuple[float, float, int, float, float]:
    """Move the entries that ``work.inverse_mass`` sets free.

    Returns the energy error, the step size, the number of steps, the elasticity of the squared
    distance in the path's duration, which is 2 while the path runs straight and 0 as it turns back,
    and the energy of the point that is kept.
    """
    length = factor_start(target.layout, factors)
    duration = state.tuning[PATH_LENGTH] * (0.65 + 0.7 * rng.random())
    longest = state.tuning[STEP_SIZE]
    steps = min(STAGES * math.ceil(duration / (STAGES * longest)), MOST_STEPS)
    step = min(duration / steps, longest)
    if rng.random() < _CAUTIOUS_SHARE:
        step *= _CAUTIOUS_STEP
    kinetic = 0.0
    for entry in range(length):
        noise = rng.standard_normal() if work.inverse_mass[entry] else 0.0
        work.momentum[entry] = noise / math.sqrt(work.inverse_mass[entry]) if noise else 0.0
        kinetic += 0.5 * noise * noise

    copy(state.values, work.proposal, length)
    fill_precision(target, state.values, factors, work.prior_precision)
    prior = fill_gradient(target, work, factors)
    copy(work.gradient, work.first_gradient, length)
    before = kinetic - prior - state.log_likelihood[TIES] - state.log_likelihood[ANSWERS]
    for _ in range(steps // STAGES):
        if fourth_order:
            prior = force_gradient(target, work, factors, STAGES * step)
        else:
            prior = three_stage(target, work, factors, STAGES * step)
    squares = cast(0.0, work.momentum)
    for entry in range(0, length, LANES):
        momentum = load(work.momentum, entry)
        squares += momentum * momentum * load(work.inverse_mass, entry)
    ties = tie_log_likelihood(target, work, factors)
    answers = answer_log_likelihood(target, work, factors)
    error = total(squares) / 2 - prior - ties - answers - before
    if not math.isfinite(error):
        return math.inf, step, steps, 0.0, before

    onward = distance = cast(0.0, state.values)
    for entry in range(0, length, LANES):
        change = load(work.proposal, entry) - load(state.values, entry)
        onward += change * load(work.momentum, entry)
        distance += change * change / (load(work.inverse_mass, entry) + 1e-300)
    energy = before
    if math.log(rng.random()) < -error:
        energy += error
        copy(work.proposal, state.values, length)
        state.log_likelihood[TIES], state.log_likelihood[ANSWERS] = ties, answers
    return error, step, steps, 2 * step * steps * total(onward) / (total(distance) + 1e-300), energy
