"""Predictors of the items and of the ties, made from columns."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from jlsm.core.dataset import Covariate, TieTerm
from jlsm.inputs.answers.items import read_column
from jlsm.inputs.labels import clean, counted, distinct, listing, plain
from jlsm.inputs.tables import columns
from jlsm.inputs.tables.columns import Coded, read_groups, read_numbers, read_unordered_levels
from jlsm.inputs.tables.table import Table

ONE_END = ("sender", "receiver")


def read_covariate(table: Table, name: Hashable, declared: Any, subject: str) -> list[Covariate]:
    """A numeric covariate, or one indicator for each level after the first."""
    values, levels = read_predictor(table, name, _read_numbers_or_levels, declared)
    refuse_constant(subject, values)
    if not levels:
        return [Covariate(str(name), values, plain(name))]
    if unused := [level for code, level in enumerate(levels) if code not in values]:
        raise ValueError(
            f"Nobody has level {listing(unused)} of covariate({name}), so it has no effect to "
            "estimate. Remove it from levels=."
        )
    return [
        Covariate(f"{name}[{level}]", (values == code).astype(float), plain(name), levels, level)
        for code, level in enumerate(levels)
        if code
    ]


def read_tie_terms(table: Table, kind: Any, name: Hashable, directed: bool) -> list[TieTerm]:
    """The tie covariate made from a column, or for one end's category, one for each later level."""
    label = f"{kind}({name})"
    if kind in ONE_END:
        require_direction(kind, name, directed)
        return [
            TieTerm(label + x.label.removeprefix(str(name)), kind, x.values, x.column, x.levels)
            for x in read_covariate(table, name, None, label)
        ]
    values, levels = read_predictor(table, name, read_groups if kind == "same" else read_numbers)
    refuse_constant(label, values)
    if len(levels) == len(values):
        raise ValueError(
            f"No two nodes share a value of {name!r}, so {label} is always 0. Leave it out, or use "
            f"absdiff({name}) for numbers."
        )
    return [TieTerm(label, kind, values, plain(name), levels)]


def require_direction(kind: str, name: Hashable, directed: bool) -> None:
    """Refuse a term of one end of a tie, if the ends are alike."""
    if kind in ONE_END and not directed:
        raise ValueError(
            f"{kind}({name}) needs directed ties, and these are undirected. Use sum({name}) for "
            "the effect on either end, with 0 and 1 for two categories, or model directed ties."
        )


def level_of(like: Covariate | TieTerm) -> Any:
    """The level that an indicator stands for. A tie term has it only in its label."""
    if isinstance(like, Covariate):
        return like.level
    return next(level for level in like.levels if like.label.endswith(f")[{level}]"))


def read_predictor(table: Table, name: Hashable, read: Any, levels: Any = None) -> Coded:
    """Read a person-level column that may have no missing values."""
    values, levels = read_column(table.person_column(name), table.missing.of(name), read, levels)
    refuse_gaps(table, name, values)
    return values, levels


def refuse_gaps(table: Table, name: Hashable, values: np.ndarray) -> None:
    """Refuse a covariate that is missing for anyone."""
    if (gaps := np.isnan(values)).any():
        raise ValueError(
            f"The covariate {name!r} is missing for {counted(int(gaps.sum()), 'node')}: "
            f"{listing(table.nodes[gaps], most=20)}. Fill it in, drop those rows, or model the "
            "column as an item, which may have missing answers."
        )


def _read_numbers_or_levels(column: pd.Series, levels: Any) -> Coded:
    if levels is not None or isinstance(column.dtype, pd.CategoricalDtype):
        return read_unordered_levels(column, levels)
    if column.dtype.kind in "iuf":
        return read_numbers(column)
    found = [value for value in map(clean, distinct(column)[1]) if value is not None]
    text = [value for value in found if isinstance(value, str | bool)]
    words = [value for value in text if isinstance(value, str)]
    columns.refuse_commas(column, words)
    if len(words) > columns.FEW_LEVELS:
        columns.refuse_times(column, words)
    if text and len(text) < len(found):
        raise ValueError(
            f"The covariate {column.name!r} mixes numbers with {listing(text)}. Correct those "
            "values or, if all are categories, make the column a Categorical."
        )
    return read_unordered_levels(column) if text else read_numbers(column)


def refuse_constant(label: str, values: np.ndarray) -> None:
    if np.ptp(values) == 0:
        raise ValueError(f"{label} is constant, so it has no effect to estimate. Leave it out.")
