"""Empirical reliability of the factor scores, with and without the network."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from jlsm.core.dataset import Dataset
from jlsm.posterior.frame.alignment import evenly
from jlsm.posterior.frame.factor_view import FactorView
from jlsm.posterior.posterior import Posterior
from jlsm.posterior.scoring.new_positions import draw_positions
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
    if dataset.network is None:
        return pd.DataFrame({"without_network": fitted}, view.factors)

    view = view.thinned(_RESCORED_DRAWS)
    alone = np.zeros_like(fitted)
    if dataset.items and len(view.factors):
        people = _people(dataset, evenly(np.arange(len(dataset.nodes)), _RESCORED_NODES))
        rng = np.random.default_rng(posterior.run.seed)
        alone = _reliability(
            [view.place(draw_positions(people, posterior.take(view.chosen), rng)[0])]
        )
    return pd.DataFrame({"with_network": fitted, "without_network": alone}, view.factors)


def _reliability(scores: Iterable[np.ndarray]) -> np.ndarray:
    """One minus error variance over total variance, from blocks of centred (draw, node, factor)."""
    error, total = np.sum(
        [(block.var(0, ddof=1).sum(0), (block**2).mean(0).sum(0)) for block in scores], axis=0
    )
    return np.maximum(1 - error / total, 0)


def _people(dataset: Dataset, kept: np.ndarray) -> Dataset:
    """The answers and predictors of the nodes ``kept``, which are in increasing order."""
    answers = dataset.answers.where(np.isin(dataset.answers.node, kept))
    answers = replace(answers, node=np.searchsorted(kept, answers.node))
    covariates, regressors = (
        tuple(replace(each, values=each.values[kept]) for each in columns)
        for columns in (dataset.covariates, dataset.regressors)
    )
    nodes = dataset.nodes[kept]
    return replace(
        dataset, nodes=nodes, answers=answers, covariates=covariates, regressors=regressors
    )
