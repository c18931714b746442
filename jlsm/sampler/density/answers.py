"""One pass over the answers, for the log-likelihood or for its gradient."""

from typing import NamedTuple

import numpy as np

from jlsm.families.items.base import Own
from jlsm.numerics.buffers import add, for_value
from jlsm.numerics.compiling import addressable, inlined, kernel
from jlsm.numerics.lanes import LANES, cast, load, store, total
from jlsm.numerics.pointers import Pointer, call, pointer
from jlsm.numerics.special import at_least
from jlsm.sampler.density.products import BLOCK, Tile, multiply_block, spread_block
from jlsm.sampler.state.layout import Layout, row_start
from jlsm.sampler.state.packed_answers import PackedAnswers

# The step in a predictor over which a slope's change stands for its curvature.
_NUDGE = 0.05


class AnswerRoom(NamedTuple):
    """``slots`` get the linear predictors, and a family's kernel overwrites them with its results.

    ``columns`` and ``column_gradient`` hold the table transposed, for sparse answers.
    ``kernels`` has the address of each family's kernel.
    """

    slots: np.ndarray
    columns: np.ndarray
    column_gradient: np.ndarray
    kernels: np.ndarray


@inlined
def _item_rows(layout: Layout, factors: int) -> tuple[int, int, int]:
    """Where the items' rows start, how many they are, and that in whole lanes."""
    rows = layout.first_factor + factors - layout.ones_row
    return row_start(layout, layout.ones_row), rows, (rows + LANES - 1) // LANES * LANES


@kernel
def fill_predictors(
    layout: Layout, items: PackedAnswers, factors: int, values: Pointer, room: AnswerRoom
) -> None:
    """Put every linear predictor into its slot."""
    first, rows, width = _item_rows(layout, factors)
    table, nodes = pointer(values, first), layout.first_predictor
    if not items.is_sparse:
        for block in range(0, layout.predictors, BLOCK):
            slots = pointer(room.slots, block * nodes)
            multiply_block(
                table, rows, layout.stride, Tile(nodes + block, 0, nodes), slots, nodes, table, 0
            )
        return
    columns = pointer(room.columns, 0)
    for column in range(nodes + layout.predictors):
        for row in range(width):
            columns[column * width + row] = table[row * layout.stride + column] if row < rows else 0
    for item in range(len(items.cells)):
        slots = pointer(room.slots, items.slot[item])
        owners = pointer(items.cell_node, items.cell[item])
        for predictor in range(items.predictor[item], items.predictor[item + 1]):
            own = pointer(columns, (nodes + predictor) * width)
            for cell in range(items.cells[item]):
                other = pointer(columns, owners[cell] * width)
                product = load(own, 0) * load(other, 0)
                for row in range(LANES, width, LANES):
                    product += load(own, row) * load(other, row)
                slots[cell] = total(product)
            slots = pointer(slots, items.cells[item])


@kernel
def _spread_slopes(
    layout: Layout,
    items: PackedAnswers,
    factors: int,
    values: Pointer,
    gradient: Pointer,
    room: AnswerRoom,
) -> None:
    first, rows, width = _item_rows(layout, factors)
    table, gradient = pointer(values, first), pointer(gradient, first)
    nodes = layout.first_predictor
    if not items.is_sparse:
        for block in range(0, layout.predictors, BLOCK):
            slots, tile = pointer(room.slots, block * nodes), Tile(nodes + block, 0, nodes)
            spread_block(table, rows, layout.stride, tile, slots, nodes, gradient)
        return
    columns, pulls = pointer(room.columns, 0), pointer(room.column_gradient, 0)
    for entry in range(0, (nodes + layout.predictors) * width, LANES):
        store(pulls, entry, cast(0.0, pulls))
    for item in range(len(items.cells)):
        slots = pointer(room.slots, items.slot[item])
        owners = pointer(items.cell_node, items.cell[item])
        for predictor in range(items.predictor[item], items.predictor[item + 1]):
            for row in range(0, width, LANES):
                own = (nodes + predictor) * width + row
                coefficients, pull = load(columns, own), cast(0.0, pulls)
                for cell in range(items.cells[item]):
                    other = owners[cell] * width + row
                    pull += load(columns, other) * slots[cell]
                    add(pulls, other, coefficients * slots[cell])
                store(pulls, own, pull)
            slots = pointer(slots, items.cells[item])
    for column in range(nodes + layout.predictors):
        for row in range(rows):
            gradient[row * layout.stride + column] += pulls[column * width + row]


@inlined
def own_of(items: PackedAnswers, item: int, own: Pointer, gradient: Pointer) -> Own:
    """One item's part of all the own parameters and their gradient."""
    first, settings = items.own[item], pointer(items.settings, 2 * item)
    return Own(pointer(own, first), pointer(gradient, first), items.size[item], settings)


@inlined
def _apply_family(
    items: PackedAnswers, item: int, room: AnswerRoom, eta: Pointer, own: Own
) -> float:
    answers = pointer(items.answers, items.cell[item])
    return call(room.kernels[items.family[item]], (eta, answers, items.cells[item], own))


@addressable
def answer_pass(
    layout: Layout,
    items: PackedAnswers,
    factors: int,
    values: Pointer,
    gradient: Pointer,
    room: AnswerRoom,
    own: Pointer,
    own_gradient: Pointer,
) -> float:
    """The items' own parameters and their gradient stay in double precision throughout."""
    fill_predictors(layout, items, factors, values, room)
    log_likelihood = 0.0
    for item in range(len(items.cells)):
        slots = pointer(room.slots, items.slot[item])
        parameters = own_of(items, item, own, own_gradient)
        log_likelihood += _apply_family(items, item, room, slots, parameters)
    if not for_value(values):
        _spread_slopes(layout, items, factors, values, gradient, room)
    return log_likelihood


@kernel
def expand_answers(
    layout: Layout,
    items: PackedAnswers,
    factors: int,
    values: Pointer,
    room: AnswerRoom,
    own: tuple[Pointer, Pointer],
    curvatures: np.ndarray,
    nudged: np.ndarray,
) -> None:
    """Leave each slot's slope in the slots, and its downward curvature in ``curvatures``."""
    fill_predictors(layout, items, factors, values, room)
    for item in range(len(items.cells)):
        first, count = items.slot[item], items.cells[item]
        size, slots = items.slot[item + 1] - first, pointer(room.slots, first)
        parameters = own_of(items, item, own[0], own[1])
        for row in range(0, size, max(count, 1)):
            for slot in range(0, size, LANES):
                nudge = _NUDGE if row <= slot < row + count else 0.0
                store(nudged, slot, load(slots, slot) + nudge)
            _apply_family(items, item, room, pointer(nudged, 0), parameters)
            for slot in range(row, row + count, LANES):
                store(curvatures, first + slot, load(nudged, slot))
        _apply_family(items, item, room, slots, parameters)
        for slot in range(0, size, LANES):
            change = load(slots, slot) - load(curvatures, first + slot)
            store(curvatures, first + slot, at_least(change * (1 / _NUDGE), 0.0))
