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

# A column's number, and the label and the values of one way to read it.
_Contrast = tuple[int, Hashable, np.ndarray]


def associated_columns(
    dataset: Dataset, scores: np.ndarray, rng: np.random.Generator
) -> list[dict[Hashable, float]]:
    """For each factor, the strongest correlations of the data's columns with it.

    ``scores`` are the posterior means of unit-variance factors, (node, factor). A finding must beat
    the best of all columns, levels and factors in most shuffles of the people.
    """
    found, is_item = _candidates(dataset)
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
    for score, evidence in zip(scores.T, np.abs(contrasts @ standard).T, strict=True):
        # Items helped to make the means. This turns a correlation into its mean over the draws.
        shrinkage = min(score.std(), 1)
        evidence[is_item] *= shrinkage
        sizes = {}
        for place in np.argsort(-evidence)[: (evidence > limit).sum()]:
            known = ~np.isnan(values := found[place][2])
            sizes[place] = shrinkage * np.corrcoef(values[known], score[known])[0, 1]
        result.append(_strongest(found, sizes))
    return result


def associated_within_groups(
    dataset: Dataset, scores: np.ndarray, local: int, rng: np.random.Generator
) -> list[dict[Hashable, float]]:
    """The same within groups, for ``scores`` that are centred in each. So are the shuffles.

    The last ``local`` factors have another sign in each group. Theirs is the root of the share that
    a column explains with a slope for each group, less what such slopes explain by chance.
    """
    found, is_item = _candidates(dataset)
    shape, unsigned = (len(found), scores.shape[1]), slice(scores.shape[1] - local, None)
    # The first entry is the data's own, and the shuffles follow.
    totals = np.zeros((1 + _PERMUTATIONS, *shape))
    of_column, of_score = np.zeros((len(found), 1)), np.zeros(shape)
    for members in dataset.pairs.members():
        x = np.reshape([values[members] for *_, values in found], (-1, len(members))).astype(float)
        known = ~np.isnan(x)
        mean = np.nansum(x, axis=1) / np.maximum(known.sum(axis=1), 1)
        x = np.nan_to_num(x - mean[:, None])
        squares = np.vecdot(x, x)[:, None]
        order = np.tile(members, (len(totals), 1))
        order[1:] = rng.permuted(order[1:], axis=1)
        products = x @ scores[order]
        products[..., unsigned] **= 2
        products[..., unsigned] /= np.where(squares > 0, squares, 1)
        totals += products
        of_column += squares
        of_score += known @ scores[members] ** 2

    chance, shrinkage = totals[1:].mean(axis=0), np.minimum(scores.std(axis=0), 1)
    size = totals[0] / np.sqrt(of_column * of_score).clip(1e-12)
    size[:, unsigned] = np.sqrt(
        ((totals[0] - chance) / (of_score - chance).clip(1e-12)).clip(0, 1)[:, unsigned]
    )
    evidence = (totals - chance) / totals[1:].std(axis=0).clip(1e-6)
    evidence[..., : unsigned.start] = np.abs(evidence[..., : unsigned.start])
    best = evidence[1:].max(axis=(1, 2), initial=0)
    limit = np.quantile(best, 1 - _FALSE_ALARMS, method="higher")
    evidence[0, is_item] *= shrinkage
    return [
        _strongest(found, {x: sizes[x] for x in np.argsort(-own)[: (own > limit).sum()]})
        for own, sizes in zip(evidence[0].T, (size * shrinkage).T, strict=True)
    ]


def _candidates(dataset: Dataset) -> tuple[list[_Contrast], np.ndarray]:
    """Every contrast of every column, and whether each is of an item."""
    by_item = [item_column(dataset, number) for number in range(len(dataset.items))]
    found = [
        (number, label, values)
        for number, column in enumerate([*by_item, *_unmodelled(dataset)])
        for label, values in _contrasts(column, may_be_codes=number >= len(by_item))
    ]
    size = 8 * len(found) * len(dataset.nodes)
    require_memory(size, "The table of the data's columns", "Fit with fewer columns in data.")
    return found, np.array([number < len(by_item) for number, *_ in found], bool)


def _strongest(found: list[_Contrast], sizes: dict[int, float]) -> dict[Hashable, float]:
    """The largest of these contrasts' correlations. A column counts once, by its first."""
    by_column: dict[int, tuple[Hashable, float]] = {}
    for place, size in sizes.items():
        number, label, _ = found[place]
        by_column.setdefault(number, (label, round(float(size), 2)))
    return dict(sorted(by_column.values(), key=lambda entry: -abs(entry[1]))[:_MOST_SHOWN])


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
    passed_over |= {dataset.groups.column} if dataset.groups else set()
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
    if not dataset.relations:
        return False
    codes, found = distinct(column)
    named = np.append(ids.get_indexer_for([fold(value) for value in found]), -1)[codes]
    rows = np.flatnonzero(named >= 0)
    if len(set(named[rows])) < 2 * _FEWEST_PEOPLE:
        return False
    ties = (network.ties for network in dataset.relations)
    return any(each[rows, named[rows]].mean() > each.mean() + 0.25 for each in ties)
