"""The groups of the export, and the parameters that are not one relation's."""

from collections import defaultdict
from typing import Any

import numpy as np
import xarray as xr

from jlsm.core.dataset import Dataset
from jlsm.core.draws import Draws
from jlsm.core.memory import require_memory
from jlsm.io.export.labelled import Variables, labelled_draws, plain_labels
from jlsm.io.export.observations import AXES, log_likelihood_group, matched, observed_group
from jlsm.io.export.relations import aligned_relations, relation_parameters
from jlsm.posterior.frame.alignment import find_frame
from jlsm.posterior.frame.between import group_means, intraclass_correlations
from jlsm.posterior.frame.factor_view import factor_names
from jlsm.posterior.frame.item_rows import ItemRows, row_label
from jlsm.posterior.frame.moments import Frame, joined_draws, modal_dimension
from jlsm.posterior.frame.traits import trait_covariance, trait_names
from jlsm.posterior.posterior import Posterior
from jlsm.posterior.prediction.replicates import replicate
from jlsm.posterior.tables.traits import regressor_effects
from jlsm.sampler.run.prior_draws import draw_prior

_PRIOR_DRAWS = 500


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
        groups["log_likelihood"] = log_likelihood_group(fit, pointwise)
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
    names = [part for part in AXES if any(part in parts for parts in simulated.values())]
    data = observed_group(dataset, "ties" in names)
    for group, parts in simulated.items():
        variables = {part: ((AXES[part],), values) for part, values in parts.items()}
        groups[group] = labelled_draws(variables, data[list(parts)].coords)
    if pointwise:
        groups["log_likelihood"] = matched(
            dataset, groups["log_likelihood"], pointwise, simulated.get("posterior_predictive", {})
        )
    # ArviZ looks for a replicate of every observed variable.
    if names and (others := [name for name in data.data_vars if name not in names]):
        groups["constant_data"], data = data[others], data[names]

    # As a coordinate of the posterior, this would break az.summary.
    if dataset.groups:
        of_nodes = plain_labels(dataset.groups.labels)[dataset.groups.code]
        known = xr.Dataset(
            {"node_group": ("node", of_nodes)}, {"node": plain_labels(dataset.nodes)}
        )
        groups["constant_data"] = groups.get("constant_data", known).assign(known)

    statistics = {name: ((), values.copy()) for name, values in fit.run.statistics.items()}
    if fit.run.network_update == "gibbs":
        statistics.pop("energy", None)
    start = np.repeat(fit.run.start_dimension, fit.draws.dimension.shape[1])
    statistics["start_dimension"] = ((), start.reshape(fit.draws.dimension.shape))
    groups = {
        "posterior": _parameters(dataset, fit.draws, fit.item_rows, fit.frame),
        "sample_stats": labelled_draws(statistics, {}),
        "observed_data": data,
        **groups,
    }
    for contents in groups.values():
        contents.attrs["inference_library"] = "jlsm"
    return xr.DataTree.from_dict(groups)


def _part(option: str, value: Any) -> str | None:
    if isinstance(value, bool | np.bool_):
        return "all" if value else None
    if not isinstance(value, str) or value not in AXES:
        raise ValueError(f'{option} must be True, False, "ties" or "answers", not {value!r}.')
    return value


def _parameters(dataset: Dataset, raw: Draws, rows: ItemRows, frame: Frame) -> xr.Dataset:
    # A copy of its own, so that what users do to the export cannot reach the fit.
    size = raw.position.nbytes + raw.sociality.nbytes
    require_memory(size, "The export's copy of the draws", "Use the fit's tables, or fewer draws.")
    draws, of_ties = aligned_relations(dataset, raw, frame)
    width = int(np.count_nonzero(np.einsum("dff->f", frame.covariance)))
    traits = trait_names(dataset)
    labels = {
        "node": plain_labels(dataset.nodes),
        "factor": plain_labels(factor_names(width - len(traits), traits)),
        "trait": plain_labels(traits),
        "other_trait": plain_labels(traits),
        "regression": plain_labels(map(" ~ ".join, regressor_effects(dataset, draws))),
        "item": plain_labels(rows.labels),
        "covariate": plain_labels(covariate.label for covariate in dataset.covariates),
    }
    variables: Variables = {
        "dimension": ((), draws.dimension.copy()),
        "position": (("node", "factor"), draws.position[..., :width]),
        "offset": (("node",), draws.offset.copy()),
        "loading": (("item", "factor"), rows.contrast(draws.loading[..., :width], axis=2)),
        "covariate_effect": (("item", "covariate"), rows.contrast(draws.covariate_effect, axis=2)),
        **(_of_traits(dataset, draws) if traits else {}),
    }
    if groups := dataset.groups:
        shared = len(traits) + modal_dimension(raw) - frame.local
        labels |= {"group": plain_labels(groups.labels), "shared_factor": labels["factor"][:shared]}
        variables |= _of_groups(dataset, raw, frame, shared)
    by_name = defaultdict(list)
    for j, name, levels, values in rows.reported(draws.intercept, draws.own):
        by_name[name].append(([row_label(dataset.items[j], level) for level in levels], values))
    for name, found in by_name.items():
        labels[f"{name}_item"] = plain_labels(label for names, _ in found for label in names)
        variables[name] = ((f"{name}_item",), np.concatenate([x for _, x in found], axis=-1))
    parameters = labelled_draws(variables, labels)
    parameters = parameters.merge(
        relation_parameters(dataset, raw, of_ties, labels), join="exact", compat="equals"
    )
    return parameters


def _of_groups(dataset: Dataset, raw: Draws, frame: Frame, shared: int) -> Variables:
    """The first ``shared`` factors mean the same in every group."""
    draws, axes = joined_draws(raw), frame.turn[..., :shared]
    variables: Variables = {
        "group_mean": (
            ("group", "shared_factor"),
            (group_means(dataset, draws) - frame.centre[:, None]) @ axes,
        ),
        "icc": (("shared_factor",), intraclass_correlations(dataset, draws, axes)),
    }
    shape = raw.dimension.shape
    return {name: (on, x.reshape(*shape, *x.shape[1:])) for name, (on, x) in variables.items()}


def _of_traits(dataset: Dataset, draws: Draws) -> Variables:
    traits = len(dataset.traits)
    variables: Variables = {}
    if traits > 1:
        correlation = trait_covariance(dataset, draws)[..., :traits]
        variables["trait_correlation"] = (("trait", "other_trait"), correlation)
    if slopes := list(regressor_effects(dataset, draws).values()):
        variables["regressor_effect"] = (("regression",), np.stack(slopes, axis=-1))
    return variables
