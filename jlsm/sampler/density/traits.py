"""What named traits θ add to the log posterior.

θ ~ N(effects·x, correlations), where x are the regressors
a factor ~ N(couplings·θ, its variance), with couplings ~ N(0, that variance / precision)
a sociality's mean gains popularity·θ + curvature·(θ² − 1)
a tie's logit gains similarity × the product of its ends' θ

The priors of loadings and effects describe a trait of unit variance among the people fitted.
Were they fixed, each wide one would pull θ toward zero, and so inflate all that θ multiplies.
"""

import math

import numpy as np

from jlsm.numerics.buffers import add, dot
from jlsm.numerics.compiling import inlined, kernel
from jlsm.numerics.lanes import LANES, Lanes, cast, load, store, total
from jlsm.sampler.density.cutoffs import add_cutoffs
from jlsm.sampler.density.spans import shift_group
from jlsm.sampler.state.layout import (
    POSITION_VARIANCE,
    Layout,
    factor_start,
    row_start,
    trait_start,
)
from jlsm.sampler.state.packed_pairs import relation_at
from jlsm.sampler.state.problem import Target


@inlined
def coupling_precision(target: Target, values: np.ndarray) -> float:
    """With groups, the couplings have a learned share of their prior variance.

    As each group may reflect a factor, the data tell little but the square of a coupling, and that
    acts as a similarity. A prior without more weight near zero would take from the true one.
    """
    share = values[target.layout.coupling_share] if target.layout.groups else 1.0
    return target.traits.coupling_precision / share


@inlined
def explained(layout: Layout, values: np.ndarray, row: int, node: int) -> Lanes:
    """The prior mean of the row that starts at ``row``, for the lanes from ``node`` on."""
    mean = cast(0.0, values)
    for trait in range(layout.couplings):
        coupling = values[row + layout.first_coupling + trait]
        mean += load(values, trait_start(layout, trait) + node) * coupling
    return mean


@kernel
def fill_deviations(target: Target, values: np.ndarray, deviations: np.ndarray) -> None:
    """A row for each role's socialities less their prior means, and then for each trait's."""
    layout, width = target.layout, target.layout.first_predictor
    ones = row_start(layout, layout.ones_row)
    for number in range(layout.relations):
        relation, mean = relation_at(target.pairs, number), values[layout.sociality_mean + number]
        for role in range(relation.first_role, relation.first_role + relation.roles):
            for node in range(0, width, LANES):
                left = load(values, row_start(layout, role) + node) - mean
                for trait in range(layout.traits):
                    score = load(values, trait_start(layout, trait) + node)
                    at = role * layout.traits + trait
                    left -= score * values[layout.popularity + at]
                    left -= (score * score - 1.0) * values[layout.curvature + at]
                store(deviations, role * width + node, left * load(values, ones + node))
            for group in range(layout.groups):
                offset = values[row_start(layout, number) + layout.first_group + group]
                shift_group(target.groups.first_node, group, deviations, role * width, -offset)
        if relation.cap >= 0:
            add_cutoffs(layout, relation, values, deviations)
    for trait in range(layout.traits):
        for node in range(0, width, LANES):
            left = load(values, trait_start(layout, trait) + node)
            for regressor in range(layout.regressors):
                effect = values[layout.trait_effect + trait * layout.regressors + regressor]
                left -= load(target.traits.regressors, regressor * width + node) * effect
            store(deviations, (layout.roles + trait) * width + node, left)


@kernel
def _chain_socialities(layout: Layout, values: np.ndarray, gradient: np.ndarray) -> None:
    for role in range(layout.roles):
        for trait in range(layout.traits):
            start, at = trait_start(layout, trait), role * layout.traits + trait
            popularity, curvature = values[layout.popularity + at], values[layout.curvature + at]
            linear = square = cast(0.0, values)
            for node in range(0, layout.first_predictor, LANES):
                slope, score = (
                    load(gradient, row_start(layout, role) + node),
                    load(values, start + node),
                )
                add(gradient, start + node, slope * (score * (-2 * curvature) - popularity))
                linear, square = linear + slope * score, square + slope * (score * score - 1.0)
            gradient[layout.popularity + at] -= total(linear)
            gradient[layout.curvature + at] -= total(square)


@kernel
def _scaled_log_prior(
    target: Target, values: np.ndarray, gradient: np.ndarray, trait: int
) -> float:
    """What a trait's variance among the people changes in the log prior."""
    layout, change, slope = target.layout, 0.0, 0.0
    start, ones = trait_start(layout, trait), row_start(layout, layout.ones_row)
    mean = dot(values, start, values, ones, layout.first_predictor) / layout.nodes
    variance = dot(values, start, values, start, layout.first_predictor) / layout.nodes - mean**2
    for first, count, step, power in (
        (start + layout.first_predictor, layout.predictors, 1, 1),
        (layout.popularity + trait, layout.roles, layout.traits, 1),
        (layout.curvature + trait, layout.roles, layout.traits, 2),
        (layout.similarity + trait, layout.relations, layout.traits, 2),
    ):
        weight, free, squares = variance**power, 0, 0.0
        for entry in range(first, first + count * step, step):
            pull = target.precision[entry] * values[entry]
            gradient[entry] -= (weight - 1) * pull
            free, squares = free + (target.precision[entry] > 0), squares + pull * values[entry]
        change += (free * math.log(weight) - (weight - 1) * squares) / 2
        slope += power * (free - weight * squares) / (variance * layout.nodes)
    for node in range(0, layout.first_predictor, LANES):
        centred = load(values, start + node) - load(values, ones + node) * mean
        add(gradient, start + node, centred * slope)
    return change


@kernel
def _own_log_prior(
    target: Target, values: np.ndarray, deviations: np.ndarray, gradient: np.ndarray
) -> float:
    layout, width, squares = target.layout, target.layout.first_predictor, cast(0.0, values)
    log_density = 0.0
    for trait in range(layout.traits):
        start, own = trait_start(layout, trait), (layout.roles + trait) * width
        for node in range(0, width, LANES):
            pull = cast(0.0, values)
            for other in range(layout.traits):
                precision = values[layout.trait_precision + trait * layout.traits + other]
                pull += load(deviations, (layout.roles + other) * width + node) * precision
            store(gradient, start + node, 0.0 - pull)
            squares += pull * load(deviations, own + node)
        for regressor in range(layout.regressors):
            slope = dot(gradient, start, target.traits.regressors, regressor * width, width)
            gradient[layout.trait_effect + trait * layout.regressors + regressor] -= slope
        log_density += _scaled_log_prior(target, values, gradient, trait)
    return log_density - 0.5 * total(squares)


@kernel
def _coupling_log_prior(
    layout: Layout, values: np.ndarray, gradient: np.ndarray, row: int
) -> float:
    """A factor's log prior around its mean, less that around zero."""
    precision, gain = 1 / values[row + layout.stride + POSITION_VARIANCE], cast(0.0, values)
    for node in range(0, layout.first_predictor, LANES):
        position, mean = load(values, row + node), explained(layout, values, row, node)
        gain += mean * (position - 0.5 * mean)
        add(gradient, row + node, mean * precision)
        for trait in range(layout.couplings):
            coupling = values[row + layout.first_coupling + trait] * precision
            add(gradient, trait_start(layout, trait) + node, (position - mean) * coupling)
    for trait in range(layout.couplings):
        start = trait_start(layout, trait)
        slope = dot(gradient, row, values, start, layout.first_predictor)
        gradient[row + layout.first_coupling + trait] -= slope
    return total(gain) * precision


@kernel
def trait_log_prior(
    target: Target, values: np.ndarray, deviations: np.ndarray, gradient: np.ndarray, length: int
) -> float:
    """The chain rule reads ``gradient``, which must hold the other priors' slopes and no more."""
    layout = target.layout
    log_density = _own_log_prior(target, values, deviations, gradient)
    _chain_socialities(layout, values, gradient)
    for row in range(factor_start(layout, 0), length if layout.couplings else 0, layout.stride):
        log_density += _coupling_log_prior(layout, values, gradient, row)
    return log_density
