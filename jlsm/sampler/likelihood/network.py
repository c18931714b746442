"""One pass over the pairs: the log-likelihood in double precision, its gradient in single."""

import math

import numpy as np

from jlsm.numerics.compiling import addressable, inlined, kernel
from jlsm.numerics.lanes import LANES, Lanes, cast, flags, is_double, load, store, total, where
from jlsm.numerics.pointers import Pointer, advanced, pointer
from jlsm.numerics.special import log, logistic
from jlsm.sampler.layout import RECIPROCITY, Layout, factor_start
from jlsm.sampler.likelihood.products import BLOCK, multiply_block, spread_block
from jlsm.sampler.likelihood.tie_terms import add_terms, weigh_terms
from jlsm.sampler.pair_data import Pairs
from jlsm.ties import directed_likelihood, directed_slopes, undirected_likelihood

# Columns at a time, so that their positions and gradients stay in the first-level cache.
TILE = 512

# The buffer has BLOCK rows of slopes, then of curvatures, then of the reverse direction's slopes.
CURVATURES, _REVERSE = BLOCK, 2 * BLOCK
BUFFER_ROWS = 3 * BLOCK


@inlined
def _undirected_row(
    sociality: Pointer, gradient: Pointer, bits: Pointer, place: tuple, row: Pointer, curved: int
) -> tuple[Lanes, Lanes]:
    node, start, stop = place
    running, divisors, own = cast(0.0, row), cast(1.0, row), sociality[node]
    for other in range(start, stop, LANES):
        word = other // LANES * 2
        tie, seen = flags(bits[word]), flags(bits[word + 1])
        logit = load(row, other - start) + own + load(sociality, other)
        if is_double(row):
            power, divisor = undirected_likelihood(logit, tie, seen)
            running, divisors = running + power, divisors * divisor
        else:
            chance = where(seen, logistic(logit), 0.0)
            slope = where(tie, 1.0, cast(0.0, row)) - chance
            store(row, other - start, slope)
            store(gradient, other, load(gradient, other) + slope)
            running += slope
            if curved:
                store(row, curved + other - start, chance - chance * chance)
    if not is_double(row):
        gradient[node] += total(running)
    return running, divisors


@inlined
def _directed_row(
    layout: Layout, values: Pointer, gradient: Pointer, bits: Pointer, place: tuple, rows: tuple
) -> tuple[Lanes, Lanes]:
    """Single precision leaves the sum of both directions' slopes in the row.

    The reverse row has what pair matrices add to the way back, and gets that direction's slopes.
    """
    node, start, stop = place
    row, reverse_row, curved, mutual_odds, lopsided = rows
    sender, receiver, reciprocity = layout.head, layout.head + layout.stride, values[RECIPROCITY]
    running = sent = received = cast(0.0, row)
    divisors = cast(1.0, row)
    own_sender, own_receiver = values[sender + node], values[receiver + node]
    for other in range(start, stop, LANES):
        word, at = other // LANES * 4, other - start
        masks = (
            flags(bits[word]),
            flags(bits[word + 1]),
            flags(bits[word + 2]),
            flags(bits[word + 3]),
        )
        logit = load(row, at) + own_sender + load(values, receiver + other)
        reverse = load(row, at) + own_receiver + load(values, sender + other)
        if lopsided:
            reverse += load(reverse_row, at)
        if is_double(row):
            power, divisor = directed_likelihood(logit, reverse, reciprocity, masks)
            running, divisors = running + power, divisors * divisor
        else:
            out, back, mutual, curvature = directed_slopes(logit, reverse, mutual_odds, masks)
            store(row, at, out + back)
            store(gradient, receiver + other, load(gradient, receiver + other) + out)
            store(gradient, sender + other, load(gradient, sender + other) + back)
            running, sent, received = running + mutual, sent + out, received + back
            if lopsided:
                store(reverse_row, at, back)
            if curved:
                store(row, curved + at, curvature)
    if not is_double(row):
        gradient[sender + node] += total(sent)
        gradient[receiver + node] += total(received)
    return running, divisors


@kernel
def pair_block(
    layout: Layout,
    pairs: Pairs,
    factors: int,
    values: Pointer,
    gradient: Pointer,
    buffer: Pointer,
    step: int,
    place: tuple,
    curved: int,
) -> float:
    """The pairs of BLOCK nodes with a range of earlier nodes. ``place`` is (block, start, stop).

    Double precision returns their log-likelihood, and takes at most a TILE lest the divisors
    overflow. Single precision adds to the gradient of all but the positions, and leaves the slopes
    in position·position in rows of the buffer ``step`` apart. Their curvatures go ``curved``
    numbers further on, unless that is zero.
    """
    block, start, stop = place
    positions = advanced(values, factor_start(layout, 0))
    multiply_block(positions, factors, layout.stride, block, start, stop, buffer, step)
    reverse, lopsided, mutual_odds = advanced(buffer, _REVERSE * step), False, 1.0
    if layout.terms:
        lopsided = add_terms(layout, pairs, values, place, (buffer, reverse, step))
    if layout.roles == 2:
        mutual_odds = math.exp(min(values[RECIPROCITY], 15.0))
    sums, divisors = cast(0.0, buffer), cast(1.0, buffer)
    for node in range(block, block + BLOCK):
        row, span = advanced(buffer, (node - block) * step), (node, start, stop)
        bits = pointer(pairs.bits, node * pairs.bits.shape[1] * pairs.bits.shape[2])
        if layout.roles == 2:
            rows = (row, advanced(row, _REVERSE * step), curved, mutual_odds, lopsided)
            part, divisor = _directed_row(layout, values, gradient, bits, span, rows)
        else:
            sociality, slopes = advanced(values, layout.head), advanced(gradient, layout.head)
            part, divisor = _undirected_row(sociality, slopes, bits, span, row, curved)
        sums, divisors = sums + part, divisors * divisor
    if is_double(values):
        return total(sums - log(divisors))
    if layout.roles == 2:
        gradient[RECIPROCITY] += total(sums)
    if layout.terms:
        weigh_terms(layout, pairs, gradient, place, (buffer, reverse, step))
    return 0.0


@inlined
def block_end(block: int) -> int:
    """Where a block's earlier nodes end, in whole lanes."""
    return (block // LANES + 1) * LANES


@addressable
def tie_stripe(
    layout: Layout,
    pairs: Pairs,
    factors: int,
    values: Pointer,
    gradient: Pointer,
    buffer: Pointer,
    stripe: int,
    stripes: int,
) -> float:
    """One of ``stripes`` equal shares of the pass, which threads can take side by side."""
    first = factor_start(layout, 0)
    positions, pulls = advanced(values, first), advanced(gradient, first)
    log_likelihood = 0.0
    for start in range(0, layout.nodes, TILE):
        for block in range(start + stripe * BLOCK, layout.nodes, stripes * BLOCK):
            stop = min(start + TILE, block_end(block))
            place = (block, start, stop)
            log_likelihood += pair_block(
                layout, pairs, factors, values, gradient, buffer, TILE, place, np.intp(0)
            )
            if not is_double(values):
                spread_block(
                    positions, factors, layout.stride, block, start, stop, buffer, TILE, pulls
                )
    return log_likelihood
