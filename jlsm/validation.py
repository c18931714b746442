"""Cross-validation over pairs and answers."""

import warnings
from dataclasses import dataclass
from html import escape
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from jlsm.core.arguments import require_whole
from jlsm.evaluation.held_out import MEASURES, predict_held_out, score_held_out, score_predictions
from jlsm.evaluation.hiding import HeldOut, hide
from jlsm.fitting import ConvergenceWarning

if TYPE_CHECKING:
    from jlsm.model import JLSM

__all__ = ["CrossValidation", "HeldOut", "cross_validate", "hide", "score_held_out"]


@dataclass(frozen=True, repr=False, eq=False)
class CrossValidation:
    """How well hidden ties and answers were predicted.

    Attributes
    ----------
    by_fold : DataFrame
        ``count``, ``auc``, ``log_loss`` and ``rmse`` for each fold and part. A part is the ties,
        or the items of one family.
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
        table = self.table.to_string(float_format="{:.3f}".format, na_rep="")
        return f"{self._heading()}\n\n{table}"

    def _repr_html_(self) -> str:
        table = self.table.to_html(float_format="{:.3f}".format, na_rep="")
        return f"<p>{escape(self._heading())}</p>{table}"

    def _heading(self) -> str:
        dimensions = ", ".join(map(str, self.folds["dimension"]))
        unsettled = (~self.folds["converged"]).sum()
        warning = f" {unsettled} of the fits did not converge." if unsettled else ""
        return f"{len(self.folds)}-fold cross-validation, at dimensions {dimensions}.{warning}"


def cross_validate(
    model: "JLSM",
    folds: int = 5,
    *,
    seed: int | None = None,
    n_jobs: int = -1,
    **fit_options: Any,
) -> CrossValidation:
    """Hide each observed pair and answer once, refit without it, and score its prediction.

    Parameters
    ----------
    model : JLSM
        With its data.
    folds : int
    seed : int, optional
        Models of the same data get the same folds from the same seed.
    n_jobs : int
        How many folds joblib fits at once; one a core by default.
    **fit_options
        For each fold's ``fit``, such as ``chains`` and ``draws``.

    Returns
    -------
    CrossValidation
        Print it, or read its ``table``, ``by_item`` and ``by_fold``.
    """
    require_whole("folds", folds, 2)
    if "checkpoint" in fit_options:
        raise ValueError("The folds cannot share a checkpoint. Leave it out.")
    if seed is None:
        seed = int(np.random.default_rng().integers(2**32))
    require_whole("seed", seed, 0)
    # Folds in threads would undo each other's filters without this one around them all.
    with _without_convergence_warnings():
        results = Parallel(n_jobs=n_jobs)(
            delayed(_run_fold)(model, folds, fold, seed, fit_options) for fold in range(folds)
        )
    scores, answers, fits = zip(*results, strict=True)
    return CrossValidation(
        by_fold=pd.concat(scores, keys=range(folds), names=["fold"]),
        by_item=score_predictions(pd.concat(answers), "item"),
        folds=pd.DataFrame(list(fits)).rename_axis("fold"),
        seed=seed,
    )


def _without_convergence_warnings() -> warnings.catch_warnings:
    """The result's heading and its ``folds`` say which fits did not converge."""
    return warnings.catch_warnings(action="ignore", category=ConvergenceWarning)


def _run_fold(
    model: "JLSM", folds: int, fold: int, seed: int, options: dict[str, Any]
) -> tuple[pd.DataFrame, pd.DataFrame, dict[str, Any]]:
    training, held_out = hide(model.dataset, 1 / folds, seed, fold)
    refitted = model.from_dataset(training, dimension=model.dimension, priors=model.priors)
    fit_seed = int(np.random.default_rng([fold + 1, seed]).integers(2**63))
    with _without_convergence_warnings():
        fit = refitted.fit(**{"progress": False, **options}, seed=fit_seed, n_jobs=1)
    predictions = predict_held_out(fit, held_out)
    return (
        score_predictions(predictions, "part"),
        predictions[predictions["part"] != "ties"],
        {"dimension": fit.dimension, "converged": fit.verdict.converged},
    )
