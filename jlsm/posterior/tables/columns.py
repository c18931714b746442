"""The columns of the user's data, modelled or not, as one value a node."""

import numpy as np
import pandas as pd

from jlsm.core.dataset import Dataset
from jlsm.families.items import FAMILIES
from jlsm.inputs.labels import clean, distinct, fold


def item_column(dataset: Dataset, number: int) -> pd.Series:
    """An item's answers as the model read them: numbers, or a Categorical."""
    item, (nodes, answers) = dataset.items[number], dataset.answers.of(number)
    values = np.full(len(dataset.nodes), -1 if item.levels else np.nan)
    values[nodes] = answers
    if not item.levels:
        return pd.Series(values, name=item.name)
    ordered = FAMILIES[item.family].holds == "ordered levels"
    levels = pd.Index(item.levels, dtype=object)
    return pd.Series(pd.Categorical.from_codes(values, levels, ordered), name=item.name)


def numbers_or_levels(column: pd.Series, most_levels: int) -> pd.Series:
    """Many numbers stay numbers. Anything else becomes levels, one for all spellings of a value."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column
    codes, found = distinct(column)
    keys = [fold(value) for value in found]
    spelling = {key: clean(value) for key, value in zip(keys[::-1], found[::-1], strict=True)}
    spelling.pop(None, None)
    numeric = not any(isinstance(key, str) for key in spelling)
    if numeric and len(spelling) > most_levels:
        return pd.Series(np.array([*keys, None], dtype=float)[codes], name=column.name)
    order = {key: n for n, key in enumerate(sorted(spelling, key=None if numeric else str))}
    places = np.array([*(order.get(key, -1) for key in keys), -1])[codes]
    levels = pd.Index([spelling[key] for key in order], dtype=object)
    return pd.Series(pd.Categorical.from_codes(places, levels, numeric), name=column.name)
