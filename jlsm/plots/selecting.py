"""What a figure can show of a fit, and which items the user asked for."""

from typing import Any

import numpy as np

from jlsm.posterior.linear import item_models
from jlsm.posterior.posterior import Posterior


def require_factors(fit: Posterior, figure: str, items: bool = False) -> None:
    """Refuse a figure of factors, or of ``items`` too, for a fit that has none."""
    if items and not fit.dataset.items:
        raise ValueError(f"This fit has no items, so it has no {figure}. See plot_map().")
    if not fit.factor_count:
        raise ValueError(
            f"This fit's dimension is 0, so it has no {figure}. See plot_dimension(), or fit "
            "with dimension=1 or more."
        )


def item_rows(fit: Posterior, items: Any) -> np.ndarray:
    """The rows of ``fit.loadings()`` that belong to the named items, in the order named."""
    owner = fit.item_rows.item
    if items is None:
        return np.arange(len(owner))
    rows = [np.flatnonzero(owner == model.number) for model in item_models(fit.dataset, items)]
    return np.concatenate([np.empty(0, dtype=int), *rows])
