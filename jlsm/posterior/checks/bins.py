"""Labelled ranges of values, whose frequencies are compared between data and replicates."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np


@dataclass(frozen=True)
class Bins:
    """Each bin but the last ends at its cut, which it includes."""

    cuts: np.ndarray
    labels: list[str]

    @classmethod
    def at_quantiles(cls, values: np.ndarray, shares: np.ndarray) -> Bins:
        """Bins that end at the given quantiles of ``values``."""
        return cls.ending_at(np.quantile(values if len(values) else [0], shares, method="lower"))

    @classmethod
    def ending_at(cls, cuts: np.ndarray) -> Bins:
        cuts = np.unique(cuts)
        names = [f"{cut:.6g}" for cut in cuts]
        between = [f"({low}, {high}]" for low, high in pairwise(names)]
        return cls(cuts, [f"≤ {names[0]}", *between, f"> {names[-1]}"])

    def shares(self, values: np.ndarray) -> np.ndarray:
        """The share of ``values`` in each bin, along the last axis."""
        total = values.shape[-1]
        below = np.zeros((*values.shape[:-1], len(self.cuts)), dtype=int)
        # Counting is several times quicker without an axis.
        axis = -1 if values.ndim > 1 else None
        for place, cut in enumerate(self.cuts):
            below[..., place] = np.count_nonzero(values <= cut, axis=axis)
        return np.diff(below, prepend=0, append=total) / max(1, total)
