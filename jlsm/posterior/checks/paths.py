"""Exact counts of short paths. Sets of nodes are bits, which is cheap in dense and large networks.

A node's bit is its ``place`` in its group, so many groups take no more bits than the largest.
Matrices store no zeros.
"""

import numpy as np
from scipy import sparse

from jlsm.core.blocks import blocks
from jlsm.core.pairs import PairSet

LONGEST_PATH = 6


def bundles(pairs: PairSet) -> list[np.ndarray]:
    """The nodes of groups that need about as many words of bits, and so are counted together."""
    kind = np.ceil(2 * np.log2(pairs.others // 64 + 1))
    return [np.flatnonzero(kind == one) for one in np.unique(kind)]


def shared_partners(
    ties: sparse.csr_array, pairs: sparse.csr_array, place: np.ndarray
) -> np.ndarray:
    """For each of ``pairs``, from i to k: how many j have ties i → j and j → k."""
    counts = np.zeros(pairs.nnz, dtype=np.int64)
    if not len(counts):
        return counts
    (sender, receiver), (source, target) = _ends(pairs), _ends(ties)
    sent, received = _bits(source, target, place), _bits(target, source, place)
    for part in blocks(len(counts), 16 * sent.shape[1]):
        both = sent.take(sender[part], axis=0) & received.take(receiver[part], axis=0)
        counts[part] = np.einsum("pw->p", np.bitwise_count(both), dtype=np.int32)
    return counts


def count_geodesics(ties: sparse.csr_array, place: np.ndarray) -> np.ndarray:
    """The ordered pairs whose shortest path has length 1, 2, and so on."""
    degree = np.diff(ties.indptr)
    # In order of falling degree, those who have an n-th tie are a leading slice.
    order = np.argsort(-degree)
    rank, starts = np.argsort(order), ties.indptr[order]
    having = len(degree) - np.bincount(degree).cumsum()[:-1]
    nth_ties = [rank[ties.indices[starts[:count] + n]] for n, count in enumerate(having)]
    within = np.zeros(LONGEST_PATH, dtype=np.int64)
    themselves = _bits(rank, np.arange(len(rank)), place)
    for words in blocks(themselves.shape[1], len(rank)):
        reached = np.ascontiguousarray(themselves[:, words])
        for step in range(LONGEST_PATH):
            before, reached = reached, reached.copy()
            for receivers in nth_ties:
                reached[: len(receivers)] |= before.take(receivers, axis=0)
            within[step] += (more := np.bitwise_count(reached ^ before).sum(dtype=np.int64))
            # Twice the sum of the places is the number of ordered pairs.
            if not more or within.sum() == 2 * place.sum():
                break
    return within


def _ends(matrix: sparse.csr_array) -> tuple[np.ndarray, np.ndarray]:
    return np.arange(matrix.shape[0]).repeat(np.diff(matrix.indptr)), matrix.indices.astype(int)


def _bits(owner: np.ndarray, member: np.ndarray, place: np.ndarray) -> np.ndarray:
    """Each node's set of members, shaped (node, 64-bit word)."""
    bits, bit = np.zeros((len(place), place.max() // 64 + 1), dtype=np.uint64), place[member]
    word = owner * bits.shape[1] + (bit >> 6)
    np.add.at(bits.ravel(), word, np.uint64(1) << (bit & 63).astype(np.uint64))
    return bits
