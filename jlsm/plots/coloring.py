"""Colour the nodes of the map by one of their attributes."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import Normalize, to_rgba_array
from matplotlib.lines import Line2D

from jlsm.core.dataset import Dataset
from jlsm.inputs.labels import listing
from jlsm.inputs.reading import node_column
from jlsm.inputs.tables.missing import MissingCodes, blank_out
from jlsm.plots.style import BLUE, GREY, PALETTE, colors, label, labels
from jlsm.posterior.tables.columns import item_column, numbers_or_levels

MISSING = "(missing)"


def read_color(dataset: Dataset, color: Any) -> pd.Series:
    """One value a node, as floats or as a Categorical, from a column's name or a Series."""
    if isinstance(color, pd.Series):
        absent = dataset.nodes[~dataset.nodes.isin(color.index)]
        if len(absent) or not color.index.is_unique:
            raise ValueError(
                "A Series in color= needs each node once in its index, like fit.positions()."
                + (f" It lacks {listing(absent)}." if len(absent) else "")
            )
        return numbers_or_levels(color.reindex(dataset.nodes), len(PALETTE))
    if pd.api.types.is_list_like(color) and not isinstance(color, tuple):
        raise TypeError("color must be a column's name, or a Series indexed by node.")
    for number, item in enumerate(dataset.items):
        if item.name == color:
            return numbers_or_levels(item_column(dataset, number), len(PALETTE))
    column = node_column(dataset, color)
    column = blank_out(column, MissingCodes.recorded(dataset.reading or {}).of(color))
    return numbers_or_levels(column, len(PALETTE))


def scatter_nodes(
    axes: list[Axes], panel: np.ndarray, points: np.ndarray, values: pd.Series | None
) -> list[Line2D]:
    """Draw each node in its ``panel``, and return the entries that colours need in a legend."""
    size = float(np.clip(500 / np.sqrt(len(points)), 2, 55))
    style: dict[str, Any] = {"s": size, "zorder": 3, "rasterized": len(points) > 2000}
    style |= {"linewidths": 0.4 * (size > 10), "edgecolors": "white"}

    def scatter(nodes: np.ndarray, each: dict[str, np.ndarray], **options: Any) -> Any:
        for number, ax in enumerate(axes):
            here = panel[nodes] == number
            own = {name: array[here] for name, array in each.items()}
            dots = ax.scatter(*points[nodes][here].T, **style | options | own)
        return dots

    if values is None:
        scatter(panel >= 0, {}, color=BLUE, alpha=0.85 if size > 10 else 0.6)
        return []
    categorical = isinstance(values.dtype, pd.CategoricalDtype)
    known = (values.notna() if categorical else np.isfinite(values)).to_numpy()
    entries = []
    if categorical:
        names, shades, codes = _levels(values[known])
        scatter(known, {"color": to_rgba_array(shades)[codes]})
        entries = [_entry(name, shade) for name, shade in zip(names, shades, strict=True)]
    elif known.any():
        # A few extreme values would leave one colour for everybody else.
        low, high = np.quantile(values[known], [0.02, 0.98], method="nearest")
        low, high = (low, high) if low < high else (values[known].min(), values[known].max())
        dots = scatter(known, {"c": values[known].to_numpy()}, norm=Normalize(low, high))
        title = "" if values.name is None else label(values.name, 50)
        beside = axes if len(axes) > 1 else axes[0]
        axes[0].figure.colorbar(dots, ax=beside, label=title, shrink=0.6, extend="both")
    if not known.all():
        scatter(~known, {}, facecolors="white", edgecolors=GREY, linewidths=0.7, zorder=2.5)
        entries.append(_entry(MISSING, "white", GREY))
    return entries


def _levels(values: pd.Series) -> tuple[list[str], list[Any], np.ndarray]:
    """Names, colours and each node's level. Too many unordered levels share a grey."""
    values = values.cat.remove_unused_categories()
    levels, codes = values.cat.categories, values.cat.codes.to_numpy()
    if len(levels) <= len(PALETTE) * (1 + values.cat.ordered):
        return labels(levels, 24), colors(len(levels), values.cat.ordered), codes
    kept = np.sort(np.argsort(-np.bincount(codes), kind="stable")[: len(PALETTE) - 1])
    places = np.full(len(levels), len(kept))
    places[kept] = np.arange(len(kept))
    names = [*labels(levels[kept], 24), f"{len(levels) - len(kept):,} others"]
    return names, [*PALETTE[: len(kept)], GREY], places[codes]


def _entry(name: str, fill: Any, edge: str = "white") -> Line2D:
    return Line2D([], [], marker="o", ms=7, ls="", mfc=fill, mec=edge, label=name)
