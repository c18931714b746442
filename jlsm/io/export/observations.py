"""The data in the export, and the log-likelihood of each observation."""

from collections.abc import Container
from typing import Any

import numpy as np
import xarray as xr
from scipy import sparse

from jlsm.core.dataset import Dataset
from jlsm.core.memory import require_memory
from jlsm.io.export.labelled import labelled_draws, plain_labels
from jlsm.posterior.posterior import Posterior
from jlsm.posterior.prediction.observations import (
    chosen_parts,
    count_nominations,
    count_observations,
    count_pairs,
    item_names,
    observation_numbers,
    observed_nominations,
    observed_pairs,
    relation_numbers,
)
from jlsm.posterior.prediction.pointwise import log_likelihood as pointwise_log_likelihood
from jlsm.posterior.prediction.replicates import outcome_type

AXES = {"ties": "tie", "answers": "answer"}


def _coordinates(dataset: Dataset, axis: str, **numbers: np.ndarray) -> dict[str, Any]:
    """Numbers of nodes, items or relations, with -1 for none, as labels of observations."""
    coordinates: dict[str, Any] = {}
    for name, found in numbers.items():
        if name == "relation" and len(dataset.relations) < 2:
            continue
        relations = [network.name for network in dataset.relations]
        plain = plain_labels(
            {"item": item_names(dataset), "relation": relations}.get(name, dataset.nodes)
        )
        if (found < 0).any():
            plain = np.array([*map(str, plain), ""], dtype=object)
        coordinates |= {axis: np.arange(len(found)), f"{axis}_{name}": (axis, plain[found])}
    return coordinates


def log_likelihood_group(posterior: Posterior, asked: str) -> xr.Dataset:
    dataset, values, found = posterior.dataset, pointwise_log_likelihood(posterior, asked), []
    for part in chosen_parts(dataset, asked):
        node, second = observation_numbers(dataset, part)
        none = np.full(len(node), -1)
        relation = relation_numbers(dataset, count_pairs)
        found.append(
            (node, second, none, relation) if part == "ties" else (node, none, second, none)
        )
    node, other, item, relation = np.hstack(found)
    # One variable, as ArviZ demands. Only answers line up with the observed data one to one.
    axis = {"all": "observation", "ties": "pair", "answers": "answer"}[asked]
    labels = _coordinates(dataset, axis, node=node, other=other, item=item, relation=relation)
    return labelled_draws({f"{axis}s": ((axis,), values)}, labels)


def matched(
    dataset: Dataset, group: xr.Dataset, asked: str, replicated: Container[str]
) -> xr.Dataset:
    """The log-likelihood, also under the name and on the axis of each replicated part.

    ``loo_pit`` looks for those names, while ``loo`` refuses a second variable. As coordinates they
    satisfy both. A directed tie has the value of its pair, which is left out as a whole.
    """
    (values,) = (variable.to_numpy() for variable in group.data_vars.values())
    for part in chosen_parts(dataset, asked):
        count = count_observations(dataset, (part,))
        own, values = values[..., :count], values[..., count:]
        if part in replicated and part not in group:
            if part == "ties" and any(network.directed for network in dataset.relations):
                way_out = 'Ask for log_likelihood="answers", or replicate no ties.'
                require_memory(2 * own.nbytes, "The log-likelihood of each tie", way_out)
                directions = [
                    np.isfinite(np.array([pairs.tie, pairs.reverse][: network.roles])).sum(axis=0)
                    for network in dataset.relations
                    for pairs in observed_pairs(network)
                ]
                own = own.repeat(np.concatenate(directions), axis=-1)
            axis = AXES[part]
            coordinates = {part: (("chain", "draw", axis), own), axis: np.arange(own.shape[-1])}
            group = group.assign_coords(coordinates)
    return group


def observed_group(dataset: Dataset, every_pair: bool) -> xr.Dataset:
    group = xr.Dataset()
    if every_pair:
        size = 48 * sum(map(count_nominations, dataset.relations))
        require_memory(size, "The table of observed pairs", "Replicate no ties, or use check().")
        source, target, tie = np.hstack([*map(observed_nominations, dataset.relations)])
        group["ties"] = ("tie", tie.astype(outcome_type(dataset)))
        relation = relation_numbers(dataset, count_nominations)
        group = group.assign_coords(
            _coordinates(dataset, "tie", source=source, target=target, relation=relation)
        )
    if dataset.items:
        node, item = observation_numbers(dataset, "answers")
        group["answers"] = ("answer", dataset.answers.value.copy())
        group = group.assign_coords(_coordinates(dataset, "answer", node=node, item=item))
    if dataset.relations and not every_pair:
        for axis in ("edge", "unobserved_pair"):
            group = _with_pairs(group, dataset, axis)
        group = group.assign_coords(end=["source", "target"])
    return group


def _with_pairs(group: xr.Dataset, dataset: Dataset, axis: str) -> xr.Dataset:
    """With a list of the pairs that have an outcome other than 0, or of the unobserved ones."""
    found = []
    for number, network in enumerate(dataset.relations):
        matrix = network.outcomes if axis == "edge" else network.missing
        pairs = (matrix if network.directed else sparse.triu(matrix)).tocoo()
        found.append([*pairs.coords, pairs.data, np.full(pairs.nnz, number)])
    source, target, value, relation = np.hstack(found)
    if not len(source):
        return group
    group[f"{axis}s"] = (
        (axis, "end"),
        plain_labels(dataset.nodes)[np.column_stack([source, target])],
    )
    if axis == "edge" and any(network.values is not None for network in dataset.relations):
        group["edge_value"] = (axis, value)
    return group.assign_coords(_coordinates(dataset, axis, relation=relation))
