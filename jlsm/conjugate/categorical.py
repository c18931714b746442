"""Counts of categories with unknown probabilities."""

from typing import Any

import numpy as np
import scipy
from numpy.typing import ArrayLike

from jlsm.conjugate.arguments import Belief, finite, require_proper


class DirichletMultinomial(Belief):
    """Counts ~ Multinomial(probabilities), and probabilities ~ Dirichlet(concentration).

    Parameters
    ----------
    concentration : array of shape (categories,)
        Prior counts. All ones is the uniform prior; a zero is improper until that category is seen.

    Examples
    --------
    >>> DirichletMultinomial([1, 1, 1]).update([727, 583, 137])
    DirichletMultinomial(concentration=[728.0, 584.0, 138.0])
    """

    def __init__(self, concentration: ArrayLike) -> None:
        self.concentration = finite(concentration, "concentration", (None,))
        if len(self.concentration) < 2 or (self.concentration < 0).any():
            raise ValueError("concentration needs at least two numbers, none of them negative.")

    def update(self, counts: ArrayLike) -> DirichletMultinomial:
        """The posterior after observing ``counts``, one a category, in the prior's order."""
        counts = finite(counts, "counts", self.concentration.shape)
        if (counts < 0).any() or (counts % 1).any():
            raise ValueError("counts must be whole numbers, none of them negative.")
        return DirichletMultinomial(self.concentration + counts)

    def draw(
        self, rng: np.random.Generator | int | None = None, size: int | None = None
    ) -> np.ndarray:
        """One draw of the probabilities, or ``size`` of them along a first axis."""
        return np.random.default_rng(rng).dirichlet(self._proper(), size)

    def probabilities(self) -> Any:
        """The joint distribution of the probabilities, a ``scipy.stats.dirichlet``."""
        return scipy.stats.dirichlet(self._proper())

    def probability_marginal(self, category: int) -> Any:
        """The distribution of the probability at one index, a ``scipy.stats.beta``."""
        concentration = self._proper()
        return scipy.stats.beta(concentration[category], np.delete(concentration, category).sum())

    def predictive(self, trials: int = 1) -> Any:
        """The counts in ``trials`` new observations, a ``scipy.stats.dirichlet_multinomial``."""
        return scipy.stats.dirichlet_multinomial(self._proper(), trials)

    def _proper(self) -> np.ndarray:
        require_proper(bool(self.concentration.all()), "a count above zero in every category")
        return self.concentration
