"""How much each trait and factor counts in each relation.

A trait's weight is its similarity. With one relation a factor's is 1. With several, a factor has a
direction among them, which is uniform, and its weights are that direction scaled to a mean square
of 1. So its position variance stays its strength in the ties. The direction's own length affects
nothing, and has a prior only so that Hamiltonian steps can move it freely.
"""

import math

import numpy as np

from jlsm.numerics.buffers import add, dot
from jlsm.numerics.compiling import inlined, kernel
from jlsm.numerics.lanes import LANES, cast, load, store
from jlsm.numerics.pointers import Pointer
from jlsm.sampler.state.layout import DIRECTION, Layout, factor_start, trait_start
from jlsm.sampler.state.relations import SPARE_DEGREES


@inlined
def weighted_rows(layout: Layout, factors: int) -> int:
    """How many rows, from the first trait on, have weights other than 1."""
    return layout.traits + (factors if layout.relations > 1 else 0)


@kernel
def _squared_length(layout: Layout, values: Pointer, first: int) -> float:
    squares = 0.0
    for relation in range(layout.relations):
        squares += values[first + relation] ** 2
    return squares


@inlined
def factor_weight(layout: Layout, values: Pointer, factor: int, relation: int) -> float:
    if layout.relations == 1:
        return 1.0
    first = factor_start(layout, factor + 1) + DIRECTION
    scale = math.sqrt(layout.relations / _squared_length(layout, values, first))
    return values[first + relation] * scale


@kernel
def fill_weights(
    layout: Layout, values: Pointer, factors: int, relation: int, weights: Pointer
) -> None:
    for trait in range(layout.traits):
        weights[trait] = values[layout.similarity + relation * layout.traits + trait]
    for factor in range(weighted_rows(layout, factors) - layout.traits):
        weights[layout.traits + factor] = factor_weight(layout, values, factor, relation)


@kernel
def weigh_slopes(
    layout: Layout,
    values: Pointer,
    factors: int,
    relation: int,
    weights: Pointer,
    pulls: Pointer,
    gradient: Pointer,
) -> None:
    """Move a relation's ``pulls``, taken as if every weight were 1, to the true gradient.

    They are left at zero first, so the first relation may keep them in the gradient itself.
    """
    for row in range(weighted_rows(layout, factors)):
        start = trait_start(layout, row)
        slope = dot(pulls, start, values, start, layout.first_predictor) / 2
        for node in range(start, start + layout.first_predictor, LANES):
            pull = load(pulls, node)
            store(pulls, node, cast(0.0, pulls))
            add(gradient, node, pull * weights[row])
        if row < layout.traits:
            gradient[layout.similarity + relation * layout.traits + row] += slope
            continue
        first = start + layout.stride + DIRECTION
        squares = _squared_length(layout, values, first)
        gradient[first + relation] += slope * math.sqrt(layout.relations / squares)
        for entry in range(first, first + layout.relations):
            gradient[entry] -= slope * weights[row] * values[entry] / squares


@kernel
def direction_log_prior(
    layout: Layout, values: np.ndarray, gradient: np.ndarray, length: int
) -> float:
    degrees, log_density = layout.relations + SPARE_DEGREES, 0.0
    for first in range(factor_start(layout, 1) + DIRECTION, length, layout.stride):
        squares = _squared_length(layout, values, first)
        log_density += (SPARE_DEGREES * math.log(squares) - degrees * squares) / 2
        for entry in range(first, first + layout.relations):
            gradient[entry] += (SPARE_DEGREES / squares - degrees) * values[entry]
    return log_density


@kernel
def draw_direction(
    layout: Layout, values: np.ndarray, start: int, rng: np.random.Generator
) -> None:
    """From its prior, for the row that starts here."""
    first, degrees = start + layout.stride + DIRECTION, layout.relations + SPARE_DEGREES
    for entry in range(first, first + layout.relations):
        values[entry] = rng.standard_normal()
    squares = 2 * rng.standard_gamma(degrees / 2) / degrees
    scale = math.sqrt(squares / _squared_length(layout, values, first))
    for entry in range(first, first + layout.relations):
        values[entry] *= scale
