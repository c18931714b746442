"""The multivariate normal with unknown mean and known covariance."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import scipy
from numpy.typing import ArrayLike

from jlsm.conjugate.arguments import Belief, covariance_matrix, finite, require_proper


class NormalKnownCovariance(Belief):
    """Rows ~ N(unknown mean, covariance), and that mean ~ N(mean, mean_covariance).

    Parameters
    ----------
    mean : array of shape (d,)
    mean_covariance : array of shape (d, d), or None
        The uncertainty about the mean. None is the flat, improper prior.
    covariance : array of shape (d, d)
        The known covariance of a row.

    Examples
    --------
    >>> NormalKnownCovariance([0, 0], np.eye(2), np.eye(2)).update([[2, 4]]).mean
    array([1., 2.])
    """

    def __init__(
        self, mean: ArrayLike, mean_covariance: ArrayLike | None, covariance: ArrayLike
    ) -> None:
        self.mean = finite(mean, "mean", (None,))
        if mean_covariance is not None:
            mean_covariance = covariance_matrix(mean_covariance, "mean_covariance", len(self.mean))
        self.mean_covariance = mean_covariance
        self.covariance = covariance_matrix(covariance, "covariance", len(self.mean))

    @classmethod
    def noninformative(cls, covariance: ArrayLike) -> NormalKnownCovariance:
        """The improper prior that is flat in the mean."""
        return cls(np.zeros(len(finite(covariance, "covariance", (None, None)))), None, covariance)

    def update(self, rows: ArrayLike) -> NormalKnownCovariance:
        """The posterior after observing ``rows``, of shape (observations, d)."""
        rows = finite(rows, "rows", (None, len(self.mean)))
        if len(rows) == 0:
            return self
        average, error = rows.mean(axis=0), self.covariance / len(rows)
        if self.mean_covariance is None:
            return NormalKnownCovariance(average, error, self.covariance)
        gain = np.linalg.solve(self.mean_covariance + error, self.mean_covariance).T
        uncertainty = gain @ error
        return NormalKnownCovariance(
            self.mean + gain @ (average - self.mean),
            (uncertainty + uncertainty.T) / 2,
            self.covariance,
        )

    def draw(
        self, rng: np.random.Generator | int | None = None, size: int | None = None
    ) -> np.ndarray:
        """One draw of the mean, or ``size`` of them along a first axis."""
        return np.random.default_rng(rng).multivariate_normal(self.mean, self._uncertainty(), size)

    def mean_marginal(self, indices: Sequence[int] | None = None) -> Any:
        """The ``scipy.stats.multivariate_normal`` of the mean, or of its entries at ``indices``."""
        kept = np.arange(len(self.mean)) if indices is None else self._entries(indices)
        return scipy.stats.multivariate_normal(
            self.mean[kept], self._uncertainty()[np.ix_(kept, kept)]
        )

    def mean_conditional(self, given: Mapping[int, float]) -> Any:
        """The distribution of the other entries of the mean, in order, given {index: value}."""
        return self._conditional(self._uncertainty(), given)

    def predictive(self, given: Mapping[int, float] | None = None) -> Any:
        """The distribution of a new row, or of its other entries given {index: value}."""
        return self._conditional(self._uncertainty() + self.covariance, given or {})

    def _conditional(self, covariance: np.ndarray, given: Mapping[int, float]) -> Any:
        known = self._entries(list(given))
        others = np.setdiff1d(np.arange(len(self.mean)), known)
        if len(others) == 0:
            raise ValueError("Every entry is given. Leave at least one out.")
        values = finite(list(given.values()), "given", (None,))
        across = covariance[np.ix_(known, others)]
        slopes = np.linalg.solve(covariance[np.ix_(known, known)], across).T
        return scipy.stats.multivariate_normal(
            self.mean[others] + slopes @ (values - self.mean[known]),
            covariance[np.ix_(others, others)] - slopes @ across,
        )

    def _entries(self, indices: Sequence[int]) -> np.ndarray:
        if len(set(indices)) < len(indices) or not set(indices) <= set(range(len(self.mean))):
            raise ValueError(
                f"Indices must be different whole numbers from 0 to {len(self.mean) - 1}, "
                f"not {list(indices)}."
            )
        return np.array(indices, dtype=int)

    def _uncertainty(self) -> np.ndarray:
        require_proper(self.mean_covariance is not None, "at least one row")
        return np.asarray(self.mean_covariance)
