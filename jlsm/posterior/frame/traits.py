"""Named traits in the frame: they keep their axes, and unnamed factors are taken net of them."""

import numpy as np

from jlsm.core.dataset import Dataset
from jlsm.core.draws import Draws


def trait_names(dataset: Dataset) -> list[str]:
    return [trait.name for trait in dataset.traits]


def population_covariance(dataset: Dataset, draws: Draws) -> np.ndarray:
    """The population's covariance of the raw columns, the regressors' part included."""
    if not dataset.regressors:
        return draws.position_covariance
    values = [each.values - each.values.mean() for each in dataset.regressors]
    centred = np.reshape(values, (len(values), len(dataset.nodes)))
    slope, spread = draws.position_slope, centred @ centred.T / len(dataset.nodes)
    return draws.position_covariance + slope @ spread @ slope.mT


def trait_covariance(dataset: Dataset, draws: Draws) -> np.ndarray:
    """The traits' rows of ``population_covariance``."""
    return population_covariance(dataset, draws)[..., : len(dataset.traits), :].copy()


def net_of_traits(
    dataset: Dataset, draws: Draws, sample: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The maps that take from each factor its regression on the traits, and the raw covariances.

    What concerns a trait is the population's. The rest is that of the ``sample`` covariances.
    """
    traits, identity = len(dataset.traits), np.eye(sample.shape[-1])
    net = np.tile(identity, (len(sample), 1, 1))
    if not traits:
        return net, sample
    own, shared = np.split(trait_covariance(dataset, draws), [traits], axis=-1)
    net[:, :traits, traits:] = -np.linalg.solve(own, shared)
    return net, apart_from_traits(net, sample, traits, own)


def apart_from_traits(
    net: np.ndarray, sample: np.ndarray, traits: int, own: np.ndarray | None = None
) -> np.ndarray:
    """The ``sample`` covariances without the chance correlations of traits and net factors.

    ``own`` takes the place of the traits' covariances.
    """
    apart = net.mT @ sample @ net
    apart[:, :traits, traits:] = apart[:, traits:, :traits] = 0
    if own is not None:
        apart[:, :traits, :traits] = own
    back = 2 * np.eye(sample.shape[-1]) - net
    return back.mT @ apart @ back


def after_traits(turn: np.ndarray, traits: int) -> np.ndarray:
    """The turns that leave the traits as they are, and apply ``turn`` to the unnamed factors."""
    whole = np.tile(np.eye(traits + turn.shape[-1]), (len(turn), 1, 1))
    whole[:, traits:, traits:] = turn
    return whole
