"""How alike the two ends of a tie are. ``group`` numbers each node's group, if there are any."""

import numpy as np
from scipy import sparse

from jlsm.core.blocks import blocks


def averaging(group: np.ndarray) -> sparse.csr_array:
    """The (group, node) matrix that takes each group's mean."""
    return sparse.csr_array((1 / np.bincount(group)[group], (group, np.arange(len(group)))))


def correlation_across(
    ties: sparse.csr_array, scores: np.ndarray, group: np.ndarray | None = None
) -> np.ndarray:
    """Of (draw, node, column) scores, the correlation between those who name and those named.

    Scores are first centred on their group's mean. An undirected tie counts both ways round. The
    result is (draw, column), and NaN without ties.
    """
    count, nodes, columns = scores.shape
    result = np.full((count, columns), np.nan)
    weights = ties.astype(float) / max(ties.nnz, 1)
    ends = np.array([weights.sum(axis=1), weights.sum(axis=0)])
    means = None if group is None or not ties.nnz else averaging(group)
    for part in blocks(count if ties.nnz and columns else 0, nodes * columns):
        x = np.moveaxis(scores[part], 1, 0).reshape(nodes, -1).astype(float)
        if means is not None:
            x -= (means @ x)[group]
        mean = ends @ x
        spread = np.sqrt((ends @ x**2 - mean**2).clip(0).prod(axis=0))
        covariance = (x * (weights @ x)).sum(axis=0) - mean.prod(axis=0)
        result[part] = (covariance / np.where(spread > 0, spread, np.nan)).reshape(-1, columns)
    return result


def chance_correlation(ties: sparse.csr_array, group: np.ndarray) -> float:
    """``correlation_across`` of scores dealt out at random, as a ratio of expectations.

    Centred in a group of m, two scores of unit variance have a covariance of −1/m, and each a
    variance of 1 − 1/m. So it is −1/(m − 1) at equal degrees and sizes, and lower with hubs.
    """
    ends = np.array([ties.sum(axis=1), ties.sum(axis=0)]) / max(ties.nnz, 1)
    share = np.bincount(group, ends[0])
    overlap = ends @ ends.T + (share * (1 - share) / np.bincount(group)).sum()
    spread = np.sqrt((1 - overlap.diagonal()).clip(0).prod())
    return -overlap[0, 1] / spread if ties.nnz and spread else np.nan
