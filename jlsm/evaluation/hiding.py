"""Split the observed pairs and answers at random into a training part and a held-out part."""

from dataclasses import dataclass, replace

import numpy as np

from jlsm.core.arguments import Seed
from jlsm.core.dataset import Answers, Dataset, Network
from jlsm.families.items import FAMILIES
from jlsm.posterior.prediction.observations import (
    matrix_of,
    observed_nominations,
    refuse_cap,
    without,
)


@dataclass(frozen=True)
class HeldOut:
    """Hidden entries, with nodes by number. A directed network hides single nominations.

    Pairs come relation after relation, and ``tie`` has their outcomes.
    """

    sender: np.ndarray
    receiver: np.ndarray
    tie: np.ndarray
    answers: Answers
    relation: np.ndarray


def hide(dataset: Dataset, share: float, seed: Seed, fold: int = 0) -> tuple[Dataset, HeldOut]:
    """Hide a ``share`` of the observed pairs, and of the answers to each item.

    With one whole-number ``seed`` and a share of 1/k, the folds 0 to k - 1 hide every observation
    exactly once.
    """
    if not (0 < share < 1 and 0 <= fold * share < 1):
        raise ValueError(
            f"share must lie between 0 and 1, and fold below 1/share, not {share} and {fold}."
        )
    rng = np.random.default_rng(seed)
    answers = dataset.answers
    chosen = [_choose(count, share, fold, rng) for count in np.diff(answers.start)]
    hidden = np.concatenate([np.empty(0, dtype=bool), *chosen])
    split = [hide_pairs(network, share, rng, fold) for network in dataset.relations]
    sender, receiver, tie = np.hstack([np.empty((3, 0), np.int32), *(x for _, x in split)])
    relation = np.arange(len(split)).repeat([pairs.shape[1] for _, pairs in split])
    # The user's table holds the hidden answers too, and so may an item.
    kept = answers.where(~hidden)
    items = tuple(
        FAMILIES[item.family].adapted(item, kept.of(j)[1]) for j, item in enumerate(dataset.items)
    )
    training = replace(
        dataset, items=items, answers=kept, relations=tuple(left for left, _ in split), table=None
    )
    return training, HeldOut(sender, receiver, tie, answers.where(hidden), relation)


def hide_pairs(
    network: Network, share: float, rng: np.random.Generator, fold: int = 0
) -> tuple[Network, np.ndarray]:
    """The network with more missing pairs, and their senders, receivers and ties as three rows."""
    refuse_cap(network, "Hiding pairs", "Use check(), or cross-validate a model without the cap.")
    hidden = observed_nominations(network, lambda count: _choose(count, share, fold, rng))
    mask = matrix_of(hidden[0], hidden[1], network)
    network = network.with_outcomes(without(network.outcomes, mask))
    return replace(network, missing=network.missing + mask), hidden


def _choose(count: int, share: float, fold: int, rng: np.random.Generator) -> np.ndarray:
    """Each entry has the chance ``share``, and as nearly as can be that share is chosen."""
    place = (rng.permutation(count) + rng.random()) / max(1, count)
    return np.floor(place / share) == fold
