"""Tie covariates for a tile of pairs: their part of the logits, and their effects' gradient.

A term is lopsided if it differs between a pair's two directions, as the last three kinds do.
"""

from jlsm.families.ties.binary import TERM_KINDS
from jlsm.numerics.compiling import inlined, kernel
from jlsm.numerics.lanes import LANES, Lanes, absolute, cast, load, store, total, where
from jlsm.numerics.pointers import Pointer, pointer
from jlsm.sampler.density.products import BLOCK, PairRows, Tile
from jlsm.sampler.state.layout import TIE_EFFECTS, Layout
from jlsm.sampler.state.packed_pairs import PackedPairs

_SAME, _ABSDIFF, _SUM, _MATRIX, _SENDER, _RECEIVER = range(len(TERM_KINDS))


@inlined
def _source(layout: Layout, pairs: PackedPairs, term: int, node: int) -> tuple:
    kind, values = pairs.term_kind[term], pointer(pairs.term_values, pairs.term_start[term])
    row = node * layout.first_predictor if kind == _MATRIX else 0
    return kind, pointer(values, row), values[node], pairs.term_centre[term]


@inlined
def _forward(source: tuple, other: int, like: Pointer) -> Lanes:
    kind, values, own, centre = source
    value = load(values, other)
    if kind == _SAME:
        value = where(value == own, 1.0, cast(0.0, value))
    elif kind == _ABSDIFF:
        value = absolute(value - own)
    elif kind == _SUM:
        value = value + own
    elif kind == _SENDER:
        value = cast(own, value)
    return cast(value, like) - centre


@inlined
def _beyond(layout: Layout, source: tuple, other: int, like: Pointer) -> Lanes:
    """What a lopsided term has on the way back, less what it has on the way there."""
    kind, values, own, _ = source
    value = cast(load(values, other), like)
    if kind == _MATRIX:
        return cast(load(values, layout.first_predictor**2 + other), like) - value
    return own - value if kind == _RECEIVER else value - own


@kernel
def add_terms(
    layout: Layout, pairs: PackedPairs, values: Pointer, tile: Tile, rows: PairRows
) -> bool:
    """Returns whether any term was lopsided, and so whether the reverse rows were filled."""
    (block, start, stop), forward, reverse, step = tile, rows.forward, rows.reverse, rows.step
    filled = False
    for term in range(layout.terms):
        effect = values[TIE_EFFECTS + term]
        lopsided = layout.roles == 2 and pairs.term_kind[term] >= _MATRIX
        for node in range(block, block + BLOCK):
            source, row = _source(layout, pairs, term, node), (node - block) * step - start
            for other in range(start, stop, LANES):
                logit = load(forward, row + other) + _forward(source, other, forward) * effect
                store(forward, row + other, logit)
            for other in range(start, stop if lopsided else start, LANES):
                extra = _beyond(layout, source, other, reverse) * effect
                store(reverse, row + other, extra + load(reverse, row + other) if filled else extra)
        filled |= lopsided
    return filled


@kernel
def weigh_terms(
    layout: Layout, pairs: PackedPairs, gradient: Pointer, tile: Tile, rows: PairRows
) -> None:
    (block, start, stop), forward, reverse, step = tile, rows.forward, rows.reverse, rows.step
    for term in range(layout.terms):
        running = cast(0.0, forward)
        lopsided = layout.roles == 2 and pairs.term_kind[term] >= _MATRIX
        for node in range(block, block + BLOCK):
            source, row = _source(layout, pairs, term, node), (node - block) * step - start
            for other in range(start, stop, LANES):
                running += load(forward, row + other) * _forward(source, other, forward)
            for other in range(start, stop if lopsided else start, LANES):
                running += load(reverse, row + other) * _beyond(layout, source, other, reverse)
        gradient[TIE_EFFECTS + term] += total(running)
