"""Arrays of draws as xarray holds them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

# By name: the axes after (chain, draw), and the values.
Variables = dict[str, tuple[tuple[str, ...], np.ndarray]]


def plain_labels(labels: Any) -> np.ndarray:
    """Labels as netCDF can hold them: all numbers, or else distinct texts."""
    labels = list(labels)
    numbers = pd.Index(labels, tupleize_cols=False)
    if numbers.dtype.kind in "iuf":
        return numbers.to_numpy()
    texts = [str(label) for label in labels]
    if len(set(texts)) < len(texts):  # Such as 1 and "1".
        texts = [repr(label) for label in labels]
    return np.array(texts, dtype=object)


def labelled_draws(
    variables: Mapping[str, tuple[tuple[str, ...], np.ndarray]], labels: Any
) -> xr.Dataset:
    """Arrays on the given axes after (chain, draw), without those that are empty."""
    group = xr.Dataset(
        {name: (("chain", "draw", *axes), x) for name, (axes, x) in variables.items() if x.size},
        coords=labels,
    )
    group = group.assign_coords({axis: np.arange(group.sizes[axis]) for axis in ("chain", "draw")})
    return group[list(group.data_vars)]
