"""Nomination forms, with one row a person and one column a nomination, become nominations."""

import re
from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from jlsm.inputs.formula import Term
from jlsm.inputs.labels import is_blank, listing, plain
from jlsm.inputs.names import Names
from jlsm.inputs.networks.edge_lists import named_ends
from jlsm.inputs.networks.layouts import has_two_series, mark_columns
from jlsm.inputs.networks.matrices import is_matrix
from jlsm.inputs.networks.nominations import Nominations
from jlsm.inputs.tables.ids import stack_ids
from jlsm.inputs.tables.missing import MissingCodes, blank_out
from jlsm.inputs.tables.table import Table

_FILE_NAME = re.compile(r".*\.(csv|tsv|txt|xlsx?|dat|dta|sav|net|gml|graphml)", re.IGNORECASE)


def names_columns(network: Any) -> bool:
    """Whether ``network`` is a pattern, or a list of names, of columns of ``data``."""
    if isinstance(network, str):
        return not _FILE_NAME.fullmatch(network)
    listed = isinstance(network, list | tuple | pd.Index) and len(network) > 0
    return listed and all(isinstance(name, str) for name in network)


def nomination_columns(network: Any, data: pd.DataFrame, *reserved: Hashable) -> list[Hashable]:
    """The columns of ``data`` that ``network`` names. A pattern passes over the ``reserved``."""
    names, patterns = Names(data.columns), [network] if isinstance(network, str) else network
    found = (
        names.match(Term("network", pattern, True), "network", reserved) for pattern in patterns
    )
    return list(dict.fromkeys(label for labels in found for label in labels))


def is_cut_from(data: Any, network: Any) -> bool:
    """Whether ``network`` is some columns of ``data``, without the one that says who nominates."""
    if not (isinstance(network, pd.DataFrame) and isinstance(data, pd.DataFrame)):
        return False
    if network.empty or not names_columns(network.columns) or named_ends(network):
        return False
    same = all(
        name in data.columns and column.equals(data[name]) for name, column in network.items()
    )
    return same and not network.iloc[:, 0].is_unique and not is_matrix(network)


def read_form_in(table: Table, network: Any, fitted: pd.Index | None = None) -> Nominations:
    """Read the nominations that stand in the table of answers."""
    columns = nomination_columns(network, table.frame, table.id, table.group)
    if table.item is None:
        form = table.frame[columns].set_axis(table.nodes)
    else:
        form = table.frame[[table.id, *columns]].drop_duplicates().set_index(table.id)
    # A pattern may also catch friendliness, or a second wave. Names in a list are meant.
    if isinstance(network, str) and network not in table.columns:
        marks = mark_columns(form, table.nodes, table.missing, fitted)
        odd = [name for name, mark in marks.items() if mark == "low"]
        if odd or has_two_series(columns):
            problem = f"{listing(odd)} does not seem to hold ids" if odd else "they form two series"
            raise ValueError(
                f"network={network!r} matches {listing(columns)}, but {problem}. Narrow the "
                "pattern to the nominations of one relation, or list the columns by name, as in "
                f"network={[plain(name) for name in columns if name not in odd][:2]}."
            )
    return read_form(form, table.missing)


def read_form(form: pd.DataFrame, missing: MissingCodes) -> Nominations:
    """Read nomination columns whose index holds those who nominate."""
    kept = [blank_out(column, missing.of(name)) for name, column in form.items()]
    places, ids = stack_ids([pd.Series(form.index.to_flat_index()), *kept])
    sender, named = places[0], places[1:]
    if (lost := (sender < 0) & (named >= 0).any(axis=0)).any():
        raise ValueError(
            f"network has nominations but no id in rows {listing(np.flatnonzero(lost))}, counting "
            "from 0. Fill it in, or drop the rows."
        )
    _refuse_filler(form, named, ids)
    coded = (named < 0) & ~np.array([is_blank(column) for _, column in form.items()])
    codes = pd.unique(form.to_numpy(dtype=object).T[coded]) if missing.everywhere else ()
    slot, row = np.nonzero(named >= 0)
    return Nominations(
        "nomination form",
        ids,
        np.array([sender[row], named[slot, row]]),
        respondents=sender[sender >= 0],
        declined=np.setdiff1d(sender[coded.any(axis=0)], [-1, *sender[row]]),
        codes=tuple(codes),
        columns=tuple(form.columns),
        notes=(f"Nominations are read from the columns {listing(form.columns)}.",),
    )


def _refuse_filler(form: pd.DataFrame, named: np.ndarray, ids: pd.Index) -> None:
    """Refuse a value such as 0 that fills unused slots, and may be somebody's id too."""
    ordered = np.sort(named, axis=0)
    twice = (ordered[1:] == ordered[:-1]) & (ordered[1:] >= 0)
    rows = np.bincount(np.where(twice, ordered[1:], -1).max(axis=0, initial=-1) + 1)[1:]
    if rows.max(initial=0) >= max(3, len(form) / 50):
        filler = plain(ids[rows.argmax()])
        raise ValueError(
            f"{rows.max():,} people name {filler!r} more than once in {listing(form.columns)}. If "
            "it fills unused slots, list it in missing_values. If it is a person, blank the "
            "repeats."
        )
