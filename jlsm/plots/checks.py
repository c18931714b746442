"""The posterior predictive checks: the data beside what the model replicates."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from jlsm.plots import style
from jlsm.posterior.checks.group_statistics import ANSWERS_BY_GROUP, TIES_BY_GROUP
from jlsm.posterior.checks.result import Checks
from jlsm.posterior.checks.tie_statistics import VALUES
from jlsm.posterior.posterior import Posterior

_MOST_ROWS, _REPLICATED = 10, "#a8c7e0"
# Checks whose statistics are shares over ordered bins, and what the shares are of.
_DISTRIBUTIONS = {
    "shared partners": "Share of ties",
    "geodesics": "Share of pairs",
    VALUES: "Share of pairs",
}
_MEASURES = {
    "category frequencies": "Share of answers",
    "item fit": "Root mean square residual",
    "residual dependence": "Residual correlation",
    "likeness of friends": "Moran's I",
    **dict.fromkeys([TIES_BY_GROUP, ANSWERS_BY_GROUP], "Distance from the replicates (z)"),
}


def draw_checks(fit: Posterior, new_figure: style.NewFigure, checks: Checks) -> Figure:
    """A histogram for each single number, then a panel for each check that has many."""
    table = checks.table
    many = table["check"].isin([*_DISTRIBUTIONS, *_MEASURES])
    # Each relation's distributions have panels of their own.
    apart = table.get("relation", pd.Series(index=table.index)).where(
        table["check"].isin(_DISTRIBUTIONS)
    )
    singles, groups = (
        table[~many],
        list(table[many].groupby(["check", apart], sort=False, dropna=False)),
    )
    heights = [1.5 * style.rows_for(len(singles), 4), 2.4 * style.rows_for(len(groups), 2)]
    figure = new_figure(figsize=(10, sum(heights) + 0.6))
    heights = [height for height in heights if height]
    parts = figure.subfigures(len(heights), 1, squeeze=False, height_ratios=heights)[:, 0]
    if len(singles):
        for ax, row in zip(style.panels(parts[0], len(singles), 4), singles.index, strict=True):
            _draw_single(ax, table.loc[row], checks.replicated[:, row])
    for ax, ((name, _), rows) in zip(style.panels(parts[-1], len(groups), 2), groups, strict=True):
        if name in (TIES_BY_GROUP, ANSWERS_BY_GROUP):
            rows = _standardised(rows, checks.spread[rows.index])
        (_draw_distribution if name in _DISTRIBUTIONS else _draw_furthest)(ax, str(name), rows)
    style.footnote(
        figure,
        "Blue: replicates from the model; bands and bars hold 95% of them. Black: the data.",
        "Red: the data, flagged after allowing for the number of statistics.",
    )
    return figure


def _standardised(rows: pd.DataFrame, spread: np.ndarray) -> pd.DataFrame:
    """Statistics of different units on the scale of z, each named by its group."""
    ends = {end: rows["z"] + (rows[end] - rows["observed"]) / spread for end in ("lower", "upper")}
    named = rows["statistic"].str.rpartition(": ")
    return rows.assign(**ends, observed=rows["z"], item=named[0], other=named[2])


def _title(text: str) -> str:
    """A relation's name at the start keeps its case."""
    return style.label(text if ": " in text else text.capitalize(), 60)


def _draw_single(ax: Axes, row: pd.Series, replicated: np.ndarray) -> None:
    values, counts = np.unique(replicated, return_counts=True)
    if len(values) > 20:
        ax.hist(replicated, 20, color=_REPLICATED)
    else:
        ax.vlines(values, 0, counts, color=_REPLICATED, lw=7)
        ax.set_ylim(bottom=0)
    ax.axvline(row["observed"], color=style.RED if row["flagged"] else style.INK, lw=2)
    name = row["statistic"] if row["check"] != "residual factor" else "largest residual eigenvalue"
    ax.set(title=_title(name).replace(": ", ":\n"), yticks=[])
    ax.xaxis.set_major_locator(MaxNLocator(4))
    ax.spines["left"].set_visible(False)


def _draw_distribution(ax: Axes, name: str, rows: pd.DataFrame) -> None:
    places = np.arange(len(rows))
    ax.fill_between(places, rows["lower"], rows["upper"], color=_REPLICATED, lw=0)
    ax.plot(places, rows["observed"].to_numpy(), color=style.INK, lw=0.8)
    _draw_observed(ax, places, rows["observed"], rows)
    opening = f"{rows['relation'].iloc[0]}: " if "relation" in rows else ""
    names = [text.removeprefix(opening).replace(" or ", " or\n") for text in rows["statistic"]]
    slanted: dict[str, Any] = {"rotation": 40, "ha": "right"} if len(rows) > 7 else {}
    ax.set_xticks(places, names, **slanted)
    ax.set(title=_title(opening + name), ylabel=_DISTRIBUTIONS[name])


def _draw_furthest(ax: Axes, name: str, rows: pd.DataFrame) -> None:
    title = name.capitalize()
    if len(rows) > _MOST_ROWS:
        title += f": the {_MOST_ROWS} furthest of {len(rows):,}"
    rows = rows.sort_values("z", key=abs, ascending=False, kind="stable").head(_MOST_ROWS)
    places = np.arange(len(rows))
    ax.hlines(places, rows["lower"], rows["upper"], color=_REPLICATED, lw=6)
    _draw_observed(ax, rows["observed"], places, rows)
    joint = ", " if name == "residual dependence" else ": "
    names = [
        f"{style.label(item, 20)}{joint}{style.label(other, 24)}" if other else style.label(item)
        for item, other in zip(rows["item"], rows["other"], strict=True)
    ]
    ax.set_yticks(places, names)
    ax.set_title(title, loc="right")
    ax.set(xlabel=_MEASURES[name], ylim=(len(rows) - 0.4, -0.6))


def _draw_observed(ax: Axes, x: Any, y: Any, rows: pd.DataFrame) -> None:
    ax.scatter(x, y, s=18, color=np.where(rows["flagged"], style.RED, style.INK), zorder=3)
