"""Split the latent space into the part that the items measure and the rest.

Loadings that are only noise give a rotation nothing to hold on to: it would spread one scale over
several factors. The part with real loadings need not lie along any of the unrotated axes.
"""

import numpy as np

from jlsm.posterior.frame.procrustes import positive_signs, procrustes

# Items measure a direction if its squared mean loadings are this many times their variance.
_MEASURED = 2
# They must also add up to the square of one loading of this size, however precisely they are known.
SALIENT = 0.3


def measured_directions(loadings: np.ndarray) -> tuple[np.ndarray, int]:
    """Orthogonal directions, the best measured first, and how many of them the items measure.

    ``loadings`` are standardised and aligned, shaped (draw, row, factor).
    """
    mean = loadings.mean(axis=0)
    noise = ((loadings - mean).mT @ (loadings - mean)).mean(axis=0)
    excess, directions = np.linalg.eigh(mean.T @ mean - _MEASURED * noise)
    measured = (excess > 0) & (np.linalg.norm(mean @ directions, axis=0) > SALIENT)
    return directions[:, np.lexsort((-excess, ~measured))], int(measured.sum())


def measured_columns(loadings: np.ndarray) -> np.ndarray:
    """Whether the items measure each factor by itself."""
    columns = range(loadings.shape[-1])
    return np.array([measured_directions(loadings[..., [column]])[1] for column in columns], bool)


def split_space(
    loadings: np.ndarray, directions: np.ndarray, count: int, tie_weights: np.ndarray
) -> np.ndarray:
    """Each draw's orthogonal turn to ``count`` measured axes, then the ties' axes in the rest."""
    measured, rest = np.split(directions, [count], axis=1)
    rest = rest @ np.linalg.eigh(rest.T @ tie_weights.mean(axis=0) @ rest).eigenvectors[:, ::-1]
    rest = rest * positive_signs(rest**3)
    # Each draw has its own subspace, so a trait's doubtful relation to the ties stays in doubt.
    span = loadings.mT @ (loadings.mean(axis=0) @ measured)
    inside = span @ np.linalg.pinv(span)
    axes = np.concatenate([inside @ measured, rest - inside @ rest], axis=-1)
    return procrustes(axes.mT, np.eye(len(directions)))
