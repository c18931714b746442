"""Linear predictors of answers and ties, from raw draws with one leading axis."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from pandas.api.types import is_list_like

from jlsm.core.blocks import blocks
from jlsm.core.dataset import Covariate, Dataset, Item, Network
from jlsm.core.draws import Draws
from jlsm.families.items import FAMILIES, own_slices, predictor_slices
from jlsm.families.ties.base import Logits
from jlsm.families.ties.capped import LAST
from jlsm.families.ties.terms import term_values
from jlsm.inputs.labels import listing


def covariate_matrix(dataset: Dataset) -> np.ndarray:
    """The items' covariates, shaped (node, covariate)."""
    return _as_columns(dataset.covariates, len(dataset.nodes))


def regressor_matrix(dataset: Dataset) -> np.ndarray:
    """The traits' regressors, shaped (node, regressor)."""
    return _as_columns(dataset.regressors, len(dataset.nodes))


def _as_columns(covariates: tuple[Covariate, ...], nodes: int) -> np.ndarray:
    return np.reshape([covariate.values for covariate in covariates], (len(covariates), nodes)).T


def item_predictors(
    draws: Draws, rows: slice, nodes: np.ndarray | slice, covariates: np.ndarray
) -> np.ndarray:
    """The predictors at ``rows`` for the given nodes, shaped (draw, predictor, node)."""
    intercept = draws.intercept[:, rows, None].astype(float)
    eta = intercept + _products(draws.loading[:, rows], draws.position, nodes)
    if covariates.shape[1]:
        eta += draws.covariate_effect[:, rows] @ covariates[nodes].T
    if draws.offset.shape[-1]:
        eta += draws.offset[:, None, nodes]
    return eta


def _products(loading: np.ndarray, position: np.ndarray, nodes: np.ndarray | slice) -> np.ndarray:
    if isinstance(nodes, slice) or not len(nodes):
        return loading @ position[:, nodes].mT
    first, last = nodes.min(), nodes.max()
    if last - first >= 2 * len(nodes):
        return loading @ position.take(nodes, axis=1).mT
    # Where most nodes of a range are wanted, picking products is cheaper than picking positions.
    return (loading @ position[:, first : last + 1].mT).take(nodes - first, axis=-1)


@dataclass(frozen=True)
class ItemModel:
    """One item with its family, and its place among the predictors and own parameters."""

    number: int
    item: Item
    family: Any
    rows: slice
    own: slice
    covariates: np.ndarray

    @property
    def width(self) -> int:
        """The number of linear predictors."""
        return self.rows.stop - self.rows.start

    def parameters(self, draws: Draws, nodes: np.ndarray | slice) -> tuple[np.ndarray, np.ndarray]:
        """The ``eta`` and ``own`` that the family's methods take."""
        return item_predictors(draws, self.rows, nodes, self.covariates), draws.own[:, self.own]

    def in_blocks(self, draws: Draws, nodes: np.ndarray) -> Iterator[tuple[slice, tuple]]:
        """Some places in ``nodes`` at a time, with their ``parameters``."""
        for cells in blocks(len(nodes), len(draws.dimension) * max(1, len(self.item.levels))):
            yield cells, self.parameters(draws, nodes[cells])


def item_models(dataset: Dataset, names: Any = None) -> list[ItemModel]:
    """Each item of the dataset, or only the named one or ones, ready to be predicted."""
    items, covariates = dataset.items, covariate_matrix(dataset)
    places = zip(items, predictor_slices(items), own_slices(items), strict=True)
    models = {
        item.name: ItemModel(number, item, FAMILIES[item.family], rows, own, covariates)
        for number, (item, rows, own) in enumerate(places)
    }
    if names is None:
        return list(models.values())
    names = list(dict.fromkeys(names)) if is_list_like(names) else [names]
    if unknown := [name for name in names if name not in models]:
        raise ValueError(
            f"The model has no item {listing(unknown)}. Its items are {listing(models)}."
        )
    return [models[name] for name in names]


def tie_weights(draws: Draws) -> np.ndarray:
    """One relation's (draw, weight) of the leading positions. Any later ones count once."""
    return np.hstack([draws.similarity, *draws.tie_weight.swapaxes(0, 1)])


def weighted(draws: Draws, position: np.ndarray) -> np.ndarray:
    """Positions (draw, node, factor), each multiplied by its weight in the ties."""
    if not (weights := tie_weights(draws)).size:
        return position
    position = position.copy()
    position[..., : weights.shape[1]] *= weights[:, None]
    return position


def within_group(draws: Draws, network: Network, nodes: np.ndarray) -> np.ndarray:
    """The positions of these nodes as ties see them: less their group's mean."""
    position = draws.position.take(nodes, axis=1)
    if network.group is None:
        return position
    return position - draws.group_mean.take(network.group[nodes], axis=1)


def block_logits(draws: Draws, network: Network, rows: np.ndarray, columns: np.ndarray) -> Logits:
    """The logits between two sets of nodes, shaped (draw, row, column)."""
    own, others = (within_group(draws, network, nodes) for nodes in (rows, columns))
    closeness = weighted(draws, own) @ others.mT
    return _add_effects(closeness, draws, network, rows[:, None], columns[None, :])


def pair_logits(draws: Draws, network: Network, first: np.ndarray, second: np.ndarray) -> Logits:
    """The logits from each ``first`` node to its ``second``, shaped (draw, pair)."""
    (rows, row), (columns, column) = map(_distinct, (first, second))
    own = weighted(draws, within_group(draws, network, rows))
    others = within_group(draws, network, columns)
    # A matrix product is some ten times cheaper an entry than gathering two positions.
    if len(rows) * len(columns) <= 10 * len(first):
        products = (own @ others.mT).reshape(len(own), -1)
        closeness = products.take(row * len(columns) + column, axis=1)
    else:
        closeness = np.einsum("dpf,dpf->dp", own.take(row, axis=1), others.take(column, axis=1))
    return _add_effects(closeness, draws, network, first, second)


def logits_and_outcomes(
    draws: Draws, network: Network, first: np.ndarray, second: np.ndarray, outcomes: tuple
) -> tuple[Logits, Any, Any]:
    """What the family's likelihood takes of these pairs, given their ``outcomes`` there and back.

    Under a cap, that is in terms of each sender's cutoff and last name.
    """
    logits = pair_logits(draws, network, first, second)
    if not network.cap:
        return logits, outcomes[0], outcomes[1]
    ways, cutoff, last = ((first, second), (second, first)), draws.cutoff, draws.last_named
    there, back = (
        np.where((last[:, sender, 0] == receiver) & (outcome == 1), LAST, outcome)
        for (sender, receiver), outcome in zip(ways, outcomes, strict=True)
    )
    return (
        (logits[0] - cutoff[:, first, 0], logits[1] - cutoff[:, second, 0], logits[2]),
        there,
        back,
    )


def _distinct(nodes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """What ``np.unique`` returns with its inverse, without sorting."""
    present = np.bincount(nodes) > 0
    return np.flatnonzero(present), (present.cumsum() - 1)[nodes]


def _add_effects(
    closeness: np.ndarray, draws: Draws, network: Network, first: np.ndarray, second: np.ndarray
) -> Logits:
    by_draw = (-1,) + (1,) * first.ndim

    def sociality(nodes: np.ndarray, role: int) -> np.ndarray:
        # ``take`` on one role would first copy that of every node.
        roles = draws.sociality.shape[-1]
        flat = draws.sociality.reshape(len(closeness), -1)
        return flat.take(nodes * roles + role % roles, axis=1).astype(closeness.dtype, copy=False)

    def logit(sender: np.ndarray, receiver: np.ndarray) -> np.ndarray:
        total = closeness + sociality(sender, 0)
        total += sociality(receiver, -1)
        for term, effect in zip(network.terms, draws.tie_effect.T, strict=True):
            total += effect.reshape(by_draw) * term_values(term, sender, receiver)
        return total

    if not network.directed:
        return logit(first, second), None, None
    reciprocity = draws.reciprocity.reshape(by_draw).astype(closeness.dtype)
    return logit(first, second), logit(second, first), reciprocity
