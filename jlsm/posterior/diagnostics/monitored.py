"""What convergence is judged on. No shift or rotation changes it, even of a single group."""

from collections.abc import Iterator

import numpy as np

from jlsm.core.dataset import Dataset
from jlsm.core.draws import Draws
from jlsm.families.ties import family_of
from jlsm.families.ties.relations import each_relation
from jlsm.posterior.frame.moments import evenly, joined_draws
from jlsm.posterior.likeness import correlation_across
from jlsm.posterior.linear import covariate_matrix, item_models, pair_logits
from jlsm.sampler.state.named_traits import named_predictors

# Of each kind, an evenly spread sample stands for the rest.
PAIRS, ANSWERS, ITEMS, GROUPS = 100, 60, 60, 10
_NODES = 500

Named = Iterator[tuple[str, np.ndarray]]


def _of_ties(dataset: Dataset, draws: Draws, count: int) -> Named:
    (network,), nodes = dataset.relations, dataset.nodes
    tied = np.array(network.ties.nonzero())
    tied = tied[:, evenly(np.arange(tied.shape[1]), count // 2)]
    rng = np.random.default_rng(0)
    pairs = network.pairs
    first = rng.choice(np.flatnonzero(pairs.others), count - tied.shape[1])
    size, start = pairs.others[first] + 1, pairs.start[pairs.group[first]]
    second = pairs.order[start + (pairs.place[first] + rng.integers(1, size)) % size]
    first, second = np.unique(np.hstack([tied, [first, second]]), axis=1)
    logits = pair_logits(draws, network, first, second)[0]
    for source, target, logit in zip(nodes[first], nodes[second], logits.T, strict=True):
        yield f"tie logit[{source}, {target}]", logit
    for term, effect in zip(network.terms, draws.tie_effect.T, strict=True):
        yield f"tie effect[{term.label}]", effect
    for reciprocity in draws.reciprocity.T:
        yield "reciprocity", reciprocity
    yield from family_of(network).reported(network, draws.tie_own).items()
    if names := [trait.name for trait in dataset.traits]:
        effects = {
            "likeness": correlation_across(
                network.ties, draws.position[..., : len(names)], network.group
            ),
            "similarity": draws.similarity,
            "activity" if network.directed else "popularity": draws.popularity[:, 0],
        } | {"popularity": draws.popularity[:, -1]}
        for effect, values in effects.items():
            yield from zip([f"{effect}[{name}]" for name in names], values.T, strict=True)
    if dataset.groups:
        yield "group sociality sd", np.sqrt(draws.group_sociality_variance[:, 0])
        yield "size effect", draws.size_effect[:, 0]
        yield from _from_their_mean(dataset, "group sociality[", draws.group_sociality)


def _of_items(dataset: Dataset, draws: Draws) -> Named:
    models, answers, covariates = item_models(dataset), dataset.answers, covariate_matrix(dataset)
    for entry in evenly(np.arange(len(answers.node)), ANSWERS):
        model = models[np.searchsorted(answers.start, entry, "right") - 1]
        node = answers.node[entry]
        eta = model.parameters(draws, slice(node, node + 1))[0][:, 0, 0]
        yield f"predictor[{dataset.nodes[node]}, {model.item.name}]", eta
    position = draws.position[:, :: -(-len(dataset.nodes) // _NODES)]
    centre = np.full(position.shape[1], 1 / position.shape[1], np.float32) @ position
    covariance = position.mT @ position / position.shape[1] - centre[:, None] * centre[..., None]
    offset = draws.offset.sum(axis=1, keepdims=True) / len(dataset.nodes)
    for model in (models[index] for index in evenly(np.arange(len(models)), ITEMS)):
        name, loading = model.item.name, draws.loading[:, model.rows]
        yield f"common variance[{name}]", ((loading @ covariance) * loading).sum(axis=(1, 2))
        effects = draws.covariate_effect[:, model.rows]
        intercept = draws.intercept[:, model.rows] + (loading * centre[:, None]).sum(axis=2)
        intercept += effects @ covariates.mean(axis=0) + offset
        reported = model.family.reported(model.item, intercept, draws.own[:, model.own])
        for kind, (labels, values) in reported.items():
            for label, value in zip(labels, values.T, strict=True):
                yield f"{kind}[{name}{'' if label is None else f', {label}'}]", value
        for covariate, effect in zip(dataset.covariates, effects[:, 0].T, strict=True):
            yield f"covariate effect[{name}, {covariate.label}]", effect


def _of_traits(dataset: Dataset, draws: Draws) -> Named:
    names = [trait.name for trait in dataset.traits]
    for number, trait in enumerate(dataset.traits):
        for other in range(number):
            yield (
                f"covariance[{names[other]}, {trait.name}]",
                draws.position_covariance[:, other, number],
            )
        for regressor in trait.regressors:
            label = dataset.regressors[regressor].label
            yield f"effect[{trait.name}, {label}]", draws.position_slope[:, number, regressor]
    # An item's common variance stands for its loading where it has only one.
    named, models = named_predictors(dataset), item_models(dataset)
    free = [
        (int(number), model)
        for model in models
        if (column := named[:, model.rows.start]).sum() != 1
        for number in np.flatnonzero(column | ~column.any())
    ]
    for number, model in (free[index] for index in evenly(np.arange(len(free)), ITEMS)):
        loading = draws.loading[:, model.rows.start, number]
        yield f"loading[{model.item.name}, {names[number]}]", loading


def _of_groups(dataset: Dataset, draws: Draws) -> Named:
    """Groups' own values are taken from their mean, which trades off against the intercepts."""
    by_group = {}
    for number, trait in enumerate(dataset.traits):
        yield f"icc[{trait.name}]", draws.between_covariance[:, number, number]
        by_group[f"group mean[{trait.name}, "] = draws.group_mean[..., number]
    # Whatever the frame, this is what the factors' means add to an item's variance.
    named = {place for trait in dataset.traits for place in trait.items}
    models = [model for model in item_models(dataset) if model.number not in named]
    for model in (models[index] for index in evenly(np.arange(len(models)), GROUPS)):
        loading = draws.loading[:, model.rows]
        between = ((loading @ draws.between_covariance) * loading).sum(axis=(1, 2))
        yield f"variance between groups[{model.item.name}]", between
    for opening, values in by_group.items():
        yield from _from_their_mean(dataset, opening, values)


def _from_their_mean(dataset: Dataset, opening: str, values: np.ndarray) -> Named:
    assert dataset.groups is not None
    labels, centre = dataset.groups.labels, values.mean(axis=1)
    for group in evenly(np.arange(len(labels)), GROUPS):
        yield f"{opening}{labels[group]}]", values[:, group] - centre


def _of_relations(dataset: Dataset, draws: Draws) -> Named:
    for one, own in each_relation(dataset, draws):
        opening = f"{one.relations[0].name}: " * (len(dataset.relations) > 1)
        named = _of_ties(one, own, max(PAIRS // len(dataset.relations), PAIRS // 4))
        yield from ((opening + name, values) for name, values in named)


def monitored(dataset: Dataset, draws: Draws) -> dict[str, np.ndarray]:
    """Each quantity by name, as (chain, draw)."""
    flat = joined_draws(draws)
    named = [
        *_of_relations(dataset, flat),
        *(_of_items(dataset, flat) if dataset.items else ()),
        *(_of_traits(dataset, flat) if dataset.traits else ()),
        *(_of_groups(dataset, flat) if dataset.groups else ()),
    ]
    return {name: values.reshape(draws.dimension.shape) for name, values in named}
