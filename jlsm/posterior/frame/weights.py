"""One weight for each factor that tells the factors of several relations apart.

Factors that differ in their weights cannot be mixed, so reported axes should follow them even where
their strengths are equal. The principal axes of a sum of the relations do that, if the sum gives
each factor a signed strength of its own.
"""

import numpy as np

_TRIED_SUMS, _DRAWS = 300, 100


def telling_weights(weights: np.ndarray, variances: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """The (draw, factor) sum over relations of ``weights`` that keeps the factors furthest apart.

    ``variances`` are (draw, factor) too, with a column for each factor of the ``usual`` draws.
    """
    usual, count = usual[:: len(usual) // _DRAWS + 1], variances.shape[1]
    sums = np.random.default_rng(0).standard_normal((_TRIED_SUMS, weights.shape[1]))
    sums /= np.linalg.norm(sums, axis=1, keepdims=True)
    strengths = np.sort(sums @ (weights[usual, :, :count] * variances[usual, None]), axis=-1)
    best = np.log(np.diff(strengths).mean(axis=0) + 1e-12).sum(axis=-1).argmax()
    return np.copysign(1, strengths[:, best].sum()) * sums[best] @ weights
