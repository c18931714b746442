"""Products of the table's columns, four against many, and the gradients that flow back."""

from typing import NamedTuple

import numpy as np

from jlsm.numerics.buffers import add
from jlsm.numerics.compiling import inlined
from jlsm.numerics.lanes import LANES, Lanes, cast, flags, four_totals, load, store, where
from jlsm.numerics.pointers import Pointer

BLOCK = 4


class Tile(NamedTuple):
    """The BLOCK columns from ``block`` on, against the columns from ``start`` to ``stop``."""

    block: int
    start: int
    stop: int


class PairTile(NamedTuple):
    """A tile of one group's nodes. Its rows of pairs are ``width`` apart, from ``cell`` on."""

    block: int
    start: int
    stop: int
    cell: int
    width: int


class PairRows(NamedTuple):
    """A tile's pairs, in BLOCK rows ``step`` apart.

    ``forward`` has what both directions' logits share, and later the sum of their slopes.
    ``reverse`` has what lopsided terms add to the way back, and later that direction's slopes.
    ``code`` and ``reverse_code`` have the coded outcomes, for a family that reads them.
    """

    forward: Pointer
    reverse: Pointer
    curvature: Pointer
    code: Pointer
    reverse_code: Pointer
    step: int
    keeps_curvature: np.bool_


@inlined
def multiply_block(
    table: Pointer,
    rows: int,
    stride: int,
    tile: Tile | PairTile,
    out: Pointer,
    step: int,
    weights: Pointer,
    weighted: int,
) -> None:
    """out[r · step + k − start] = column (block + r) · column k, for k from start to stop.

    The first ``weighted`` rows count by their ``weights``.
    """
    block, start, stop = tile.block, tile.start, tile.stop
    for column in range(start, stop, LANES):
        first = second = third = fourth = cast(0.0, table)
        for row in range(rows):
            others, own = load(table, row * stride + column), row * stride + block
            if row < weighted:
                others *= weights[row]
            first += others * table[own]
            second += others * table[own + 1]
            third += others * table[own + 2]
            fourth += others * table[own + 3]
        place = column - start
        store(out, place, first)
        store(out, place + step, second)
        store(out, place + 2 * step, third)
        store(out, place + 3 * step, fourth)


@inlined
def add_to_block(gradient: Pointer, row: int, tile: Tile | PairTile, totals: Lanes) -> None:
    """Add in whole lanes, as a vector that is read soon after a part of it was written stalls."""
    lane = (tile.block - tile.start) % LANES
    own = where(flags(np.uint16((1 << BLOCK) - 1 << lane)), totals, 0.0)
    add(gradient, row + tile.block - lane, own)


@inlined
def spread_block(
    table: Pointer,
    rows: int,
    stride: int,
    tile: Tile | PairTile,
    slopes: Pointer,
    step: int,
    gradient: Pointer,
) -> None:
    """Add the gradient of Σ slopes × products, with slopes laid out as ``multiply_block`` does."""
    block, start, stop = tile.block, tile.start, tile.stop
    for row in range(rows):
        own = row * stride + block
        by_first, by_second, by_third = table[own], table[own + 1], table[own + 2]
        by_fourth = table[own + 3]
        to_first = to_second = to_third = to_fourth = cast(0.0, table)
        for column in range(start, stop, LANES):
            place, entry = column - start, row * stride + column
            first, second = load(slopes, place), load(slopes, place + step)
            third, fourth = load(slopes, place + 2 * step), load(slopes, place + 3 * step)
            others = load(table, entry)
            to_first += first * others
            to_second += second * others
            to_third += third * others
            to_fourth += fourth * others
            gathered = cast(load(gradient, entry), table) + first * by_first + second * by_second
            store(gradient, entry, cast(gathered + third * by_third + fourth * by_fourth, gradient))
        totals = four_totals(to_first, to_second, to_third, to_fourth)
        add_to_block(gradient, row * stride, tile, totals)
