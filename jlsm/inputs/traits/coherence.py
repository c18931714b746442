"""Traits whose items plainly share nothing, so that ties or the priors would define them."""

import numpy as np
from scipy.special import chdtri, gammaincinv, ndtri

from jlsm.core.dataset import Dataset
from jlsm.inputs.allowances import insisting
from jlsm.inputs.answers.items import is_unordered
from jlsm.inputs.answers.sample import Sample
from jlsm.inputs.labels import listing

# The latent correlation among the items of a weak scale, whose loadings are 0.45.
_WEAK = 0.2
_MOST_ITEMS = 200


def refuse_unrelated_items(dataset: Dataset) -> None:
    """Refuse correlations that are at chance, in data that would have shown a weak scale."""
    sample = Sample(dataset.items, dataset.answers)
    for trait in dataset.traits:
        places = trait.items[:_MOST_ITEMS]
        items = [dataset.items[at] for at in places]
        if not any(map(is_unordered, items)) and _share_nothing(sample.dense(places)):
            raise ValueError(
                f"The items of {trait.name!r} ({listing(item.name for item in items)}) correlate "
                "no more than by chance, so the network or the priors would define the trait, and "
                "not the answers. Check that they are the right columns and that each row is one "
                f"person. {insisting('unrelated')}"
            )


def _normal_scores(column: np.ndarray) -> np.ndarray:
    """The mean of a standard normal over each answer's share of ranks, and 0 for no answer."""
    seen, scores = ~np.isnan(column), np.zeros(len(column))
    _, rank, counts = np.unique(column[seen], return_inverse=True, return_counts=True)
    edges = ndtri(np.append(0, counts.cumsum()) / max(seen.sum(), 1))
    scores[seen] = (-np.diff(np.exp(-(edges**2) / 2)) / counts)[rank] * seen.sum()
    return scores / np.sqrt(2 * np.pi)


def _share_nothing(table: np.ndarray) -> bool:
    scores, seen = np.apply_along_axis(_normal_scores, 0, table), 1.0 - np.isnan(table)
    # The scores' variance is also the share of a squared correlation that categories keep.
    variance = (scores**2).sum(axis=0) / np.maximum(seen.sum(axis=0), 1)
    information = np.triu(seen.T @ seen * np.outer(variance, variance), 1)
    if not (pairs := np.count_nonzero(used := information > 0)):
        return False
    statistic = ((scores.T @ scores)[used] ** 2 / information[used]).sum()
    # The statistic is χ² by chance. For a weak scale it is near a gamma of this mean and variance.
    signal = _WEAK**2 * information.sum()
    inflation = ((1 - _WEAK) * (1 + (table.shape[1] - 1) * _WEAK)) ** 2
    mean, spread = pairs + signal, 2 * pairs + 4 * signal * inflation
    weakest = gammaincinv(mean**2 / spread, 0.001) * spread / mean
    return bool(statistic < min(chdtri(pairs, 0.01), weakest))
