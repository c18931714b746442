"""Ratings in long format, for matrix factorisation."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from jlsm.core.dataset import Answers, Dataset, Item
from jlsm.core.limits import require_within
from jlsm.inputs.labels import is_blank, listing, plain
from jlsm.inputs.names import Names
from jlsm.inputs.tables.columns import read_numbers
from jlsm.inputs.tables.ids import Roster, as_index, require_table
from jlsm.inputs.tables.missing import MissingCodes, refuse_undeclared_codes
from jlsm.inputs.tables.table import LongTable


def read_ratings(data: pd.DataFrame, row: Hashable, column: Hashable, value: Hashable) -> Dataset:
    """Read one row a rating. Every distinct ``column`` is a Gaussian item, however few it has."""
    require_table(data)
    columns = {"row": row, "column": column, "value": value}
    table = LongTable(data, columns, MissingCodes.declared(None))
    names = table.items.labels
    require_within(len(names), "items", "data", "Leave out the rarest.")
    values, _ = read_numbers(table.frame[table.answer])
    if np.isnan(values).all() or np.nanmin(values) == np.nanmax(values):
        raise ValueError(f"Column {value!r} is empty or constant, so there is nothing to fit.")
    refuse_undeclared_codes(value, values, (), "If that means no rating, replace it with NaN.")
    rows, start = table.sorted_rows(names)
    rated = ~np.isnan(values[rows])
    start -= np.searchsorted(np.flatnonzero(~rated), start)
    rows = rows[rated]
    answers = Answers(start, table.node_of_row[rows], values[rows])
    items = tuple(Item(plain(name), "gaussian") for name in names)
    reading = table.record() | {"attributes": None, "tie_covariates": None, "ties": None}
    return Dataset(table.nodes, items, answers, table=table.frame.copy(), reading=reading)


def locate_cells(dataset: Dataset, data: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """The node and the item of each row of ``data``, with -1 for one that was not fitted."""
    require_table(data)
    assert dataset.reading is not None
    names = Names(data.columns)
    places = []
    for key, ids in (("id", dataset.nodes), ("item", as_index(i.name for i in dataset.items))):
        column = data[names.find(dataset.reading[key], "The fit")]
        if (blank := is_blank(column)).any():
            raise ValueError(
                f"Column {column.name!r} is blank in rows {listing(data.index[blank])}. Fill it "
                "in, or drop the rows."
            )
        places.append(Roster(ids).locate(column))
    return places[0], places[1]
