"""The posterior of the dimension, chain by chain."""

import matplotlib as mpl
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from jlsm.plots import style
from jlsm.posterior.posterior import Posterior
from jlsm.posterior.tables.parameters import dimension_probabilities


def draw_dimension(fit: Posterior, new_figure: style.NewFigure) -> Figure:
    """P(K) of all chains and of each, beside the K of every draw."""
    visited, pooled = fit.draws.dimension, dimension_probabilities(fit)
    chains, (low, high) = len(visited), pooled.index[[0, -1]]
    figure = new_figure(figsize=(9, 3.6))
    left, right = figure.subplots(1, 2, width_ratios=(1.1, 1))

    left.bar(pooled.index, pooled, color="#dadce0", label="all chains")
    shifts = 0.6 * ((np.arange(chains) + 0.5) / chains - 0.5)
    for chain, color in enumerate(style.colors(chains, ordered=False)):
        shares = (visited[chain, :, None] == pooled.index.to_numpy()).mean(axis=0)
        name = f"chain {chain}" if chains <= len(style.PALETTE) else None
        left.plot(pooled.index + shifts[chain], shares, "o", ms=4.5, color=color, label=name)
    left.set(xlabel="Number of factors, K", ylabel="Posterior probability")
    left.set(xlim=(max(low - 1.5, -0.6), high + 1.5))
    left.set_ylim(bottom=-0.02 * left.get_ylim()[1])
    left.xaxis.set_major_locator(MaxNLocator(integer=True))
    left.legend(
        loc="lower left", bbox_to_anchor=(0, 1), ncols=5, handletextpad=0.3, columnspacing=1
    )

    shades = mpl.colormaps["viridis"].resampled(len(pooled))
    limits = {"vmin": low - 0.5, "vmax": high + 0.5}
    image = right.imshow(visited, shades, aspect="auto", interpolation="nearest", **limits)
    right.hlines(np.arange(1, chains) - 0.5, *right.get_xlim(), color="white", lw=12 / chains)
    right.set(xlabel="Draw", ylabel="Chain")
    right.yaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    if fit.specification.dimension is not None:
        right.set_title(f"K was fixed at {fit.dimension}")
    elif chains <= len(style.PALETTE):
        starts = [f"{chain} (from K = {k})" for chain, k in enumerate(fit.run.start_dimension)]
        right.set_yticks(range(chains), starts)
    ticks = MaxNLocator(integer=True, min_n_ticks=1)
    figure.colorbar(image, ax=right, label="K", ticks=ticks)
    return figure
