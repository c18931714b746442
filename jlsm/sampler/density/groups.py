"""What groups add to the log posterior.

The table holds each node's scores less its group's means, which is what ties see. Items see

    a trait:  that, and the trait's mean m in the group, with m / √ratio ~ N(0, correlations)
    a factor: that, couplings·m, and its own mean ~ N(0, ratio × its variance)
"""

import math

import numpy as np

from jlsm.numerics.buffers import add, copy, dot
from jlsm.numerics.compiling import inlined, kernel
from jlsm.numerics.lanes import LANES, cast, load, total
from jlsm.numerics.pointers import Pointer
from jlsm.sampler.density.spans import group_sum, shift_group
from jlsm.sampler.density.traits import explained
from jlsm.sampler.state.layout import GROUP_RATIO, Layout, factor_start, trait_start
from jlsm.sampler.state.problem import Target


@inlined
def measured_end(layout: Layout, factors: int) -> int:
    """Where the rows that items can load on end."""
    return factor_start(layout, factors if layout.open_predictors else 0)


@kernel
def fill_whole_scores(target: Target, factors: int, values: np.ndarray, whole: np.ndarray) -> None:
    layout, end = target.layout, measured_end(target.layout, factors)
    copy(values, whole, factor_start(layout, factors))
    for row in range(trait_start(layout, 0), end, layout.stride):
        means = row + layout.first_group
        for column in range(layout.first_group, layout.stride - LANES, LANES):
            add(whole, row + column, explained(layout, values, row, column))
        for group in range(layout.groups):
            shift_group(target.groups.first_node, group, whole, row, whole[means + group])


@kernel
def pool_slopes(target: Target, factors: int, values: np.ndarray, gradient: Pointer) -> None:
    """Pass the answers' gradient in the whole scores on to the means and the couplings."""
    layout, first = target.layout, target.layout.first_group
    width = layout.stride - LANES - first
    for row in range(trait_start(layout, 0), measured_end(layout, factors), layout.stride):
        for group in range(layout.groups):
            gradient[row + first + group] = group_sum(
                target.groups.first_node, group, gradient, row
            )
        for trait in range(layout.couplings if row >= factor_start(layout, 0) else 0):
            means, coupling = (
                trait_start(layout, trait) + first,
                row + layout.first_coupling + trait,
            )
            gradient[coupling] += dot(gradient, row + first, values, means, width)
            for group in range(0, width, LANES):
                add(gradient, means + group, load(gradient, row + first + group) * values[coupling])


@inlined
def between_precision(layout: Layout, values: np.ndarray, one: int, other: int) -> float:
    """An entry of the precision of the traits' means."""
    ratios = values[trait_start(layout, one + 1) + GROUP_RATIO]
    ratios *= values[trait_start(layout, other + 1) + GROUP_RATIO]
    return values[layout.between_precision + one * layout.traits + other] / math.sqrt(ratios)


@kernel
def trait_mean_log_prior(layout: Layout, values: np.ndarray, gradient: np.ndarray) -> float:
    squares = cast(0.0, values)
    for trait in range(layout.traits):
        for other in range(layout.traits):
            precision = between_precision(layout, values, trait, other)
            own, others = trait_start(layout, trait), trait_start(layout, other)
            for column in range(layout.first_group, layout.stride - LANES, LANES):
                pull = load(values, others + column) * precision
                add(gradient, own + column, 0.0 - pull)
                squares += pull * load(values, own + column)
    return -0.5 * total(squares)
