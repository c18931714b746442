"""Rotate standardised loadings to simple structure or to a target.

A rotation is a matrix ``turn`` with unit columns. Uncorrelated scores become ``scores @ turn``,
loadings become ``loadings @ inv(turn).T``, and the factors' correlations are ``turn.T @ turn``.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from jlsm.posterior.frame.procrustes import positive_signs, procrustes

ROTATIONS = ("varimax", "oblimin", "promax", "target", "orthogonal_target")
_PROMAX_POWER = 4
_RANDOM_STARTS = 10
_TOLERANCE = 2e-5
_MOST_STEPS = 2000

# From loadings (draw, row, factor) to terms that add up to the criterion, and its gradient.
Criterion = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]


def rotate_draws(loadings: np.ndarray, rotation: str, target: np.ndarray | None) -> np.ndarray:
    """One rotation for each aligned draw of (draw, row, factor), with matching order and signs."""
    criterion: Criterion = _varimax
    if rotation == "oblimin":
        criterion = _quartimin
    elif target is not None:
        criterion = partial(_distance, target)
    minimise = partial(_minimise, criterion, oblique=rotation in ("oblimin", "target"))

    # The criteria have local minima, so the mean gets several starts and the draws get its best.
    mean = loadings.mean(axis=0)
    size = mean.shape[1]
    random = np.linalg.qr(np.random.default_rng(0).normal(size=(_RANDOM_STARTS, size, size))).Q
    # Both determinants, as a target tells a reflection from a rotation.
    random[::2, :, 0] *= -1
    solutions, values = minimise(mean, np.array([np.eye(size), *random]))
    start = solutions[values.argmin()]
    turns, _ = minimise(loadings, np.tile(start, (len(loadings), 1, 1)))
    if target is not None:
        return turns
    if rotation == "promax":
        start, turns = _promax(mean, start), _promax(loadings, turns)
    return _match(loadings, turns, _tidy(mean, start))


def pattern(loadings: np.ndarray, turn: np.ndarray) -> np.ndarray:
    """The rotated loadings."""
    return loadings @ np.linalg.inv(turn).mT


def _minimise(
    criterion: Criterion, loadings: np.ndarray, starts: np.ndarray, oblique: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Gradient projection from every start at once: the turns, and the criterion's values."""
    loadings = np.broadcast_to(loadings, (len(starts), *loadings.shape[-2:]))
    # A criterion of order one lets one tolerance serve any number and strength of items.
    size = ((loadings**2).sum(axis=-1) ** 2).sum(axis=-1)
    turns, step = starts.copy(), 1 / size
    value, slope = _tangent(criterion, loadings, turns, oblique)
    for _ in range(_MOST_STEPS):
        steepness = np.linalg.norm(slope, axis=(1, 2))
        moving = np.flatnonzero(steepness > _TOLERANCE * size)
        if not len(moving):
            break
        trial = turns[moving] - step[moving, None, None] * slope[moving]
        if oblique:
            trial /= np.linalg.norm(trial, axis=1, keepdims=True)
        else:
            trial = procrustes(trial.mT, np.eye(trial.shape[-1]))
        new_value, new_slope = _tangent(criterion, loadings[moving], trial, oblique)
        better = value[moving] - new_value > step[moving] * steepness[moving] ** 2 / 2
        moved = moving[better]
        turns[moved], slope[moved] = trial[better], new_slope[better]
        value[moved] = new_value[better]
        step[moving] *= np.where(better, 1.5, 0.5)
    return turns, value


def _tangent(
    criterion: Criterion, loadings: np.ndarray, turns: np.ndarray, oblique: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The criterion, and its gradient in the turn along the turns that are allowed."""
    inverse = np.linalg.inv(turns).mT
    rotated = loadings @ inverse
    terms, gradient = criterion(rotated)
    slope = -inverse @ (gradient.mT @ rotated)
    along = turns.mT @ slope
    blocked = along * np.eye(turns.shape[-1]) if oblique else (along + along.mT) / 2
    return terms.sum(axis=(1, 2)), slope - turns @ blocked


def _varimax(loadings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    squares = loadings**2
    squares -= squares.mean(axis=-2, keepdims=True)
    return -(squares**2) / 4, -loadings * squares


def _quartimin(loadings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    squares = loadings**2
    others = squares.sum(axis=-1, keepdims=True) - squares
    return squares * others / 4, loadings * others


def _distance(target: np.ndarray, loadings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    gap = np.where(np.isnan(target), 0.0, loadings - target)
    return gap**2, 2 * gap


def _promax(loadings: np.ndarray, varimax: np.ndarray) -> np.ndarray:
    """Least squares toward a power of the varimax loadings, with unit-variance factors."""
    simple = loadings @ varimax
    fitted = np.linalg.pinv(loadings) @ (simple * np.abs(simple) ** (_PROMAX_POWER - 1))
    turn = np.linalg.inv(fitted).mT
    return turn / np.linalg.norm(turn, axis=-2, keepdims=True)


def _tidy(loadings: np.ndarray, turn: np.ndarray) -> np.ndarray:
    """The rotated loadings, mostly positive, with the factor that explains most first."""
    rotated = pattern(loadings, turn)
    explained = np.diag(rotated.T @ rotated @ turn.T @ turn)
    return (rotated * positive_signs(rotated))[:, np.argsort(-explained)]


def _match(loadings: np.ndarray, turns: np.ndarray, reference: np.ndarray) -> np.ndarray:
    from scipy.optimize import linear_sum_assignment

    matched = np.empty_like(turns)
    for draw, likeness in enumerate(reference.T @ pattern(loadings, turns)):
        factors, order = linear_sum_assignment(np.abs(likeness), maximize=True)
        matched[draw] = turns[draw][:, order] * np.where(likeness[factors, order] < 0, -1, 1)
    return matched
