"""The normal with unknown mean and variance."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy
from numpy.typing import ArrayLike

from jlsm.conjugate.arguments import finite, require_proper
from jlsm.conjugate.wishart import NormalInverseWishart


@dataclass(frozen=True)
class NormalInverseChiSquared:
    """variance ~ scaled Inverse-χ²(degrees_of_freedom, variance), mean ~ N(mean, variance/count).

    Parameters
    ----------
    mean : float
    count : float
        How many observations the belief about the mean is worth.
    degrees_of_freedom : float
        How many the belief about the variance is worth.
    variance : float
        The guess at the variance, which is the square of the Inverse-χ² scale.

    Examples
    --------
    >>> NormalInverseChiSquared.noninformative().update([1, 2, 3])
    NormalInverseChiSquared(mean=2.0, count=3.0, degrees_of_freedom=2.0, variance=1.0)
    """

    mean: float
    count: float
    degrees_of_freedom: float
    variance: float

    def __post_init__(self) -> None:
        if not 0 <= self.variance < np.inf:
            raise ValueError(f"variance must be zero or a positive number, not {self.variance}.")
        if self.variance > 0 and self.degrees_of_freedom < 0:
            raise ValueError("degrees_of_freedom cannot be negative unless variance is zero.")
        self._as_wishart()

    @classmethod
    def noninformative(cls) -> NormalInverseChiSquared:
        """The improper prior that is flat in the mean and in the log of the variance."""
        return cls(0.0, 0.0, -1.0, 0.0)

    def update(self, values: ArrayLike) -> NormalInverseChiSquared:
        """The posterior after observing a vector of ``values``."""
        posterior = self._as_wishart().update(finite(values, "values", (None,))[:, None])
        freedom, squares = posterior.degrees_of_freedom, posterior.scale.item()
        variance = squares / freedom if freedom > 0 else 0.0
        return NormalInverseChiSquared(posterior.mean.item(), posterior.count, freedom, variance)

    def draw(
        self, rng: np.random.Generator | int | None = None, size: int | None = None
    ) -> tuple[Any, Any]:
        """One draw of (mean, variance), or two vectors of ``size`` draws."""
        self._require_proper()
        mean, covariance = self._as_wishart().draw(rng, size)
        return mean[..., 0][()], covariance[..., 0, 0][()]

    def mean_marginal(self) -> Any:
        """The distribution of the mean, a ``scipy.stats.t``."""
        return self._student(observations=0)

    def variance_marginal(self) -> Any:
        """The distribution of the variance, a ``scipy.stats.invgamma``."""
        self._require_proper()
        half = self.degrees_of_freedom / 2
        return scipy.stats.invgamma(half, scale=half * self.variance)

    def predictive(self) -> Any:
        """The distribution of a new value, a ``scipy.stats.t``."""
        return self._student(observations=1)

    def _student(self, observations: int) -> Any:
        self._require_proper()
        scale = np.sqrt(self.variance * (observations + 1 / self.count))
        return scipy.stats.t(self.degrees_of_freedom, self.mean, scale)

    def _require_proper(self) -> None:
        proper = min(self.count, self.degrees_of_freedom, self.variance) > 0
        require_proper(proper, "at least two different values")

    def _as_wishart(self) -> NormalInverseWishart:
        squares = self.degrees_of_freedom * self.variance
        return NormalInverseWishart([self.mean], self.count, self.degrees_of_freedom, [[squares]])
