"""Summaries of the answers, for posterior predictive checks.

A residual is the derivative of an answer's log-likelihood in its linear predictor. It has mean
zero in every family, and is proportional to answer minus expectation in the simpler ones.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from jlsm.core.dataset import Dataset
from jlsm.core.draws import Draws
from jlsm.posterior.checks.bins import Bins
from jlsm.posterior.checks.latent_correlations import FEWEST_IN_COMMON
from jlsm.posterior.frame.item_rows import ItemRows
from jlsm.posterior.linear import ItemModel

_QUANTILES = np.array([0.02, 0.1, 0.3, 0.5, 0.7, 0.9, 0.98])
_FIT_GROUPS = 5


class Predictors(NamedTuple):
    """An item's ``eta`` and ``own`` in some draws, which the data and the replicates share.

    ``order`` sorts the answers by each reported predictor, as flat indices of (draw, row, answer).
    """

    eta: np.ndarray
    own: np.ndarray
    order: np.ndarray


class AnswerStatistics:
    """Computes the same statistics for the observed answers and for each replicate.

    ``loadings`` are the (predictor, trait) means that key the items of each trait's sum score.

    Attributes
    ----------
    answered : for each item, the nodes that answered it and their answers
    labels : (check, statistic, item, other) for each statistic, in the order of the values
    """

    def __init__(self, dataset: Dataset, models: list[ItemModel], loadings: np.ndarray) -> None:
        self.models = models
        self.answered = [dataset.answers.of(model.number) for model in models]
        rows = ItemRows(tuple(model.item for model in models))
        self._rows = [np.flatnonzero(rows.item == j) for j in range(len(models))]
        self._bins = [_bins(model, y) for model, (_, y) in zip(models, self.answered, strict=True)]
        self._seen = np.zeros((len(rows.item), len(dataset.nodes)), dtype=np.float32)
        for own_rows, (nodes, _) in zip(self._rows, self.answered, strict=True):
            self._seen[np.ix_(own_rows, nodes)] = 1
        common = self._seen @ self._seen.T
        self._pairs = np.nonzero((rows.item[:, None] < rows.item) & (common >= FEWEST_IN_COMMON))
        self._common = common[self._pairs]

        names = [str(label) for label in rows.labels]
        self.labels = [
            ("category frequencies", f"{model.item.name}: {label}", str(model.item.name), label)
            for model, bins in zip(models, self._bins, strict=True)
            for label in bins.labels
        ]
        self.labels += [("item fit", name, name, "") for name in names]
        self.labels += [
            ("residual dependence", f"{names[one]}, {names[other]}", names[one], names[other])
            for one, other in zip(*self._pairs, strict=True)
        ]
        if len(self._common):
            self.labels.append(("residual factor", "largest eigenvalue", "", ""))
        if dataset.relations:
            keys = _sum_score_keys(dataset, models, loadings)
            self._keys = np.array([*keys.values()], np.float32).reshape(len(keys), len(names))
            self._scored = (np.abs(self._keys) @ self._seen > 0).astype(np.float32)
            self._group = dataset.relations[0].group
        for network in dataset.relations:
            opening = f"{network.name}: " * (len(dataset.relations) > 1)
            named = [opening + name for name in [*names, *keys]]
            self.labels += [("likeness of friends", name, name, "") for name in named]

    @property
    def entries_each(self) -> int:
        """The array entries that one draw takes."""
        return self._seen.size + len(self._seen) ** 2

    def predictors(self, draws: Draws) -> list[Predictors]:
        """Those of each item's answers."""
        found = []
        for model, (nodes, _) in zip(self.models, self.answered, strict=True):
            eta, own = model.parameters(draws, nodes)
            order = _by_row(model, eta).argsort(axis=-1)
            order += np.arange(0, order.size, len(nodes)).reshape(len(order), -1, 1)
            found.append(Predictors(eta, own, order))
        return found

    def __call__(
        self,
        predictors: list[Predictors],
        answers: list[np.ndarray],
        ties: list[list[sparse.csr_array]],
    ) -> np.ndarray:
        """The (draw, statistic) values, from each item's (draw, cell) answers and each network.

        ``ties`` has a list for each relation. A single network serves a single set of answers.
        """
        count = len(predictors[0].eta)
        residuals = np.zeros((count, *self._seen.shape), dtype=np.float32)
        scores = np.zeros((len(ties[0]) if ties else 0, *self._seen.shape), dtype=np.float32)
        frequencies, misfits = [], []
        for j, (model, y) in enumerate(zip(self.models, answers, strict=True)):
            nodes, rows = self.answered[j][0], self._rows[j][:, None]
            eta, own, order = predictors[j]
            gradient, _ = model.family.derivatives(
                model.item, np.broadcast_to(y, (count, len(nodes))), eta, own
            )
            residual = _unit_scale(_by_row(model, gradient))
            residuals[:, rows, nodes] = residual
            misfits.append(_misfit(residual.take(order)))
            frequencies.append(self._bins[j].shares(y))
            if ties:
                y = model.family.coded(model.item, y)
                # An item with one row a level is scored by each level's indicator.
                score = (
                    y[:, None] if len(rows) == 1 else y[:, None] == np.arange(len(rows))[:, None]
                )
                scores[:, rows, nodes] = _unit_scale(score - score.mean(axis=-1, keepdims=True))
        one, other = self._pairs
        dependence = (residuals @ residuals.mT)[:, one, other] / self._common
        parts = [*frequencies, *misfits, dependence]
        if len(self._common):
            # A missing factor leaves many small correlations, none of which stands out alone.
            correlations = np.tile(np.eye(len(self._seen), dtype=np.float32), (count, 1, 1))
            correlations[:, one, other] = dependence
            parts.append(np.linalg.eigvalsh(correlations, UPLO="U")[:, -1:])
        parts += [np.array(list(map(self._likeness, scores, own, strict=True))) for own in ties]
        return np.hstack([np.broadcast_to(part, (count, part.shape[1])) for part in parts])

    def _likeness(self, score: np.ndarray, ties: sparse.csr_array) -> np.ndarray:
        """Moran's I of each row and sum score, over the ties whose two ends answered.

        With groups, it is that of the distances from the group's mean.
        """
        if self._group is not None:
            totals, counts = (
                np.array([np.bincount(self._group, row) for row in part], np.float32)
                for part in (score, self._seen)
            )
            score = score - self._seen * (totals / counts.clip(1)).take(self._group, axis=1)
            score = _unit_scale(score) * np.sqrt(self._seen.mean(axis=1, keepdims=True))
        weights, sums = ties.astype(np.float32), self._keys @ score
        sums = _unit_scale(sums) * np.sqrt(self._scored.mean(axis=1, keepdims=True))
        score, seen = np.vstack([score, sums]), np.vstack([self._seen, self._scored])
        products, pairs = (((weights @ part.T).T * part).sum(1) for part in (score, seen))
        return products / np.maximum(pairs, 1)


def _sum_score_keys(
    dataset: Dataset, models: list[ItemModel], loadings: np.ndarray
) -> dict[str, np.ndarray]:
    """Each row's weight in the sum score of each trait whose items are all checked."""
    checked, keys = {model.number for model in models}, {}
    for trait, loading in zip(dataset.traits, loadings.T, strict=True):
        if checked.issuperset(trait.items):
            signs = [
                np.sign(model.family.contrasts(model.item)[1] @ loading[model.rows])
                * (model.number in trait.items)
                for model in models
            ]
            keys[f"{trait.name} (sum score)"] = np.concatenate([x / len(x) for x in signs])
    return keys


def _bins(model: ItemModel, answers: np.ndarray) -> Bins:
    levels = model.item.levels
    if levels:
        return Bins(np.arange(len(levels) - 1), [str(level) for level in levels])
    return Bins.at_quantiles(answers, _QUANTILES)


def _by_row(model: ItemModel, values: np.ndarray) -> np.ndarray:
    """Values by (draw, predictor, answer), for the item's reported rows."""
    _, contrast = model.family.contrasts(model.item)
    return values * contrast if model.width == 1 else contrast @ values


def _unit_scale(values: np.ndarray) -> np.ndarray:
    size = np.sqrt(np.mean(np.square(values), axis=-1, keepdims=True))
    return values / np.where(size > 0, size, 1)


def _misfit(ordered: np.ndarray) -> np.ndarray:
    """The root mean square of the standardised residual sums in fifths of the predictor."""
    groups = np.array_split(ordered, min(_FIT_GROUPS, ordered.shape[-1]), axis=-1)
    return np.sqrt(np.mean([group.sum(axis=-1) ** 2 / group.shape[-1] for group in groups], axis=0))
