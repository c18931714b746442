"""The log-likelihood of each observed pair and answer in each draw."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from jlsm.core.blocks import side_by_side
from jlsm.core.dataset import Dataset
from jlsm.core.draws import Draws
from jlsm.core.memory import require_memory
from jlsm.families.ties.binary import pair_log_likelihood
from jlsm.posterior.linear import item_models, pair_logits
from jlsm.posterior.posterior import Posterior
from jlsm.posterior.prediction.observations import (
    chosen_parts,
    count_observations,
    network_of,
    observed_pairs,
)

# A function that gives a block's (draw, observation) log-likelihood, and its arguments: arrays
# that start with the draws, or None.
Block = tuple[Callable[..., np.ndarray], tuple[Any, ...]]


def log_likelihood(posterior: Posterior, observations: str = "all") -> np.ndarray:
    """The log-likelihood as (chain, draw, observation).

    Pairs come first, then answers by item. The two directions of a pair are one observation.
    """
    dataset = posterior.dataset
    parts = chosen_parts(dataset, observations)
    count = count_observations(dataset, parts)
    require_memory(
        8 * count * posterior.draws.dimension.size,
        f"The log-likelihood of {count:,} observations in every draw",
        "Ask for the ties or the answers alone, or use jlsm.compare, which works in blocks.",
    )
    found = (
        f(*arguments) for f, arguments in likelihood_blocks(dataset, posterior.sample(), parts)
    )
    return side_by_side(found, (*posterior.draws.dimension.shape, count))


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
            for cells, parameters in model.in_blocks(draws, nodes):
                yield (
                    lambda eta, own, model=model, y=values[cells]: model.family.log_likelihood(
                        model.item, y, eta, own
                    ),
                    parameters,
                )
