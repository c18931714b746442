"""How much groups differ, given their means; and their mean socialities, given their members'."""

import math

import numpy as np

from jlsm.numerics.buffers import dot
from jlsm.numerics.compiling import addressable, inlined, kernel
from jlsm.numerics.lanes import LANES
from jlsm.numerics.pointers import pointer
from jlsm.sampler.density.groups import between_precision, measured_end
from jlsm.sampler.density.traits import fill_deviations
from jlsm.sampler.density.workspace import Workspace
from jlsm.sampler.moves.correlations import slice_correlations
from jlsm.sampler.moves.socialities import pull_of_group
from jlsm.sampler.moves.variances import row_products, slice_step
from jlsm.sampler.state.chain_state import State
from jlsm.sampler.state.grouping import SIZE_EFFECT_MEAN
from jlsm.sampler.state.layout import (
    GROUP_RATIO,
    POSITION_VARIANCE,
    factor_start,
    row_start,
    trait_start,
)
from jlsm.sampler.state.packed_pairs import relation_at
from jlsm.sampler.state.problem import Target

_TRIES = 3


@kernel
def _draw_ratios(
    target: Target, values: np.ndarray, work: Workspace, factors: int, rng: np.random.Generator
) -> None:
    """Each row's ratio given its means m, and then the correlations of the traits' means.

    With G groups, a factor's ratio has shape (G − 1)/2, scale |m|² / 2 × variance and its prior's
    rate. A trait's takes Metropolis steps on its logarithm, as its means correlate with others.
    """
    layout, rate, scatter = target.layout, 0.5 / target.groups.prior_ratio, work.trait_scatter
    first, shape = layout.first_group, (layout.groups - 1) / 2
    for row in range(factor_start(layout, 0), measured_end(layout, factors), layout.stride):
        end = row + layout.stride
        scale = row_products(target, values, row, row)[2] / (2 * values[end + POSITION_VARIANCE])
        values[end + GROUP_RATIO] = slice_step(values[end + GROUP_RATIO], shape, scale, rate, rng)
    for one in range(layout.traits):
        own = shared = 0.0
        row, at = trait_start(layout, one) + first, trait_start(layout, one + 1) + GROUP_RATIO
        for other in range(layout.traits):
            others = trait_start(layout, other) + first
            scatter[one, other] = dot(values, row, values, others, layout.stride - LANES - first)
            part = scatter[one, other] * between_precision(layout, values, one, other)
            own, shared = (part / 2, shared) if one == other else (own, shared + part)
        for _ in range(_TRIES):
            change = 3 * rng.standard_normal() / math.sqrt(layout.groups)
            shrink = math.exp(-change / 2)
            gain = own * (1 - shrink**2) + shared * (1 - shrink) - shape * change
            if math.log(rng.random()) < gain - rate * values[at] * math.expm1(change):
                values[at] *= math.exp(change)
                own, shared = own * shrink**2, shared * shrink
    for one in range(layout.traits):
        spread = math.sqrt(values[trait_start(layout, one + 1) + GROUP_RATIO])
        for other in range(layout.traits):
            scatter[one, other] /= spread
            scatter[other, one] /= spread
    slice_correlations(pointer(values, layout.between_precision), layout.groups, work, rng)


@kernel
def _draw_coupling_share(
    target: Target, values: np.ndarray, factors: int, rng: np.random.Generator
) -> None:
    """The share is χ²(1). Given c couplings it has shape (c − 1)/2, half their standardised
    squares as its scale, and rate ½.
    """
    layout, squares = target.layout, 0.0
    for row in range(factor_start(layout, 0), factor_start(layout, factors), layout.stride):
        first, width = row + layout.first_coupling, layout.first_group - layout.first_coupling
        variance = values[row + layout.stride + POSITION_VARIANCE]
        squares += dot(values, first, values, first, width) / variance
    shape, scale = (
        (factors * layout.couplings - 1) / 2,
        squares * target.traits.coupling_precision / 2,
    )
    values[layout.coupling_share] = slice_step(
        values[layout.coupling_share], shape, scale, 0.5, rng
    )


@inlined
def _normal(pull: float, precision: float, rng: np.random.Generator) -> float:
    return pull / precision + rng.standard_normal() / math.sqrt(precision)


@kernel
def _log_marginal(residual: np.ndarray, noise: np.ndarray, spread: float) -> float:
    value = -0.5 * spread**2
    for group in range(len(noise)):
        variance = noise[group] + spread**2
        value -= 0.5 * (math.log(variance) + residual[group] ** 2 / variance)
    return value


@kernel
def _draw_group_socialities(
    target: Target, values: np.ndarray, work: Workspace, number: int, rng: np.random.Generator
) -> None:
    """A relation's mean socialities by group, and their distribution with them summed out at first.

    A group's weighted mean of socialities is N(mean + effect × log size, spread² + noise). The
    spread is half-normal, and the effect has variance 1.
    """
    layout, groups = target.layout, target.groups
    relation, row = relation_at(target.pairs, number), row_start(layout, number)
    offsets, at = row + layout.first_group, row + layout.stride + GROUP_RATIO
    mean, effect = layout.sociality_mean + number, layout.size_effect + number
    residual, noise, size = work.group_sums[0], work.group_sums[1], groups.log_size
    fill_deviations(target, values, work.deviations)
    for group in range(layout.groups):
        pull, weight = pull_of_group(target, values, work, relation, group)
        residual[group] = pull / weight + values[offsets + group] - values[effect] * size[group]
        noise[group] = 1 / weight

    spread, squares = math.sqrt(values[at]), 0.0
    for group in range(layout.groups):
        squares += residual[group] ** 2
    current = _log_marginal(residual, noise, spread)
    for _ in range(_TRIES):
        tried = spread + 2 * math.sqrt(squares) / layout.groups * rng.standard_normal()
        proposed = _log_marginal(residual, noise, tried)
        if math.log(rng.random()) < proposed - current:
            spread, current = tried, proposed
    values[at] = spread**2

    for entry, centre, precision in (
        (mean, 0.0, target.precision[mean]),
        (effect, SIZE_EFFECT_MEAN, 1.0),
    ):
        pull = precision * (centre - values[entry])
        for group in range(layout.groups):
            x = 1.0 if entry == mean else size[group]
            pull += x * residual[group] / (noise[group] + values[at])
            precision += x * x / (noise[group] + values[at])
        change = _normal(pull, precision, rng)
        values[entry] += change
        for group in range(layout.groups):
            residual[group] -= change * (1.0 if entry == mean else size[group])
    for group in range(layout.groups):
        own = _normal(residual[group] / noise[group], 1 / noise[group] + 1 / values[at], rng)
        values[offsets + group] = own + values[effect] * size[group]


@addressable
def draw_group_priors(
    target: Target, state: State, work: Workspace, factors: int, rng: np.random.Generator
) -> None:
    _draw_ratios(target, state.values, work, factors, rng)
    if target.layout.couplings:
        _draw_coupling_share(target, state.values, factors, rng)
    for relation in range(target.layout.relations if target.learns_sociality else 0):
        _draw_group_socialities(target, state.values, work, relation, rng)
