"""Move a row's means in all groups at once, in two ways that neither ties nor items can see.

Given means that are near zero, their ratio can hardly move. Stretching both together frees it.
"""

import math

import numpy as np

from jlsm.numerics.buffers import copy
from jlsm.numerics.compiling import inlined, kernel
from jlsm.sampler.density.groups import measured_end
from jlsm.sampler.density.log_prior import fill_precision, log_prior
from jlsm.sampler.density.workspace import Workspace
from jlsm.sampler.moves.variances import row_products
from jlsm.sampler.state.layout import (
    GROUP_RATIO,
    POSITION_VARIANCE,
    SOCIALITY_PRECISION,
    Layout,
    factor_start,
    row_start,
    trait_start,
)
from jlsm.sampler.state.problem import Target


@inlined
def _share(layout: Layout, values: np.ndarray, source: int, row: int) -> float:
    """How much of the means in the ``source`` row reaches the whole scores of another."""
    trait = (source - trait_start(layout, 0)) // layout.stride
    if trait < layout.couplings and row >= factor_start(layout, 0):
        return values[row + layout.first_coupling + trait]
    return 1.0 if row == source else 0.0


@inlined
def _tie_weight(layout: Layout, values: np.ndarray, row: int) -> float:
    trait = (row - trait_start(layout, 0)) // layout.stride
    return values[layout.similarity + trait] if trait < layout.couplings else 1.0


@kernel
def _stretch(target: Target, values: np.ndarray, source: int, end: int, multiple: float) -> None:
    """Members lose what their group's mean gains, and their socialities keep the tie logits."""
    layout, first_node = target.layout, target.groups.first_node
    means = source + layout.first_group
    for row in range(source, end, layout.stride):
        share, weight = _share(layout, values, source, row), _tie_weight(layout, values, row)
        for group in range(layout.groups if share else 0):
            shift = share * (1 - multiple) * values[means + group]
            for node in range(first_node[group], first_node[group + 1]):
                for role in range(layout.roles):
                    change = weight * shift * (values[row + node] + shift / 2)
                    values[row_start(layout, role) + node] -= change
                values[row + node] += shift
    for group in range(layout.groups):
        values[means + group] *= multiple
    values[source + layout.stride + GROUP_RATIO] *= multiple**2


@kernel
def _shift(layout: Layout, values: np.ndarray, source: int, end: int, shift: float) -> None:
    """The intercepts lose what the means bring to the items."""
    for row in range(source, end, layout.stride):
        share = shift * _share(layout, values, source, row)
        for column in range(layout.first_predictor, layout.first_coupling):
            values[row_start(layout, layout.ones_row) + column] -= share * values[row + column]
    for group in range(layout.groups):
        values[source + layout.first_group + group] += shift


@kernel
def _log_density(target: Target, work: Workspace, factors: int) -> float:
    fill_precision(target, work.proposal, factors, work.prior_precision)
    return log_prior(target, work, factor_start(target.layout, factors))


@kernel
def move_means(
    target: Target, values: np.ndarray, work: Workspace, factors: int, rng: np.random.Generator
) -> None:
    """A Metropolis step for each row: mostly on √ratio, which is half-normal, and else a shift."""
    layout, proposal = target.layout, work.proposal
    end, length = measured_end(layout, factors), factor_start(layout, factors)
    copy(values, proposal, length)
    current = _log_density(target, work, factors)
    for row in range(trait_start(layout, 0), end, layout.stride):
        ratio, gain = values[row + layout.stride + GROUP_RATIO], 0.0
        is_trait = row < factor_start(layout, 0)
        variance = 1.0 if is_trait else values[row + layout.stride + POSITION_VARIANCE]
        if rng.random() < 0.75:
            in_ties = (_tie_weight(layout, values, row) * variance) ** 2 * layout.roles
            spread = 2 / math.sqrt(layout.nodes * (1 + in_ties * values[SOCIALITY_PRECISION]))
            multiple = 1 + spread * rng.standard_normal() / math.sqrt(ratio)
            _stretch(target, proposal, row, end, multiple)
            gain = ratio * (1 - multiple**2) / (2 * target.groups.prior_ratio)
        else:
            precision = (
                layout.groups / (ratio * variance) + row_products(target, values, row, row)[1]
            )
            _shift(layout, proposal, row, end, 2 * rng.standard_normal() / math.sqrt(precision))
        proposed = _log_density(target, work, factors)
        if math.log(rng.random()) < proposed - current + gain:
            copy(proposal, values, length)
            current = proposed
        else:
            copy(values, proposal, length)
