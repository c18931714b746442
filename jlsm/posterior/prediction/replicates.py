"""Replicated data: what the model would produce at the entries that were observed."""

import numpy as np
import pandas as pd
from scipy import sparse

from jlsm.core.blocks import blocks
from jlsm.core.dataset import Dataset, Network
from jlsm.core.draws import Draws
from jlsm.core.memory import require_memory
from jlsm.families.ties.binary import simulate_pairs
from jlsm.posterior.frame.alignment import joined_draws
from jlsm.posterior.linear import ItemModel, block_logits, item_models, pair_logits
from jlsm.posterior.prediction.observations import (
    answer_items,
    boolean_matrix,
    chosen_parts,
    count_nominations,
    network_of,
    observed_pairs,
)
from jlsm.posterior.prediction.pointwise import item_names


def observed(dataset: Dataset, observations: str = "all") -> dict[str, pd.DataFrame]:
    """The observed "ties" (source, target, value) and "answers" (node, item, value).

    A directed network has one row for each observed direction. An answer's value is a number in
    the data's units, or the index of its level.
    """
    parts, nodes, tables = chosen_parts(dataset, observations), dataset.nodes.to_flat_index(), {}
    if "ties" in parts:
        network = network_of(dataset)
        _require_room(48 * count_nominations(network), "The table of observed pairs")
        source, target, value = observed_nominations(network)
        tables["ties"] = pd.DataFrame(
            {"source": nodes[source], "target": nodes[target], "value": value.astype(np.int8)}
        )
    if "answers" in parts:
        answers, items = dataset.answers, item_names(dataset)[answer_items(dataset)]
        tables["answers"] = pd.DataFrame(
            {"node": nodes[answers.node], "item": items, "value": answers.value}
        )
    return tables


def observed_nominations(network: Network) -> np.ndarray:
    """The sender, the receiver and the 0 or 1 of every observed entry, as three rows."""
    found = (pairs.entries() for pairs in observed_pairs(network))
    return np.concatenate([np.empty((3, 0), dtype=np.int32), *found], axis=1)


def replicate(
    dataset: Dataset, draws: Draws, rng: np.random.Generator, observations: str = "all"
) -> dict[str, np.ndarray]:
    """One replicate of ``observed`` for each draw, as (chain, draw, observation) arrays."""
    shape, flat = draws.dimension.shape, joined_draws(draws)
    makers = {"ties": _replicate_ties, "answers": _replicate_answers}
    made = {part: makers[part](dataset, flat, rng) for part in chosen_parts(dataset, observations)}
    return {part: values.reshape(*shape, values.shape[1]) for part, values in made.items()}


def simulate_answers(
    model: ItemModel, draws: Draws, nodes: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Answers of these nodes to one item, shaped (draw, node)."""
    values = np.empty((len(draws.dimension), len(nodes)))
    for cells in blocks(len(nodes), model.cost(draws)):
        parameters = model.parameters(draws, nodes[cells])
        values[:, cells] = model.family.simulate(model.item, *parameters, rng)
    return values


def simulate_network(draw: Draws, network: Network, rng: np.random.Generator) -> sparse.csr_array:
    """The ties of a single draw, with none where ``network`` is unobserved."""
    nodes = np.arange(network.ties.shape[0])
    found = []
    for rows in blocks(len(nodes), 4 * len(nodes)):
        later = nodes[rows.start :]
        logit, back, reciprocity = block_logits(draw, network, nodes[rows], later)
        tie, reverse = simulate_pairs(logit, rng, back, reciprocity)
        found.append(np.array(np.triu(tie[0], 1).nonzero()) + rows.start)
        if network.directed:
            found.append(np.array(np.triu(reverse[0], 1).nonzero())[::-1] + rows.start)
    first, second = np.concatenate(found, axis=1)
    return boolean_matrix(first, second, network) > network.missing


def _replicate_ties(dataset: Dataset, draws: Draws, rng: np.random.Generator) -> np.ndarray:
    network, count = network_of(dataset), len(draws.dimension)
    _require_room(count * count_nominations(network), "The replicated ties")
    result = np.empty((count, count_nominations(network)), dtype=np.int8)
    done = 0
    for pairs in observed_pairs(network, count):
        logit, back, reciprocity = pair_logits(draws, network, pairs.first, pairs.second)
        block = pairs.nominations(*simulate_pairs(logit, rng, back, reciprocity))
        result[:, done : done + block.shape[1]] = block
        done += block.shape[1]
    return result


def _replicate_answers(dataset: Dataset, draws: Draws, rng: np.random.Generator) -> np.ndarray:
    answers, count = dataset.answers, len(draws.dimension)
    _require_room(8 * count * len(answers.node), "The replicated answers")
    result = np.empty((count, len(answers.node)))
    for model in item_models(dataset):
        entries = slice(*answers.start[model.number : model.number + 2])
        result[:, entries] = simulate_answers(model, draws, answers.node[entries], rng)
    return result


def _require_room(size: int, what: str) -> None:
    require_memory(size, what, "Ask for fewer draws, or use check(), which keeps only summaries.")
