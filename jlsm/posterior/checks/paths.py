"""Exact counts of short paths. Sets of nodes are bits, which is cheap in dense and large networks.

A node's bit is its ``place`` in its group, so many groups take no more bits than the largest.
Matrices store no zeros.
"""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from jlsm.core.pairs import PairSet
from jlsm.numerics.lanes import LANES
from jlsm.posterior.kernels.bit_sets import SET_SIZE, add_geodesics, add_shared_partners

LONGEST_PATH = 6


def bundles(pairs: PairSet) -> list[np.ndarray]:
    """The nodes of groups that need equally many sets of bits, and so are counted together."""
    kind = pairs.others // SET_SIZE
    return [np.flatnonzero(kind == one) for one in np.unique(kind)]


def shared_partners(
    ties: sparse.csr_array, pairs: sparse.csr_array, place: np.ndarray
) -> np.ndarray:
    """For each of ``pairs``, from i to k: how many j have ties i → j and j → k."""
    counts = np.zeros(pairs.nnz, dtype=np.int32)
    for bit, sets in _empty_sets(place) if pairs.nnz else ():
        add_shared_partners(*_rows(ties), *_rows(pairs), bit, sets, counts)
    return counts


def count_geodesics(ties: sparse.csr_array, place: np.ndarray) -> np.ndarray:
    """The ordered pairs whose shortest path has length 1, 2, and so on."""
    counts = np.zeros(LONGEST_PATH, dtype=np.int64)
    for bit, sets in _empty_sets(place):
        add_geodesics(*_rows(ties), bit, sets, counts)
    return counts


def _empty_sets(place: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    for first in range(0, place.max() + 1, SET_SIZE):
        yield place - first, np.zeros((2, len(place), LANES), dtype=np.int64)


def _rows(matrix: sparse.csr_array) -> tuple[np.ndarray, np.ndarray]:
    """In one type, so that the kernels compile once."""
    return matrix.indptr.astype(np.uint32), matrix.indices.astype(np.uint32)
