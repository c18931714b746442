"""Turn arrays of draws into labelled tables."""

from numbers import Real

import numpy as np
import pandas as pd


def require_interval(interval: float) -> None:
    if not (isinstance(interval, Real) and 0 < interval < 1):
        raise ValueError(f"interval must lie between 0 and 1, such as 0.9, not {interval!r}.")


def describe(values: np.ndarray, index: pd.Index, interval: float) -> pd.DataFrame:
    """Mean, standard deviation and equal-tailed interval of ``values``, shaped (draw, row)."""
    require_interval(interval)
    lower, upper = np.quantile(values, [(1 - interval) / 2, (1 + interval) / 2], axis=0)
    columns = {
        "mean": values.mean(axis=0, dtype=float),
        "sd": values.std(axis=0, dtype=float),
        "lower": lower,
        "upper": upper,
    }
    return pd.DataFrame(columns, index=index, dtype=float)


def summarise(
    values: np.ndarray, rows: pd.Index, columns: pd.Index, interval: float | None = None
) -> pd.DataFrame:
    """A wide table of the means of (draw, row, column), or a long one with intervals."""
    if interval is None:
        return pd.DataFrame(values.mean(axis=0, dtype=float), index=rows, columns=columns)
    index = pd.MultiIndex.from_product([rows.to_flat_index(), columns])
    index.names = [rows.name, columns.name]
    return describe(values.reshape(len(values), len(index)), index, interval)


def label_index(labels: list, name: str) -> pd.Index:
    """An index of users' labels, in which a tuple stays one label."""
    return pd.Index(labels, name=name, tupleize_cols=False)


def level_index(rows: list[tuple], names: list[str], level: int) -> pd.MultiIndex:
    """An index whose field ``level`` holds the levels of several items.

    pandas takes True and 1 for one label and shows the first, so beside numbers True becomes 1.
    """
    index = pd.MultiIndex.from_tuples(rows, names=names)
    if {bool} < {type(row[level]) for row in rows if row[level] in (0, 1)}:
        labels = [int(label) if label in (0, 1) else label for label in index.levels[level]]
        return index.set_levels(pd.Index(labels, dtype=object), level=level)
    return index
