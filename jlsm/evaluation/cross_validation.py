"""Cross-validation over pairs and answers."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from jlsm.core.arguments import require_whole
from jlsm.core.dataset import Dataset
from jlsm.evaluation.held_out import MEASURES, predict_held_out, score_predictions
from jlsm.evaluation.hiding import hide
from jlsm.posterior.display import Section
from jlsm.posterior.posterior import Posterior

# Fits the training data with a seed.
Fitter = Callable[[Dataset, int], Posterior]


@dataclass(frozen=True, repr=False, eq=False)
class CrossValidation:
    """How well hidden ties and answers were predicted.

    Attributes
    ----------
    by_fold : DataFrame
        ``count``, ``auc``, ``log_loss`` and ``rmse`` for each fold and part. A part is one
        relation's ties, or the items of one family.
    by_item : DataFrame
        The same for each item, with the folds pooled.
    folds : DataFrame
        The ``dimension`` of each fold's fit, and whether it ``converged``.
    seed : int
        Gives the same folds again, for any model of the same data.
    """

    by_fold: pd.DataFrame
    by_item: pd.DataFrame
    folds: pd.DataFrame
    seed: int

    @property
    def table(self) -> pd.DataFrame:
        """One row a part: each measure's mean over the folds, and its standard error."""
        parts = self.by_fold.groupby("part", sort=False)
        table = parts[["count"]].sum()
        for name in MEASURES:
            table[name], table[f"{name}_se"] = parts[name].mean(), parts[name].sem()
        return table

    def __repr__(self) -> str:
        return self.section.text()

    def _repr_html_(self) -> str:
        return self.section.html()

    @property
    def section(self) -> Section:
        dimensions = ", ".join(map(str, self.folds["dimension"]))
        unsettled = (~self.folds["converged"]).sum()
        warning = f" {unsettled} of the fits did not converge." if unsettled else ""
        line = f"{len(self.folds)}-fold cross-validation, at dimensions {dimensions}.{warning}"
        return Section("", (line,), self.table)


def cross_validate(
    dataset: Dataset, fit: Fitter, folds: int, seed: int | None, n_jobs: int
) -> CrossValidation:
    """Hide each observed pair and answer once, refit without it, and score its prediction."""
    require_whole("folds", folds, 2)
    if seed is None:
        seed = int(np.random.default_rng().integers(2**32))
    require_whole("seed", seed, 0)
    results = Parallel(n_jobs=n_jobs)(
        delayed(_run_fold)(dataset, fit, folds, fold, seed) for fold in range(folds)
    )
    scores, answers, fits = zip(*results, strict=True)
    return CrossValidation(
        by_fold=pd.concat(scores, keys=range(folds), names=["fold"]),
        by_item=score_predictions(pd.concat(answers), "item"),
        folds=pd.DataFrame(list(fits)).rename_axis("fold"),
        seed=seed,
    )


def _run_fold(dataset: Dataset, fit: Fitter, folds: int, fold: int, seed: int) -> tuple:
    training, held_out = hide(dataset, 1 / folds, seed, fold)
    fitted = fit(training, int(np.random.default_rng([fold + 1, seed]).integers(2**63)))
    predictions = predict_held_out(fitted, held_out)
    return (
        score_predictions(predictions, "part"),
        predictions[predictions["item"].notna()],
        {"dimension": fitted.dimension, "converged": fitted.verdict.converged},
    )
