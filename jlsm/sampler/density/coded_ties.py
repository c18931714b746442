"""A tile of pairs whose family has a kernel of its own: ratings, counts, or names under a cap."""

import numpy as np

from jlsm.families.ties.capped import LAST, NAMED
from jlsm.families.ties.marginal import PairCells, TieOwn
from jlsm.numerics.buffers import add, for_value
from jlsm.numerics.compiling import inlined, kernel
from jlsm.numerics.lanes import LANES, cast, load, store, total, where
from jlsm.numerics.pointers import Pointer, call, pointer
from jlsm.sampler.density.products import BLOCK, PairRows, PairTile
from jlsm.sampler.state.layout import Layout, row_start
from jlsm.sampler.state.packed_pairs import PackedPairs, Relation


@inlined
def last_named_start(layout: Layout, relation: Relation) -> int:
    """The row that has one more than the number of each node's last name, or 0."""
    return row_start(layout, layout.roles + 2 * relation.cap + 1)


@kernel
def complete_rows(
    layout: Layout,
    pairs: PackedPairs,
    relation: Relation,
    values: Pointer,
    tile: PairTile,
    rows: PairRows,
    lopsided: bool,
) -> None:
    """Turn what the directions share into each one's logit, and put the codes beside them."""
    sender = pointer(values, row_start(layout, relation.first_role))
    receiver = pointer(sender, (relation.roles - 1) * layout.stride)
    last, width = last_named_start(layout, relation), tile.stop - tile.start
    for row in range(BLOCK):
        node, first = tile.block + row, row * rows.step
        codes = pointer(pairs.codes, relation.first_entry + tile.cell + row * tile.width)
        for other in range(0, width, LANES):
            at, others = first + other, tile.start + other
            shared = load(rows.forward, at)
            store(rows.forward, at, shared + sender[node] + load(receiver, others))
            store(rows.code, at, cast(load(codes, other), values))
            if relation.roles == 2:
                shared += receiver[node] + load(sender, others)
                store(rows.reverse, at, shared + load(rows.reverse, at) if lopsided else shared)
                code = cast(load(codes, pairs.first_cell[-1] + other), values)
                if relation.cap >= 0:
                    is_last = (load(values, last + others) == node + 1) & (code == NAMED)
                    code = where(is_last, LAST, code)
                store(rows.reverse_code, at, code)
        column = int(values[last + node]) - 1 - tile.start if relation.cap >= 0 else -1
        if 0 <= column < width and codes[column] == NAMED:
            rows.code[first + column] = LAST


@inlined
def call_family(
    address: int,
    layout: Layout,
    pairs: PackedPairs,
    relation: Relation,
    values: Pointer,
    gradient: Pointer,
    rows: PairRows,
    shape: tuple[int, int],
) -> float:
    """``shape`` has the number of rows, and of pairs in each."""
    first, reciprocity = (
        layout.tie_own + relation.first_own,
        values[layout.reciprocity + relation.number],
    )
    arrays = (rows.forward, rows.reverse, rows.code, rows.reverse_code)
    cells = PairCells(
        *arrays, shape[0], rows.step, shape[1], relation.roles, np.float64(reciprocity)
    )
    settings = pointer(pairs.settings, 2 * relation.number)
    return call(
        address, (cells, TieOwn(pointer(values, first), pointer(gradient, first), settings))
    )


@kernel
def coded_tile(
    address: int,
    layout: Layout,
    pairs: PackedPairs,
    relation: Relation,
    values: Pointer,
    gradient: Pointer,
    tile: PairTile,
    rows: PairRows,
) -> float:
    """What ``tile_pass`` does, once the rows are complete. A squared slope stands for curvature."""
    width = tile.stop - tile.start
    result = call_family(
        address, layout, pairs, relation, values, gradient, rows, (np.intp(BLOCK), width)
    )
    if for_value(values):
        return result
    sender = pointer(gradient, row_start(layout, relation.first_role))
    receiver = pointer(sender, (relation.roles - 1) * layout.stride)
    for row in range(BLOCK):
        sent = received = cast(0.0, values)
        for other in range(0, width, LANES):
            at = row * rows.step + other
            slope = load(rows.forward, at)
            add(receiver, tile.start + other, slope)
            sent += slope
            if relation.roles == 2:
                back = load(rows.reverse, at)
                add(sender, tile.start + other, back)
                received, slope = received + back, slope + back
                store(rows.forward, at, slope)
            if rows.keeps_curvature:
                store(rows.curvature, at, slope * slope)
        sender[tile.block + row] += total(sent)
        receiver[tile.block + row] += total(received)
    gradient[layout.reciprocity + relation.number] += result
    return 0.0
