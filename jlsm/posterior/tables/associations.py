"""Which columns of the data go with a factor's scores, beyond what chance would find."""

from collections.abc import Hashable, Iterator
from contextlib import suppress

import numpy as np
import pandas as pd

from jlsm.core.dataset import Dataset
from jlsm.core.memory import require_memory
from jlsm.inputs.labels import distinct, fold
from jlsm.inputs.tables.missing import blank_out
from jlsm.inputs.tables.table import reopen
from jlsm.posterior.tables.columns import item_column, numbers_or_levels

_PERMUTATIONS, _FALSE_ALARMS = 399, 0.05
_FEWEST_PEOPLE, _MOST_LEVELS, _MOST_SHOWN = 5, 200, 5
# More whole numbers than this are amounts, and not the codes of classes or schools.
_MOST_CODES = 30


def associated_columns(
    dataset: Dataset, scores: np.ndarray, rng: np.random.Generator
) -> list[dict[Hashable, float]]:
    """For each factor, the strongest correlations of the data's columns with it.

    ``scores`` are the posterior means of unit-variance factors, (node, factor). A finding must beat
    the best of all columns, levels and factors in most shuffles of the people.
    """
    by_item = [item_column(dataset, number) for number in range(len(dataset.items))]
    found = [
        (number, label, values)
        for number, column in enumerate([*by_item, *_unmodelled(dataset)])
        for label, values in _contrasts(column, may_be_codes=number >= len(by_item))
    ]
    size = 8 * len(found) * len(scores)
    require_memory(size, "The table of the data's columns", "Fit with fewer columns in data.")
    contrasts = np.empty((len(found), len(scores)), np.float32)
    for row, (*_, values) in zip(contrasts, found, strict=True):
        row[:] = np.nan_to_num((values - np.nanmean(values)) / np.nanstd(values))
        row /= np.linalg.norm(row)
    standard = (scores / scores.std(axis=0)).astype(np.float32)
    best = [
        np.abs(contrasts @ rng.permutation(standard)).max(initial=0) for _ in range(_PERMUTATIONS)
    ]
    limit = np.quantile(best, 1 - _FALSE_ALARMS, method="higher")

    result = []
    is_item = np.array([number < len(by_item) for number, *_ in found], bool)
    for score, evidence in zip(scores.T, np.abs(contrasts @ standard).T, strict=True):
        # Items helped to make the means. This turns a correlation into its mean over the draws.
        shrinkage = min(score.std(), 1)
        evidence[is_item] *= shrinkage
        by_column: dict[int, tuple[Hashable, float]] = {}
        for place in np.argsort(-evidence)[: (evidence > limit).sum()]:
            number, label, values = found[place]
            known = ~np.isnan(values)
            correlation = shrinkage * np.corrcoef(values[known], score[known])[0, 1]
            by_column.setdefault(number, (label, round(float(correlation), 2)))
        strongest = sorted(by_column.values(), key=lambda entry: -abs(entry[1]))
        result.append(dict(strongest[:_MOST_SHOWN]))
    return result


def _contrasts(column: pd.Series, may_be_codes: bool) -> Iterator[tuple[Hashable, np.ndarray]]:
    """The ranks of a column that has an order, and the indicators of levels that may have none."""
    counts = column.value_counts()
    if counts.sum() - counts.max() < _FEWEST_PEOPLE or counts.empty:
        return
    has_levels = isinstance(column.dtype, pd.CategoricalDtype)
    ordered = not has_levels or column.cat.ordered
    if ordered:
        yield column.name, column.rank().to_numpy(np.float32)
    if not has_levels:
        return
    levels = counts.index[counts >= _FEWEST_PEOPLE][:_MOST_LEVELS]
    if (counts > 0).sum() == 2:
        levels = [] if ordered else column.cat.remove_unused_categories().cat.categories[1:]
    elif ordered and not (may_be_codes and all(isinstance(level, int) for level in levels)):
        levels = []
    for level in levels:
        indicator = np.where(column.isna(), np.nan, column == level)
        yield f"{column.name}[{level}]", indicator.astype(np.float32)


def _unmodelled(dataset: Dataset) -> Iterator[pd.Series]:
    """The table's other columns that describe people."""
    if dataset.table is None or dataset.reading is None:
        return
    table, places = reopen(dataset.table, dataset.reading), dataset.nodes.map(fold)
    passed_over = table.reserved() | {item.name for item in dataset.items}
    for name in table.frame.columns.drop_duplicates(keep=False):
        # Cells that hold lists, and columns that vary within a person, cannot be read.
        with suppress(TypeError, ValueError):
            if name not in passed_over:
                cells = blank_out(table.person_column(name), table.missing.of(name))
                column = numbers_or_levels(cells, _MOST_CODES)
                if not (_holds_own_ids(column) or _holds_nominees(dataset, places, column)):
                    yield column


def _holds_own_ids(column: pd.Series) -> bool:
    known = column.dropna()
    return known.is_unique and all(isinstance(fold(value), int) for value in known)


def _holds_nominees(dataset: Dataset, ids: pd.Index, column: pd.Series) -> bool:
    """Whether its cells, read as ids, name many people to whom the row is tied."""
    if dataset.network is None:
        return False
    codes, found = distinct(column)
    named = np.append(ids.get_indexer_for([fold(value) for value in found]), -1)[codes]
    rows, ties = np.flatnonzero(named >= 0), dataset.network.ties
    if len(set(named[rows])) < 2 * _FEWEST_PEOPLE:
        return False
    return ties[rows, named[rows]].mean() > ties.mean() + 0.25
