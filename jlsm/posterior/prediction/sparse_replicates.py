"""Hundreds of exact replicates of a network, at a few nanoseconds for a pair in a large group."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from jlsm.core.blocks import blocks
from jlsm.core.dataset import Network
from jlsm.core.draws import Draws
from jlsm.families.ties import family_of
from jlsm.families.ties.terms import term_values
from jlsm.posterior.kernels.tied_pairs import draw_ties
from jlsm.posterior.linear import pair_logits, weighted, within_group
from jlsm.posterior.prediction.observations import matrix_of
from jlsm.posterior.prediction.replicates import simulate_networks

# Smaller groups are listed pair by pair, as a matrix product for each would cost more.
_LEAST_MULTIPLIED = 60

# A draw's number, and as two rows the senders and receivers of some of its ties.
Found = Iterator[tuple[int, np.ndarray]]


def replicate_networks(
    draws: Draws, network: Network, rng: np.random.Generator
) -> list[sparse.csr_array]:
    """Each draw's outcomes, with none where ``network`` is unobserved."""
    if family_of(network).kernel:
        return simulate_networks(draws, network, rng)
    pairs = network.pairs
    is_large = pairs.sizes >= _LEAST_MULTIPLIED
    listed = np.array(pairs.later(pairs.order[~is_large.repeat(pairs.sizes)]))
    sources = [_among_pairs(draws, network, listed, rng)]
    sources += [_in_group(draws, network, pairs.members_of(g), rng) for g in np.where(is_large)[0]]
    found = [[np.empty((2, 0), np.int32)] for _ in draws.dimension]
    for source in sources:
        for draw, ends in source:
            found[draw].append(ends.astype(np.int32))
    made = [matrix_of(first, second, network) for first, second in map(np.hstack, found)]
    return [ties > network.missing for ties in made] if network.missing.nnz else made


def _among_pairs(
    draws: Draws, network: Network, listed: np.ndarray, rng: np.random.Generator
) -> Found:
    count = len(draws.dimension)
    for part in blocks(listed.shape[1], 4 * count):
        ends = listed[:, part]
        logits = pair_logits(draws, network, *ends)[: 1 + network.directed]
        draw, pair, way = _tied(np.array(logits, np.float32), draws.reciprocity, False, rng)
        tied = np.array([ends[way, pair], ends[1 - way, pair]])
        yield from enumerate(np.split(tied, draw.searchsorted(np.arange(1, count)), axis=1))


def _in_group(
    draws: Draws, network: Network, members: np.ndarray, rng: np.random.Generator
) -> Found:
    """The logits of ``pair_logits``, but as one product a draw, which includes the socialities."""
    position, ways = within_group(draws, network, members), 1 + network.directed
    # (draw, way, node, 1): the part of the row's node, which sends in the first way.
    own = np.moveaxis(draws.sociality.take(members, axis=1), -1, 1)[..., None]
    left, right = (
        np.concatenate([part[:, None].repeat(ways, axis=1), *more], -1, dtype=np.float32)
        for part, more in (
            (weighted(draws, position), (own, np.ones_like(own))),
            (position, (np.ones_like(own), own[:, ::-1])),
        )
    )
    right, effects = np.ascontiguousarray(right.mT), draws.tie_effect.astype(np.float32)
    for rows in blocks(len(members), 4 * len(members)):
        later = members[rows.start :]
        ends = [(members[rows, None], later), (later, members[rows, None])][:ways]
        terms = [
            np.array([term_values(t, *way) for way in ends], np.float32) for t in network.terms
        ]
        for draw in range(len(left)):
            logits = left[draw, :, rows] @ right[draw, :, :, rows.start :]
            for effect, values in zip(effects[draw], terms, strict=True):
                logits += effect * values
            row, column, way = _tied(logits, draws.reciprocity[draw], True, rng)
            tied = later.take([row, column])
            yield draw, np.where(way, tied[::-1], tied) if network.directed else tied


def _tied(
    logits: np.ndarray, reciprocity: np.ndarray, is_triangle: bool, rng: np.random.Generator
) -> np.ndarray:
    """The row, column and way of each tie, from (way, row, column) logits, which are used up."""
    with np.errstate(over="ignore"):
        odds = np.exp(logits, out=logits)
    mutual_odds = np.exp(reciprocity.sum(axis=-1, dtype=float) + np.zeros(odds.shape[1]))
    found = np.empty((odds.size, 3), np.int32)
    return found[: draw_ties(odds, mutual_odds, is_triangle, rng, found)].T
