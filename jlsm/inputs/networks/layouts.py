"""Whether a DataFrame has one row a tie or one column a nomination."""

import re
from collections import Counter
from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from jlsm.inputs.labels import is_blank, listing, tidy
from jlsm.inputs.networks.edge_lists import named_ends
from jlsm.inputs.networks.edge_values import WEIGHTS
from jlsm.inputs.tables.ids import Roster, as_index, group_ids, id_key, stack_ids
from jlsm.inputs.tables.missing import MissingCodes, blank_out

# Fewer entries than this cannot show whether numbers are spread as ids are.
_ENOUGH = 12


def nominees(cells: pd.DataFrame, missing: MissingCodes) -> pd.Index:
    """The ids that nomination columns hold."""
    return stack_ids([blank_out(column, missing.of(name)) for name, column in cells.items()])[1]


def as_form(
    frame: pd.DataFrame, missing: MissingCodes, fitted: pd.Index | None
) -> pd.DataFrame | None:
    """A DataFrame as ``read_form`` takes it, or None if it is an edge list.

    The ``fitted`` nodes may be named though they have no row.
    """
    frame = frame.loc[:, [not tidy(label).startswith("Unnamed: ") for label in frame.columns]]
    stems = _stems(frame.columns)
    if frame.empty or set(stems) & set(WEIGHTS):
        return None
    if ends := named_ends(frame):
        if any(stem != stems[ends[1]] == stem.strip("#_. ") for stem in stems):
            raise _unclear(frame)
        return None
    by_first = frame.iloc[:, 1:].set_axis(pd.Index(frame.iloc[:, 0]))
    if len(stems) > 2 and stems[0] != stems[1] and len(set(stems[1:])) == 1:
        if has_two_series(frame.columns[1:]):
            raise _unclear(frame)
        return by_first

    index = frame.index
    whole = index.dtype.kind in "iu"
    # Row numbers are no ids: by them, nominations could go to the wrong people.
    labelled = not (whole and index.name is None and index.min() == 0)
    grouped = _is_grouped(frame.iloc[:, 0])
    indexed = labelled and not grouped and not by_first.index.equals(index)
    for form in [frame, by_first] if indexed else [by_first]:
        marks = [*_marks_among_senders(form, missing, fitted).values()]
        sure = set(marks) == {"ids"} and not has_two_series(form.columns)
        if form is frame and whole and len(stems) == 2:
            # Edge lists have numbered rows too, but seldom blanks.
            if index.name is None and not nominees(form, missing).isin(index).all():
                continue
            sure = sure and form.isna().any(axis=None)
        if (
            form is by_first
            and marks[1:]
            and (marks[:2] == ["low"] * 2 or _is_grouped(form.iloc[:, 0]))
        ):
            raise _unclear(frame)  # Row numbers, and then an edge list.
        if sure and (len(marks) > 1 or (form is frame and (index.name or not whole))):
            return form
        if marks.count("ids") + marks.count("few") > 1:
            raise _unclear(frame)
    if len(stems) > 1 and not grouped and _lacks_senders(frame, missing):
        raise _unclear(frame)
    return None


def _is_grouped(column: pd.Series) -> bool:
    """Whether equal values come in runs, as the senders of an edge list do."""
    places = pd.factorize(column.head(1000).dropna().astype(str))[0]
    runs = np.count_nonzero(np.diff(places)) + 1
    return bool(len(places) - runs >= 5 and runs <= 1.2 * (places.max() + 1))


def _stems(labels: Any) -> list[str]:
    return [re.sub(r"\d+", "#", tidy(label).casefold()) for label in labels]


def has_two_series(labels: Any) -> bool:
    """Whether names run as friend1, friend2, foe1, foe2 do, or as w1_f1, w1_f2, w2_f1, w2_f2."""
    series = sum(count > 1 for count in Counter(_stems(labels)).values())
    numbers = zip(*(re.findall(r"\d+", tidy(label)) for label in labels), strict=False)
    return series > 1 or sum(1 < len(set(place)) < len(labels) for place in numbers) > 1


def _marks_among_senders(
    form: pd.DataFrame, missing: MissingCodes, fitted: pd.Index | None
) -> dict[Hashable, str]:
    """The marks, or none unless the index has one row a person, but for a few second forms."""
    senders = form.index.to_flat_index().dropna()
    try:
        if form.shape[1] == 0 or senders.nunique() < 0.9 * len(senders):
            return {}
        return mark_columns(form, form.index, missing, fitted)
    except TypeError, ValueError:  # Lists and huge floats are not ids.
        return {}


def _lacks_senders(frame: pd.DataFrame, missing: MissingCodes) -> bool:
    """Whether there is about one row a person, and the columns all seem to be nominations."""
    first, pool = frame.iloc[:, 0], nominees(frame.iloc[:, :2], missing)
    if not 8 <= len(frame) <= 2 * len(pool):
        return False
    # An edge list needs a row without a target only for a node that has no other.
    unfilled = is_blank(frame.iloc[:, 1]) & ~is_blank(first) & first.duplicated(keep=False)
    if unfilled.any() and len(frame) < 1.7 * len(pool):
        return True
    third = mark_columns(frame.iloc[:, 2:3], pool, missing, None, share=0.5)
    return bool({"ids", "few"} & {*third.values()})


def mark_columns(
    form: pd.DataFrame, ids: pd.Index, missing: MissingCodes, fitted: Any, share: float = 0.3
) -> dict[Hashable, str]:
    """What each filled column holds, if at least ``share`` of it is among ``ids`` or ``fitted``.

    It is "ids", or numbers too "few" to judge, or ones that crowd "low" as counts and ratings do.
    """
    everyone = as_index([*ids, *(() if fitted is None else fitted)])
    pool = as_index(map(id_key, group_ids(everyone)[1]))
    numeric = pool.dtype.kind in "iu"
    roster, marks = Roster(pool.sort_values() if numeric else pool), {}
    columns = [blank_out(column, missing.of(name)) for name, column in form.items()]
    places = np.array([roster.locate(column) for column in columns])
    # Nominations in the order of the class list put the lowest ids first.
    steps = np.diff(places, axis=0)[(places[1:] >= 0) & (places[:-1] >= 0)]
    ascending = len(steps) >= _ENOUGH and (steps > 0).all()
    for column, located in zip(columns, places, strict=True):
        found, filled = located[located >= 0], np.count_nonzero(~is_blank(column))
        if not filled:
            continue
        if len(found) < share * filled:
            marks[column.name] = "other"
        elif numeric and len(found) < _ENOUGH:
            marks[column.name] = "ids" if len(form) >= _ENOUGH or len(columns) > 2 else "few"
        elif numeric and not ascending and _crowd(found, len(pool)):
            marks[column.name] = "low"
        else:
            marks[column.name] = "ids"
    return marks


def _crowd(places: np.ndarray, size: int) -> bool:
    varied = len(np.unique(places)) >= min(len(places) / 4, 15)
    return not varied or bool(np.quantile(places, 0.9) < 0.45 * size)


def _unclear(frame: pd.DataFrame) -> ValueError:
    return ValueError(
        f"Cannot tell whether network, with the columns {listing(frame.columns)}, has one row a "
        "tie or one column a nomination. For the first, pass only the two ends, called source and "
        "target. For the second, pass a column of ids and then only the nominations of one "
        "relation, called friend1, friend2 and so on; or keep them in data, and name them as in "
        "network='friend*'."
    )
