"""The log-likelihood of each observed pair and answer in each draw."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from jlsm.core.blocks import blocks
from jlsm.core.dataset import Dataset
from jlsm.core.draws import Draws
from jlsm.core.memory import require_memory
from jlsm.families.ties.binary import pair_log_likelihood
from jlsm.posterior.intervals import label_index
from jlsm.posterior.linear import item_models, pair_logits
from jlsm.posterior.posterior import Posterior
from jlsm.posterior.prediction.observations import (
    PARTS,
    answer_items,
    chosen_parts,
    count_pairs,
    network_of,
    observed_pairs,
)

# A function that gives a block's (draw, observation) log-likelihood, and its arguments: arrays
# that start with the draws, or None.
Block = tuple[Callable[..., np.ndarray], tuple[Any, ...]]


def log_likelihood(
    posterior: Posterior, observations: str = "all"
) -> tuple[np.ndarray, pd.DataFrame]:
    """The (chain, draw, observation) log-likelihood, and a table that names the observations.

    Pairs come first, then answers by item. The two directions of a pair are one observation.
    """
    dataset = posterior.dataset
    parts = chosen_parts(dataset, observations)
    count = count_observations(dataset, parts)
    shape = posterior.draws.dimension.shape
    require_memory(
        8 * count * posterior.draws.dimension.size,
        f"The log-likelihood of {count:,} observations in every draw",
        "Ask for the ties or the answers alone, or use jlsm.compare, which works in blocks.",
    )
    result = np.empty((posterior.draws.dimension.size, count))
    done = 0
    for function, arguments in likelihood_blocks(dataset, posterior.sample(), parts):
        block = function(*arguments)
        result[:, done : done + block.shape[1]] = block
        done += block.shape[1]
    return result.reshape(*shape, count), _describe(dataset, parts)


def count_observations(dataset: Dataset, parts: tuple[str, ...]) -> int:
    """The number of terms in the log-likelihood of these parts."""
    pairs = count_pairs(network_of(dataset)) if "ties" in parts else 0
    return pairs + (len(dataset.answers.node) if "answers" in parts else 0)


def likelihood_blocks(dataset: Dataset, draws: Draws, parts: tuple[str, ...]) -> Iterator[Block]:
    """The likelihood of one block of observations after another, not yet evaluated."""
    if "ties" in parts:
        network = network_of(dataset)
        for pairs in observed_pairs(network, len(draws.dimension)):
            yield (
                lambda logit, back, reciprocity, pairs=pairs: pair_log_likelihood(
                    logit, pairs.tie, back, pairs.reverse, reciprocity
                ),
                pair_logits(draws, network, pairs.first, pairs.second),
            )
    if "answers" in parts:
        for model in item_models(dataset):
            nodes, values = dataset.answers.of(model.number)
            for cells in blocks(len(nodes), model.cost(draws)):
                yield (
                    lambda eta, own, model=model, y=values[cells]: model.family.log_likelihood(
                        model.item, y, eta, own
                    ),
                    model.parameters(draws, nodes[cells]),
                )


def observation_numbers(dataset: Dataset, part: str) -> tuple[np.ndarray, np.ndarray]:
    """For each observation of one part, its node's number and its other node's or its item's."""
    if part == "answers":
        return dataset.answers.node, answer_items(dataset)
    found = [(pairs.first, pairs.second) for pairs in observed_pairs(network_of(dataset))]
    first, second = np.concatenate([np.empty((2, 0), dtype=int), *found], axis=1)
    return first, second


def item_names(dataset: Dataset) -> pd.Index:
    """The names of the items."""
    return label_index([item.name for item in dataset.items], "item")


def _describe(dataset: Dataset, parts: tuple[str, ...]) -> pd.DataFrame:
    nodes = dataset.nodes.to_flat_index()
    tables = []
    for part in parts:
        node, second = observation_numbers(dataset, part)
        name, labels = ("other", nodes) if part == "ties" else ("item", item_names(dataset))
        # As objects, so that whole-number labels survive beside the other part's blanks.
        columns = {"part": part, "node": nodes[node], name: labels.astype(object)[second]}
        tables.append(pd.DataFrame(columns))
    table = pd.concat(tables, ignore_index=True).reindex(columns=["part", "node", "other", "item"])
    return table.astype({"part": pd.CategoricalDtype(PARTS)})
