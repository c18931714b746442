"""Item response theory's view of the fit: parameters, information and differential functioning."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.sparse.csgraph import structural_rank

from jlsm.core.memory import require_memory
from jlsm.families.items import FAMILIES
from jlsm.inputs.labels import listing
from jlsm.posterior.frame.factor_view import FactorView
from jlsm.posterior.frame.moments import joined, typical_intercept
from jlsm.posterior.intervals import describe, label_index, level_index, summarise
from jlsm.posterior.linear import item_models
from jlsm.posterior.posterior import Posterior
from jlsm.posterior.tables.curves import lines_along_factors
from jlsm.posterior.tables.parameters import item_draws

_INFORMATION_DRAWS = 200


def item_parameters(fit: Posterior, view: FactorView, interval: float = 0.9) -> pd.DataFrame:
    rows, items = fit.item_rows, fit.dataset.items
    by_item: list[list[tuple[str, Any, np.ndarray]]] = [[] for _ in items]
    for row, (j, level) in enumerate(zip(rows.item.tolist(), rows.levels, strict=True)):
        for factor, slope in zip(view.factors, view.loading[:, row].T, strict=True):
            by_item[j].append((f"slope_{factor}", level, slope))
    in_view = np.isin(fit.factor_view().chosen, view.chosen)
    free = [[slope for *_, slope in found if slope.any()] for found in by_item]
    only_slope = [slopes[0] if len(slopes) == 1 else None for slopes in free]
    for j, name, levels, values in item_draws(fit):
        by_item[j] += zip([name] * len(levels), levels, values.T, strict=True)
        if only_slope[j] is not None and items[j].levels and name in ("intercept", "threshold"):
            ratio = values[in_view].T / only_slope[j] * (-1 if name == "intercept" else 1)
            by_item[j] += zip(["difficulty"] * len(levels), levels, ratio, strict=True)
    return _parameter_table(items, by_item, interval)


def information(
    fit: Posterior, view: FactorView, by: str, scores: Any, interval: float | None = None
) -> pd.DataFrame:
    if by not in ("test", "item"):
        raise ValueError(f'by must be "test" or "item", not {by!r}.')
    grid = np.linspace(-4, 4, 33) if scores is None else np.fromiter(scores, dtype=float)
    view = view.thinned(_INFORMATION_DRAWS)
    index = pd.MultiIndex.from_product([view.factors, pd.Index(grid, name="score")])
    names = [item.name for item in fit.dataset.items] if by == "item" else ["test"]
    shape = (1 if interval is None else len(view.chosen), len(index), len(names))
    require_memory(16 * int(np.prod(shape)), "The information table", "Ask for fewer scores.")
    values = np.zeros(shape)
    for j, curve in enumerate(_information_curves(fit, view, grid)):
        values[..., j if by == "item" else 0] += curve.mean(0) if interval is None else curve
    table = summarise(values, index, label_index(names, "item"), interval)
    if interval is not None:
        table.index = pd.MultiIndex.from_product([view.factors, grid, label_index(names, "")])
        table.index.names = ["factor", "score", "item"]
    return table


def covariate_effects(fit: Posterior, anchors: Any = None, interval: float = 0.9) -> pd.DataFrame:
    view = fit.factor_view(standardized=True)
    total, covariates = _covariate_draws(fit, view)
    if anchors is None:
        return summarise(total, fit.item_rows.labels, covariates, interval)
    traits = view.loading @ _shifts(fit, view, total, anchors)
    parts = {"total": total, "traits": traits, "dif": total - traits}
    tables = {
        part: summarise(values, fit.item_rows.labels, covariates, interval)
        for part, values in parts.items()
    }
    return pd.concat(tables, names=["part"])


def trait_shifts(fit: Posterior, view: FactorView, anchors: Any, interval: float) -> pd.DataFrame:
    total, covariates = _covariate_draws(fit, view)
    loaded = view.loading.any(axis=(0, 1))
    shifts = _shifts(fit, view, total, anchors)[:, loaded]
    return summarise(shifts, view.factors[loaded], covariates, interval)


def _covariate_draws(fit: Posterior, view: FactorView) -> tuple[np.ndarray, pd.Index]:
    if not fit.dataset.covariates:
        raise ValueError("This fit has no covariates. Add covariate(x) to the formula.")
    effect = fit.item_rows.contrast(joined(fit.draws.covariate_effect)[view.chosen], axis=1)
    return effect, label_index([each.label for each in fit.dataset.covariates], "covariate")


def _shifts(fit: Posterior, view: FactorView, total: np.ndarray, anchors: Any) -> np.ndarray:
    """Least squares of the anchors' effects on their loadings: (draw, factor, covariate)."""
    models = item_models(fit.dataset, [] if anchors is None else anchors)
    chosen = [model.number for model in models]
    rows, pattern = np.isin(fit.item_rows.item, chosen), np.count_nonzero(view.loading, axis=0)
    loaded = pattern.any(axis=0)
    if structural_rank(csr_array(pattern[rows])) < loaded.sum():
        lacking = view.factors[loaded & ~pattern[rows].any(axis=0)]
        raise ValueError(
            f"{len(chosen)} anchors cannot fix the shifts of {loaded.sum()} factors. "
            "Name at least one anchor item for each factor."
            + (f" None loads on {listing(lacking)}." if len(lacking) else "")
        )
    intercept = typical_intercept(fit.dataset, fit.draws, fit.frame)
    sd = fit.item_rows.residual_sd(intercept, joined(fit.draws.own))[view.chosen]
    sd = sd[:, rows, None].astype(float)
    return np.linalg.pinv(view.loading[:, rows] / sd) @ (total[:, rows] / sd)


def _information_curves(fit: Posterior, view: FactorView, grid: np.ndarray) -> Iterable[np.ndarray]:
    """Each item's information, shaped (draw, factor and score)."""
    models = item_models(fit.dataset)
    for model, intercept, slopes, own in lines_along_factors(fit, view, models):
        slope = np.repeat(slopes, len(grid), -1)
        eta = intercept + slope * np.tile(grid, len(view.factors))
        matrix = model.family.information(model.item, eta, own)
        yield np.einsum("dvc,dvwc,dwc->dc", slope, matrix, slope)


def _parameter_table(items: tuple, by_item: list[list], interval: float) -> pd.DataFrame:
    entries = [
        (item, *entry) for item, found in zip(items, by_item, strict=True) for entry in found
    ]
    if not entries:
        raise ValueError("This fit has no items, so it has no item parameters.")
    labels = [(item.name, name, "" if level is None else level) for item, name, level, _ in entries]
    index = level_index(labels, ["item", "parameter", "level"], 2)
    # Rotated slopes use fewer draws than the other parameters do.
    lengths = np.array([len(values) for *_, values in entries])
    parts = []
    for length in np.unique(lengths):
        rows = np.flatnonzero(lengths == length)
        values = np.column_stack([entries[row][-1] for row in rows])
        parts.append(describe(values, pd.Index(rows), interval).assign(median=np.median(values, 0)))
    table = pd.concat(parts).sort_index().set_axis(index)
    table.loc[index.get_level_values("parameter") == "difficulty", ["mean", "sd"]] = np.nan
    table.insert(0, "link", [FAMILIES[item.family].link for item, *_ in entries])
    return table
