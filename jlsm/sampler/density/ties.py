"""One pass over the pairs, for the log-likelihood or for its gradient."""

import math
from typing import NamedTuple

import numpy as np

from jlsm.families.ties.binary import (
    directed_likelihood,
    directed_slopes,
    undirected_likelihood,
    undirected_slopes,
)
from jlsm.numerics.buffers import add, for_value
from jlsm.numerics.compiling import addressable, inlined
from jlsm.numerics.lanes import LANES, Lanes, cast, flags, four_totals, load, store, total
from jlsm.numerics.pointers import Pointer, pointer, stack
from jlsm.numerics.special import log
from jlsm.sampler.density.coded_ties import coded_tile, complete_rows
from jlsm.sampler.density.products import (
    BLOCK,
    PairRows,
    PairTile,
    add_to_block,
    multiply_block,
    spread_block,
)
from jlsm.sampler.density.tie_terms import add_terms, weigh_terms
from jlsm.sampler.density.weights import fill_weights, weigh_slopes, weighted_rows
from jlsm.sampler.state.layout import Layout, row_start, trait_start
from jlsm.sampler.state.packed_pairs import PackedPairs, Relation, relation_at

# Columns at a time, so that their positions and gradients stay in the first-level cache.
TILE = 512
# A buffer holds the five parts of ``PairRows``.
BUFFER_ROWS = 5 * BLOCK
_OWN_SLOPES = 2 * BLOCK * LANES


@inlined
def pair_rows(buffer: Pointer, step: int, keeps_curvature: bool) -> PairRows:
    curvature, reverse = pointer(buffer, BLOCK * step), pointer(buffer, 2 * BLOCK * step)
    code, reverse_code = pointer(buffer, 3 * BLOCK * step), pointer(buffer, 4 * BLOCK * step)
    return PairRows(buffer, reverse, curvature, code, reverse_code, step, np.bool_(keeps_curvature))


@inlined
def _undirected_row(
    sociality: int,
    values: Pointer,
    gradient: Pointer,
    bits: Pointer,
    node: int,
    tile: PairTile,
    rows: PairRows,
) -> tuple[Lanes, ...]:
    """The likelihood's powers and divisors, or else, third and fourth, the node's own slopes."""
    row = (node - tile.block) * rows.step - tile.start
    running, divisors, own = cast(0.0, values), cast(1.0, values), values[sociality + node]
    for other in range(tile.start, tile.stop, LANES):
        word = (other - tile.start) // LANES * 2
        tie, seen = flags(bits[word]), flags(bits[word + 1])
        logit = load(rows.forward, row + other) + own + load(values, sociality + other)
        if for_value(values):
            power, divisor = undirected_likelihood(logit, tie, seen)
            running, divisors = running + power, divisors * divisor
        else:
            slope, curvature = undirected_slopes(logit, tie, seen)
            store(rows.forward, row + other, slope)
            add(gradient, sociality + other, slope)
            running += slope
            if rows.keeps_curvature:
                store(rows.curvature, row + other, curvature)
    return running, divisors, running, running


@inlined
def _directed_row(
    sender: int,
    receiver: int,
    values: Pointer,
    gradient: Pointer,
    bits: Pointer,
    node: int,
    tile: PairTile,
    rows: PairRows,
    reciprocity: float,
    mutual_odds: float,
    lopsided: bool,
) -> tuple[Lanes, ...]:
    """The same for each role, and the slopes in reciprocity in place of the powers."""
    running = sent = received = cast(0.0, values)
    divisors, row = cast(1.0, values), (node - tile.block) * rows.step - tile.start
    own_sender, own_receiver = values[sender + node], values[receiver + node]
    for other in range(tile.start, tile.stop, LANES):
        word, at = (other - tile.start) // LANES * 4, row + other
        tie, seen = flags(bits[word]), flags(bits[word + 1])
        masks = (tie, seen, flags(bits[word + 2]), flags(bits[word + 3]))
        logit = load(rows.forward, at) + own_sender + load(values, receiver + other)
        reverse = load(rows.forward, at) + own_receiver + load(values, sender + other)
        if lopsided:
            reverse += load(rows.reverse, at)
        if for_value(values):
            power, divisor = directed_likelihood(logit, reverse, reciprocity, masks)
            running, divisors = running + power, divisors * divisor
        else:
            out, back, mutual, curvature = directed_slopes(logit, reverse, mutual_odds, masks)
            store(rows.forward, at, out + back)
            add(gradient, receiver + other, out)
            add(gradient, sender + other, back)
            running, sent, received = running + mutual, sent + out, received + back
            if lopsided:
                store(rows.reverse, at, back)
            if rows.keeps_curvature:
                store(rows.curvature, at, curvature)
    return running, divisors, sent, received


@inlined
def fill_shared(
    layout: Layout,
    pairs: PackedPairs,
    relation: Relation,
    factors: int,
    values: Pointer,
    weights: Pointer,
    tile: PairTile,
    rows: PairRows,
) -> bool:
    """Fill the rows with the products and the terms. Returns whether any term was lopsided."""
    positions, count = pointer(values, trait_start(layout, 0)), layout.traits + factors
    weighted = weighted_rows(layout, factors)
    multiply_block(
        positions, count, layout.stride, tile, rows.forward, rows.step, weights, weighted
    )
    return add_terms(layout, pairs, relation, values, tile, rows) if relation.terms else False


@inlined
def _plain_tile(
    layout: Layout,
    pairs: PackedPairs,
    relation: Relation,
    values: Pointer,
    gradient: Pointer,
    tile: PairTile,
    rows: PairRows,
    lopsided: bool,
) -> float:
    sender, at = row_start(layout, relation.first_role), layout.reciprocity + relation.number
    receiver, reciprocity = sender + layout.stride, values[at]
    mutual_odds = math.exp(min(reciprocity, 15.0)) if relation.roles == 2 else 1.0
    sums, divisors, own = cast(0.0, values), cast(1.0, values), stack(_OWN_SLOPES, values)
    for node in range(tile.block, tile.block + BLOCK):
        cell = tile.cell + (node - tile.block) * tile.width
        bits = pointer(pairs.bits, relation.first_entry + cell // LANES * 2 * relation.roles)
        given = (values, gradient, bits, node, tile, rows)
        if relation.roles == 2:
            found = _directed_row(sender, receiver, *given, reciprocity, mutual_odds, lopsided)
        else:
            found = _undirected_row(sender, *given)
        sums, divisors = sums + found[0], divisors * found[1]
        store(own, (node - tile.block) * LANES, found[2])
        store(own, (node - tile.block + BLOCK) * LANES, found[3])
    if for_value(values):
        return total(sums - log(divisors))
    for role in range(relation.roles):
        x = pointer(own, role * BLOCK * LANES)
        totals = four_totals(load(x, 0), load(x, LANES), load(x, 2 * LANES), load(x, 3 * LANES))
        add_to_block(gradient, sender + role * layout.stride, tile, totals)
    if relation.roles == 2:
        gradient[at] += total(sums)
    return 0.0


@inlined
def tile_pass(
    layout: Layout,
    pairs: PackedPairs,
    relation: Relation,
    kernels: Pointer,
    factors: int,
    values: Pointer,
    weights: Pointer,
    gradient: Pointer,
    tile: PairTile,
    rows: PairRows,
) -> float:
    """The log-likelihood of a tile, which may be at most TILE wide lest the divisors overflow.

    Or else add to the gradient of all but the positions, and leave the slopes in the rows.
    """
    lopsided = fill_shared(layout, pairs, relation, factors, values, weights, tile, rows)
    if relation.is_coded:
        complete_rows(layout, pairs, relation, values, tile, rows, lopsided)
        address = kernels[relation.family]
        value = coded_tile(address, layout, pairs, relation, values, gradient, tile, rows)
    else:
        value = _plain_tile(layout, pairs, relation, values, gradient, tile, rows, lopsided)
    if relation.terms and not for_value(values):
        weigh_terms(layout, pairs, relation, gradient, tile, rows)
    return value


@inlined
def pair_tile(pairs: PackedPairs, group: int, block: int, start: int, most: int) -> PairTile:
    """A block against its group's earlier nodes from ``start`` on, in whole lanes."""
    first = pairs.first_node[group]
    width = (pairs.first_node[group + 1] - first + LANES - 1) // LANES * LANES
    stop = min(start + most, first + ((block - first) // LANES + 1) * LANES)
    cell = pairs.first_cell[group] + (block - first) * width + start - first
    return PairTile(block, start, stop, cell, width)


class StripeRoom(NamedTuple):
    """One stripe's memory. ``buffer`` holds ``PairRows``, and then a relation's weights.

    ``pulls`` are zeros in the shape of the gradient, if there are several relations.
    """

    kernels: Pointer
    gradient: Pointer
    pulls: Pointer
    buffer: Pointer
    by_group: Pointer


@addressable
def tie_stripe(
    layout: Layout,
    pairs: PackedPairs,
    factors: int,
    values: Pointer,
    room: StripeRoom,
    stripe: int,
    stripes: int,
) -> float:
    """One of ``stripes`` equal shares of the pass, which threads can take side by side."""
    first, rows = trait_start(layout, 0), pair_rows(room.buffer, np.intp(TILE), False)
    positions, weights = pointer(values, first), pointer(room.buffer, BUFFER_ROWS * TILE)
    log_likelihood, count = 0.0, layout.traits + factors
    for number in range(layout.relations):
        relation, pulls = relation_at(pairs, number), room.pulls if number else room.gradient
        given = (layout, pairs, relation, room.kernels, factors, values, weights, room.gradient)
        fill_weights(layout, values, factors, number, weights)
        for group in range(len(pairs.first_node) - 1):
            # Stripes take turns at a group's first block, as small groups have few.
            end, skipped = pairs.first_node[group + 1], (stripe + group) % stripes * BLOCK
            value, spread = 0.0, pointer(pulls, first)
            for start in range(pairs.first_node[group], end, TILE):
                for block in range(start + skipped, end, stripes * BLOCK):
                    tile = pair_tile(pairs, group, block, start, TILE)
                    value += tile_pass(*given, tile, rows)
                    if not for_value(values):
                        spread_block(
                            positions, count, layout.stride, tile, room.buffer, TILE, spread
                        )
            if for_value(values):
                room.by_group[group] = value + (room.by_group[group] if number else 0.0)
                log_likelihood += value
        if not for_value(values):
            weigh_slopes(layout, values, factors, number, weights, pulls, room.gradient)
    return log_likelihood
