"""The multivariate normal with unknown mean and covariance."""

from typing import Any

import numpy as np
import scipy
from numpy.typing import ArrayLike

from jlsm.conjugate.arguments import Belief, covariance_matrix, finite, require_proper


class NormalInverseWishart(Belief):
    """covariance ~ InverseWishart(degrees_of_freedom, scale), and mean ~ N(mean, covariance/count).

    The precision is then Wishart with the inverse of ``scale``, so this is also the
    Normal-Wishart prior of matrix factorisation.

    Parameters
    ----------
    mean : array of shape (d,)
    count : float
        How many observations the belief about the mean is worth.
    degrees_of_freedom : float
        Above d - 1 for a proper distribution.
    scale : array of shape (d, d)
        A sum of squares and products, not a covariance.

    Examples
    --------
    >>> prior = NormalInverseWishart([0, 0], 1, 4, np.eye(2))
    >>> prior.update([[3, 0], [3, 6]]).mean
    array([2., 2.])
    """

    def __init__(
        self, mean: ArrayLike, count: float, degrees_of_freedom: float, scale: ArrayLike
    ) -> None:
        if not 0 <= count < np.inf:
            raise ValueError(f"count must be zero or a positive number, not {count}.")
        if not np.isfinite(degrees_of_freedom):
            raise ValueError(f"degrees_of_freedom must be finite, not {degrees_of_freedom}.")
        self.mean = finite(mean, "mean", (None,))
        self.count = float(count)
        self.degrees_of_freedom = float(degrees_of_freedom)
        self.scale = covariance_matrix(scale, "scale", len(self.mean), allow_singular=True)

    @classmethod
    def noninformative(cls, size: int) -> NormalInverseWishart:
        """Jeffreys' improper prior, |covariance|^(-(d + 1)/2), for ``size`` variables."""
        return cls(np.zeros(size), 0, -1, np.zeros((size, size)))

    def update(self, rows: ArrayLike) -> NormalInverseWishart:
        """The posterior after observing ``rows``, of shape (observations, d)."""
        rows = finite(rows, "rows", (None, len(self.mean)))
        if len(rows) == 0:
            return self
        count = self.count + len(rows)
        average = rows.mean(axis=0)
        centred, shift = rows - average, average - self.mean
        between = self.count * len(rows) / count * np.outer(shift, shift)
        return NormalInverseWishart(
            self.mean + len(rows) / count * shift,
            count,
            self.degrees_of_freedom + len(rows),
            self.scale + centred.T @ centred + between,
        )

    def draw(
        self, rng: np.random.Generator | int | None = None, size: int | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """One draw of (mean, covariance), or ``size`` of them along a first axis."""
        root = self._scale_root()
        rng = np.random.default_rng(rng)
        d = len(self.mean)
        shape = () if size is None else (size,)
        # Bartlett's decomposition: scipy.stats is too slow to import and to call once a sweep.
        diagonal = np.arange(d)
        bartlett = np.tril(rng.standard_normal((*shape, d, d)))
        bartlett[..., diagonal, diagonal] = np.sqrt(
            rng.chisquare(self.degrees_of_freedom - diagonal, (*shape, d))
        )
        factor = root @ np.linalg.inv(bartlett).mT
        noise = (factor @ rng.standard_normal((*shape, d, 1)))[..., 0]
        return self.mean + noise / np.sqrt(self.count), factor @ factor.mT

    def mean_marginal(self) -> Any:
        """The distribution of the mean, a ``scipy.stats.multivariate_t``."""
        return self._student(observations=0)

    def covariance_marginal(self) -> Any:
        """The distribution of the covariance, a ``scipy.stats.invwishart``."""
        self._scale_root()
        return scipy.stats.invwishart(self.degrees_of_freedom, self.scale)

    def predictive(self) -> Any:
        """The distribution of a new row, a ``scipy.stats.multivariate_t``."""
        return self._student(observations=1)

    def _student(self, observations: int) -> Any:
        self._scale_root()
        freedom = self.degrees_of_freedom - len(self.mean) + 1
        shape = self.scale * (observations + 1 / self.count) / freedom
        return scipy.stats.multivariate_t(self.mean, shape, df=freedom)

    def _scale_root(self) -> np.ndarray:
        """A square root of ``scale``, or an error if the distribution is improper."""
        values, vectors = np.linalg.eigh(self.scale)
        require_proper(
            self.count > 0
            and self.degrees_of_freedom > len(self.mean) - 1
            and bool((values > 0).all()),
            "more rows than columns, none of them constant or redundant",
        )
        return (vectors * np.sqrt(values)) @ vectors.T
