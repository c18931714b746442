"""The groups of a simulation, and what they add to its true parameters."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse

from jlsm.core.arguments import require_whole
from jlsm.core.dataset import Groups, Network
from jlsm.core.draws import Draws
from jlsm.posterior.prediction.replicates import simulate_network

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
    draw: Draws, groups: Groups, sociality_sd: float, rng: np.random.Generator
) -> Draws:
    """``draw``, whose positions are still the parts within groups, with each group's own part."""
    count, between = len(groups.labels), draw.between_covariance[0]
    mean = np.zeros((count, len(between)))
    if (varies := between.diagonal() > 0).any():
        mean[:, varies] = rng.multivariate_normal(
            mean[0, varies], between[varies][:, varies], count
        )
    parts = {"group_mean": mean, "position": draw.position[0] + mean[groups.code]}
    if draw.sociality.shape[-1]:
        sociality = rng.normal(0, sociality_sd, count)
        parts |= {
            "sociality": draw.sociality[0] + sociality[groups.code, None],
            "group_sociality": sociality,
            "group_sociality_variance": np.array([sociality_sd**2]),
            "size_effect": np.zeros(1),
        }
    return replace(draw, **{name: part[None] for name, part in parts.items()})


def simulate_ties(draw: Draws, network: Network, rng: np.random.Generator) -> sparse.csr_array:
    """The ties of one group after another."""
    if network.group is None:
        return simulate_network(draw, network, rng)
    found = []
    for nodes in network.pairs.members():
        empty = sparse.csr_array((len(nodes), len(nodes)), dtype=bool)
        terms = tuple(replace(term, values=term.values[nodes]) for term in network.terms)
        own = replace(draw, position=draw.position[:, nodes], sociality=draw.sociality[:, nodes])
        part = Network(empty, empty, network.directed, terms, network.group[nodes])
        found.append(simulate_network(own, part, rng))
    return sparse.block_diag(found, format="csr")
