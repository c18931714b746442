"""Predicted ties and answers, and imputations, as tables. They average over the dimension."""

from collections.abc import Hashable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from jlsm.core.arguments import Seed, require_whole
from jlsm.core.memory import require_memory
from jlsm.families.ties import family_of
from jlsm.inputs.answers.completing import fill_table
from jlsm.inputs.labels import listing
from jlsm.inputs.networks.nominations import pair_labels
from jlsm.inputs.networks.pair_lists import read_pairs
from jlsm.posterior.intervals import label_index, level_index
from jlsm.posterior.linear import ItemModel, item_models
from jlsm.posterior.posterior import Posterior, for_each_relation
from jlsm.posterior.prediction.expectations import (
    all_expected_ties,
    enough_draws,
    expected_answers,
    expected_ties,
    level_probabilities,
)
from jlsm.posterior.prediction.observations import network_of
from jlsm.posterior.prediction.replicates import simulate_answers

_LIST_PAIRS = "List the pairs you need in pairs=."


def predict_relations(fit: Posterior, pairs: Any) -> pd.DataFrame | pd.Series:
    # An iterator of pairs would be used up by the first relation.
    return for_each_relation(
        fit, predict_ties, list(pairs) if isinstance(pairs, Iterator) else pairs
    )


def predict_ties(fit: Posterior, pairs: Any) -> pd.DataFrame | pd.Series:
    network, nodes, groups = network_of(fit.dataset), fit.dataset.nodes, fit.dataset.groups
    if pairs is None:
        return _within_groups(fit) if groups else _tie_matrix(fit)
    first, second = read_pairs(fit.dataset, pairs)
    if groups and (across := ~network.pairs.contains(first, second)).any():
        named = listing(pair_labels(nodes, np.array([first, second])[:, across]), most=3)
        raise ValueError(
            f"pairs joins nodes that differ in {groups.column!r}: {named}. The model has ties only "
            "within groups, so remove those pairs."
        )
    ends = [nodes.to_flat_index()[end] for end in (first, second)]
    return pd.Series(
        expected_ties(enough_draws(fit, len(first)), network, first, second),
        pd.MultiIndex.from_arrays(ends, names=["source", "target"]),
        name=family_of(network).words.mean,
    )


def _tie_matrix(fit: Posterior) -> pd.DataFrame:
    network, nodes = network_of(fit.dataset), fit.dataset.nodes
    what = f"The probabilities of all pairs of {len(nodes):,} nodes"
    require_memory(8 * len(nodes) ** 2, what, _LIST_PAIRS)
    matrix, draws = np.full(network.ties.shape, np.nan), enough_draws(fit, len(nodes) ** 2)
    for first, second, probability in all_expected_ties(draws, network):
        matrix[first, second] = probability
        if not network.directed:
            matrix[second, first] = probability
    return pd.DataFrame(matrix, nodes, nodes, copy=False)


def _within_groups(fit: Posterior) -> pd.Series:
    network, nodes = network_of(fit.dataset), fit.dataset.nodes.to_flat_index()
    count = network.pairs.count * (1 + network.directed)
    require_memory(56 * count, f"The probabilities of {count:,} pairs within groups", _LIST_PAIRS)
    found = all_expected_ties(enough_draws(fit, count), network)
    first, second, probability = map(np.concatenate, zip(*found, strict=True))
    order = np.lexsort((second, first))
    index = pd.MultiIndex([nodes, nodes], [first[order], second[order]], names=["source", "target"])
    return pd.Series(probability[order], index, name=family_of(network).words.mean)


def predict_attributes(fit: Posterior, items: Sequence[Hashable] | None) -> pd.DataFrame:
    models, nodes = _item_models(fit, items), np.arange(len(fit.dataset.nodes))
    _require_table_room(fit, len(models))
    draws = enough_draws(fit, len(nodes) * len(models))
    columns: dict[int, Any] = {}
    for place, model in enumerate(models):
        columns[place] = expected_answers(model, draws, nodes)
        if columns[place] is None:
            likeliest = level_probabilities(model, draws, nodes).argmax(axis=1)
            levels = label_index(list(model.item.levels), "level")
            columns[place] = pd.Categorical.from_codes(likeliest, levels)
    names = label_index([model.item.name for model in models], "item")
    return pd.DataFrame(columns, fit.dataset.nodes).set_axis(names, axis=1)


def predict_categories(fit: Posterior, items: Sequence[Hashable] | None) -> pd.DataFrame:
    named, nodes = _item_models(fit, items), np.arange(len(fit.dataset.nodes))
    models = [model for model in named if model.item.levels]
    if not models or (items is not None and len(models) < len(named)):
        raise ValueError(
            "Only binary, ordinal and nominal items have categories. "
            "Use predict_attributes() for the others."
        )
    labels = [(model.item.name, level) for model in models for level in model.item.levels]
    _require_table_room(fit, len(labels))
    draws = enough_draws(fit, len(nodes) * len(labels))
    return pd.DataFrame(
        np.hstack([level_probabilities(model, draws, nodes) for model in models]),
        fit.dataset.nodes,
        level_index(labels, ["item", "level"], 1),
    )


def impute(fit: Posterior, m: int, seed: Seed) -> list[pd.DataFrame]:
    require_whole("m", m, 1, fit.draws.dimension.size)
    models, nodes = _item_models(fit, None), np.arange(len(fit.dataset.nodes))
    require_memory(
        (16 * m + 32) * len(nodes) * len(models),
        f"{m:,} completed copies of the data",
        "Ask for fewer copies, or use predict_attributes(items) for some items.",
    )
    draws, rng = fit.sample(m), fit.generator(seed)
    gaps = [np.delete(nodes, fit.dataset.answers.of(model.number)[0]) for model in models]
    values = [simulate_answers(model, draws, gaps[model.number], rng) for model in models]
    node, item = np.concatenate(gaps), np.repeat(np.arange(len(gaps)), list(map(len, gaps)))
    return [fill_table(fit.dataset, node, item, copy) for copy in np.hstack(values)]


def _item_models(fit: Posterior, items: Sequence[Hashable] | None) -> list[ItemModel]:
    if not fit.dataset.items:
        raise ValueError("This model has no items, so it says nothing about answers.")
    return item_models(fit.dataset, items)


def _require_table_room(fit: Posterior, columns: int) -> None:
    rows = len(fit.dataset.nodes)
    what = f"A table of {rows:,} nodes by {columns:,} columns"
    require_memory(16 * rows * columns, what, "Name the items you need in items=.")
