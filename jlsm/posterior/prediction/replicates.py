"""Replicated data: what the model would produce at the entries that were observed."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from jlsm.core.blocks import side_by_side
from jlsm.core.dataset import Dataset, Network
from jlsm.core.draws import Draws
from jlsm.core.memory import require_memory
from jlsm.families.ties.binary import simulate_pairs
from jlsm.posterior.frame.alignment import joined_draws
from jlsm.posterior.linear import ItemModel, block_logits, item_models, pair_logits
from jlsm.posterior.prediction.observations import (
    boolean_matrix,
    chosen_parts,
    count_nominations,
    network_of,
    observed_pairs,
)


def replicate(
    dataset: Dataset, draws: Draws, rng: np.random.Generator, observations: str = "all"
) -> dict[str, np.ndarray]:
    """Each draw's replicate of the observed directions and answers: (chain, draw, observation)."""
    shape, flat, made = draws.dimension.shape, joined_draws(draws), {}
    for part in chosen_parts(dataset, observations):
        ties = part == "ties"
        count = count_nominations(network_of(dataset)) if ties else len(dataset.answers.node)
        way_out = "Ask for fewer draws, or use check(), which keeps only summaries."
        size = draws.dimension.size * count * (1 if ties else 8)
        require_memory(size, f"The replicated {part}", way_out)
        found = (_tie_blocks if ties else _answer_blocks)(dataset, flat, rng)
        made[part] = side_by_side(found, (*shape, count), np.int8 if ties else float)
    return made


def _tie_blocks(dataset: Dataset, draws: Draws, rng: np.random.Generator) -> Iterator[np.ndarray]:
    network = network_of(dataset)
    for pairs in observed_pairs(network, len(draws.dimension)):
        logit, back, reciprocity = pair_logits(draws, network, pairs.first, pairs.second)
        yield pairs.nominations(*simulate_pairs(logit, rng, back, reciprocity))


def _answer_blocks(dataset: Dataset, draws: Draws, rng: np.random.Generator) -> Iterator:
    for model in item_models(dataset):
        yield simulate_answers(model, draws, dataset.answers.of(model.number)[0], rng)


def simulate_answers(
    model: ItemModel, draws: Draws, nodes: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Answers of these nodes to one item, shaped (draw, node)."""
    values = np.empty((len(draws.dimension), len(nodes)))
    for cells, parameters in model.in_blocks(draws, nodes):
        values[:, cells] = model.family.simulate(model.item, *parameters, rng)
    return values


def simulate_network(draw: Draws, network: Network, rng: np.random.Generator) -> sparse.csr_array:
    """The ties of a single draw, with none where ``network`` is unobserved."""
    found = []
    for rows, members in network.pairs.rectangles(4):
        later = members[members >= rows[0]]
        logit, back, reciprocity = block_logits(draw, network, rows, later)
        tie, reverse = simulate_pairs(logit, rng, back, reciprocity)
        found.append(later[np.array(np.triu(tie[0], 1).nonzero())])
        if network.directed:
            found.append(later[np.array(np.triu(reverse[0], 1).nonzero())[::-1]])
    first, second = np.concatenate(found, axis=1)
    return boolean_matrix(first, second, network) > network.missing
