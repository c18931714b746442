"""Readers that turn one column into numbers or level indices.

Each takes the column and its declared levels, if any. It returns floats, with NaN for no answer,
and the labels of the levels, which are empty for numbers.
"""

import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from jlsm.core.limits import require_within
from jlsm.inputs.labels import clean, distinct, fold, listing
from jlsm.inputs.tables.polarity import order_two_labels

Coded = tuple[np.ndarray, tuple[Any, ...]]

MISSING_MARKS = {"na", "n/a", "#n/a", "nan", "<na>", "null", "#null!", ".", "-", "?"}
_WITH_COMMA = re.compile(r"[+-]?[\d. ]*,[\d,.]+")
_TIME = re.compile(r"(\d{1,4}[-/.]\d\d?[-/.]\d{1,4}|-?\d+ days?)([ T,].*)?")
# Up to this many values of any kind may be meant as categories.
FEW_LEVELS = 10
_OR_MISSING = "If a value means no answer, list it in missing_values."
_MEASURED = "gaussian() or continuous()"
_DECLARE = f"Correct the value, or declare it in levels=. {_OR_MISSING}"


def read_numbers(column: pd.Series, levels: Sequence[Any] | None = None) -> Coded:
    """Read finite numbers."""
    if levels is not None:
        raise ValueError(
            f"Column {column.name!r} is read as numbers, which have no levels. "
            "Remove levels=, or use ordinal()."
        )
    if column.dtype.kind in "biuf":
        values = column.to_numpy(dtype=float, na_value=np.nan, copy=True)
    else:
        codes, found = _cleaned(column)
        if text := _text(found):
            refuse_commas(column, text)
            refuse_times(column, text)
            raise ValueError(
                f"Column {column.name!r} must hold numbers, but has {listing(text)}. {_OR_MISSING} "
                "Categories go in binary(), ordinal() or nominal()."
            )
        values = np.array([*found, None], dtype=float)[codes]
    _refuse_infinite(column, values)
    return values, ()


def read_counts(column: pd.Series, levels: Sequence[Any] | None = None) -> Coded:
    """Read whole numbers from zero up."""
    values, _ = read_numbers(column, levels)
    wrong = np.unique(values[(values < 0) | (values % 1 > 0)])
    if wrong.size:
        raise ValueError(
            f"Column {column.name!r} must hold counts (0, 1, 2, ...), but has "
            f"{listing(map(clean, wrong))}. {_OR_MISSING} Otherwise use {_MEASURED}."
        )
    return values, ()


def read_two_levels(column: pd.Series, levels: Sequence[Any] | None = None) -> Coded:
    """Read two values. The larger, the affirming, or else the later one is level 1."""
    if levels is not None and len(levels) != 2:
        raise ValueError(
            f"Column {column.name!r} is binary, so levels= needs two values, not {len(levels)}."
        )
    if levels is None:
        levels = _levels_in_use(column)
        if len(levels) > 2:
            raise ValueError(
                f"Column {column.name!r} is binary, but has {len(levels):,} values: "
                f"{listing(levels)}. {_OR_MISSING} Otherwise use ordinal() or nominal()."
            )
        if len(levels) == 1 and len(_categories(column)) == 2:
            levels = _categories(column)
        if len(levels) == 2:
            levels = order_two_labels(column, levels) if _text(levels) else sorted(levels)
    return code_levels(column, levels)


def read_ordered_levels(column: pd.Series, levels: Sequence[Any] | None = None) -> Coded:
    """Read levels in their declared order, or numbers in rising order."""
    if levels is None and getattr(column.dtype, "ordered", False):
        levels = _categories(column)
    if levels is None:
        levels = _levels_in_use(column)
        if text := _text(levels):
            refuse_commas(column, text)
            raise ValueError(
                f"Column {column.name!r} has text labels with no order: {listing(text)}. Give "
                "the order, lowest first, as in ordinal(x, levels=['never', 'often']), or as an "
                f"ordered Categorical. {_OR_MISSING}"
            )
        levels = sorted(levels)
        _refuse_continuous(column, levels, most_whole=20)
    return code_levels(column, levels)


def read_unordered_levels(column: pd.Series, levels: Sequence[Any] | None = None) -> Coded:
    """Read categories, which are listed in an order that the rows do not affect."""
    if levels is None:
        levels = _levels_in_use(column)
        if not _text(levels):
            _refuse_continuous(column, levels, most_whole=np.inf)
        elif not _categories(column):
            _refuse_free_text(column, levels)
    return code_levels(column, levels)


def read_groups(column: pd.Series, levels: Sequence[Any] | None = None) -> Coded:
    """Read any number of groups, such as classrooms."""
    return _code(column, _levels_in_use(column) if levels is None else levels)


def code_levels(column: pd.Series, levels: Sequence[Any], advice: str = _DECLARE) -> Coded:
    """Code a column by the given levels, and refuse any other value."""
    require_within(len(levels), "levels", f"Column {column.name!r}", f"Merge, or use {_MEASURED}.")
    return _code(column, [clean(level) for level in levels], advice)


def level_key(levels: Sequence[Any]) -> Callable[[Any], Any]:
    """How values are compared with levels: in any case, unless case tells levels apart."""
    return fold if len({fold(level) for level in levels}) == len(levels) else clean


def refuse_commas(column: pd.Series, text: Sequence[str]) -> None:
    """Refuse numbers that a comma left as text: 1,234 has two readings."""
    if numbers := [value for value in text if _WITH_COMMA.fullmatch(value)]:
        raise ValueError(
            f"Column {column.name!r} has numbers with a comma, such as {numbers[0]!r}, which "
            "pandas left as text. Read the file with decimal=',' if that is a decimal comma, or "
            "with thousands=','."
        )


def refuse_times(column: pd.Series, text: Sequence[str]) -> None:
    """Refuse dates and durations, whose unit only the user can choose."""
    if text and all(map(_TIME.fullmatch, text)):
        raise ValueError(
            f"Column {column.name!r} holds dates or durations, such as {text[0]!r}. Turn them into "
            "numbers in a unit of your choice, such as age in years, or into a Categorical if each "
            "is a group."
        )


def _code(column: pd.Series, levels: Sequence[Any], advice: str = _DECLARE) -> Coded:
    key = level_key(levels)
    place: dict[Any, float] = {key(level): index for index, level in enumerate(levels)}
    if len(place) < len(levels) or None in place:
        raise ValueError(
            f"The levels of column {column.name!r} repeat a value or have a blank one: "
            f"{listing(levels)}. List each level once."
        )
    place[None] = np.nan
    codes, found = _cleaned(column)
    if unknown := [value for value in found if key(value) not in place]:
        raise ValueError(
            f"Column {column.name!r} has {listing(unknown)}, but its levels are "
            f"{listing(levels)}. {advice}"
        )
    return np.array([*(place[key(value)] for value in found), np.nan])[codes], tuple(levels)


def _cleaned(column: pd.Series) -> tuple[np.ndarray, list[Any]]:
    codes, found = distinct(column)
    return codes, [clean(value) for value in found]


def _text(values: Sequence[Any]) -> list[str]:
    return [value for value in values if isinstance(value, str)]


def _categories(column: pd.Series) -> list[Any]:
    """The distinct categories of a Categorical, in its order. Other columns have none."""
    if not isinstance(column.dtype, pd.CategoricalDtype):
        return []
    by_key = {fold(category): clean(category) for category in column.cat.categories}
    return [label for label in by_key.values() if label is not None]


def _levels_in_use(column: pd.Series) -> list[Any]:
    """The commonest spelling of each value: in a Categorical's order, or else sorted."""
    codes, found = _cleaned(column)
    uses = np.bincount(codes[codes >= 0], minlength=len(found)).tolist()
    # Of equally common spellings the plainest wins, whatever the order of the rows.
    rank = [(n, -len(ascii(v)), str(v), v) for n, v in zip(uses, found, strict=True)]
    spelling = {fold(v): v for *_, v in sorted(rank, key=lambda r: r[:3]) if v is not None}
    _refuse_infinite(column, np.array([key for key in spelling if isinstance(key, float)]))
    if categories := _categories(column):
        return [spelling[key] for key in map(fold, categories) if key in spelling]
    if marks := [label for key, label in spelling.items() if key in MISSING_MARKS]:
        raise ValueError(
            f"Column {column.name!r} has {listing(marks)}, which may mean no answer. If so, list "
            "it in missing_values. If it is a real level, make the column a Categorical."
        )
    return [spelling[key] for key in sorted(spelling, key=lambda k: (isinstance(k, str), k))]


def _refuse_infinite(column: pd.Series, values: np.ndarray) -> None:
    if np.isinf(values).any():
        raise ValueError(
            f"Column {column.name!r} has infinite values, as the log of 0 or a division by 0 "
            "gives. Correct them, or replace them with NaN."
        )


def _refuse_free_text(column: pd.Series, levels: Sequence[Any]) -> None:
    unshared = (pd.Series(_code(column, levels)[0]).value_counts() == 1).sum()
    if unshared > max(FEW_LEVELS, len(levels) / 2):
        raise ValueError(
            f"Column {column.name!r} has {unshared:,} values that only one person has, among "
            f"{listing(levels, most=3)}, so it does not look like categories. Turn it into numbers "
            "or merge its values. If each is a category, make the column a Categorical."
        )


def _refuse_continuous(column: pd.Series, levels: Sequence[Any], most_whole: float) -> None:
    halves = all(2 * level % 1 == 0 for level in levels)
    if len(levels) > (most_whole if halves else 10):
        raise ValueError(
            f"Column {column.name!r} has {len(levels):,} distinct numbers, so it looks continuous. "
            f"Use count(), {_MEASURED}. If each number is a category, declare them in levels=."
        )


# By what a family says that its columns hold.
READERS = {
    "numbers": read_numbers,
    "counts": read_counts,
    "two levels": read_two_levels,
    "ordered levels": read_ordered_levels,
    "unordered levels": read_unordered_levels,
}
