"""Tie covariates for a tile of pairs: their part of the logits, and their effects' gradient.

A term is lopsided if it differs between a pair's two directions, as the last three kinds do.
"""

from jlsm.families.ties.terms import TERM_KINDS
from jlsm.numerics.compiling import inlined, kernel
from jlsm.numerics.lanes import LANES, Lanes, absolute, cast, load, store, total, where
from jlsm.numerics.pointers import Pointer, pointer
from jlsm.sampler.density.products import BLOCK, PairRows, PairTile
from jlsm.sampler.state.layout import Layout
from jlsm.sampler.state.packed_pairs import PackedPairs, Relation

_SAME, _ABSDIFF, _SUM, _MATRIX, _SENDER, _RECEIVER = range(len(TERM_KINDS))


@inlined
def _source(pairs: PackedPairs, term: int, tile: PairTile, row: int) -> tuple:
    """A term's kind, its values from the tile's first column on, the row's own, and the centre."""
    kind, values = pairs.term_kind[term], pointer(pairs.term_values, pairs.term_start[term])
    first = tile.cell + row * tile.width if kind == _MATRIX else tile.start
    return kind, pointer(values, first), values[tile.block + row], pairs.term_centre[term]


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
def _beyond(pairs: PackedPairs, source: tuple, other: int, like: Pointer) -> Lanes:
    """What a lopsided term has on the way back, less what it has on the way there."""
    kind, values, own, _ = source
    value = cast(load(values, other), like)
    if kind == _MATRIX:
        return cast(load(values, pairs.first_cell[-1] + other), like) - value
    return own - value if kind == _RECEIVER else value - own


@kernel
def add_terms(
    layout: Layout,
    pairs: PackedPairs,
    relation: Relation,
    values: Pointer,
    tile: PairTile,
    rows: PairRows,
) -> bool:
    """Returns whether any term was lopsided, and so whether the reverse rows were filled."""
    width, forward, reverse = tile.stop - tile.start, rows.forward, rows.reverse
    filled = False
    for term in range(relation.first_term, relation.first_term + relation.terms):
        effect = values[layout.tie_effect + term]
        lopsided = relation.roles == 2 and pairs.term_kind[term] >= _MATRIX
        for node in range(BLOCK):
            source, row = _source(pairs, term, tile, node), node * rows.step
            for other in range(0, width, LANES):
                logit = load(forward, row + other) + _forward(source, other, forward) * effect
                store(forward, row + other, logit)
            for other in range(0, width if lopsided else 0, LANES):
                extra = _beyond(pairs, source, other, reverse) * effect
                store(reverse, row + other, extra + load(reverse, row + other) if filled else extra)
        filled |= lopsided
    return filled


@kernel
def weigh_terms(
    layout: Layout,
    pairs: PackedPairs,
    relation: Relation,
    gradient: Pointer,
    tile: PairTile,
    rows: PairRows,
) -> None:
    width, forward, reverse = tile.stop - tile.start, rows.forward, rows.reverse
    for term in range(relation.first_term, relation.first_term + relation.terms):
        running = cast(0.0, forward)
        lopsided = relation.roles == 2 and pairs.term_kind[term] >= _MATRIX
        for node in range(BLOCK):
            source, row = _source(pairs, term, tile, node), node * rows.step
            for other in range(0, width, LANES):
                running += load(forward, row + other) * _forward(source, other, forward)
            for other in range(0, width if lopsided else 0, LANES):
                running += load(reverse, row + other) * _beyond(pairs, source, other, reverse)
        gradient[layout.tie_effect + term] += total(running)
