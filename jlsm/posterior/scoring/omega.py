"""Omega: the share of the variance of a scale's observed sum that its trait explains.

It is the correlation between the sums of two simulated people who share the trait and nothing
else. That one definition gives McDonald's omega for Gaussian items and Green and Yang's for
binary and ordinal ones, and also holds for mixed scales and for cross-loadings.
"""

import numpy as np

from jlsm.inputs.answers.items import is_unordered
from jlsm.inputs.labels import as_numbers
from jlsm.posterior.frame.moments import joined, typical_intercept
from jlsm.posterior.linear import item_models
from jlsm.posterior.posterior import Posterior

# These leave an error of about 0.002.
_DRAWS, _TWINS = 100, 1000


def omegas(fit: Posterior) -> list[float]:
    """Each trait's posterior mean, or NaN if it has a nominal item, which cannot be added up."""
    view, rng = fit.factor_view().thinned(_DRAWS), fit.generator(None)
    traits, chosen, models = view.traits, view.chosen, item_models(fit.dataset)
    correlation = view.covariance[:, :traits, :traits]
    root, own = np.linalg.cholesky(correlation), joined(fit.draws.own)[chosen]
    intercept = typical_intercept(fit.dataset, fit.draws, fit.frame)[chosen, :, None]
    loading = joined(fit.draws.loading)[chosen, :, :traits]
    found = []
    for number, trait in enumerate(fit.dataset.traits):
        scale = [models[item] for item in trait.items]
        if any(is_unordered(model.item) for model in scale):
            found.append(np.nan)
            continue
        first, second = root @ rng.standard_normal((2, len(chosen), traits, _TWINS))
        second += correlation[..., [number]] * (first - second)[:, [number]]
        scores = np.concatenate([first, second], axis=-1)
        total = np.zeros((len(chosen), 2 * _TWINS))
        has_own_units = not all(model.item.levels for model in scale)
        for model in scale:
            eta = intercept[:, model.rows] + loading[:, model.rows] @ scores
            answers = model.family.simulate(model.item, eta, own[:, model.own], rng)
            answers = _centred(as_numbers(answers, model.item.levels), has_own_units)
            total += answers * np.sign((answers * scores[:, number]).sum())
        twins = [_centred(half, True) for half in np.split(total, 2, axis=1)]
        found.append(float((twins[0] * twins[1]).mean()))
    return found


def _centred(values: np.ndarray, standardised: bool) -> np.ndarray:
    values = values - values.mean(axis=1, keepdims=True)
    spread = values.std(axis=1, keepdims=True) if standardised else 1.0
    return values / np.where(spread > 0, spread, 1)
