"""SRMR, RMSEA and CFI: how well the model reproduces the correlations of the items."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from numpy.polynomial.hermite_e import hermegauss
from scipy.special import expit, ndtri

from jlsm.core.dataset import Dataset
from jlsm.core.draws import Draws
from jlsm.posterior.checks.latent_correlations import (
    FEWEST_IN_COMMON,
    latent_correlations,
    normal_density,
    ordered_scores,
    plain_scores,
)
from jlsm.posterior.checks.normal_deviance import NormalAnswers
from jlsm.posterior.intervals import describe, require_interval
from jlsm.posterior.linear import ItemModel, covariate_matrix, item_models, regressor_matrix
from jlsm.posterior.posterior import Posterior

_DRAWS, _MOST_ITEMS = 500, 200
# A saturated model can seem to have one degree of freedom, which its priors give it.
_LEAST_FREEDOM = 2
_WITHOUT_LATENT_RESPONSE = ("counts", "unordered levels")


def fit_indices(posterior: Posterior, items: Any, interval: float) -> pd.DataFrame:
    require_interval(interval)
    dataset, draws = posterior.dataset, posterior.sample(_DRAWS)
    named = item_models(dataset, items)
    models = [
        model
        for model in named
        if model.family.holds not in _WITHOUT_LATENT_RESPONSE
        and len(np.unique(dataset.answers.of(model.number)[1])) > 1
    ]
    if len(models) < 2:
        raise ValueError(
            "Fit indices need at least two items that are Gaussian, continuous, ordinal or "
            "binary. Use check() for a network, and for nominal and count items."
        )
    if len(models) > _MOST_ITEMS:
        raise ValueError(
            f"Fit indices take at most {_MOST_ITEMS} items, not {len(models):,}. "
            "Name some in items=."
        )
    answers = np.full((len(dataset.nodes), len(models)), np.nan)
    for column, model in zip(answers.T, models, strict=True):
        nodes, values = dataset.answers.of(model.number)
        column[nodes] = model.family.coded(model.item, values)
    covariates = covariate_matrix(dataset)
    covariates = (covariates - covariates.mean(axis=0)) / covariates.std(axis=0)
    design = np.column_stack([np.ones(len(answers)), covariates])
    moments = _implied_moments(dataset, draws, models, design)
    indices = {"SRMR": _srmr(models, answers, design, *moments)}
    if all(model.family.link == "identity" for model in named):
        if dataset.groups:
            warnings.warn(
                "RMSEA and CFI are left out: they take people to be independent, and those who "
                f"share a {dataset.groups.column!r} are not. SRMR is of the total correlations.",
                stacklevel=3,
            )
        else:
            indices |= _likelihood_indices(NormalAnswers(answers, design), *moments)
    return describe(np.column_stack([*indices.values()]), pd.Index(indices, name="index"), interval)


def _implied_moments(
    dataset: Dataset, draws: Draws, models: list[ItemModel], design: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each draw's effects of ``design`` on the normal responses, and their covariance given it."""
    rows, solve = [model.rows.start for model in models], np.linalg.pinv(design)
    loading = draws.loading[:, rows].astype(float)
    effects = np.zeros((len(loading), design.shape[1], len(rows)))
    effects[:, 0] = draws.intercept[:, rows] + np.vecdot(loading, draws.position_mean[:, None])
    if dataset.covariates:
        effects += solve @ covariate_matrix(dataset) @ draws.covariate_effect[:, rows].mT
    covariance = loading @ draws.position_covariance @ loading.mT
    covariance += draws.offset_variance.sum(axis=1)[:, None, None]
    if dataset.regressors:
        regressors, slope = regressor_matrix(dataset), loading @ draws.position_slope
        left = regressors - design @ (solve @ regressors)
        effects += solve @ regressors @ slope.mT
        covariance += slope @ (left.T @ left / len(left)) @ slope.mT
    for j, model in enumerate(models):
        noise = model.family.residual_sd(model.item, effects[:, :1, j], draws.own[:, model.own])
        if model.family.link == "logit":
            noise = _normal_noise(effects[:, 0, j], covariance[:, j, j])
        covariance[:, j, j] += noise**2
    return effects, covariance


def _normal_noise(mean: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """The sd of normal noise that gives a logistic item's share of ones and its mean slope.

    Tetrachoric correlations assume normal noise, and no one sd suits both rare and common answers.
    """
    points, weights = hermegauss(101)
    weights = weights / weights.sum()
    chance = expit(-np.abs(mean)[:, None] + np.sqrt(variance)[:, None] * points)
    total_sd = normal_density(ndtri(chance @ weights)) / ((chance * (1 - chance)) @ weights)
    return np.sqrt(np.maximum(total_sd**2 - variance, 1))


def _srmr(
    models: list[ItemModel],
    answers: np.ndarray,
    design: np.ndarray,
    effects: np.ndarray,
    covariance: np.ndarray,
) -> np.ndarray:
    sd, seen, scores = np.sqrt(covariance.diagonal(axis1=1, axis2=2)), ~np.isnan(answers.T), []
    for j, model in enumerate(models):
        y, x, effect = answers[seen[j], j], design[seen[j], 1:], effects[:, 1:, j]
        if model.family.link == "identity":
            scores.append(plain_scores(y - x @ effect.mean(axis=0)))
        else:
            scores.append(ordered_scores(y, x @ (effect / sd[:, [j]]).mean(axis=0)))
    observed = latent_correlations(seen, scores)
    one, other = np.nonzero(np.triu(~np.isnan(observed), 1))
    if not len(one):
        raise ValueError(
            f"Fit indices need two items that {FEWEST_IN_COMMON} people both answered. Use check()."
        )
    implied = covariance[:, one, other] / (sd[:, one] * sd[:, other])
    # A draw misses by the misfit and by its own noise. Without the latter, the mean square is that
    # at the posterior mean.
    squares = ((observed[one, other] - implied) ** 2).sum(axis=1) - implied.var(axis=0).sum()
    return np.sqrt(squares.clip(0) / (len(one) + len(np.union1d(one, other))))


def _likelihood_indices(
    answers: NormalAnswers, effects: np.ndarray, covariance: np.ndarray
) -> dict[str, np.ndarray]:
    """Garnier-Villarreal and Jorgensen (2020), with the deviance's effective parameters."""
    centre = effects.mean(axis=0), covariance.mean(axis=0)
    least = answers.saturated_deviance(*centre)
    if least is None:
        warnings.warn(
            "RMSEA and CFI are left out: too few people answered the items together to estimate "
            "all their covariances. Name fewer items in items=.",
            stacklevel=4,
        )
        return {}
    deviance = answers.deviance(effects, covariance)
    freedom = answers.moments - (deviance.mean() - answers.deviance(*centre))
    misfit = np.maximum(deviance - least - answers.moments, 0)
    baseline = answers.deviance(*answers.independent()) - least
    baseline -= answers.moments - answers.independent_moments
    return {
        "RMSEA": np.sqrt(
            misfit / (answers.people * (freedom if freedom >= _LEAST_FREEDOM else np.nan))
        ),
        "CFI": 1 - misfit / np.maximum(misfit, max(baseline, 1e-9)),
    }
