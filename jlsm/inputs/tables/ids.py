"""Node ids, and how ids from different sources are matched."""

import re
from collections.abc import Hashable
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from jlsm.core.limits import require_within
from jlsm.inputs.labels import distinct, fold, is_blank, listing, plain, tidy
from jlsm.inputs.names import Names

_WHOLE = re.compile(r"(0|-?[1-9]\d{0,99})(\.0+)?")
_SUMMARIES = ("total", "totals", "grand total", "sum", "mean", "average")
_EXACT_IN_A_FLOAT = 2**53


def id_key(value: Any) -> Hashable:
    """A key under which 7, 7.0, "7" and "7 " are one id."""
    if isinstance(value, tuple):
        return tuple(map(id_key, value))
    value = plain(value)
    if isinstance(value, float) and value.is_integer():
        if abs(value) >= _EXACT_IN_A_FLOAT:
            raise ValueError(
                f"The id {value!r} is too long for a float, and has lost digits. Read the ids as "
                "text, with dtype=str."
            )
        return int(value)
    if type(value) is int:
        return value
    text = tidy(value)
    whole = _WHOLE.fullmatch(text)
    return int(whole.group(1)) if whole else text


def _loose_key(key: Hashable) -> Hashable:
    """A key that also ignores letter case and leading zeros."""
    loose = fold(key) if isinstance(key, str) else key
    return str(loose) if isinstance(loose, bool) else loose


def as_index(labels: Any) -> pd.Index:
    """Labels as a flat index, with their types unchanged."""
    labels = list(labels)
    mixed = len({type(label) for label in labels}) != 1
    return pd.Index(labels, dtype=object if mixed else None, tupleize_cols=False)


def group_ids(ids: pd.Series | pd.Index) -> tuple[np.ndarray, pd.Index]:
    """Each entry's place among the distinct ids (-1 if blank), and those ids as first written."""
    if isinstance(ids, pd.MultiIndex):
        ids = ids.to_flat_index()
    if ids.dtype.kind in "iu":
        codes, numbers = pd.factorize(ids)
        return codes, pd.Index(np.asarray(numbers), name=ids.name)
    codes, found = distinct(ids)
    place: dict[Hashable, int] = {"": -1}
    labels: list[Any] = []
    places = []
    for label in found:
        key = id_key(label)
        if key not in place:
            place[key] = len(labels)
            # One empty row makes pandas read whole numbers as floats.
            labels.append(key if isinstance(label, float) and isinstance(key, int) else label)
        places.append(place[key])
    return np.array([*places, -1])[codes], as_index(labels).rename(ids.name)


def stack_ids(columns: list[pd.Series]) -> tuple[np.ndarray, pd.Index]:
    """``group_ids`` over columns of one length, with the places shaped (column, row)."""
    if len({column.dtype for column in columns}) > 1:
        # As objects, so that integers beside floats keep all their digits.
        columns = [column.astype(object) for column in columns]
    codes, ids = group_ids(pd.concat(columns, ignore_index=True).rename(None))
    return codes.reshape(len(columns), -1), ids


class Roster:
    """Distinct ids, among which other ids are looked up."""

    def __init__(self, ids: pd.Index) -> None:
        self.ids = ids

    @cached_property
    def _exact(self) -> dict[Hashable, int]:
        return {id_key(label): place for place, label in enumerate(self.ids)}

    @cached_property
    def _loose(self) -> dict[Hashable, int]:
        places: dict[Hashable, int] = {}
        for key, place in self._exact.items():
            loose = _loose_key(key)
            places[loose] = -1 if loose in places else place
        return places

    def look_alikes(self) -> list[Any]:
        """The ids that differ from another only in case or leading zeros."""
        return [self.ids[at] for key, at in self._exact.items() if self._loose[_loose_key(key)] < 0]

    def locate(self, ids: pd.Series | pd.Index) -> np.ndarray:
        """The place of each id, or -1. Case and leading zeros matter only to tell ids apart."""
        codes, found = group_ids(ids)
        if found.dtype == self.ids.dtype == np.int64:
            return np.append(self.ids.get_indexer(found), -1)[codes]
        places = [
            self._exact[key] if key in self._exact else self._loose.get(_loose_key(key), -1)
            for key in map(id_key, found)
        ]
        return np.array([*places, -1])[codes]

    def require(self, ids: pd.Series | pd.Index, source: str, home: str) -> np.ndarray:
        """The place of each id of ``source``, all of which must be in ``home``."""
        places = self.locate(ids)
        if (places < 0).any():
            strangers = group_ids(ids[places < 0])[1]
            raise ValueError(
                f"{source} names ids that are not in {home}: {listing(strangers)}. "
                f"The ids there are {listing(self.ids[:4])}, and so on. Correct or remove them."
            )
        return places


def is_among(labels: pd.Series | pd.Index, ids: pd.Series | pd.Index) -> np.ndarray:
    """Which labels are among ``ids``, which may repeat."""
    return Roster(group_ids(ids)[1]).locate(labels) >= 0


def require_table(data: Any) -> None:
    """Refuse anything but a DataFrame with one level of column names."""
    if not isinstance(data, pd.DataFrame):
        raise TypeError(
            f"data must be a pandas DataFrame, not {type(data).__name__}. Read a file with "
            "pandas.read_csv, or wrap an array in pandas.DataFrame."
        )
    if isinstance(data.columns, pd.MultiIndex):
        raise ValueError("data has several levels of column names. Flatten them to one name each.")


def find_id_column(data: pd.DataFrame, name: Hashable) -> Hashable:
    """The label of the id column, or None if the ids are in the index."""
    names = Names(data.columns)
    if name is None or (name not in names and name == data.index.name):
        return None
    return names.find(name, "id")


def drop_empty_rows(data: pd.DataFrame, id_column: Hashable) -> pd.DataFrame:
    """The table without rows that hold nothing. Any other row must have an id."""
    ids = data.index.to_flat_index() if id_column is None else data[id_column]
    blank = is_blank(ids)
    if not blank.any():
        return data
    columns = (column for _, column in data[blank].items() if column.notna().any())
    filled = ~np.all([blank[blank], *map(is_blank, columns)], axis=0)
    if filled.any():
        where = "the index" if id_column is None else f"column {id_column!r}"
        raise ValueError(
            f"Some rows of data have values but no id in {where}: rows "
            f"{listing(np.flatnonzero(blank)[filled])}, counting from 0. Add ids or drop them."
        )
    return data[~blank]


def read_ids(table: pd.DataFrame, id_column: Hashable) -> pd.Index:
    """The ids of a table with one row a person."""
    require_within(len(table), "people", "data", "Fit a sample, and score the others.")
    codes, ids = group_ids(table.index if id_column is None else table[id_column])
    if len(ids) < len(table):
        where = "the index" if id_column is None else f"column {id_column!r}"
        raise ValueError(
            f"data has duplicated ids in {where}: {listing(ids[np.bincount(codes) > 1])}. Keep one "
            "row a person, or name the right column with id=. For one row an answer, pass item= "
            "and answer=."
        )
    if len(ids) and tidy(ids[-1]).casefold() in _SUMMARIES:
        raise ValueError(
            f"The last row of data is called {ids[-1]!r}, like a spreadsheet's summary. Drop it "
            "or, if it is a node, move it up."
        )
    return ids


def infer_id_column(data: pd.DataFrame, network_ids: pd.Index) -> Hashable:
    """The column that plainly holds a network's ids, or None for the index.

    Row numbers can match a network's ids by chance, one row off, so a rival column is an error.
    """
    if data.index.name is not None or data.index.dtype.kind not in "iu" or network_ids.empty:
        return None
    index_fits = is_among(network_ids, data.index).all()
    called_id = [label for label in data.columns if tidy(label).casefold() == "id"]
    rivals = [
        label
        for label, column in data.items()
        if _share_held(column, network_ids) >= (0.5 if label in called_id else 1)
        and [*map(id_key, column)] != data.index.tolist()
    ]
    if rivals and index_fits:
        raise ValueError(
            f"The network's ids match both the row numbers of data and its column {rivals[0]!r}, "
            f"which differ. Pass id={rivals[0]!r}, or data.rename_axis('node') to use the index."
        )
    if len(called_id) == 1 and not index_fits:
        return called_id[0]
    if rivals:
        raise ValueError(
            f"The network's ids are not in the index of data, but column {rivals[0]!r} has them "
            f"all. Pass id={rivals[0]!r}."
        )
    return None


def _share_held(column: pd.Series, wanted: pd.Index) -> float:
    """The share of the wanted ids that a column has, or 0 if its values repeat."""
    try:
        if not column.head(50).dropna().is_unique:
            return 0
        codes, ids = group_ids(column)
    except Exception:  # Lists, huge floats and objects that cannot be compared are not ids.
        return 0
    unique = len(ids) == (codes >= 0).sum()
    return float((Roster(ids).locate(wanted) >= 0).mean()) if unique else 0
