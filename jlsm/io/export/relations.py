"""The parameters of the ties in the export. With several relations, each has an axis of them."""

from typing import Any

import numpy as np
import xarray as xr

from jlsm.core.dataset import Dataset
from jlsm.core.draws import Draws
from jlsm.families.ties import family_of
from jlsm.families.ties.relations import each_relation
from jlsm.io.export.labelled import Variables, labelled_draws, plain_labels
from jlsm.posterior.frame.alignment import align
from jlsm.posterior.frame.moments import Frame, in_relation
from jlsm.posterior.tables.parameters import (
    all_roles,
    directed_parameters,
    role_names,
    sociality_correlations,
)
from jlsm.posterior.tables.traits import tie_effects_of_traits, trait_likeness

Labelled = tuple[Variables, dict[str, np.ndarray]]


def aligned_relations(dataset: Dataset, raw: Draws, frame: Frame) -> tuple[Draws, list[Labelled]]:
    """Aligned draws of what the relations share, and each one's own variables and labels."""
    if len(dataset.relations) < 2:
        draws = align(raw, frame)
        return draws, [_of_relation(dataset, draws) for _ in dataset.relations]
    found, back = [], np.linalg.inv(frame.turn)
    for one, own in each_relation(dataset, raw):
        own_frame = in_relation(frame, one, own)
        draws = align(own, own_frame)
        variables, labels = _of_relation(one, draws)
        weight = (back * own_frame.weight[:, None] @ back.mT).reshape(
            *raw.dimension.shape, *back.shape[1:]
        )
        found.append((variables | {"tie_weight": (("factor", "other_factor"), weight)}, labels))
    return draws, found


def _of_relation(dataset: Dataset, draws: Draws) -> Labelled:
    (network,), roles = dataset.relations, role_names(draws)
    own = family_of(network).reported(network, draws.tie_own)
    labels = {
        "role": plain_labels(roles),
        "term": plain_labels(term.label for term in network.terms),
        "tie_parameter_name": plain_labels(own),
    }
    variables: Variables = {
        **{role: (("node",), draws.sociality[..., k]) for k, role in enumerate(roles)},
        **{name: ((), values.copy()) for name, values in directed_parameters(draws).items()},
        "tie_effect": (("term",), draws.tie_effect.copy()),
        **{name: (("trait",), x.copy()) for name, x in tie_effects_of_traits(draws).items()},
    }
    if own:
        variables["tie_parameter"] = (("tie_parameter_name",), np.stack([*own.values()], axis=-1))
    if dataset.traits:
        variables["curvature"] = (("role", "trait"), draws.curvature.copy())
        variables["likeness"] = (("trait",), trait_likeness(dataset, draws))
    if dataset.groups and draws.group_sociality_variance.any():
        variables |= {
            "group_sociality": (("group",), draws.group_sociality.copy()),
            "group_sociality_sd": ((), np.sqrt(draws.group_sociality_variance[..., 0])),
            "size_effect": ((), draws.size_effect[..., 0].copy()),
        }
    return variables, labels


def relation_parameters(
    dataset: Dataset, raw: Draws, found: list[Labelled], shared: dict[str, Any]
) -> xr.Dataset:
    """A variable that some relations lack has an axis of its own, such as ``sender_relation``."""
    if len(found) < 2:
        return labelled_draws(found[0][0], shared | found[0][1]) if found else xr.Dataset()
    shared, width = shared | {"other_factor": shared["factor"]}, len(shared["factor"])
    by_name: dict[str, dict[Any, xr.DataArray]] = {}
    for network, (variables, labels) in zip(dataset.relations, found, strict=True):
        axes, weight = variables["tie_weight"]
        variables |= {"tie_weight": (axes, weight[..., :width, :width])}
        for name, values in labelled_draws(variables, shared | labels).items():
            by_name.setdefault(str(name), {})[network.name] = values
    joined: list[Any] = []
    for name, parts in by_name.items():
        axis = "relation" if len(parts) == len(found) else f"{name}_relation"
        whole = xr.concat(parts.values(), xr.Variable(axis, plain_labels(parts)), join="outer")
        joined.append(whole.transpose("chain", "draw", ...))
    roles = plain_labels(f"{name} {role}" for name, role in all_roles(dataset))
    axes = ("relation_role", "other_relation_role")
    between = {"sociality_correlation": (axes, sociality_correlations(raw))}
    return xr.merge(
        [*joined, labelled_draws(between, dict.fromkeys(axes, roles))],
        join="exact",
        compat="equals",
    )
