"""Posterior means of tie probabilities, expected answers and category probabilities."""

from collections.abc import Iterator

import numpy as np

from jlsm.core.blocks import blocks
from jlsm.core.dataset import Network
from jlsm.core.draws import Draws
from jlsm.families.ties.binary import tie_probability
from jlsm.posterior.linear import ItemModel, pair_logits
from jlsm.posterior.posterior import Posterior

_EVALUATIONS = 50_000_000
# Leaves a Monte Carlo error of about a twentieth of a posterior standard deviation in a mean.
_FEWEST_DRAWS = 400


def enough_draws(posterior: Posterior, entries: int) -> Draws:
    """All draws for a small result, and an evenly spaced subset for one of many ``entries``."""
    return posterior.sample(max(_FEWEST_DRAWS, _EVALUATIONS // max(1, entries)))


def tie_probabilities(
    draws: Draws, network: Network, first: np.ndarray, second: np.ndarray
) -> np.ndarray:
    """P(tie from ``first`` to ``second``), given the way back if only that was observed."""
    result = np.empty(len(first))
    for part in blocks(len(first), len(draws.dimension)):
        sender, receiver = first[part], second[part]
        logit, back, reciprocity = pair_logits(draws, network, sender, receiver)
        probability = tie_probability(logit, back, reciprocity)
        if reciprocity is not None:
            half = network.missing[sender, receiver] & ~network.missing[receiver, sender]
            returned = network.ties[receiver, sender][half]
            probability[:, half] = tie_probability(logit[:, half] + reciprocity * returned)
        result[part] = probability.mean(axis=0, dtype=float)
    return result


def all_tie_probabilities(draws: Draws, network: Network) -> Iterator[tuple[np.ndarray, ...]]:
    """Blocks of senders, receivers and ``tie_probabilities``. An undirected pair comes once."""
    for rows in network.pairs.row_blocks():
        pairs = network.pairs.later(rows)
        for first, second in (pairs, pairs[::-1])[: 1 + network.directed]:
            yield first, second, tie_probabilities(draws, network, first, second)


def expected_answers(model: ItemModel, draws: Draws, nodes: np.ndarray) -> np.ndarray | None:
    """The expected answers of these nodes, or None for an item whose levels have no mean."""
    result = np.empty(len(nodes))
    for cells, parameters in model.in_blocks(draws, nodes):
        expected = model.family.expected(model.item, *parameters)
        if expected is None:
            return None
        result[cells] = expected.mean(axis=0)
    return result


def level_probabilities(model: ItemModel, draws: Draws, nodes: np.ndarray) -> np.ndarray:
    """The probability of each level of an item, shaped (node, level)."""
    result = np.empty((len(nodes), len(model.item.levels)))
    for cells, parameters in model.in_blocks(draws, nodes):
        result[cells] = model.family.probabilities(model.item, *parameters).mean(axis=0).T
    return result
