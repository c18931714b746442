"""The learned priors of matrix factorisation (Salakhutdinov and Mnih, 2008), and its one noise.

The state does not hold these hyperparameters. They are drawn afresh in each sweep, and travel as
a dict by their names in ``Draws``.
"""

from dataclasses import replace

import numpy as np

from jlsm.conjugate import NormalInverseWishart
from jlsm.core.draws import Draws
from jlsm.core.priors import Priors
from jlsm.core.specification import Specification
from jlsm.sampler.state.parts import Parts
from jlsm.sampler.state.problem import Problem

Learned = dict[str, np.ndarray]


def draw_variance(priors: Priors, residuals: np.ndarray, rng: np.random.Generator) -> float:
    """IG(shape + count / 2, scale + squares / 2), for the noise and for the rows' offsets."""
    scale = priors.residual_scale + np.square(residuals).sum() / 2
    return scale / rng.gamma(priors.residual_shape + residuals.size / 2)


def draw_noise(problem: Problem, residuals: np.ndarray, rng: np.random.Generator) -> float:
    """The variance that all columns share, unless it is fixed."""
    model = problem.specification
    if model.factorisation and model.factorisation.noise_variance:
        return model.factorisation.noise_variance / problem.starts[0].unit ** 2
    return draw_variance(model.priors, residuals, rng)


def draw_learned(
    model: Specification, parts: Parts, rng: np.random.Generator, seen: slice = slice(None)
) -> Learned:
    """Each hyperparameter from its conjugate conditional, given the ``seen`` nodes and items.

    Factors have mean zero, identity scale, and as many degrees of freedom as dimensions. The
    variance of the columns' intercepts has the prior of a residual variance.
    """
    priors, size = model.priors, len(parts.position)
    learned: Learned = {}
    for name in ("position", "loading") * model.learns_covariances:
        prior = NormalInverseWishart(np.zeros(size), priors.wishart_count, size, np.eye(size))
        mean, covariance = prior.update(getattr(parts, name).T[seen]).draw(rng)
        learned |= {f"{name}_mean": mean, f"{name}_covariance": covariance}
    if model.has_offsets:
        degrees, scale = 2 * priors.residual_shape, np.array([[2 * priors.residual_scale]])
        prior = NormalInverseWishart(np.zeros(1), priors.wishart_count, degrees, scale)
        mean, covariance = prior.update(parts.intercept[seen, None]).draw(rng)
        learned |= {"intercept_mean": mean, "intercept_variance": covariance[0]}
        learned["offset_variance"] = np.array([draw_variance(priors, parts.offset[0, seen], rng)])
    return learned


def fill_from_learned(problem: Problem, parts: Parts, rng: np.random.Generator) -> Learned:
    """Draw the hyperparameters from their prior, and then what depends on them."""
    learned = draw_learned(problem.specification, parts, rng, seen=slice(0))
    for name in ("position", "loading") * problem.specification.learns_covariances:
        side, prior = getattr(parts, name), (learned[f"{name}_mean"], learned[f"{name}_covariance"])
        side[:] = rng.multivariate_normal(*prior, side.shape[1]).T
    if problem.specification.factorisation:
        parts.own[:], parts.intercept[:] = 0.5 * np.log(draw_noise(problem, np.zeros(0), rng)), 0
    if problem.specification.has_offsets:
        mean, sd = learned["intercept_mean"], np.sqrt(learned["intercept_variance"])
        parts.intercept[:] = rng.normal(mean, sd, parts.intercept.shape)
        parts.offset[:] = rng.normal(0, np.sqrt(learned["offset_variance"]), parts.offset.shape)
    return learned


def with_learned(problem: Problem, draws: Draws, learned: list[Learned]) -> Draws:
    """Add each draw's hyperparameters, in the data's units."""
    if not (learned and learned[0]):
        return draws
    parts = {name: np.array([draw[name] for draw in learned]) for name in learned[0]}
    if problem.specification.factorisation:
        start = problem.starts[0]
        for name in parts.keys() - {"position_mean", "position_covariance"}:
            parts[name] *= start.unit if name.endswith("mean") else start.unit**2
        if "intercept_mean" in parts:
            parts["intercept_mean"] += start.centre
    return replace(draws, **parts)
