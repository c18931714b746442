"""Whether tied people are alike, and what named traits have to do with ties and regressors."""

import numpy as np

from jlsm.core.dataset import Dataset
from jlsm.core.draws import Draws
from jlsm.posterior.likeness import correlation_across


def tie_effects_of_traits(draws: Draws) -> dict[str, np.ndarray]:
    """The effects that the network has, each with a last axis of traits."""
    if not draws.similarity.size:
        return {}
    effects = {"similarity": draws.similarity, "popularity": draws.popularity[..., -1, :]}
    if draws.popularity.shape[-2] == 2:
        effects["activity"] = draws.popularity[..., 0, :]
    return effects


def regressor_effects(dataset: Dataset, draws: Draws) -> dict[tuple[str, str], np.ndarray]:
    """By trait and regressor, in the trait's standard deviations for one unit of the data."""
    return {
        (trait.name, dataset.regressors[column].label): draws.position_slope[..., row, column]
        for row, trait in enumerate(dataset.traits)
        for column in trait.regressors
    }


def trait_likeness(dataset: Dataset, draws: Draws) -> np.ndarray:
    """Each trait's correlation across the ties, in every draw."""
    assert dataset.network is not None
    scores = draws.position[..., : len(dataset.traits)]
    by_draw = scores.reshape(draws.dimension.size, *scores.shape[-2:])
    likeness = correlation_across(dataset.network.ties, by_draw)
    return likeness.reshape(*draws.dimension.shape, len(dataset.traits))
