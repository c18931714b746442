"""Draws from the prior, made the way that the model is written down."""

import numpy as np

from jlsm.draws import Draws
from jlsm.families import FAMILIES
from jlsm.inputs.checked import Dataset
from jlsm.priors import Priors
from jlsm.sampler.factor_prior import Strength
from jlsm.sampler.layout import (
    LOADING_VARIANCE,
    POSITION_VARIANCE,
    SOCIALITY_MEAN,
    SOCIALITY_PRECISION,
)
from jlsm.sampler.moves.normal_wishart import draw_variance, factor_hyperprior, intercept_hyperprior
from jlsm.sampler.moves.variances import SOCIALITY_SCALE, SOCIALITY_SPARE_DEGREES
from jlsm.sampler.problem import Problem, build_problem, table_of
from jlsm.sampler.unpacking import unpack, with_hyperparameters


def _strengths(prior: Strength, count: int, rng: np.random.Generator) -> np.ndarray:
    from scipy.stats import geninvgauss

    if not prior.rate:
        return prior.scale / rng.gamma(prior.shape, size=count)
    root, unit = 2 * np.sqrt(prior.scale * prior.rate), np.sqrt(prior.scale / prior.rate)
    return geninvgauss.rvs(-prior.shape, root, scale=unit, size=count, random_state=rng)


def _fill_socialities(problem: Problem, values: np.ndarray, rng: np.random.Generator) -> None:
    layout = problem.target.layout
    precision = np.eye(layout.roles) * values[SOCIALITY_PRECISION]
    if problem.target.learns_sociality:
        normals = rng.standard_normal((layout.roles, layout.roles + SOCIALITY_SPARE_DEGREES))
        precision = normals @ normals.T / SOCIALITY_SCALE
        entries = (
            [precision[0, 0], precision[1, 1], precision[0, 1]]
            if layout.roles == 2
            else precision[0]
        )
        values[SOCIALITY_PRECISION : SOCIALITY_PRECISION + len(entries)] = entries
    noise = rng.standard_normal((layout.roles, layout.nodes))
    spread = np.linalg.cholesky(np.linalg.inv(precision))
    table_of(layout, values)[0][: layout.roles] = values[SOCIALITY_MEAN] + spread @ noise


def _fill_items(problem: Problem, values: np.ndarray, rng: np.random.Generator) -> None:
    layout, items = problem.target.layout, problem.target.items
    intercepts = table_of(layout, values)[1][layout.ones_row]
    for index, (item, start) in enumerate(zip(problem.items, problem.starts, strict=True)):
        own, intercept = FAMILIES[item.family].draw_own(item, start, rng)
        values[layout.own :][slice(*items.own[index : index + 2])] = own
        if intercept is not None:
            intercepts[items.predictor[index]] = intercept


def _fill_factorisation(problem: Problem, values: np.ndarray, rng: np.random.Generator) -> dict:
    """Replace what the Gibbs update gives learned priors, and return their hyperparameters."""
    layout, priors = problem.target.layout, problem.priors
    learned: dict[str, np.ndarray] = {}
    nodes, predictors = table_of(layout, values)
    if priors.factors == "normal-wishart":
        hyperprior = factor_hyperprior(priors, len(nodes) - layout.first_factor)
        for name, side in (("position", nodes), ("loading", predictors)):
            mean, covariance = hyperprior.draw(rng)
            side[layout.first_factor :] = rng.multivariate_normal(mean, covariance, side.shape[1]).T
            learned |= {f"{name}_mean": mean, f"{name}_covariance": covariance}
    if problem.factorisation:
        fixed = (problem.factorisation.noise_variance or 0) / problem.starts[0].unit ** 2
        noise = fixed or draw_variance(priors, np.zeros(0), rng)
        values[layout.own : layout.own + layout.predictors] = 0.5 * np.log(noise)
        predictors[layout.ones_row] = 0
    if layout.offsets:
        mean, covariance = intercept_hyperprior(priors).draw(rng)
        variance = draw_variance(priors, np.zeros(0), rng)
        predictors[layout.ones_row] = rng.normal(mean, np.sqrt(covariance[0]), layout.predictors)
        nodes[layout.offset_row] = rng.normal(0, np.sqrt(variance), layout.nodes)
        learned |= {"intercept_mean": mean, "intercept_variance": covariance[0]}
        learned["offset_variance"] = np.array([variance])
    return learned


def prior_vectors(
    problem: Problem, count: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, list[dict]]:
    """Flat vectors, their dimensions, and the hyperparameters that vectors do not hold."""
    target, layout, prior = problem.target, problem.target.layout, problem.target.factors
    if problem.fixed_dimension is None:
        chances = np.exp(prior.log_dimension)
        dimension = rng.choice(len(chances), count, p=chances / chances.sum())
    else:
        dimension = np.full(count, problem.fixed_dimension)
    values, fixed = np.zeros((count, layout.length(dimension.max()))), len(problem.guess)
    values[:, :fixed] = problem.guess
    normal = np.flatnonzero(target.precision)
    values[:, normal] = rng.normal(0, target.precision[normal] ** -0.5, (count, len(normal)))

    alive = np.arange(layout.spikes + dimension.max()) < layout.spikes + dimension[:, None]
    size = alive.size
    positions = _strengths(prior.tie, size, rng) if prior.tie.learned else np.ones(size)
    loadings = np.full(size, prior.loading_variance)
    if prior.item.learned:
        loadings = _strengths(prior.item, size, rng) / positions
    variances = np.stack([positions, loadings]).reshape(2, *alive.shape) * alive
    variances[:, :, : layout.spikes] = [[[prior.spike_variance]], [[prior.loading_variance]]]
    ends = fixed + layout.stride * np.arange(1, alive.shape[1] + 1)
    values[:, ends + POSITION_VARIANCE], values[:, ends + LOADING_VARIANCE] = variances
    for side, variance in zip(table_of(layout, values), variances, strict=True):
        factors = side[:, layout.first_factor :]
        factors[:] = rng.normal(0, np.sqrt(variance)[..., None], factors.shape)

    learned = []
    for vector in values:
        if layout.roles:
            _fill_socialities(problem, vector, rng)
        _fill_items(problem, vector, rng)
        learned.append(_fill_factorisation(problem, vector, rng))
    return values, dimension, learned


def draw_prior(
    dataset: Dataset,
    priors: Priors,
    fixed_dimension: int | None,
    count: int,
    rng: np.random.Generator,
) -> Draws:
    """Independent draws from the prior, as one chain."""
    problem = build_problem(dataset, priors, fixed_dimension)
    values, dimension, learned = prior_vectors(problem, count, rng)
    draws = with_hyperparameters(problem, unpack(problem, values, dimension), learned)
    return draws.at(np.newaxis)
