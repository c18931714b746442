"""What the sampler hands to the posterior."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np


@dataclass(frozen=True)
class Draws:
    """Raw draws in the data's units: not centred, not rotated. Every array starts (chain, draw).

    An item has one linear predictor or several (``predictor_slices``). For node i,
    predictor p is ``intercept[p] + covariate_effect[p]·x[i] + offset[i] + loading[p]·position[i]``.
    The logit from i to k is ``sociality[i, 0] + sociality[k, -1] + position[i]·position[k]`` plus
    the tie effects. A draw's first ``dimension`` factors are in the slab, in no order. A spike
    column, if the prior has one, comes next, and zeros fill the rest. A part that the model lacks
    has a last axis of length zero.

    Each part names its other axes. Positions and loadings are float32. ``offset`` is the rows' in
    matrix factorisation. ``own`` is unconstrained, and cut up by ``families.items.own_slices``.
    There is one role, or sender and receiver. The means, variances and covariances are the prior
    of a new node, or of a new item of matrix factorisation.

    Named traits θ have unit variance, come before the factors, and do not count in the dimension.
    In the tie logit, each one's product is multiplied by its ``similarity``. The prior mean of a
    sociality gains ``popularity·θ + curvature·(θ² − 1)``. That of a position gains
    ``position_slope·x`` for the regressors x, and its covariance is the one given x.

    With groups, a position is the whole score, which items see. Ties and the prior mean of
    socialities see it less its ``group_mean``. Those means are N(0, ``between_covariance``), which
    is a part of ``position_covariance``. The prior mean of a group's socialities gains its
    ``group_sociality``, normal around ``size_effect`` × (log size − the groups' mean log size).

    With several relations, each factor's product is multiplied by its ``tie_weight``, and the other
    parts of the ties run through one relation after another; ``families.ties.relations`` cuts them
    up. ``tie_own`` are a tie family's parameters. Under a cap, a node that used all its names has
    a ``cutoff`` above 0, the utility of the node that it ``last_named``. Others have 0 and −1.
    """

    dimension: Annotated[np.ndarray, ""]
    position: Annotated[np.ndarray, "node factor"]
    loading: Annotated[np.ndarray, "predictor factor"]
    intercept: Annotated[np.ndarray, "predictor"]
    covariate_effect: Annotated[np.ndarray, "predictor covariate"]
    offset: Annotated[np.ndarray, "node"]
    own: Annotated[np.ndarray, "own_parameter"]
    sociality: Annotated[np.ndarray, "node role"]
    reciprocity: Annotated[np.ndarray, "single"]
    tie_effect: Annotated[np.ndarray, "term"]
    similarity: Annotated[np.ndarray, "trait"]
    popularity: Annotated[np.ndarray, "role trait"]
    curvature: Annotated[np.ndarray, "role trait"]
    position_slope: Annotated[np.ndarray, "factor regressor"]
    position_mean: Annotated[np.ndarray, "factor"]
    position_covariance: Annotated[np.ndarray, "factor other_factor"]
    sociality_mean: Annotated[np.ndarray, "role"]
    sociality_covariance: Annotated[np.ndarray, "role other_role"]
    offset_variance: Annotated[np.ndarray, "single"]
    loading_mean: Annotated[np.ndarray, "factor"]
    loading_covariance: Annotated[np.ndarray, "factor other_factor"]
    intercept_mean: Annotated[np.ndarray, "single"]
    intercept_variance: Annotated[np.ndarray, "single"]
    group_mean: Annotated[np.ndarray, "group factor"]
    between_covariance: Annotated[np.ndarray, "factor other_factor"]
    group_sociality: Annotated[np.ndarray, "group"]
    group_sociality_variance: Annotated[np.ndarray, "single"]
    size_effect: Annotated[np.ndarray, "single"]
    tie_weight: Annotated[np.ndarray, "relation unnamed_factor"]
    tie_own: Annotated[np.ndarray, "tie_parameter"]
    cutoff: Annotated[np.ndarray, "node capped_relation"]
    last_named: Annotated[np.ndarray, "node capped_relation"]

    @classmethod
    def of(cls, **parts: np.ndarray) -> Draws:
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

    def at(self, index: Any) -> Draws:
        """The draws at ``index`` of the leading axes."""
        return Draws(**{name: part[index] for name, part in vars(self).items()})


# Saved fits use the names of the parameters and of their axes, so those must stay.
AXES = {name: tuple(hint.__metadata__[0].split()) for name, hint in Draws.__annotations__.items()}


@dataclass(frozen=True)
class Run:
    """How the draws were made.

    ``statistics`` maps the names of the export's ``sample_stats`` to (chain, draw) arrays.
    ``dimensions_reached`` are the extremes, warm-up included. ``stopped`` is "converged",
    "draws", "budget", "modes", "max_time" or "interrupted". ``warmup`` and ``sweeps`` count one
    chain's sweeps without its detours, and one in ``thinning`` of the latter was kept.
    ``continuation`` holds the arrays that the sampler needs to go on, by the names of
    ``sampler.state.continuation``.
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
