"""Draws from the prior, made the way that the model is written down."""

import numpy as np

from jlsm.core.dataset import Dataset
from jlsm.core.draws import Draws
from jlsm.core.specification import Specification
from jlsm.families.items import FAMILIES
from jlsm.sampler.gibbs.learned_priors import Learned, fill_from_learned, with_learned
from jlsm.sampler.moves.socialities import SOCIALITY_SCALE, SOCIALITY_SPARE_DEGREES
from jlsm.sampler.state.factor_prior import Strength
from jlsm.sampler.state.grouping import SIZE_EFFECT_MEAN, fill_factor_means
from jlsm.sampler.state.layout import precision_entries
from jlsm.sampler.state.parts import Parts
from jlsm.sampler.state.problem import Problem, build_problem
from jlsm.sampler.state.relations import SPARE_DEGREES, by_role
from jlsm.sampler.state.unpacking import orient_traits, unpack


def _strengths(prior: Strength, count: int, rng: np.random.Generator) -> np.ndarray:
    from scipy.stats import geninvgauss

    if not prior.rate:
        return prior.scale / rng.gamma(prior.shape, size=count)
    root, unit = 2 * np.sqrt(prior.scale * prior.rate), np.sqrt(prior.scale / prior.rate)
    return geninvgauss.rvs(-prior.shape, root, scale=unit, size=count, random_state=rng)


def _fill_relations(problem: Problem, parts: Parts, rng: np.random.Generator) -> None:
    layout, roles = problem.target.layout, len(parts.sociality)
    precision = np.eye(roles) * parts.sociality_precision[0]
    if problem.target.learns_sociality:
        normals = rng.standard_normal((roles, roles + SOCIALITY_SPARE_DEGREES))
        precision = normals @ normals.T / SOCIALITY_SCALE
        parts.sociality_precision[precision_entries(layout)] = precision
    noise = np.linalg.cholesky(np.linalg.inv(precision)) @ rng.standard_normal(
        parts.sociality.shape
    )
    parts.sociality[:] = parts.sociality_mean[by_role(problem.target.pairs), None] + noise
    parts.tie_own += problem.target.tie_own_centre
    # Who used all their names is a matter of the data.
    parts.last_named[:] = 0
    if parts.direction.size:
        alive, degrees = parts.position_variance > 0, layout.relations + SPARE_DEGREES
        normals = rng.standard_normal(parts.direction.shape)
        squares = alive * rng.chisquare(degrees, len(alive)) / degrees
        parts.direction[:] = normals * np.sqrt(squares / np.vecdot(normals, normals))[:, None]


def _correlation_root(size: int, rng: np.random.Generator) -> np.ndarray:
    """Wishart correlations with one degree of freedom to spare are uniform."""
    root = rng.standard_normal((size, size + 1))
    return root / np.linalg.norm(root, axis=1, keepdims=True)


def _fill_groups(problem: Problem, parts: Parts, rng: np.random.Generator) -> None:
    layout, groups = problem.target.layout, problem.target.groups
    root = _correlation_root(layout.traits, rng)
    parts.between_precision[:] = np.linalg.inv(root @ root.T)
    parts.trait_ratio[:] = groups.prior_ratio * rng.chisquare(1, layout.traits)
    noise = root @ rng.standard_normal((layout.traits + 1, layout.groups))
    parts.trait_mean[:] = np.sqrt(parts.trait_ratio)[:, None] * noise
    if layout.open_predictors:
        alive = parts.position_variance > 0
        fill_factor_means(parts, groups.prior_ratio * rng.chisquare(1, len(alive)) * alive, rng)
    if problem.target.learns_sociality:
        parts.size_effect[:] = rng.normal(SIZE_EFFECT_MEAN, 1, layout.relations)
        spread = abs(rng.standard_normal(layout.relations))
        parts.group_sociality_variance[:] = spread**2
        centre = np.outer(parts.size_effect, groups.log_size)
        parts.group_sociality[:] = rng.normal(centre, spread[:, None])
        of_roles = parts.group_sociality[by_role(problem.target.pairs)]
        parts.sociality += of_roles.repeat(np.diff(groups.first_node), axis=1)


def _fill_traits(problem: Problem, parts: Parts, rng: np.random.Generator) -> None:
    """Draw the traits, and move the socialities and the factors to their means given those."""
    size = len(parts.trait)
    root = _correlation_root(size, rng)
    parts.trait_precision[:] = np.linalg.inv(root @ root.T)
    noise = root @ rng.standard_normal((size + 1, parts.trait.shape[1]))
    parts.trait[:] = parts.trait_effect @ problem.regressors.rows + noise
    spread = parts.trait.var(axis=1)
    parts.trait_loading /= np.sqrt(spread)[:, None]
    parts.popularity /= np.sqrt(spread)
    parts.curvature /= spread
    parts.similarity /= spread
    parts.sociality += parts.popularity @ parts.trait + parts.curvature @ (parts.trait**2 - 1)
    variance = parts.position_variance[:, None] / problem.target.traits.coupling_precision
    if len(parts.coupling_share):
        parts.coupling_share[:] = rng.chisquare(1)
        variance = variance * parts.coupling_share
    parts.coupling[:] = rng.normal(0, np.sqrt(variance), parts.coupling.shape)
    parts.position += parts.coupling @ parts.trait[: parts.coupling.shape[1]]


def _fill_items(problem: Problem, parts: Parts, rng: np.random.Generator) -> None:
    items = problem.target.items
    for index, (item, start) in enumerate(zip(problem.items, problem.starts, strict=True)):
        own, intercept = FAMILIES[item.family].draw_own(item, start, rng)
        parts.own[slice(*items.own[index : index + 2])] = own
        if intercept is not None:
            parts.intercept[items.predictor[index]] = intercept


def prior_vectors(
    problem: Problem, count: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, list[Learned]]:
    """Flat vectors, their dimensions, and the hyperparameters that vectors do not hold."""
    target, layout, prior = problem.target, problem.target.layout, problem.target.factors
    if problem.specification.dimension is None:
        chances = np.exp(prior.log_dimension)
        dimension = rng.choice(len(chances), count, p=chances / chances.sum())
    else:
        dimension = np.full(count, problem.specification.dimension)
    values = np.zeros((count, layout.length(int(dimension.max()))))
    values[:, : len(problem.guess)] = problem.guess
    normal = np.flatnonzero(target.precision)
    values[:, normal] = rng.normal(0, target.precision[normal] ** -0.5, (count, len(normal)))

    alive = np.arange(layout.spikes + dimension.max()) < layout.spikes + dimension[:, None]
    size, parts = alive.size, Parts(layout, values)
    positions = _strengths(prior.tie, size, rng) if prior.tie.learned else np.ones(size)
    loadings = np.full(size, prior.loading_variance)
    if prior.item.learned:
        loadings = _strengths(prior.item, size, rng) / positions
    variances = np.stack([positions, loadings]).reshape(2, *alive.shape) * alive
    variances[:, :, : layout.spikes] = [[[prior.spike_variance]], [[prior.loading_variance]]]
    parts.position_variance[:], parts.loading_variance[:] = variances
    if degrees := prior.loading_degrees:
        precisions = rng.chisquare(degrees, (count, len(problem.items))) / degrees
        parts.item_precision[:] = precisions.repeat(np.diff(target.items.predictor), axis=1)
    parts.fill_factors(target.traits.is_open, rng)
    learned = []
    for vector in values:
        parts = Parts(layout, vector)
        if layout.roles:
            _fill_relations(problem, parts, rng)
        if layout.traits:
            _fill_traits(problem, parts, rng)
        if layout.groups:
            _fill_groups(problem, parts, rng)
        _fill_items(problem, parts, rng)
        learned.append(fill_from_learned(problem, parts, rng))
    return values, dimension, learned


def draw_prior(
    dataset: Dataset, specification: Specification, count: int, rng: np.random.Generator
) -> Draws:
    """Independent draws from the prior, as one chain."""
    problem = build_problem(dataset, specification)
    values, dimension, learned = prior_vectors(problem, count, rng)
    draws = with_learned(problem, unpack(problem, values, dimension), learned).at(np.newaxis)
    orient_traits(problem, draws)
    return draws
