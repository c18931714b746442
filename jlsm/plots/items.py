"""Item response curves and information curves."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from jlsm.core.dataset import Item
from jlsm.families.items import FAMILIES
from jlsm.plots import style
from jlsm.plots.selecting import require_factors
from jlsm.posterior.frame.factor_view import FactorView
from jlsm.posterior.linear import item_models
from jlsm.posterior.posterior import Posterior
from jlsm.posterior.tables.curves import item_curves
from jlsm.posterior.tables.items import information

_SHOWN_UNASKED, _MOST_PANELS, _MOST_NAMED_LEVELS, _BEST_ITEMS = 28, 100, 9, 4
_SCORES = np.linspace(-3, 3, 41)
_BANDS = "Bands are 90% intervals. Scores are in standard deviations, with other factors at zero."


def draw_items(
    fit: Posterior,
    new_figure: style.NewFigure,
    view: FactorView,
    items: Any = None,
    factor: Any = None,
) -> Figure:
    require_factors(fit, "item curves", items=True)
    chosen, note = [model.item for model in item_models(fit.dataset, items)], ""
    if items is None and len(chosen) > _SHOWN_UNASKED:
        note = f"The first {_SHOWN_UNASKED} of {len(chosen):,} items are shown."
        chosen = chosen[:_SHOWN_UNASKED]
    if len(chosen) > _MOST_PANELS:
        raise ValueError(f"One figure holds {_MOST_PANELS} items. Name fewer in items=.")
    names = [item.name for item in chosen]
    curves = item_curves(fit, view, names, factor, _SCORES, 0.9)
    figure, axes = _grid(new_figure, len(chosen), 4, (2.6, 2.3))
    start = 0
    for ax, item, title in zip(axes, chosen, style.labels(names, 30), strict=True):
        stop = start + len(_SCORES) * (len(item.levels) or 1)
        _draw_item(ax, item, curves.iloc[start:stop])
        ax.set(title=title, xlabel=style.label(curves.index[start][1]))
        start = stop
    style.footnote(figure, _BANDS, note)
    return figure


def _draw_item(ax: Axes, item: Item, curves: pd.DataFrame) -> None:
    if not item.levels:
        _band(ax, curves, style.BLUE)
        ax.set_ylabel("Mean answer")
        return
    count = len(item.levels)
    names = style.labels(item.levels, 18)
    by_level = [curves.iloc[n * len(_SCORES) : (n + 1) * len(_SCORES)] for n in range(count)]
    ax.set(ylim=(0, 1.02), yticks=(0, 0.5, 1))
    if count == 2:
        _band(ax, by_level[1], style.BLUE)
        ax.set_ylabel(f"P({names[1]})")
        return
    shades = style.colors(count, FAMILIES[item.family].holds == "ordered levels")
    named = np.linspace(0, count - 1, min(count, _MOST_NAMED_LEVELS)).round()
    for level, curve in enumerate(by_level):
        _band(ax, curve, shades[level], names[level] if level in named else None)
    # The legend gets room of its own above probability 1.
    columns = int(np.clip(40 // (max(map(len, names)) + 4), 1, 6))
    ax.set(ylabel="Probability", ylim=(0, 1.04 + 0.13 * style.rows_for(len(named), columns)))
    ax.spines["left"].set_bounds(0, 1)
    tight = {"handlelength": 0.9, "handletextpad": 0.3, "columnspacing": 0.7, "labelspacing": 0.15}
    legend = ax.legend(loc="upper center", ncols=columns, fontsize=7, borderaxespad=0, **tight)
    legend.set_in_layout(False)


def draw_information(fit: Posterior, new_figure: style.NewFigure, view: FactorView) -> Figure:
    """The test's information about each factor, and that of its most informative items."""
    require_factors(fit, "information curves", items=True)
    test = information(fit, view, "test", _SCORES, 0.9)
    by_item = information(fit, view, "item", _SCORES)
    names = style.labels(by_item.columns, 28)
    figure, axes = _grid(new_figure, fit.factor_count, 3, (3.4, 3))
    for ax, factor in zip(axes, by_item.index.unique(0), strict=True):
        total, curves = test.xs(factor), by_item.xs(factor).to_numpy()
        _band(ax, total, style.INK, "all items")
        best = np.argsort(-np.exp(-(_SCORES**2) / 2) @ curves, kind="stable")[:_BEST_ITEMS]
        for item, color in zip(best, style.PALETTE, strict=False):
            ax.plot(_SCORES, curves[:, item], color=color, lw=1.1, label=names[item])
        # A count's information grows without limit, and its band would flatten the rest.
        top = min(total["upper"].max(), 3 * total["mean"].max()) or 1
        ax.set(xlabel=style.label(factor), ylabel="Information", ylim=(0, 1.05 * top))
        columns = 1 if max(len(names[item]) for item in best) > 18 else 2
        ax.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=columns, labelspacing=0.15)
    style.footnote(figure, _BANDS)
    return figure


def _grid(
    new_figure: style.NewFigure, count: int, most_columns: int, size: tuple[float, float]
) -> tuple[Figure, list[Axes]]:
    columns = min(count, most_columns)
    width, height = columns * size[0], style.rows_for(count, columns) * size[1]
    figure = new_figure(figsize=(max(width, 5.2), height + 0.6))
    return figure, style.panels(figure, count, columns)


def _band(ax: Axes, curve: pd.DataFrame, color: Any, name: str | None = None) -> None:
    ax.fill_between(_SCORES, curve["lower"], curve["upper"], color=color, alpha=0.15, lw=0)
    ax.plot(_SCORES, curve["mean"].to_numpy(), color=color, lw=1.4, label=name)
    ax.set_xlim(_SCORES[0], _SCORES[-1])
