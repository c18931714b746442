"""Item response curves: how each item's answers change along a factor."""

from collections.abc import Hashable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from jlsm.core.memory import require_memory
from jlsm.inputs.labels import listing
from jlsm.posterior.frame.factor_view import FactorView
from jlsm.posterior.frame.moments import joined, typical_intercept
from jlsm.posterior.intervals import describe, level_index
from jlsm.posterior.linear import ItemModel, item_models
from jlsm.posterior.posterior import Posterior

_CURVE_DRAWS = 400


def factor_number(factors: pd.Index, name: Hashable) -> int:
    """The place of a factor that the user named."""
    if name not in list(factors):
        raise ValueError(f"There is no factor {name!r}. The factors are {listing(factors)}.")
    return list(factors).index(name)


def lines_along_factors(
    posterior: Posterior, view: FactorView, models: list[ItemModel]
) -> Iterator[tuple[ItemModel, np.ndarray, np.ndarray, np.ndarray]]:
    """Each item with its predictors at the means, their slopes, and its own parameters.

    These are shaped (draw, predictor, 1), (draw, predictor, factor) and (draw, own parameter).
    """
    draws, chosen = posterior.draws, view.chosen
    intercept = typical_intercept(posterior.dataset, draws, posterior.frame)[chosen]
    size = len(view.factors)
    to_slope = np.linalg.inv(view.to_position[:, :size]).mT
    for model in models:
        slope = joined(draws.loading)[chosen, model.rows, :size] @ to_slope
        yield model, intercept[:, model.rows, None], slope, joined(draws.own)[chosen, model.own]


def item_curves(
    fit: Posterior, view: FactorView, items: Any, factor: Hashable, scores: Any, interval: float
) -> pd.DataFrame:
    if not (fit.dataset.items and fit.factor_count):
        raise ValueError("Item curves need items and at least one factor; this fit lacks one.")
    models = item_models(fit.dataset, items)
    grid = np.arange(-30, 31) / 10 if scores is None else np.fromiter(scores, dtype=float)
    if not (models and len(grid)):
        raise ValueError("Item curves need at least one item and one score.")
    rows = len(grid) * sum(len(model.item.levels) or 1 for model in models)
    require_memory(256 * rows, "The table of curves", "Name the items you need in items=.")
    view = view.thinned(_CURVE_DRAWS)
    strength = np.abs(view.loading.mean(axis=0))
    labels, tables = [], []
    for model, intercept, slope, own in lines_along_factors(fit, view, models):
        along = int(strength[fit.item_rows.item == model.number].max(axis=0).argmax())
        along = along if factor is None else factor_number(view.factors, factor)
        item, eta = model.item, intercept + slope[..., [along]] * grid
        curve = model.family.probabilities if item.levels else model.family.expected
        values = curve(item, eta, own).reshape(len(eta), -1)
        tables.append(describe(values, pd.RangeIndex(values.shape[1]), interval))
        labels += [
            (item.name, view.factors[along], level, score)
            for level in item.levels or ("",)
            for score in grid
        ]
    index = level_index(labels, ["item", "factor", "level", "score"], 2)
    return pd.concat(tables).set_axis(index)
