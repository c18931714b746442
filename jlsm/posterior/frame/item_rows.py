"""The rows of item tables: one an item, or one a level where an item has several predictors."""

from collections.abc import Hashable, Iterator
from typing import Any

import numpy as np
from scipy import sparse

from jlsm.core.dataset import Item
from jlsm.families.items import FAMILIES, own_slices, predictor_slices
from jlsm.posterior.intervals import label_index


def row_label(item: Item, level: Any) -> Hashable:
    """``office[Boston]`` for one level of an item, or else the item's name."""
    return item.name if level is None else f"{item.name}[{level}]"


class ItemRows:
    """Maps the sampler's predictors to reported rows.

    Attributes
    ----------
    labels : the label of each row
    item : the number of each row's item
    levels : the level of each row, or None where the row is a whole item
    """

    def __init__(self, items: tuple[Item, ...]) -> None:
        self._items = items
        contrasts = [FAMILIES[item.family].contrasts(item) for item in items]
        self.levels = [level for levels, _ in contrasts for level in levels]
        self.item = np.repeat(np.arange(len(items)), [len(levels) for levels, _ in contrasts])
        self.labels = label_index(
            [row_label(items[j], level) for j, level in zip(self.item, self.levels, strict=True)],
            "item",
        )
        blocks = [sparse.coo_array((0, 0)), *(matrix for _, matrix in contrasts)]
        self._matrix = sparse.block_diag(blocks, format="csr")

    def contrast(self, array: np.ndarray, axis: int) -> np.ndarray:
        """``array`` with its axis of predictors turned into rows."""
        moved = np.moveaxis(array, axis, 0)
        flat = moved.reshape(len(moved), int(np.prod(moved.shape[1:])))
        rows = self._matrix.astype(array.dtype) @ flat
        return np.moveaxis(rows.reshape(len(rows), *moved.shape[1:]), 0, axis)

    def residual_sd(self, intercept: np.ndarray, own: np.ndarray) -> np.ndarray:
        """The residual standard deviation on the link scale, shaped (..., row)."""
        by_item = np.empty((len(self._items), *intercept.shape[:-1]), dtype=np.float32)
        for j, (item, *parameters) in enumerate(self._split(intercept, own)):
            by_item[j] = FAMILIES[item.family].residual_sd(item, *parameters)
        return np.moveaxis(by_item[self.item], 0, -1)

    def reported(
        self, intercept: np.ndarray, own: np.ndarray
    ) -> Iterator[tuple[int, str, list, np.ndarray]]:
        """Item number, name, level labels and (..., level) draws of each other item parameter."""
        for j, (item, *parameters) in enumerate(self._split(intercept, own)):
            for name, (levels, values) in FAMILIES[item.family].reported(item, *parameters).items():
                yield j, name, list(levels), values

    def _split(
        self, intercept: np.ndarray, own: np.ndarray
    ) -> Iterator[tuple[Item, np.ndarray, np.ndarray]]:
        items = self._items
        for item, first, second in zip(
            items, predictor_slices(items), own_slices(items), strict=True
        ):
            yield item, intercept[..., first], own[..., second]
