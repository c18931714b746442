"""Moves of matrix factorisation that change no predictor, so that the priors alone judge them.

Gibbs draws of rows given columns, and of columns given rows, take a thousand sweeps or more to
cross these directions. Each move here carries the hyperparameters along, in place. It draws a
member of a group of maps from the posterior of the mapped state times the map's Jacobian, under
the group's invariant measure.
"""

import math

import numpy as np

from jlsm.core.specification import Specification
from jlsm.numerics.compiling import entry, kernel
from jlsm.sampler.gibbs.learned_priors import Learned
from jlsm.sampler.state.parts import Parts


def _draw_normal(precision: np.ndarray, pull: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    noise = np.linalg.cholesky(precision) @ rng.standard_normal(len(pull))
    return np.linalg.solve(precision, pull + noise)


def shift_positions(parts: Parts, learned: Learned, count: float, rng: np.random.Generator) -> None:
    """Add c to the positions and their mean μ, and take c·v from each intercept b and its mean.

    With bars for the learned means, c is normal, and −2 log density is
    count (μ + c)' Σ⁻¹ (μ + c) + [Σ (b − b̄ − c·(v − v̄))² + count (b̄ − c·v̄)²] / intercept variance.
    """
    mean, centre = learned["loading_mean"], learned["intercept_mean"]
    prior = count * np.linalg.inv(learned["position_covariance"])
    spread, weight = parts.loading - mean[:, None], 1 / learned["intercept_variance"]
    precision = prior + weight * (spread @ spread.T + count * np.outer(mean, mean))
    pull = weight * (spread @ (parts.intercept - centre) + count * centre * mean)
    shift = _draw_normal(precision, pull - prior @ learned["position_mean"], rng)
    parts.position += shift[:, None]
    parts.intercept -= shift @ parts.loading
    learned["position_mean"] += shift
    learned["intercept_mean"] -= shift @ mean


def shift_columns(parts: Parts, learned: Learned, count: float, rng: np.random.Generator) -> None:
    """Add e to the intercepts and d to the loadings, means too. Take e + d·u from each offset o.

    With bars for the learned means, (e, d) is normal, and −2 log density is
    count [(b̄ + e)² / intercept variance + (v̄ + d)' Σ⁻¹ (v̄ + d)] + Σ (o − e − d·u)² / its variance.
    """
    rows = np.vstack([np.ones_like(parts.offset), parts.position])
    prior = np.zeros((len(rows), len(rows)))
    prior[:1, :1] = count / learned["intercept_variance"]
    prior[1:, 1:] = count * np.linalg.inv(learned["loading_covariance"])
    mean = np.append(learned["intercept_mean"], learned["loading_mean"])
    weighted = rows / learned["offset_variance"]
    shift = _draw_normal(prior + weighted @ rows.T, weighted @ parts.offset[0] - prior @ mean, rng)
    parts.intercept += shift[0]
    parts.loading += shift[1:, None]
    parts.offset -= shift @ rows
    learned["intercept_mean"] += shift[0]
    learned["loading_mean"] += shift[1:]


@kernel
def _dot(rows: np.ndarray, first: int, second: int) -> float:
    summed = 0.0
    for place in range(rows.shape[1]):
        summed += rows[first, place] * rows[second, place]
    return summed


@entry
def _shear_and_stretch(rows: np.ndarray, dual: np.ndarray, rng: np.random.Generator) -> None:
    """Map ``rows`` by A and ``dual`` by A⁻ᵀ, where −2 log density is the sum of all their squares.

    Adding a multiple of one row to another has a normal conditional. The logarithm of one row's
    stretch takes a Metropolis step, whose size depends only on what stretching leaves alone.
    """
    for first in range(len(rows)):
        for second in range(len(rows)):
            if first != second:
                precision = _dot(rows, second, second) + _dot(dual, first, first)
                pull = _dot(dual, first, second) - _dot(rows, first, second)
                shear = (pull + rng.standard_normal() * math.sqrt(precision)) / precision
                for place in range(len(rows)):
                    rows[first, place] += shear * rows[second, place]
                    dual[second, place] -= shear * dual[first, place]
        grown, shrunk = _dot(rows, first, first), _dot(dual, first, first)
        stretch = math.exp(rng.standard_normal() / math.sqrt(1 + math.sqrt(grown * shrunk)))
        rise = grown * (stretch**2 - 1) + shrunk * (stretch**-2 - 1)
        if rise < -2 * math.log(rng.random()):
            for place in range(len(rows)):
                rows[first, place] *= stretch
                dual[first, place] /= stretch


def change_basis(parts: Parts, learned: Learned, rng: np.random.Generator) -> None:
    """Map positions by A and loadings by A⁻ᵀ, with their means and covariances.

    Both sides have the same inverse Wishart prior, so all determinants cancel. With P and Q for
    the precisions of positions and loadings, −2 log density is tr(A⁻ᵀ P A⁻¹) + tr(A Q Aᵀ).
    """
    dual, rows = (
        np.linalg.cholesky(np.linalg.inv(learned[f"{name}_covariance"]))
        for name in ("position", "loading")
    )
    undo = np.linalg.inv(rows)
    _shear_and_stretch(rows, dual, rng)
    basis = rows @ undo
    for name, matrix in (("position", basis), ("loading", np.linalg.inv(basis).T)):
        side = getattr(parts, name)
        side[:] = matrix @ side
        learned[f"{name}_mean"] = matrix @ learned[f"{name}_mean"]
        learned[f"{name}_covariance"] = matrix @ learned[f"{name}_covariance"] @ matrix.T


def cross_invariances(
    model: Specification, parts: Parts, learned: Learned, rng: np.random.Generator
) -> None:
    if model.has_offsets:
        shift_positions(parts, learned, model.priors.wishart_count, rng)
        shift_columns(parts, learned, model.priors.wishart_count, rng)
    change_basis(parts, learned, rng)
