"""The mass matrix of Hamiltonian steps, and how warm-up learns it and the steps' size and number.

A factor's mass is a function of its variances, which the steps hold fixed, so a newborn factor
has a fitting mass at once. What is learned rests on E(gradient²) = E(curvature) at equilibrium.
"""

import math

from jlsm.numerics.compiling import kernel
from jlsm.numerics.lanes import LANES, load, store, where
from jlsm.sampler.density.groups import between_precision
from jlsm.sampler.density.traits import coupling_precision
from jlsm.sampler.density.workspace import Workspace
from jlsm.sampler.moves.hamiltonian import MOST_STEPS
from jlsm.sampler.moves.schedule import Schedule
from jlsm.sampler.state.chain_state import PATH_LENGTH, STEP_SIZE, SWEEP, State
from jlsm.sampler.state.layout import (
    DIRECTION,
    GROUP_RATIO,
    LOADING_VARIANCE,
    POSITION_VARIANCE,
    factor_start,
    item_precision,
    row_start,
    trait_start,
)
from jlsm.sampler.state.problem import Target
from jlsm.sampler.state.relations import SPARE_DEGREES

ACCEPTANCE = 0.9
_SHORTEST_PATH, _LONGEST_PATH = 0.8, 30.0
# One wild gradient may multiply a running mean by no more than this much of its weight.
_WILDEST = 25.0
_MASS_SHARE = 0.75


@kernel
def fill_inverse_mass(
    target: Target, state: State, work: Workspace, factors: int, schedule: Schedule
) -> None:
    layout, mass, inverse = target.layout, state.mass, work.inverse_mass
    own_only, is_open = schedule.own_only, target.traits.is_open
    for entry in range(0, layout.head if own_only else len(mass), LANES):
        store(inverse, entry, where(load(mass, entry) > 0.0, 1.0 / load(mass, entry), 0.0))
    if own_only:
        return
    for entry in range(layout.similarity, layout.popularity if schedule.holds_similarity else 0):
        inverse[entry] = 0.0
    for trait in range(layout.traits if layout.groups else 0):
        prior, means = between_precision(layout, state.values, trait, trait), layout.first_group
        means += trait_start(layout, trait)
        for entry in range(means, means + layout.groups):
            inverse[entry] = 1 / (mass[entry] + prior)
    intercepts = row_start(layout, layout.ones_row) + layout.first_predictor
    in_answers = 0.0
    for predictor in range(layout.predictors):
        variance = is_open[predictor] / item_precision(layout, state.values, predictor)
        in_answers += mass[intercepts + predictor] * variance
    for factor in range(factors):
        start = factor_start(layout, factor)
        position_variance = state.values[start + layout.stride + POSITION_VARIANCE]
        loading_variance = state.values[start + layout.stride + LOADING_VARIANCE]
        for node in range(0, layout.first_predictor, LANES):
            share = load(target.answer_share, node)
            guess = 1 / position_variance + share * (loading_variance * in_answers)
            for role in range(layout.roles):
                guess += load(mass, row_start(layout, role) + node) * position_variance
            store(inverse, start + node, 1.0 / (guess * load(state.gain, node)))
        for node in range(layout.nodes, layout.first_predictor):
            inverse[start + node] = 0.0
        for predictor in range(layout.predictors):
            column = layout.first_predictor + predictor
            guess = item_precision(layout, state.values, predictor) / loading_variance
            guess += position_variance * mass[intercepts + predictor]
            inverse[start + column] = is_open[predictor] / (guess * state.gain[column])
        for column in range(layout.first_coupling, layout.first_coupling + layout.couplings):
            guess = (layout.nodes + coupling_precision(target, state.values)) / position_variance
            inverse[start + column] = 1 / (guess * state.gain[column])
        turning = layout.nodes / 2 * (position_variance / target.factors.tie.detectable) ** 2
        for relation in range(layout.relations if layout.relations > 1 else 0):
            column = layout.stride + DIRECTION + relation
            guess = layout.relations + SPARE_DEGREES + turning
            inverse[start + column] = 1 / (guess * state.gain[column])
        for group in range(layout.groups if layout.open_predictors else 0):
            column, ratio = layout.first_group + group, start + layout.stride + GROUP_RATIO
            guess = 1 / (position_variance * state.values[ratio])
            guess += target.groups.answer_share[group] * loading_variance * in_answers
            inverse[start + column] = 1 / (guess * state.gain[column])


@kernel
def adapt(
    target: Target,
    state: State,
    work: Workspace,
    factors: int,
    acceptance: float,
    elasticity: float,
    schedule: Schedule,
) -> None:
    """One step of stochastic approximation, after a Hamiltonian step."""
    layout, tuning, sweep = target.layout, state.tuning, state.counters[SWEEP]
    warmup = schedule.warmup
    # The rate dies away at the end, which averages out the last steps' noise.
    rate = 8 / (sweep + 20) ** 0.8 * min((1 - sweep / warmup) / (1 - _MASS_SHARE), 1.0)
    tuning[STEP_SIZE] = min(tuning[STEP_SIZE] * math.exp(rate * (acceptance - ACCEPTANCE)), 2.0)
    growth = 0.3 * rate * acceptance * min(max(elasticity - schedule.elasticity, -2.0), 2.0)
    longest = min(_LONGEST_PATH, MOST_STEPS * tuning[STEP_SIZE])
    tuning[PATH_LENGTH] = max(min(tuning[PATH_LENGTH] * math.exp(growth), longest), _SHORTEST_PATH)

    # The end of warm-up fits the step size to the mass that sampling will use.
    if sweep > _MASS_SHARE * warmup:
        return
    weight, gradient, inverse = 1 / (20 + sweep / 4), work.first_gradient, work.inverse_mass
    for entry in range(len(state.mass)):
        if inverse[entry]:
            ratio = min(gradient[entry] ** 2 * inverse[entry], _WILDEST)
            state.mass[entry] *= 1 + weight * (ratio - 1)
    for column in range(layout.stride):
        for factor in range(factors):
            entry = factor_start(layout, factor) + column
            if inverse[entry]:
                ratio = min(gradient[entry] ** 2 * inverse[entry], _WILDEST)
                state.gain[column] *= 1 + weight * (ratio - 1) / factors
