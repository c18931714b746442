"""The latent map: nodes at their positions, with their ties and the items' arrows."""

from collections.abc import Hashable
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from scipy import sparse

from jlsm.core.dataset import Network
from jlsm.plots import style
from jlsm.plots.annotating import annotate
from jlsm.plots.coloring import MISSING, read_color, scatter_nodes
from jlsm.plots.selecting import drawn_relation, item_rows, map_parts, require_factors
from jlsm.posterior.frame.factor_view import FactorView
from jlsm.posterior.frame.moments import evenly
from jlsm.posterior.posterior import Posterior
from jlsm.posterior.tables.curves import factor_number
from jlsm.posterior.tables.factors import present_shares
from jlsm.posterior.tables.parameters import loadings, positions, socialities

_MOST_ARROWS, _MOST_TIES, _MOST_ARROWHEADS = 12, 10_000, 800
_NAMED_UNASKED, _MOST_NAMED = 40, 300
_BELOW: dict[str, Any] = {"loc": "upper center", "bbox_to_anchor": (0.5, -0.08)}


def draw_map(
    fit: Posterior,
    new_figure: style.NewFigure,
    view: FactorView,
    color: Any = None,
    factors: Any = None,
    items: Any = None,
    ties: Any = True,
    labels: bool | None = None,
    ax: Axes | None = None,
    group: Any = None,
) -> Axes | Figure:
    require_factors(fit, "map")
    fit = drawn_relation(fit, ties)
    parts, heading = map_parts(fit, group, ax is not None)
    kept = np.concatenate([members for _, members in parts])
    if labels and len(kept) > _MOST_NAMED:
        raise ValueError(f"The names of more than {_MOST_NAMED} nodes cannot be read on one map.")
    values = None if color is None else read_color(fit.dataset, color).iloc[kept]
    shown, points, titles = _coordinates(fit, factors, view)
    arrows, note = _arrows(fit, shown, items, view)
    named = len(kept) <= _NAMED_UNASKED and len(parts) == 1 if labels is None else labels
    names = style.labels(fit.dataset.nodes[kept], 14) if named else []
    network = fit.dataset.network
    # A relation may be called 0.
    if not ties and not (network and type(ties) is int and network.name == ties):
        network = None
    content = _Content(parts, points, values, names, network, arrows, note, titles, len(shown) == 2)
    if len(parts) > 1:
        return _draw_panels(new_figure, content, heading)
    if ax is None:
        ax = new_figure(figsize=(8.4, 6.8)).add_subplot()
    if title := heading or parts[0][0]:
        ax.set_title(title, loc="left")
    return _draw_one(ax, content)


@dataclass(frozen=True)
class _Content:
    """``points`` are everyone's. ``values`` and ``names`` go through one part after another."""

    parts: list[tuple[str, np.ndarray]]
    points: np.ndarray
    values: pd.Series | None
    names: list[str]
    network: Network | None
    arrows: pd.DataFrame
    arrow_note: str
    titles: list[str]
    is_plane: bool

    def draw(self, axes: list[Axes]) -> tuple[list[Line2D], list[Line2D]]:
        """Each part's nodes and ties in its axes. Returns the legends of colours and of lines."""
        members = [nodes for _, nodes in self.parts]
        panel = np.repeat(np.arange(len(axes)), list(map(len, members)))
        levels = scatter_nodes(axes, panel, self.points[np.concatenate(members)], self.values)
        lines, most = [], 0
        for ax, nodes in zip(axes, members, strict=True):
            if self.network is not None and (ties := self.network.ties[nodes][:, nodes]).nnz:
                entries = _draw_ties(ax, self.points[nodes], ties, self.network)
                if ties.nnz > most:
                    lines, most = entries, ties.nnz
        return levels, lines

    @property
    def color_title(self) -> str | None:
        name = None if self.values is None else self.values.name
        return None if name is None else style.label(name, 24)


def _draw_one(ax: Axes, content: _Content) -> Axes:
    ax.set(xlabel=content.titles[0], ylabel=content.titles[1])
    (levels, lines), points = content.draw([ax]), content.points[content.parts[0][1]]
    tips = _draw_arrows(ax, points, content.arrows.to_numpy())
    if len(tips):
        lines.append(Line2D([], [], color=style.RED, label=content.arrow_note))
    if content.is_plane:
        ax.set_aspect("equal", adjustable="datalim")
    if len(levels) == 1 and levels[0].get_label() == MISSING:
        # A colour bar has the place on the right.
        levels, lines = [], levels + lines
    if lines:
        below = Legend(ax, lines, [str(line.get_label()) for line in lines], ncols=4, **_BELOW)
        ax.add_artist(below).set_clip_on(False)
    if levels:
        beside: dict[str, Any] = {
            "loc": "center left",
            "bbox_to_anchor": (1.08 if len(tips) else 1.01, 0.5),
        }
        ax.legend(handles=levels, title=content.color_title, **beside)
    _name(ax, tips, content.arrows.index, points, content.names)
    return ax


def _draw_panels(new_figure: style.NewFigure, content: _Content, heading: str) -> Figure:
    """One small map a part, all on one scale, and the loadings in a panel of their own."""
    # Items of other traits would only heap their names on the origin.
    parts, arrows = content.parts, content.arrows[content.arrows.any(axis=1)]
    note = content.arrow_note if len(arrows) == len(content.arrows) else "loadings"
    count = len(parts) + bool(len(arrows))
    columns = min(count, 3 if count <= 9 else 4)
    figure = new_figure(figsize=(2.7 * columns + 1.5, 2.7 * style.rows_for(count, columns) + 0.9))
    # The figure's own title is kept for the mark of a fit that has not converged.
    inner = figure.add_subfigure(figure.add_gridspec()[0])
    axes = style.panels(inner, count, columns)
    maps = axes[: len(parts)]
    for ax, (title, _) in zip(maps, parts, strict=True):
        ax.set_title(title, loc="left")
        if ax is not maps[0]:
            ax.sharex(maps[0])
            ax.sharey(maps[0])
    levels, lines = content.draw(maps)
    for ax in axes if content.is_plane else ():
        ax.set_aspect("equal")
    inner.suptitle(heading, fontsize=10)
    inner.supxlabel(content.titles[0], fontsize=9)
    inner.supylabel(content.titles[1].replace(" (share", "\n(share"), fontsize=9, ma="center")
    if levels:
        figure.legend(handles=levels, title=content.color_title, loc="outside right center")
    if lines:
        figure.legend(handles=lines, ncols=2, loc="outside lower center")
    if len(arrows):
        tips, last = arrows.to_numpy(), axes[-1]
        last.set(xlim=(-1.1, 1.1), ylim=(-1.1, 1.1))
        last.set_title(f"Standardised {note}", loc="left", color=style.RED, size=8)
        _quiver(last, np.zeros_like(tips), tips, color=style.RED, width=0.01)
        _name(last, tips, arrows.index, tips[:0], [])
    names = iter(content.names)
    for ax, (_, nodes) in zip(maps, parts, strict=True):
        _name(ax, np.empty((0, 2)), [], content.points[nodes], list(islice(names, len(nodes))))
    return figure


def _name(ax: Axes, tips: np.ndarray, items: Any, points: np.ndarray, nodes: list[str]) -> None:
    """Name the items at their arrows' tips, and the nodes if they have names."""
    shafts = np.vstack([tips * share for share in np.linspace(0.2, 0.95, 16)])
    styles = [{"color": style.RED, "fontsize": 8}] * len(items)
    styles += [{"color": style.INK, "fontsize": 7}] * len(nodes)
    if styles:
        places = np.vstack([tips, points[: len(nodes)]])
        annotate(ax, places, style.labels(items, 28) + nodes, styles, shafts)


def _coordinates(
    fit: Posterior, factors: Any, view: FactorView
) -> tuple[list[Hashable], np.ndarray, list[str]]:
    """The factors on show, the (node, 2) points, and the titles of the two axes."""
    means, shares = positions(fit, view), present_shares(fit, view)
    if factors is None:
        factors = view.factors[:2]
    factors = factors if pd.api.types.is_list_like(factors) else [factors]
    shown = [view.factors[factor_number(view.factors, name)] for name in factors]
    if len(shown) not in (1, 2) or len(set(shown)) < len(shown):
        raise ValueError('factors must name one factor or two different ones, as in ("F1", "F3").')
    local = view.factors[len(view.factors) - view.local :]
    own = {False: "", True: ", each group's own axis"}
    titles = [
        f"{style.label(name)}{own[name in local]} (share of variance: "
        + ", ".join(f"{part} {shares.loc[name, part]:.0%}" for part in shares)
        + ")"
        for name in shown
    ]
    if len(shown) == 2:
        return shown, means[shown].to_numpy(), titles
    if fit.dataset.network is not None:
        second = socialities(fit).iloc[:, -1]
        title = {"receiver": "Receiver effect"}.get(str(second.name), "Sociality")
    else:
        spread = positions(fit, view, 0.9)["sd"]
        second, title = spread.xs(shown[0], level=-1), "Posterior standard deviation of the score"
    return shown, np.column_stack([means[shown], second]), [*titles, title]


def _arrows(
    fit: Posterior, shown: list[Hashable], items: Any, view: FactorView
) -> tuple[pd.DataFrame, str]:
    """The standardised loadings to draw, longest first, and their words in the legend."""
    rows = item_rows(fit, items)
    if len(shown) < 2 or not len(rows):
        return pd.DataFrame(np.empty((0, 2))), ""
    table = loadings(fit, view, True)[shown].iloc[rows]
    table = table.iloc[np.argsort(-np.hypot(*table.to_numpy().T), kind="stable")]
    if items is not None or len(rows) <= _MOST_ARROWS:
        return table, "loadings"
    return table.head(_MOST_ARROWS), f"loadings ({_MOST_ARROWS} longest of {len(rows):,})"


def _draw_arrows(ax: Axes, points: np.ndarray, arrows: np.ndarray) -> np.ndarray:
    """Draw loadings at the size of the cloud, with their own scale, and return the tips."""
    if not len(arrows):
        return arrows
    reach = np.quantile(np.hypot(*points.T), 0.98) / max(np.hypot(*arrows.T).max(), 0.3)
    tips = arrows * reach
    _quiver(ax, np.zeros_like(tips), tips, color=style.RED, width=0.014, zorder=4)
    ax.update_datalim(np.vstack([1.2 * tips, 1.05 * points]))
    scale = (lambda score: score / reach, lambda loading: loading * reach)
    top = ax.secondary_xaxis("top", functions=scale)
    top.set_xlabel("Standardised loading")
    for axis in (top, ax.secondary_yaxis("right", functions=scale)):
        axis.set_color(style.RED)
    return tips


def _draw_ties(
    ax: Axes, points: np.ndarray, ties: sparse.csr_array, network: Network
) -> list[Line2D]:
    """Lines for undirected and mutual ties, and arrows for one-way ones while they are few."""
    pairs = np.column_stack(ties.nonzero())
    returned = ties[pairs[:, 1], pairs[:, 0]]
    once = ~returned | (pairs[:, 0] < pairs[:, 1])
    chosen = evenly(np.flatnonzero(once), _MOST_TIES)
    ends, returned = points[pairs[chosen]], returned[chosen]
    alpha = float(np.clip(6 / np.sqrt(len(chosen)), 0.05, 0.5))
    common: dict[str, Any] = {"alpha": alpha, "zorder": 1, "rasterized": len(chosen) > 2000}
    width = 0.7 if len(chosen) < 1000 else 0.4
    kinds = {"tie": (returned, "#5f6368")}
    if network.directed:
        kinds = {"one-way tie": (~returned, "#80868b"), "mutual tie": (returned, "black")}
    part = f" ({len(chosen):,} of {once.sum():,} drawn)" if len(chosen) < once.sum() else ""
    entries, whose = [], "" if network.name is None else f"{style.label(network.name, 20)}: "
    for name, (rows, color) in kinds.items():
        if rows is not returned and 0 < rows.sum() <= _MOST_ARROWHEADS:
            # Stop short, so that the head is not hidden under the node.
            way = ends[rows, 1] - ends[rows, 0]
            gap = 0.012 * np.ptp(points) / np.maximum(np.hypot(*way.T), 1e-9)
            tips = ends[rows, 1] - way * np.minimum(gap, 0.3)[:, None]
            _quiver(ax, ends[rows, 0], tips, color=color, width=0.008, **common)
        else:
            ax.add_collection(LineCollection(list(ends[rows]), colors=color, lw=width, **common))
        entries.append(Line2D([], [], color=color, lw=1, label=whose + name + part))
    return entries


def _quiver(ax: Axes, starts: np.ndarray, ends: np.ndarray, **options: Any) -> None:
    options |= {"angles": "xy", "scale_units": "xy", "scale": 1, "units": "inches"}
    options |= {"headwidth": 6, "headlength": 8, "headaxislength": 7}
    ax.quiver(*starts.T, *(ends - starts).T, **options)
