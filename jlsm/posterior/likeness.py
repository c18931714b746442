"""How alike the two ends of a tie are."""

import numpy as np
from scipy import sparse

from jlsm.core.blocks import blocks


def correlation_across(ties: sparse.csr_array, scores: np.ndarray) -> np.ndarray:
    """Of (draw, node, column) scores, the correlation between those who name and those named.

    An undirected tie counts both ways round. The result is (draw, column), and NaN without ties.
    """
    count, nodes, columns = scores.shape
    result = np.full((count, columns), np.nan)
    weights = ties.astype(float) / max(ties.nnz, 1)
    ends = np.array([weights.sum(axis=1), weights.sum(axis=0)])
    for part in blocks(count if ties.nnz and columns else 0, nodes * columns):
        x = np.moveaxis(scores[part], 1, 0).reshape(nodes, -1).astype(float)
        mean = ends @ x
        spread = np.sqrt((ends @ x**2 - mean**2).clip(0).prod(axis=0))
        covariance = (x * (weights @ x)).sum(axis=0) - mean.prod(axis=0)
        result[part] = (covariance / np.where(spread > 0, spread, np.nan)).reshape(-1, columns)
    return result
