"""Export a fit to ArviZ."""

from collections import defaultdict
from collections.abc import Container, Mapping
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from scipy import sparse

from jlsm.core.dataset import Dataset
from jlsm.core.draws import Draws
from jlsm.core.memory import require_memory
from jlsm.posterior.frame.alignment import Frame, align, find_frame, joined_draws, modal_dimension
from jlsm.posterior.frame.between import group_means, intraclass_correlations
from jlsm.posterior.frame.factor_view import factor_names
from jlsm.posterior.frame.item_rows import ItemRows, row_label
from jlsm.posterior.frame.traits import trait_covariance, trait_names
from jlsm.posterior.posterior import Posterior
from jlsm.posterior.prediction.observations import (
    chosen_parts,
    count_nominations,
    count_observations,
    item_names,
    network_of,
    observation_numbers,
    observed_nominations,
    observed_pairs,
)
from jlsm.posterior.prediction.pointwise import log_likelihood as pointwise_log_likelihood
from jlsm.posterior.prediction.replicates import replicate
from jlsm.posterior.tables.parameters import directed_parameters, role_names
from jlsm.posterior.tables.traits import regressor_effects, tie_effects_of_traits, trait_likeness
from jlsm.sampler.run.prior_draws import draw_prior

_PRIOR_DRAWS = 500
_AXES = {"ties": "tie", "answers": "answer"}


def to_inference_data(
    fit: Posterior, log_likelihood: Any, posterior_predictive: Any, prior: Any
) -> xr.DataTree:
    dataset, rng = fit.dataset, np.random.default_rng(fit.run.seed)
    pointwise = _part("log_likelihood", log_likelihood)
    replicated = {
        "posterior_predictive": _part("posterior_predictive", posterior_predictive),
        "prior_predictive": _part("prior", prior),
    }
    groups = {}
    # What may be refused for its size comes first.
    if pointwise:
        groups["log_likelihood"] = _log_likelihood(fit, pointwise)
    sources = {"posterior_predictive": fit.draws}
    if prior:
        sources["prior_predictive"] = draws = draw_prior(
            dataset, fit.specification, _PRIOR_DRAWS, rng
        )
        frame = find_frame(dataset, draws, fit.item_rows)
        groups["prior"] = _parameters(dataset, draws, fit.item_rows, frame)
    simulated = {
        group: replicate(dataset, sources[group], rng, part)
        for group, part in replicated.items()
        if part
    }
    names = [part for part in _AXES if any(part in parts for parts in simulated.values())]
    data = _observed(dataset, "ties" in names)
    for group, parts in simulated.items():
        variables = {part: ((_AXES[part],), values) for part, values in parts.items()}
        groups[group] = _draws(variables, data[list(parts)].coords)
    if pointwise:
        groups["log_likelihood"] = _matched(
            dataset, groups["log_likelihood"], pointwise, simulated.get("posterior_predictive", {})
        )
    # ArviZ looks for a replicate of every observed variable.
    if names and (others := [name for name in data.data_vars if name not in names]):
        groups["constant_data"], data = data[others], data[names]

    statistics = {name: ((), values.copy()) for name, values in fit.run.statistics.items()}
    if fit.run.network_update == "gibbs":
        statistics.pop("energy", None)
    start = np.repeat(fit.run.start_dimension, fit.draws.dimension.shape[1])
    statistics["start_dimension"] = ((), start.reshape(fit.draws.dimension.shape))
    groups = {
        "posterior": _parameters(dataset, fit.draws, fit.item_rows, fit.frame),
        "sample_stats": _draws(statistics, {}),
        "observed_data": data,
        **groups,
    }
    for contents in groups.values():
        contents.attrs["inference_library"] = "jlsm"
    return xr.DataTree.from_dict(groups)


def _part(option: str, value: Any) -> str | None:
    if isinstance(value, bool | np.bool_):
        return "all" if value else None
    if not isinstance(value, str) or value not in _AXES:
        raise ValueError(f'{option} must be True, False, "ties" or "answers", not {value!r}.')
    return value


def _plain(labels: Any) -> np.ndarray:
    """Labels as netCDF can hold them: all numbers, or else distinct texts."""
    labels = list(labels)
    numbers = pd.Index(labels, tupleize_cols=False)
    if numbers.dtype.kind in "iuf":
        return numbers.to_numpy()
    texts = [str(label) for label in labels]
    if len(set(texts)) < len(texts):  # Such as 1 and "1".
        texts = [repr(label) for label in labels]
    return np.array(texts, dtype=object)


def _draws(variables: Mapping[str, tuple[tuple[str, ...], np.ndarray]], labels: Any) -> xr.Dataset:
    """Arrays on the given axes after (chain, draw), without those that are empty."""
    group = xr.Dataset(
        {name: (("chain", "draw", *axes), x) for name, (axes, x) in variables.items() if x.size},
        coords=labels,
    )
    group = group.assign_coords({axis: np.arange(group.sizes[axis]) for axis in ("chain", "draw")})
    return group[list(group.data_vars)]


def _parameters(dataset: Dataset, raw: Draws, rows: ItemRows, frame: Frame) -> xr.Dataset:
    # A copy of its own, so that what users do to the export cannot reach the fit.
    size = raw.position.nbytes + raw.sociality.nbytes
    require_memory(size, "The export's copy of the draws", "Use the fit's tables, or fewer draws.")
    draws = align(raw, frame)
    width = int(np.count_nonzero(np.einsum("dff->f", frame.covariance)))
    terms = dataset.network.terms if dataset.network is not None else ()
    traits = trait_names(dataset)
    labels = {
        "node": _plain(dataset.nodes),
        "factor": _plain(factor_names(width - len(traits), traits)),
        "trait": _plain(traits),
        "other_trait": _plain(traits),
        "role": _plain(role_names(draws)),
        "regression": _plain(map(" ~ ".join, regressor_effects(dataset, draws))),
        "item": _plain(rows.labels),
        "term": _plain(term.label for term in terms),
        "covariate": _plain(covariate.label for covariate in dataset.covariates),
    }
    variables: dict[str, tuple[tuple[str, ...], np.ndarray]] = {
        "dimension": ((), draws.dimension.copy()),
        **{role: (("node",), draws.sociality[..., k]) for k, role in enumerate(role_names(draws))},
        **{name: ((), values.copy()) for name, values in directed_parameters(draws).items()},
        "tie_effect": (("term",), draws.tie_effect.copy()),
        "position": (("node", "factor"), draws.position[..., :width]),
        "offset": (("node",), draws.offset.copy()),
        "loading": (("item", "factor"), rows.contrast(draws.loading[..., :width], axis=2)),
        "covariate_effect": (("item", "covariate"), rows.contrast(draws.covariate_effect, axis=2)),
        **(_of_traits(dataset, draws) if traits else {}),
    }
    if groups := dataset.groups:
        shared = len(traits) + modal_dimension(raw) - frame.local
        labels |= {"group": _plain(groups.labels), "shared_factor": labels["factor"][:shared]}
        variables |= _of_groups(dataset, raw, frame, shared)
    by_name = defaultdict(list)
    for j, name, levels, values in rows.reported(draws.intercept, draws.own):
        by_name[name].append(([row_label(dataset.items[j], level) for level in levels], values))
    for name, found in by_name.items():
        labels[f"{name}_item"] = _plain(label for names, _ in found for label in names)
        variables[name] = ((f"{name}_item",), np.concatenate([x for _, x in found], axis=-1))
    parameters = _draws(variables, labels)
    if groups and "node" in parameters.dims:
        return parameters.assign_coords(node_group=("node", labels["group"][groups.code]))
    return parameters


def _of_groups(
    dataset: Dataset, raw: Draws, frame: Frame, shared: int
) -> dict[str, tuple[tuple[str, ...], np.ndarray]]:
    """The first ``shared`` factors mean the same in every group."""
    draws, axes = joined_draws(raw), frame.turn[..., :shared]
    variables: dict[str, tuple[tuple[str, ...], np.ndarray]] = {
        "group_mean": (
            ("group", "shared_factor"),
            (group_means(dataset, draws) - frame.centre[:, None]) @ axes,
        ),
        "icc": (("shared_factor",), intraclass_correlations(dataset, draws, axes)),
    }
    if dataset.network is not None:
        variables |= {
            "group_sociality": (("group",), draws.group_sociality.copy()),
            "group_sociality_sd": ((), np.sqrt(draws.group_sociality_variance[:, 0])),
            "size_effect": ((), draws.size_effect[:, 0].copy()),
        }
    shape = raw.dimension.shape
    return {name: (on, x.reshape(*shape, *x.shape[1:])) for name, (on, x) in variables.items()}


def _of_traits(dataset: Dataset, draws: Draws) -> dict[str, tuple[tuple[str, ...], np.ndarray]]:
    traits, effects = len(dataset.traits), tie_effects_of_traits(draws)
    variables: dict[str, tuple[tuple[str, ...], np.ndarray]] = {
        name: (("trait",), values.copy()) for name, values in effects.items()
    }
    if effects:
        variables["curvature"] = (("role", "trait"), draws.curvature.copy())
        variables["likeness"] = (("trait",), trait_likeness(dataset, draws))
    if traits > 1:
        correlation = trait_covariance(dataset, draws)[..., :traits]
        variables["trait_correlation"] = (("trait", "other_trait"), correlation)
    if slopes := list(regressor_effects(dataset, draws).values()):
        variables["regressor_effect"] = (("regression",), np.stack(slopes, axis=-1))
    return variables


def _coordinates(dataset: Dataset, axis: str, **numbers: np.ndarray) -> dict[str, Any]:
    """Numbers of nodes or items, with -1 for none, as labels along an axis of observations."""
    coordinates: dict[str, Any] = {}
    for name, found in numbers.items():
        plain = _plain(item_names(dataset) if name == "item" else dataset.nodes)
        if (found < 0).any():
            plain = np.array([*map(str, plain), ""], dtype=object)
        coordinates |= {axis: np.arange(len(found)), f"{axis}_{name}": (axis, plain[found])}
    return coordinates


def _log_likelihood(posterior: Posterior, asked: str) -> xr.Dataset:
    dataset, values, found = posterior.dataset, pointwise_log_likelihood(posterior, asked), []
    for part in chosen_parts(dataset, asked):
        node, second = observation_numbers(dataset, part)
        none = np.full(len(node), -1)
        found.append((node, second, none) if part == "ties" else (node, none, second))
    node, other, item = np.hstack(found)
    # One variable, as ArviZ demands. Only answers line up with the observed data one to one.
    axis = {"all": "observation", "ties": "pair", "answers": "answer"}[asked]
    labels = _coordinates(dataset, axis, node=node, other=other, item=item)
    return _draws({f"{axis}s": ((axis,), values)}, labels)


def _matched(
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
            if part == "ties" and (network := network_of(dataset)).directed:
                way_out = 'Ask for log_likelihood="answers", or replicate no ties.'
                require_memory(2 * own.nbytes, "The log-likelihood of each tie", way_out)
                directions = [
                    np.isfinite(np.array([pairs.tie, pairs.reverse])).sum(axis=0)
                    for pairs in observed_pairs(network)
                ]
                own = own.repeat(np.concatenate(directions), axis=-1)
            axis = _AXES[part]
            coordinates = {part: (("chain", "draw", axis), own), axis: np.arange(own.shape[-1])}
            group = group.assign_coords(coordinates)
    return group


def _observed(dataset: Dataset, every_pair: bool) -> xr.Dataset:
    group = xr.Dataset()
    if every_pair:
        size = 48 * count_nominations(network_of(dataset))
        require_memory(size, "The table of observed pairs", "Replicate no ties, or use check().")
        source, target, tie = observed_nominations(network_of(dataset))
        group["ties"] = ("tie", tie.astype(np.int8))
        group = group.assign_coords(_coordinates(dataset, "tie", source=source, target=target))
    if dataset.items:
        node, item = observation_numbers(dataset, "answers")
        group["answers"] = ("answer", dataset.answers.value.copy())
        group = group.assign_coords(_coordinates(dataset, "answer", node=node, item=item))
    if dataset.network is not None and not every_pair:
        network, nodes = dataset.network, _plain(dataset.nodes)
        for axis, matrix in (("edge", network.ties), ("unobserved_pair", network.missing)):
            ends = (matrix if network.directed else sparse.triu(matrix)).nonzero()
            if len(ends[0]):
                group[f"{axis}s"] = ((axis, "end"), nodes[np.column_stack(ends)])
        group = group.assign_coords(end=["source", "target"])
    return group
