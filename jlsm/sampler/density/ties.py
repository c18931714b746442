"""One pass over the pairs, for the log-likelihood or for its gradient."""

import math

import numpy as np

from jlsm.families.ties.binary import (
    directed_likelihood,
    directed_slopes,
    undirected_likelihood,
    undirected_slopes,
)
from jlsm.numerics.buffers import add, for_value
from jlsm.numerics.compiling import addressable, inlined, kernel
from jlsm.numerics.lanes import LANES, Lanes, cast, flags, four_totals, load, store, total
from jlsm.numerics.pointers import Pointer, pointer, stack
from jlsm.numerics.special import log
from jlsm.sampler.density.products import (
    BLOCK,
    PairRows,
    PairTile,
    add_to_block,
    multiply_block,
    spread_block,
)
from jlsm.sampler.density.tie_terms import add_terms, weigh_terms
from jlsm.sampler.density.traits import weigh_trait_slopes
from jlsm.sampler.state.layout import RECIPROCITY, Layout, row_start, trait_start
from jlsm.sampler.state.packed_pairs import PackedPairs

# Columns at a time, so that their positions and gradients stay in the first-level cache.
TILE = 512
# A buffer holds the three parts of ``PairRows``.
BUFFER_ROWS = 3 * BLOCK
_OWN_SLOPES = 2 * BLOCK * LANES


@inlined
def pair_rows(buffer: Pointer, step: int, keeps_curvature: bool) -> PairRows:
    curvature, reverse = pointer(buffer, BLOCK * step), pointer(buffer, 2 * BLOCK * step)
    return PairRows(buffer, reverse, curvature, step, np.bool_(keeps_curvature))


@inlined
def _undirected_row(
    layout: Layout,
    values: Pointer,
    gradient: Pointer,
    bits: Pointer,
    node: int,
    tile: PairTile,
    rows: PairRows,
) -> tuple[Lanes, ...]:
    """The likelihood's powers and divisors, or else, third and fourth, the node's own slopes."""
    sociality, row = row_start(layout, 0), (node - tile.block) * rows.step - tile.start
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
    layout: Layout,
    values: Pointer,
    gradient: Pointer,
    bits: Pointer,
    node: int,
    tile: PairTile,
    rows: PairRows,
    mutual_odds: float,
    lopsided: bool,
) -> tuple[Lanes, ...]:
    """The same for each role, and the slopes in reciprocity in place of the powers."""
    sender, receiver, reciprocity = row_start(layout, 0), row_start(layout, 1), values[RECIPROCITY]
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


@kernel
def tile_pass(
    layout: Layout,
    pairs: PackedPairs,
    factors: int,
    values: Pointer,
    gradient: Pointer,
    tile: PairTile,
    rows: PairRows,
) -> float:
    """The log-likelihood of a tile, which may be at most TILE wide lest the divisors overflow.

    Or else add to the gradient of all but the positions, and leave the slopes in the rows.
    """
    positions, weights = pointer(values, trait_start(layout, 0)), pointer(values, layout.similarity)
    count, traits = layout.traits + factors, layout.traits
    multiply_block(positions, count, layout.stride, tile, rows.forward, rows.step, weights, traits)
    lopsided = add_terms(layout, pairs, values, tile, rows) if layout.terms else False
    mutual_odds = math.exp(min(values[RECIPROCITY], 15.0)) if layout.roles == 2 else 1.0
    sums, divisors, own = cast(0.0, values), cast(1.0, values), stack(_OWN_SLOPES, values)
    for node in range(tile.block, tile.block + BLOCK):
        cell = tile.cell + (node - tile.block) * tile.width
        bits = pointer(pairs.bits, cell // LANES * pairs.bits.shape[1])
        if layout.roles == 2:
            part, divisor, sent, received = _directed_row(
                layout, values, gradient, bits, node, tile, rows, mutual_odds, lopsided
            )
        else:
            part, divisor, sent, received = _undirected_row(
                layout, values, gradient, bits, node, tile, rows
            )
        sums, divisors = sums + part, divisors * divisor
        store(own, (node - tile.block) * LANES, sent)
        store(own, (node - tile.block + BLOCK) * LANES, received)
    if for_value(values):
        return total(sums - log(divisors))
    for role in range(layout.roles):
        at = pointer(own, role * BLOCK * LANES)
        totals = four_totals(load(at, 0), load(at, LANES), load(at, 2 * LANES), load(at, 3 * LANES))
        add_to_block(gradient, row_start(layout, role), tile, totals)
    if layout.roles == 2:
        gradient[RECIPROCITY] += total(sums)
    if layout.terms:
        weigh_terms(layout, pairs, gradient, tile, rows)
    return 0.0


@inlined
def pair_tile(pairs: PackedPairs, group: int, block: int, start: int, most: int) -> PairTile:
    """A block against its group's earlier nodes from ``start`` on, in whole lanes."""
    first = pairs.first_node[group]
    width = (pairs.first_node[group + 1] - first + LANES - 1) // LANES * LANES
    stop = min(start + most, first + ((block - first) // LANES + 1) * LANES)
    cell = pairs.first_cell[group] + (block - first) * width + start - first
    return PairTile(block, start, stop, cell, width)


@addressable
def tie_stripe(
    layout: Layout,
    pairs: PackedPairs,
    factors: int,
    values: Pointer,
    gradient: Pointer,
    buffer: Pointer,
    stripe: int,
    stripes: int,
) -> float:
    """One of ``stripes`` equal shares of the pass, which threads can take side by side."""
    first, rows = trait_start(layout, 0), pair_rows(buffer, np.intp(TILE), False)
    positions, pulls = pointer(values, first), pointer(gradient, first)
    log_likelihood, count = 0.0, layout.traits + factors
    for group in range(len(pairs.first_node) - 1):
        # Stripes take turns at a group's first block, as small groups have few.
        end, skipped = pairs.first_node[group + 1], (stripe + group) % stripes * BLOCK
        for start in range(pairs.first_node[group], end, TILE):
            for block in range(start + skipped, end, stripes * BLOCK):
                tile = pair_tile(pairs, group, block, start, TILE)
                log_likelihood += tile_pass(layout, pairs, factors, values, gradient, tile, rows)
                if not for_value(values):
                    spread_block(positions, count, layout.stride, tile, buffer, TILE, pulls)
    if not for_value(values):
        weigh_trait_slopes(layout, values, gradient)
    return log_likelihood
