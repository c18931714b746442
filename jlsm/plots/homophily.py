"""How alike tied people are, and the named traits' effects on ties."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from jlsm.families.ties import family_of
from jlsm.plots import style
from jlsm.plots.selecting import require_factors
from jlsm.posterior.frame.factor_view import FactorView
from jlsm.posterior.posterior import Posterior, for_each_relation
from jlsm.posterior.tables.baselines import baselines
from jlsm.posterior.tables.traits import homophily, tie_effects_of_traits, trait_effects


def draw_homophily(fit: Posterior, new_figure: style.NewFigure, view: FactorView) -> Figure:
    """One row a relation and trait, or factor if there are none. One panel for each measure."""
    require_factors(fit, "likeness")
    likeness = for_each_relation(fit, lambda one: homophily(one, view, 0.9)[: view.traits or None])
    effects = list(
        {name: 0 for one in fit.by_relation for name in tie_effects_of_traits(one.draws)}
    )
    rows, names = (
        np.arange(len(likeness)),
        likeness.index.to_frame().astype(str).agg(": ".join, axis=1),
    )
    figure = new_figure(figsize=(5 + 1.5 * len(effects), 1.7 + 0.32 * len(rows)))
    widths = [2] + [1] * len(effects)
    first, *others = figure.subplots(
        1, len(widths), sharey=True, squeeze=False, width_ratios=widths
    )[0]

    _intervals(first, likeness, likeness["chance"])
    within = " within groups" * bool(fit.dataset.groups)
    first.set(title=f"Likeness of tied people{within}", xlabel="Correlation across ties")
    first.set_yticks(rows, style.labels(names, 24 * likeness.index.nlevels))
    first.set_ylim(len(rows) - 0.5, -0.5)
    notes = ["Posterior means with 90% intervals. Dashed: chance."]
    if view.traits:
        known, table = for_each_relation(fit, baselines), for_each_relation(fit, trait_effects, 0.9)
        low, high = known["chance_lower"], known["chance_upper"]
        first.barh(rows, high - low, 0.6, low, color="#e3e5e8", zorder=0)
        first.plot(known["sum_score"], rows + 0.22, "D", color=style.PALETTE[1], ms=4)
        first.use_sticky_edges = False
        notes = [
            "Blue: posterior means with 90% intervals. Orange: the sum score.",
            f"Grey: the central 90% of shuffled scores{within}.",
        ]
        scales = {family_of(network).words.scale for network in fit.dataset.relations}
        scale = scales.pop() if len(scales) == 1 else "each relation's link scale"
        for ax, effect in zip(others, effects, strict=True):
            _intervals(ax, table.xs(effect, level="effect").reindex(likeness.index), 0 * rows)
            ax.set(title=effect.capitalize(), xlabel=scale.capitalize())
            ax.tick_params(left=False)
    style.footnote(figure, *notes)
    return figure


def _intervals(ax: Axes, table: pd.DataFrame, reference: Any) -> None:
    rows = np.arange(len(table))
    ax.plot(table["mean"], rows, "o", color=style.BLUE, ms=5)
    ax.hlines(rows, table["lower"], table["upper"], color=style.BLUE, lw=2)
    if np.ptp(reference := np.asarray(reference)) > 0:
        ax.vlines(reference, rows - 0.5, rows + 0.5, color=style.GREY, lw=1, ls="--", zorder=1)
    else:
        ax.axvline(reference[0], color=style.GREY, lw=1, ls="--", zorder=1)
    ax.margins(x=0.1)
    ax.locator_params("x", nbins=5)
