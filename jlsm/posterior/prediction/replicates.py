"""Replicated data: what the model would produce at the entries that were observed."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from jlsm.core.blocks import side_by_side
from jlsm.core.dataset import Dataset, Network
from jlsm.core.draws import Draws
from jlsm.core.memory import require_memory
from jlsm.families.ties import family_of
from jlsm.families.ties.relations import each_relation
from jlsm.posterior.frame.moments import joined_draws
from jlsm.posterior.linear import ItemModel, block_logits, item_models, pair_logits
from jlsm.posterior.prediction.observations import (
    chosen_parts,
    count_nominations,
    matrix_of,
    network_of,
    observed_nominations,
    observed_pairs,
    without,
)


def replicate(
    dataset: Dataset, draws: Draws, rng: np.random.Generator, observations: str = "all"
) -> dict[str, np.ndarray]:
    """Each draw's replicate of the observed directions and answers: (chain, draw, observation)."""
    shape, flat, made = draws.dimension.shape, joined_draws(draws), {}
    for part in chosen_parts(dataset, observations):
        ties = part == "ties"
        count = (
            sum(map(count_nominations, dataset.relations)) if ties else len(dataset.answers.node)
        )
        way_out = "Ask for fewer draws, or use check(), which keeps only summaries."
        dtype = outcome_type(dataset) if ties else np.float64
        require_memory(
            draws.dimension.size * count * dtype().itemsize, f"The replicated {part}", way_out
        )
        found = (_tie_blocks if ties else _answer_blocks)(dataset, flat, rng)
        made[part] = side_by_side(found, (*shape, count), dtype)
    return made


def outcome_type(dataset: Dataset) -> type:
    return np.int8 if all(network.values is None for network in dataset.relations) else np.int32


def _tie_blocks(dataset: Dataset, draws: Draws, rng: np.random.Generator) -> Iterator[np.ndarray]:
    for one, own in each_relation(dataset, draws):
        network = network_of(one)
        if network.cap:
            ends = tuple(observed_nominations(network)[:2])
            yield np.array([made[ends] for made in simulate_networks(own, network, rng)])
            continue
        for pairs in observed_pairs(network, len(draws.dimension)):
            logits = pair_logits(own, network, pairs.first, pairs.second)
            yield pairs.nominations(*family_of(network).simulate(network, own.tie_own, logits, rng))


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


def simulate_networks(
    draws: Draws, network: Network, rng: np.random.Generator
) -> list[sparse.csr_array]:
    """Each draw's outcomes, with none where ``network`` is unobserved."""
    made = simulate_uncapped(draws, network, rng)
    return [family_of(network).recorded(network, each) for each in made]


def simulate_uncapped(
    draws: Draws, network: Network, rng: np.random.Generator
) -> Iterator[sparse.csr_array]:
    """The same, as the family makes them before any cap."""
    found: list[list[np.ndarray]] = [[] for _ in draws.dimension]
    for rows, members in network.pairs.rectangles(4 * len(found)):
        later = members[members >= rows[0]]
        logits = block_logits(draws, network, rows, later)
        ways = family_of(network).simulate(network, draws.tie_own, logits, rng)
        for way, outcomes in enumerate(ways[: network.roles]):
            draw, *ends = entries = np.triu(outcomes, 1).nonzero()
            listed = np.array([later[ends[way]], later[ends[1 - way]], outcomes[entries]])
            parts = np.split(listed, draw.searchsorted(np.arange(1, len(found))), axis=1)
            for own, part in zip(found, parts, strict=True):
                own.append(part)
    for first, second, values in map(np.hstack, found):
        yield without(matrix_of(first, second, network, values), network.missing)
