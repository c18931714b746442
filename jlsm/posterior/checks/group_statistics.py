"""Each group's own statistics, so that a check can name the groups that fit badly."""

import numpy as np
import pandas as pd
from scipy import sparse

from jlsm.core.dataset import Dataset
from jlsm.posterior.frame.item_rows import ItemRows
from jlsm.posterior.linear import ItemModel

TIES_BY_GROUP, ANSWERS_BY_GROUP = "ties by group", "answers by group"
# Of each of the two checks. All their replicates are held at once.
_MOST_STATISTICS = 25_000


class GroupStatistics:
    """One check's statistics, in the groups that have data for them.

    ``steps`` is (statistic, group): how far one tie or answer moves each, or NaN without data.

    Attributes
    ----------
    labels : DataFrame, one row for each value that ``select`` keeps
    notes : tuple of str
    """

    def __init__(self, dataset: Dataset, check: str, names: list[str], steps: np.ndarray) -> None:
        assert dataset.groups
        groups, most = dataset.groups, max(1, _MOST_STATISTICS // len(names))
        largest = np.sort(np.argsort(-dataset.pairs.sizes, kind="stable")[:most])
        group, self._statistic = np.nonzero(~np.isnan(steps[:, largest].T))
        self._group = largest[group]
        labels, named = groups.labels[self._group].tolist(), np.array(names)[self._statistic]
        self.labels = pd.DataFrame(
            {
                "check": check,
                "statistic": [
                    f"{groups.column} {label}: {name}"
                    for label, name in zip(labels, named, strict=True)
                ],
                "item": named if check == ANSWERS_BY_GROUP else "",
                "other": "",
                "group": pd.Series(labels, dtype=object),
                "step": self.select(steps),
            }
        )
        note = f"Only the {most:,} largest of {len(groups.labels):,} groups are in {check!r}."
        way_out = " Name fewer items in items=." * (check == ANSWERS_BY_GROUP)
        self.notes = (note + way_out,) * (most < len(groups.labels))

    def select(self, values: np.ndarray) -> np.ndarray:
        """The checked entries of (..., statistic, group) values."""
        return values[..., self._statistic, self._group]


class ItemMeans(GroupStatistics):
    """Each group's mean of each item's codes, or its share of each level of a nominal item."""

    def __init__(self, dataset: Dataset, models: list[ItemModel]) -> None:
        self._models, rows = models, ItemRows(tuple(model.item for model in models))
        self._widths, self._averages, steps = np.bincount(rows.item), [], []
        for model, width in zip(models, self._widths, strict=True):
            group = dataset.pairs.group[dataset.answers.of(model.number)[0]]
            counts = np.bincount(group, minlength=len(dataset.pairs.sizes))
            entries = 1 / counts[group], (group, np.arange(len(group)))
            self._averages.append(sparse.csr_array(entries, (len(counts), len(group))))
            is_whole = model.family.link != "identity"
            steps += [is_whole / np.where(counts, counts, np.nan)] * width
        super().__init__(dataset, ANSWERS_BY_GROUP, list(map(str, rows.labels)), np.array(steps))

    def __call__(self, answers: list[np.ndarray]) -> np.ndarray:
        """The (draw, statistic) values, from each item's (draw, cell) answers."""
        means = []
        for model, width, average, y in zip(
            self._models, self._widths, self._averages, answers, strict=True
        ):
            y = model.family.coded(model.item, y).T
            means += [average @ y] if width == 1 else [average @ (y == n) for n in range(width)]
        return self.select(np.moveaxis(np.array(means), -1, 0))
