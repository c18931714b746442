"""What lies between groups: their means, and their share of a score's variance."""

import numpy as np

from jlsm.core.dataset import Dataset
from jlsm.core.draws import Draws
from jlsm.posterior.frame.traits import population_covariance
from jlsm.posterior.likeness import averaging
from jlsm.posterior.linear import regressor_matrix


def group_means(dataset: Dataset, draws: Draws) -> np.ndarray:
    """The model's raw mean in each group, given its members' regressors: (draw, group, factor)."""
    means = draws.group_mean + draws.position_mean[:, None]
    if dataset.regressors:
        means += (
            averaging(dataset.pairs.group) @ regressor_matrix(dataset) @ draws.position_slope.mT
        )
    return means


def intraclass_correlations(dataset: Dataset, draws: Draws, axes: np.ndarray) -> np.ndarray:
    """Of ``position @ axes``, the share of the population's variance that the groups add."""
    between, total = (
        (axes * (covariance @ axes)).sum(axis=-2)
        for covariance in (draws.between_covariance, population_covariance(dataset, draws))
    )
    return between / np.where(total > 0, total, 1)
