"""The log-likelihood of listed pairs, with the draws along the lanes."""

from typing import NamedTuple

import numpy as np

from jlsm.families.ties.binary import directed_likelihood, undirected_likelihood
from jlsm.numerics.compiling import entry
from jlsm.numerics.lanes import LANES, cast, load, store, total
from jlsm.numerics.special import log


class DrawsLast(NamedTuple):
    """What the logits are made of, in single precision. The last axis is the draws, padded.

    The leading axes are (node, factor) for ``position``, which is within the group, then (trait or
    factor) for the leading weights,
    (node, role), (term), and none for ``reciprocity``, which is 0 if undirected.
    """

    position: np.ndarray
    weight: np.ndarray
    sociality: np.ndarray
    effect: np.ndarray
    reciprocity: np.ndarray


@entry
def fill_logits(
    draws: DrawsLast, ends: np.ndarray, terms: np.ndarray, logits: np.ndarray, sums: np.ndarray
) -> None:
    """``logits`` is (pair, way, draw), ``ends`` (pair, 2) and ``terms`` (pair, way, term).

    ``sums`` (way, pair) gets the logits' sums over the draws, to which the padding adds nothing.
    """
    position, weight, sociality, effect, _ = draws
    pairs, ways, count = logits.shape
    factors = position.shape[1]
    for pair in range(pairs):
        first, second = ends[pair, 0] * factors, ends[pair, 1] * factors
        for draw in range(0, count, LANES):
            closeness = cast(0.0, logits)
            for factor in range(factors):
                own = load(position, (first + factor) * count + draw)
                if factor < len(weight):
                    own *= load(weight, factor * count + draw)
                closeness += own * load(position, (second + factor) * count + draw)
            for way in range(ways):
                sender, receiver = ends[pair, way] * ways, (ends[pair, 1 - way] + 1) * ways - 1
                logit = closeness + load(sociality, sender * count + draw)
                logit += load(sociality, receiver * count + draw)
                for term in range(len(effect)):
                    logit += load(effect, term * count + draw) * terms[pair, way, term]
                store(logits, (pair * ways + way) * count + draw, logit)
        for way in range(ways):
            running = cast(0.0, sums)
            for draw in range(0, count, LANES):
                running += cast(load(logits, (pair * ways + way) * count + draw), sums)
            sums[way, pair] = total(running)


@entry
def fill_undirected(logits: np.ndarray, tie: np.ndarray, values: np.ndarray) -> None:
    """``values`` is (pair, draw)."""
    pairs, count = values.shape
    for pair in range(pairs):
        x = cast(tie[pair], values)
        for cell in range(pair * count, (pair + 1) * count, LANES):
            logit = cast(load(logits, cell), values)
            power, divisor = undirected_likelihood(logit, x == 1.0, x == x)
            store(values, cell, power - log(divisor))


@entry
def fill_directed(
    logits: np.ndarray,
    reciprocity: np.ndarray,
    tie: np.ndarray,
    reverse: np.ndarray,
    values: np.ndarray,
) -> None:
    """``values`` is (pair, draw). NaN marks a direction that was not observed."""
    pairs, count = values.shape
    for pair in range(pairs):
        x, y = cast(tie[pair], values), cast(reverse[pair], values)
        for draw in range(0, count, LANES):
            power, divisor = directed_likelihood(
                cast(load(logits, 2 * pair * count + draw), values),
                cast(load(logits, (2 * pair + 1) * count + draw), values),
                cast(load(reciprocity, draw), values),
                (x == 1.0, x == x, y == 1.0, y == y),
            )
            store(values, pair * count + draw, power - log(divisor))
