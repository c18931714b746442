"""Gaussian items in units that priors on the raw scale cannot reach."""

import math

from jlsm.core.dataset import Dataset
from jlsm.core.priors import Priors
from jlsm.inputs.allowances import insisting


def refuse_raw_scale(dataset: Dataset, priors: Priors) -> None:
    """Refuse an item whose mean or spread would be set by the priors, and not by its answers."""
    if priors.standardize or "raw-scale" in (dataset.reading or {}).get("allow", ()):
        return
    for place, item in enumerate(dataset.items):
        values = dataset.answers.of(place)[1]
        if item.family == "gaussian" and (
            abs(values.mean()) > 5 * math.sqrt(priors.intercept_variance)
            or values.std() > 20 * math.sqrt(priors.loading_variance or 1)
            # The prior adds twice its scale to the residuals' sum of squares.
            or (len(values) >= 20 and 2 * priors.residual_scale > 0.5 * len(values) * values.var())
        ):
            raise ValueError(
                f"Column {item.name!r} has mean {values.mean():.4g} and SD {values.std():.4g}, but "
                "these priors are for values of about 1 and do not standardise, so they would "
                "overrule the answers. Set standardize=True, as in Priors.paper(standardize=True), "
                f"or rescale the column. {insisting('raw-scale')}"
            )
