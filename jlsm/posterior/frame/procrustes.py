"""Match configurations to one another by orthogonal turns."""

import numpy as np

_ROUNDS = 5


def procrustes(outlines: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """The orthogonal matrices that bring each outline nearest to the reference."""
    left, _, right = np.linalg.svd(outlines.mT @ reference)
    return left @ right


def consensus(outlines: np.ndarray) -> np.ndarray:
    """The generalised Procrustes mean, on its principal axes with the largest first."""
    mean = outlines[-1]
    for _ in range(_ROUNDS):
        mean = (outlines @ procrustes(outlines, mean)).mean(axis=0)
    return mean @ np.linalg.eigh(mean.T @ mean).eigenvectors[:, ::-1]


def positive_signs(columns: np.ndarray) -> np.ndarray:
    """The signs that give each column a positive sum."""
    return np.where(columns.sum(axis=-2) < 0, -1.0, 1.0)
