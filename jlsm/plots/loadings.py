"""The heat map of standardised loadings."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from jlsm.plots import style
from jlsm.plots.selecting import item_rows, require_factors
from jlsm.posterior.frame.factor_view import FactorView
from jlsm.posterior.posterior import Posterior
from jlsm.posterior.tables.parameters import loadings

_ROWS_A_PANEL, _MOST_ROWS = 50, 150
# In inches.
_CELL_WIDTH, _CELL_HEIGHT, _LETTER, _WIDEST = 0.45, 0.2, 0.075, 11


def draw_loadings(
    fit: Posterior,
    new_figure: style.NewFigure,
    view: FactorView,
    items: Any = None,
    sort: bool = True,
) -> Figure:
    require_factors(fit, "loadings", items=True)
    rows = item_rows(fit, items)
    if not len(rows):
        raise ValueError("Name at least one item in items=.")
    table, factors = loadings(fit, view, True, 0.9), view.factors
    mean, lower, upper = (
        table[name].to_numpy().reshape(-1, len(factors)) for name in ("mean", "lower", "upper")
    )
    size, note = np.abs(mean).max(axis=1), ""
    if len(rows) > _MOST_ROWS:
        note = f"Of {len(rows):,} rows, the {_MOST_ROWS} with the largest loadings are shown."
        rows = rows[np.sort(np.argsort(-size[rows], kind="stable")[:_MOST_ROWS])]
    if sort:
        rows = rows[np.lexsort((-size[rows], np.abs(mean[rows]).argmax(axis=1)))]
    names = np.array(style.labels(fit.item_rows.labels, 36))

    width = _CELL_WIDTH * len(factors) + _LETTER * max(map(len, names[rows])) + 0.4
    side_by_side = min(style.rows_for(len(rows), _ROWS_A_PANEL), max(1, int(_WIDEST // width)))
    parts = np.array_split(rows, side_by_side)
    height = _CELL_HEIGHT * len(parts[0]) + 1.2
    figure = new_figure(figsize=(max(len(parts) * width + 1, 4), max(height, 2.6)))
    axes = style.panels(figure, len(parts), len(parts))
    for ax, part in zip(axes, parts, strict=True):
        cells = ax.pcolormesh(mean[part], cmap="RdBu", vmin=-1, vmax=1, edgecolors="white", lw=0.5)
        _write_numbers(ax, mean[part], (lower[part] > 0) | (upper[part] < 0))
        columns = style.labels(factors, 20)
        upright = max(map(len, columns)) <= 4
        ax.set_xticks(np.arange(len(factors)) + 0.5, columns, rotation=0 if upright else 90)
        ax.set_yticks(np.arange(len(part)) + 0.5, names[part])
        ax.set_ylim(len(parts[0]), 0)
        ax.tick_params(length=0, labeltop=True, labelbottom=False)
        ax.spines[:].set_visible(False)
    title = f"Standardised loading, {view.rotation or 'unrotated'}"
    figure.colorbar(cells, ax=axes, label=title, shrink=min(1, 3.5 / height))
    style.footnote(figure, "Bold: the 90% interval excludes zero.", note)
    return figure


def _write_numbers(ax: Axes, mean: np.ndarray, clear: np.ndarray) -> None:
    for (row, column), value in np.ndenumerate(mean):
        color = "white" if abs(value) > 0.55 else style.INK
        weight = "bold" if clear[row, column] else "normal"
        text = f"{value:z.2f}".replace("-", "−")
        place: dict[str, Any] = {"ha": "center", "va": "center_baseline", "in_layout": False}
        ax.text(column + 0.5, row + 0.5, text, color=color, fontsize=7, fontweight=weight, **place)
