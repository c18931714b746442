"""The log-likelihood of each observed pair and answer in each draw."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from jlsm.core.blocks import blocks, side_by_side
from jlsm.core.dataset import Dataset, Network
from jlsm.core.draws import Draws
from jlsm.core.memory import require_memory
from jlsm.families.ties import family_of
from jlsm.families.ties.binary import pair_log_likelihood
from jlsm.families.ties.relations import each_relation
from jlsm.families.ties.terms import term_values
from jlsm.numerics.lanes import padded
from jlsm.posterior.kernels.pair_likelihood import (
    DrawsLast,
    fill_directed,
    fill_logits,
    fill_undirected,
)
from jlsm.posterior.linear import ItemModel, item_models, pair_logits, tie_weights, within_group
from jlsm.posterior.posterior import Posterior
from jlsm.posterior.prediction.observations import (
    ObservedPairs,
    chosen_parts,
    count_observations,
    network_of,
    observed_pairs,
    refuse_cap,
)

# Gives some observations' log-likelihood as (observation, draw), with the draws padded to whole
# lanes, and then its value at the mean of the linear predictors and of the other parameters.
Block = Callable[[], tuple[np.ndarray, np.ndarray]]


def log_likelihood(posterior: Posterior, observations: str = "all") -> np.ndarray:
    """The log-likelihood as (chain, draw, observation).

    Pairs come first, then answers by item. The two directions of a pair are one observation.
    """
    dataset, draws = posterior.dataset, posterior.draws.dimension
    parts = chosen_parts(dataset, observations)
    count = count_observations(dataset, parts)
    require_memory(
        8 * count * draws.size,
        f"The log-likelihood of {count:,} observations in every draw",
        "Ask for the ties or the answers alone, or use jlsm.compare, which works in blocks.",
    )
    found = likelihood_blocks(dataset, posterior.sample(), parts)
    return side_by_side((block()[0][:, : draws.size].T for block in found), (*draws.shape, count))


def likelihood_blocks(dataset: Dataset, draws: Draws, parts: tuple[str, ...]) -> Iterator[Block]:
    """The likelihood of one block of observations after another, not yet evaluated."""
    count = len(draws.dimension)
    for one, own in each_relation(dataset, draws) if "ties" in parts else ():
        network = network_of(one)
        refuse_cap(network, "The log-likelihood of each pair", 'Ask for the "answers" alone.')
        of_pairs = partial(_of_values, own, network)
        if network.values is None:
            of_pairs = partial(_of_pairs, _draws_last(own, network), count, network)
        for pairs in observed_pairs(network):
            for part in blocks(len(pairs.first), count):
                yield partial(of_pairs, pairs, part)
    if "answers" in parts:
        for model in item_models(dataset):
            nodes, values = dataset.answers.of(model.number)
            for cells in blocks(len(nodes), count * model.width):
                yield partial(_of_answers, model, draws, nodes[cells], values[cells])


def draws_along_rows(values: np.ndarray, dtype: type = float) -> np.ndarray:
    """A copy in which the first axis has become the last, padded with zeros to whole lanes."""
    result = np.zeros((*values.shape[1:], padded(len(values))), dtype)
    result[..., : len(values)] = np.moveaxis(values, 0, -1)
    return result


def _draws_last(draws: Draws, network: Network) -> DrawsLast:
    count, nodes, factors = draws.position.shape
    require_memory(
        4 * (draws.position.size + draws.sociality.size),
        "A copy of the positions in every draw",
        "Ask for the answers alone, or for fewer draws.",
    )
    position = np.empty((nodes, factors, padded(count)), np.float32)
    for part in blocks(nodes, count * factors):
        some = within_group(draws, network, np.arange(nodes)[part])
        position[part] = draws_along_rows(some, np.float32)
    others = tie_weights(draws), draws.sociality, draws.tie_effect, draws.reciprocity.sum(axis=1)
    return DrawsLast(position, *(draws_along_rows(part, np.float32) for part in others))


def _of_pairs(
    draws: DrawsLast, count: int, network: Network, pairs: ObservedPairs, part: slice
) -> tuple[np.ndarray, np.ndarray]:
    ends, tie = np.column_stack([pairs.first[part], pairs.second[part]]), pairs.tie[part]
    ways = 1 + network.directed
    terms = np.empty((len(tie), ways, len(network.terms)), np.float32)
    for place, term in enumerate(network.terms):
        terms[..., place] = term_values(term, ends[:, :ways], ends[:, ::-1][:, :ways])
    values = np.empty((len(tie), len(draws.reciprocity)))
    logits = np.empty((len(tie), ways, len(draws.reciprocity)), np.float32)
    sums = np.empty((ways, len(tie)))
    fill_logits(draws, ends, terms, logits, sums)
    mean = sums / count
    if pairs.reverse is None:
        fill_undirected(logits, tie, values)
        return values, pair_log_likelihood(mean[0], tie)
    reverse, reciprocity = pairs.reverse[part], draws.reciprocity[:count].mean(dtype=float)
    fill_directed(logits, draws.reciprocity, tie, reverse, values)
    return values, pair_log_likelihood(mean[0], tie, mean[1], reverse, reciprocity)


def _of_values(
    draws: Draws, network: Network, pairs: ObservedPairs, part: slice
) -> tuple[np.ndarray, np.ndarray]:
    outcomes = pairs.tie[part], None if pairs.reverse is None else pairs.reverse[part]
    drawn: Any = (
        draws.tie_own,
        *pair_logits(draws, network, pairs.first[part], pairs.second[part]),
    )
    means: Any = [x if x is None else x.mean(axis=0, dtype=float, keepdims=True) for x in drawn]
    values, at_mean = (
        family_of(network).log_likelihood(network, x[0], (x[1], x[2], x[3]), *outcomes)
        for x in (drawn, means)
    )
    return draws_along_rows(values), at_mean[0]


def _of_answers(
    model: ItemModel, draws: Draws, nodes: np.ndarray, y: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    parameters = model.parameters(draws, nodes)
    means = [part.mean(axis=0, dtype=float, keepdims=True) for part in parameters]
    values, at_mean = (model.family.log_likelihood(model.item, y, *x) for x in (parameters, means))
    return draws_along_rows(values), at_mean[0]
