"""The groups of a simulation, and what they add to its true parameters."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from jlsm.core.arguments import require_whole
from jlsm.core.dataset import Dataset, Groups
from jlsm.core.draws import Draws

COLUMN = "classroom"


def make_groups(groups: int | Sequence[int], nodes: int) -> Groups:
    """A number of equal groups, or groups of the listed sizes, one after another."""
    sizes = np.ravel(groups).tolist()
    for size in sizes:
        require_whole("groups, or each size in it,", size, 1, nodes)
    if np.ndim(groups) == 0:
        sizes = [nodes // sizes[0]] * sizes[0]
    if sum(sizes) != nodes or len(sizes) < 2:
        raise ValueError(
            f"groups must divide the {nodes:,} nodes into two or more: give a number of equal "
            "groups, or sizes that add up to nodes."
        )
    labels = pd.RangeIndex(len(sizes), name=COLUMN)
    return Groups(COLUMN, labels, np.arange(len(sizes)).repeat(sizes))


def with_group_effects(
    draw: Draws, design: Dataset, sociality_sd: float, rng: np.random.Generator
) -> Draws:
    """``draw``, whose positions are still the parts within groups, with each group's own part."""
    groups, roles = design.groups, [network.roles for network in design.relations]
    assert groups is not None
    count, between = len(groups.labels), draw.between_covariance[0]
    mean = np.zeros((count, len(between)))
    if (varies := between.diagonal() > 0).any():
        mean[:, varies] = rng.multivariate_normal(
            mean[0, varies], between[varies][:, varies], count
        )
    parts = {"group_mean": mean, "position": draw.position[0] + mean[groups.code]}
    if draw.sociality.shape[-1]:
        sociality = rng.normal(0, sociality_sd, (len(roles), count))
        parts |= {
            "sociality": draw.sociality[0] + sociality.repeat(roles, axis=0).T[groups.code],
            "group_sociality": sociality.ravel(),
            "group_sociality_variance": np.full(len(roles), sociality_sd**2),
            "size_effect": np.zeros(len(roles)),
        }
    return replace(draw, **{name: part[None] for name, part in parts.items()})
