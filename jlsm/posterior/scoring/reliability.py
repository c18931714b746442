"""Empirical reliability of the factor scores, with and without the network."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from jlsm.posterior.frame.factor_view import FactorView
from jlsm.posterior.frame.moments import evenly
from jlsm.posterior.posterior import Posterior
from jlsm.posterior.scoring.new_positions import draw_positions, some_people
from jlsm.posterior.scoring.omega import omegas

# A mean over people needs few draws of each.
_RESCORED_DRAWS = 100
_RESCORED_NODES = 2000


def reliability_table(posterior: Posterior, view: FactorView) -> pd.DataFrame:
    """One row a factor of ``view``, one column for each way of scoring that the model allows."""
    table = _of_scores(posterior, view)
    if view.traits:
        table["omega"] = pd.Series(omegas(posterior), view.factors[: view.traits])
    return table


def _of_scores(posterior: Posterior, view: FactorView) -> pd.DataFrame:
    dataset = posterior.dataset
    if len(view.chosen) < 2:
        raise ValueError("Reliability needs at least two draws. Sample for longer.")
    fitted = _reliability(view.place(raw[view.chosen]) for _, raw, _ in posterior.node_blocks())
    if not dataset.relations:
        return pd.DataFrame({"without_network": fitted}, view.factors)

    view = view.thinned(_RESCORED_DRAWS)
    alone = np.zeros_like(fitted)
    if dataset.items and len(view.factors):
        kept = evenly(np.arange(len(dataset.nodes)), _RESCORED_NODES)
        rng = np.random.default_rng(posterior.run.seed)
        raw = draw_positions(some_people(dataset, kept), posterior.take(view.chosen), rng)[0]
        raw = posterior.on_group_axes(raw, view.chosen, dataset.pairs.group[kept])
        alone = _reliability([view.place(raw)])
    return pd.DataFrame({"with_network": fitted, "without_network": alone}, view.factors)


def _reliability(scores: Iterable[np.ndarray]) -> np.ndarray:
    """One minus error variance over total variance, from blocks of centred (draw, node, factor)."""
    error, total = np.sum(
        [(block.var(0, ddof=1).sum(0), (block**2).mean(0).sum(0)) for block in scores], axis=0
    )
    return np.maximum(1 - error / total, 0)
