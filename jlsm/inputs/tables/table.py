"""Wide and long tables, behind one way to reach their items and person-level columns."""

import re
from collections.abc import Hashable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from jlsm.core.limits import require_within
from jlsm.inputs.labels import distinct, fold, is_blank, listing, plain, tidy
from jlsm.inputs.names import Names
from jlsm.inputs.tables.ids import Roster, drop_empty_rows, group_ids, read_ids
from jlsm.inputs.tables.missing import MissingCodes, blank_out

_ID_NAME = re.compile(r"id|unnamed: \d+", re.IGNORECASE)


class Table:
    """A table with one row a person. ``frame`` is the table without its empty rows."""

    item: Hashable = None
    answer: Hashable = None
    #: The column of groups.
    group: Hashable = None

    def __init__(self, data: pd.DataFrame, id_column: Hashable, missing: MissingCodes) -> None:
        self.frame = drop_empty_rows(data, id_column)
        self.id, self.missing = id_column, missing
        self.columns = self.items = Names(data.columns)
        self.nodes = self._read_nodes()

    def _read_nodes(self) -> pd.Index:
        return read_ids(self.frame, self.id)

    def item_columns(self, names: Sequence[Hashable]) -> Iterator[tuple[np.ndarray, pd.Series]]:
        """For each item, the nodes that have a cell for it, in order, and those cells."""
        everyone = np.arange(len(self.nodes))
        return ((everyone, self.frame[name]) for name in names)

    def item_codes(self, name: Hashable) -> list[Any] | None:
        """The codes that mean no answer to an item."""
        return self.missing.of(name, self.answer)

    def person_column(self, name: Hashable) -> pd.Series:
        """A column with one value a node."""
        return self.frame[name]

    def reserved(self) -> set[Hashable]:
        """The columns that patterns pass over: ids, groups, a saved index, the long format's."""
        ids = [name for name in self.columns.labels if _ID_NAME.fullmatch(tidy(name))]
        return {self.id, self.group, self.item, self.answer, *ids}

    def record(self) -> dict[str, Any]:
        """What new data must be read with."""
        columns = {"id": plain(self.id), "item": plain(self.item), "answer": plain(self.answer)}
        return columns | {"groups": plain(self.group)} | self.missing.record()


class LongTable(Table):
    """A table with one row an answer. People and items come in order of first appearance."""

    def __init__(
        self, data: pd.DataFrame, columns: dict[str, Hashable], missing: MissingCodes
    ) -> None:
        """``columns`` maps the user's three arguments to the person, item and answer columns."""
        names = Names(data.columns)
        found = [names.find(name, argument) for argument, name in columns.items()]
        if len(set(found)) < 3:
            raise ValueError(f"{', '.join(columns)} must name three different columns of data.")
        person, self.item, self.answer = found
        super().__init__(data, person, missing)
        self.item_of_row, self.item_ids = group_ids(self.frame[self.item])
        self.items = Names(self.item_ids, f"{self.item!r} value")
        unnamed = np.flatnonzero(self.item_of_row < 0)
        if (lost := ~is_blank(self.frame[self.answer].iloc[unnamed])).any():
            raise ValueError(
                f"data has an answer but no {self.item!r} in rows "
                f"{listing(self.frame.index[unnamed[lost]])}. Fill it in, or drop the rows."
            )
        if alike := Roster(self.item_ids).look_alikes():
            raise ValueError(
                f"Column {self.item!r} has values that differ only in case or leading zeros: "
                f"{listing(alike)}. Spell each item one way, and different items differently."
            )

    def _read_nodes(self) -> pd.Index:
        self.node_of_row, nodes = group_ids(self.frame[self.id])
        require_within(len(nodes), "people", "data", "Fit a sample, and score the others.")
        return nodes

    def places_of(self, names: Sequence[Hashable]) -> np.ndarray:
        """The places of these items in ``item_ids``."""
        place = {name: at for at, name in enumerate(self.items.labels)}
        return np.array([place[name] for name in names], dtype=np.int64)

    def sorted_rows(self, names: Sequence[Hashable]) -> tuple[np.ndarray, np.ndarray]:
        """The rows of these items, by item and then by node, and where each item's rows start."""
        rank = np.full(len(self.item_ids) + 1, len(names))
        rank[self.places_of(names)] = np.arange(len(names))
        cell = rank[self.item_of_row]
        start = np.append(0, np.bincount(cell, minlength=len(names) + 1)[:-1].cumsum())
        cell *= len(self.nodes)
        cell += self.node_of_row
        rows = np.argsort(cell)[: start[-1]]
        cell = cell[rows]
        if (repeated := np.unique(cell[1:][cell[1:] == cell[:-1]])).size:
            item, node = np.divmod(repeated[:5], len(self.nodes))
            pairs = [
                (plain(self.nodes[i]), plain(names[j])) for i, j in zip(node, item, strict=True)
            ]
            raise ValueError(
                f"data repeats {len(repeated):,} of its ({self.id}, {self.item}) pairs, such as "
                f"{listing(pairs)}. Keep one row for each, as with drop_duplicates."
            )
        return rows, start

    def item_columns(self, names: Sequence[Hashable]) -> Iterator[tuple[np.ndarray, pd.Series]]:
        rows, start = self.sorted_rows(names)
        nodes, cells = self.node_of_row[rows], self.frame[self.answer].array.take(rows)
        for name, first, last in zip(names, start, start[1:], strict=False):
            yield nodes[first:last], pd.Series(cells[first:last], name=name, copy=False)

    def person_column(self, name: Hashable) -> pd.Series:
        """Each person's one value, which may be left blank in some of their rows."""
        column = blank_out(self.frame[name], self.missing.of(name))
        codes, found = distinct(column)
        keys = pd.Series([*map(fold, found), None], dtype=object)
        meaning = pd.factorize(keys)[0][codes]
        filled = np.flatnonzero(meaning >= 0)
        row = np.empty(len(self.nodes), dtype=np.int64)
        row[self.node_of_row] = np.arange(len(column))
        row[self.node_of_row[filled]] = filled
        differs = (meaning >= 0) & (meaning != meaning[row][self.node_of_row])
        if differs.any():
            raise ValueError(
                f"Column {name!r} must have one value a person, but varies within "
                f"{listing(self.nodes[np.unique(self.node_of_row[differs])])}. Correct it, or "
                "leave it out."
            )
        return column.iloc[row]


def reopen(data: pd.DataFrame, reading: dict[str, Any]) -> Table:
    """A table, opened as a fitted one was. It is wide unless it has the long format's items."""
    names, missing = Names(data.columns), MissingCodes.recorded(reading)
    table: Table
    if reading["item"] is not None and reading["item"] in names:
        table = LongTable(data, {key: reading[key] for key in ("id", "item", "answer")}, missing)
    else:
        has_ids = reading["id"] is not None and reading["id"] in names
        table = Table(data, names.find(reading["id"], "id") if has_ids else None, missing)
    table.group = reading.get("groups")
    return table
