"""Checked copies of the conjugate models' arguments."""

import numpy as np
from numpy.typing import ArrayLike


class Belief:
    """Prints as the call that builds it."""

    def __repr__(self) -> str:
        shown = (f"{name}={np.asarray(value).tolist()}" for name, value in vars(self).items())
        return f"{type(self).__name__}({', '.join(shown)})"


def finite(values: ArrayLike, name: str, shape: tuple[int | None, ...]) -> np.ndarray:
    """A float copy of ``values``. None in ``shape`` allows any length."""
    array = np.array(values, dtype=float)
    if array.ndim != len(shape) or any(
        wanted not in (None, found) for wanted, found in zip(shape, array.shape, strict=True)
    ):
        expected = ", ".join("any" if length is None else str(length) for length in shape)
        raise ValueError(f"{name} must have shape ({expected}), but has shape {array.shape}.")
    if not np.isfinite(array).all():
        raise ValueError(f"{name} has missing or infinite values. Drop or replace them first.")
    return array


def covariance_matrix(
    values: ArrayLike, name: str, size: int, *, allow_singular: bool = False
) -> np.ndarray:
    """A float copy of a symmetric, positive definite matrix."""
    matrix = finite(values, name, (size, size))
    rounding = 1e-10 * np.abs(matrix).max(initial=0.0)
    if (np.abs(matrix - matrix.T) > rounding).any():
        raise ValueError(f"{name} must be symmetric.")
    smallest = np.linalg.eigvalsh(matrix).min(initial=np.inf)
    if smallest < -rounding or (smallest <= 0 and not allow_singular):
        raise ValueError(f"{name} must be positive definite, but has eigenvalue {smallest:.3g}.")
    return matrix


def require_proper(proper: bool, needed: str) -> None:
    """Refuse to treat an improper belief as a distribution."""
    if not proper:
        raise ValueError(
            f"This distribution is improper. Call update with {needed}, or use a proper prior."
        )
