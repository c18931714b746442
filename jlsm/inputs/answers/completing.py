"""Imputed answers are written into a copy of the user's table, in the user's own labels."""

from typing import Any

import numpy as np
import pandas as pd

from jlsm.core.dataset import Dataset, Item
from jlsm.inputs.labels import clean, distinct
from jlsm.inputs.tables.columns import level_key
from jlsm.inputs.tables.table import LongTable, reopen


def fill_table(
    dataset: Dataset, missing_node: np.ndarray, missing_item: np.ndarray, values: np.ndarray
) -> pd.DataFrame:
    """The user's table with the given cells set to ``values`` (level indices or numbers).

    A dtype is widened only if a value does not fit it. A long table gains a row for each cell that
    it had no row for.
    """
    if dataset.table is None or dataset.reading is None:
        raise ValueError("The model was given no data, so there is nothing to impute.")
    table = reopen(dataset.table, dataset.reading)
    filled = table.frame.copy()
    if isinstance(table, LongTable):
        filled, rows = _with_rows_for(table, dataset, missing_node, missing_item)
        answers = filled[table.answer]
        labels = np.empty(len(values), dtype=object)
        spellings = _spellings(answers) if any(item.levels for item in dataset.items) else []
        for item, cells in _cells_by_item(dataset, missing_item):
            labels[cells] = _labels(item, values[cells], spellings)
        filled[table.answer] = _put(answers, rows, labels)
        return filled
    for item, cells in _cells_by_item(dataset, missing_item):
        name = table.columns.find(item.name, "The model")
        labels = _labels(item, values[cells], _spellings(filled[name]) if item.levels else [])
        filled[name] = _put(filled[name], missing_node[cells], labels)
    return filled


def _cells_by_item(dataset: Dataset, missing_item: np.ndarray) -> list[tuple[Item, np.ndarray]]:
    groups = pd.Series(missing_item).groupby(missing_item).indices
    return [(dataset.items[place], cells) for place, cells in groups.items()]


def _spellings(column: pd.Series) -> list[Any]:
    """A column's own values, the commonest last."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.value_counts(ascending=True).index.tolist()
    codes, found = distinct(column)
    return [found[at] for at in np.bincount(codes[codes >= 0]).argsort(kind="stable")]


def _labels(item: Item, values: np.ndarray, spellings: list[Any]) -> np.ndarray:
    if not item.levels:
        return values.astype(object)
    key = level_key(item.levels)
    own = {key(spelling): spelling for spelling in spellings}
    labels = np.array([own.get(key(level), level) for level in item.levels], dtype=object)
    return labels[values.astype(int)]


def _put(column: pd.Series, rows: np.ndarray, labels: np.ndarray) -> Any:
    """A column's values with some replaced."""
    dtype = column.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        new = pd.Index(pd.unique(labels), dtype=object).difference(dtype.categories, sort=False)
        cells = (
            column.array.add_categories(new.infer_objects()) if len(new) else column.array.copy()
        )
        cells[rows] = labels
        return cells
    if dtype != np.dtype(object) and pd.api.types.is_string_dtype(dtype):
        labels = np.array([v if isinstance(v, str) else str(clean(v)) for v in labels])
    elif dtype.kind in "biuf":
        if any(isinstance(label, str) for label in labels):
            dtype = np.dtype(object)
        else:
            labels = labels.astype(float)
            if not _fits(labels, dtype):
                dtype = np.dtype(float) if isinstance(dtype, np.dtype) else pd.Float64Dtype()
    else:
        dtype = np.dtype(object)
    cells = column.astype(dtype).array.copy()
    cells[rows] = pd.Series(labels, dtype=labels.dtype).astype(dtype).array
    return pd.Series(cells, index=column.index, dtype=dtype)


def _fits(numbers: np.ndarray, dtype: Any) -> bool:
    if dtype.kind == "f":
        return True
    with np.errstate(invalid="ignore"):
        return bool((numbers.astype(getattr(dtype, "numpy_dtype", dtype)) == numbers).all())


def _with_rows_for(
    table: LongTable, dataset: Dataset, node: np.ndarray, item: np.ndarray
) -> tuple[pd.DataFrame, np.ndarray]:
    """A long table with a row for every given cell, and the places of those rows."""
    frame, size = table.frame, len(table.nodes)
    names = [table.items.find(entry.name, "The model") for entry in dataset.items]
    item = table.places_of(names)[item]
    named = np.flatnonzero(table.item_of_row >= 0)
    cells = pd.Series(named, table.item_of_row[named] * size + table.node_of_row[named])
    rows = (
        cells[~cells.index.duplicated()]
        .reindex(item * size + node, fill_value=-1)
        .to_numpy(copy=True)
    )
    new = rows < 0
    if not new.any():
        return frame.copy(), rows
    rows[new] = len(frame) + np.arange(new.sum())
    # A new row repeats its person's columns and its item's, and leaves any other blank.
    of_person = np.unique(table.node_of_row, return_index=True)[1]
    of_item = named[np.unique(table.item_of_row[named], return_index=True)[1]]
    columns = []
    for name, column in frame.items():
        if name == table.item:
            added = column.iloc[of_item[item[new]]]
        elif name in (table.id, table.answer):
            added = column.iloc[of_person[node[new]]]
        else:
            added = _carried_over(column, table, node[new], item[new])
        columns.append(pd.concat([column, added], ignore_index=True))
    return pd.concat(columns, axis=1), rows


def _carried_over(
    column: pd.Series, table: LongTable, node: np.ndarray, item: np.ndarray
) -> pd.Series:
    for owner_of_row, owners in ((table.node_of_row, node), (table.item_of_row, item)):
        groups = column.groupby(owner_of_row)
        if (groups.nunique().drop(-1, errors="ignore") <= 1).all():
            return groups.first().loc[owners]
    return column.iloc[:0].reset_index(drop=True).reindex(range(len(node)))
