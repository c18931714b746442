"""What the sampler hands to the posterior."""

from dataclasses import dataclass
from typing import Any

import numpy as np

# The axes of each parameter after (chain, draw). Saved fits use these names, so they must stay.
AXES: dict[str, tuple[str, ...]] = {
    "dimension": (),
    "position": ("node", "factor"),
    "loading": ("predictor", "factor"),
    "intercept": ("predictor",),
    "covariate_effect": ("predictor", "covariate"),
    "offset": ("node",),
    "own": ("own_parameter",),
    "sociality": ("node", "role"),
    "reciprocity": ("single",),
    "tie_effect": ("term",),
    "similarity": ("trait",),
    "popularity": ("role", "trait"),
    "curvature": ("role", "trait"),
    "position_slope": ("factor", "regressor"),
    "position_mean": ("factor",),
    "position_covariance": ("factor", "other_factor"),
    "sociality_mean": ("role",),
    "sociality_covariance": ("role", "other_role"),
    "offset_variance": ("single",),
    "loading_mean": ("factor",),
    "loading_covariance": ("factor", "other_factor"),
    "intercept_mean": ("single",),
    "intercept_variance": ("single",),
}


@dataclass(frozen=True)
class Draws:
    """Raw draws in the data's units: not centred, not rotated. Every array starts (chain, draw).

    An item has one linear predictor or several (``predictor_slices``). For node i,
    predictor p is ``intercept[p] + covariate_effect[p]·x[i] + offset[i] + loading[p]·position[i]``.
    The logit from i to k is ``sociality[i, 0] + sociality[k, -1] + position[i]·position[k]`` plus
    the tie effects. A draw's first ``dimension`` factors are in the slab, in no order. A spike
    column, if the prior has one, comes next, and zeros fill the rest. A part that the model lacks
    has a last axis of length zero.

    ``AXES`` has the shapes. Positions and loadings are float32. ``offset`` has the row offsets of
    matrix factorisation. ``own`` is unconstrained, and cut up by ``families.items.own_slices``.
    There is one role, or sender and receiver. The means, variances and covariances are the prior
    of a new node, or of a new item of matrix factorisation.

    Named traits θ have unit variance, come before the factors, and do not count in the dimension.
    In the tie logit, each one's product is multiplied by its ``similarity``. The prior mean of a
    sociality gains ``popularity·θ + curvature·(θ² − 1)``. That of a position gains
    ``position_slope·x`` for the regressors x, and its covariance is the one given x.
    """

    dimension: np.ndarray
    position: np.ndarray
    loading: np.ndarray
    intercept: np.ndarray
    covariate_effect: np.ndarray
    offset: np.ndarray
    own: np.ndarray
    sociality: np.ndarray
    reciprocity: np.ndarray
    tie_effect: np.ndarray
    similarity: np.ndarray
    popularity: np.ndarray
    curvature: np.ndarray
    position_slope: np.ndarray
    position_mean: np.ndarray
    position_covariance: np.ndarray
    sociality_mean: np.ndarray
    sociality_covariance: np.ndarray
    offset_variance: np.ndarray
    loading_mean: np.ndarray
    loading_covariance: np.ndarray
    intercept_mean: np.ndarray
    intercept_variance: np.ndarray

    @classmethod
    def of(cls, **parts: np.ndarray) -> "Draws":
        """Draws in which each part that is left out, other than ``dimension``, is empty."""
        leading = parts["dimension"].shape
        sizes = {
            axis: size
            for name, part in parts.items()
            for axis, size in zip(AXES[name], part.shape[len(leading) :], strict=True)
            if size
        }
        empty = {
            name: np.zeros((*leading, *(sizes.get(axis, 0) for axis in axes[:-1]), 0))
            for name, axes in AXES.items()
        }
        return cls(**empty | parts)

    def at(self, index: Any) -> "Draws":
        """The draws at ``index`` of the leading axes."""
        return Draws(**{name: part[index] for name, part in vars(self).items()})


@dataclass(frozen=True)
class Run:
    """How the draws were made.

    ``statistics`` maps the names of the export's ``sample_stats`` to (chain, draw) arrays.
    ``dimensions_reached`` are the extremes, warm-up included. ``stopped`` is "converged",
    "draws", "budget", "max_time" or "interrupted". ``warmup`` and ``sweeps`` count one chain's
    sweeps, and one in ``thinning`` of the latter was kept. ``continuation`` holds the arrays that
    the sampler needs to go on, by the names of ``sampler.state.continuation``.
    """

    statistics: dict[str, np.ndarray]
    start_dimension: tuple[int, ...]
    dimensions_reached: tuple[int, int]
    network_update: str
    seed: int
    warmup: int
    sweeps: int
    thinning: int
    warmup_seconds: float
    sampling_seconds: float
    stopped: str
    continuation: dict[str, np.ndarray]
