"""Posterior means of ties, of answers and category probabilities."""

from collections.abc import Iterator

import numpy as np

from jlsm.core.blocks import blocks
from jlsm.core.dataset import Network
from jlsm.core.draws import Draws
from jlsm.families.ties import family_of
from jlsm.posterior.linear import ItemModel, logits_and_outcomes, pair_logits
from jlsm.posterior.posterior import Posterior
from jlsm.posterior.prediction.observations import way_back

_EVALUATIONS = 50_000_000
# Leaves a Monte Carlo error of about a twentieth of a posterior standard deviation in a mean.
_FEWEST_DRAWS = 400


def enough_draws(posterior: Posterior, entries: int) -> Draws:
    """All draws for a small result, and an evenly spaced subset for one of many ``entries``."""
    return posterior.sample(max(_FEWEST_DRAWS, _EVALUATIONS // max(1, entries)))


def expected_ties(
    draws: Draws, network: Network, first: np.ndarray, second: np.ndarray
) -> np.ndarray:
    """The mean outcome from ``first`` to ``second``, given the way back if only that was seen."""
    result, family, own = np.empty(len(first)), family_of(network), draws.tie_own
    for part in blocks(len(first), len(draws.dimension)):
        sender, receiver = first[part], second[part]
        expected = family.expected(network, own, pair_logits(draws, network, sender, receiver))
        half = network.missing[sender, receiver] & ~network.missing[receiver, sender]
        if half.any():
            ends = sender[half], receiver[half]
            logits, _, back = logits_and_outcomes(
                draws, network, *ends, (np.nan, way_back(network, *ends))
            )
            expected[:, half] = family.expected_given(network, own, logits, back)
        result[part] = expected.mean(axis=0, dtype=float)
    return result


def all_expected_ties(draws: Draws, network: Network) -> Iterator[tuple[np.ndarray, ...]]:
    """Blocks of senders, receivers and ``expected_ties``. An undirected pair comes once."""
    for rows in network.pairs.row_blocks():
        pairs = network.pairs.later(rows)
        for first, second in (pairs, pairs[::-1])[: 1 + network.directed]:
            yield first, second, expected_ties(draws, network, first, second)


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
