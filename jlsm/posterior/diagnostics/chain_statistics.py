"""Rank-normalised split R-hat and bulk ESS (Vehtari et al., 2021), for many quantities at once.

They match ArviZ's, which takes too long to import and to loop for a check that sampling waits on.
Arrays are (quantity, chain, draw), and a quantity that never moves gives NaN.
"""

import numpy as np
from scipy import fft
from scipy.special import ndtri


def _split(values: np.ndarray) -> np.ndarray:
    half = values.shape[2] // 2
    return np.concatenate([values[..., :half], values[..., values.shape[2] - half :]], axis=1)


def _normal_scores(values: np.ndarray) -> np.ndarray:
    flat = values.reshape(len(values), -1)
    size, order = flat.shape[1], flat.argsort(axis=1)
    by_double_rank = ndtri((np.arange(2 * size) / 2 + 0.625) / (size + 0.25))
    # Tied values share their mean rank: that of the first and the last of their run.
    place, rises = np.arange(size), np.diff(np.take_along_axis(flat, order, axis=1)) > 0
    first = np.maximum.accumulate(np.pad(rises, ((0, 0), (1, 0))) * place, axis=1)
    last = np.where(np.pad(rises, ((0, 0), (0, 1))), place, size - 1)[:, ::-1]
    ranks = first + np.minimum.accumulate(last, axis=1)[:, ::-1]
    scores = np.empty(flat.shape)
    np.put_along_axis(scores, order, by_double_rank[ranks], axis=1)
    return scores.reshape(values.shape)


def _variances(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The variance within chains, and the estimate that adds the variance between them."""
    draws, within = values.shape[2], values.var(axis=2, ddof=1).mean(axis=1)
    pooled = within * (draws - 1) / draws + values.mean(axis=2).var(axis=1, ddof=1)
    return within, np.where(np.ptp(values, axis=(1, 2)) > 0, pooled, np.nan)


def _ess(values: np.ndarray) -> np.ndarray:
    _, chains, draws = values.shape
    within, pooled = _variances(values)
    length = fft.next_fast_len(2 * draws, real=True)
    spectrum = fft.rfft(values - values.mean(axis=2, keepdims=True), length)
    power = (spectrum.real**2 + spectrum.imag**2).mean(axis=1)
    covariance = fft.irfft(power, length)[:, : draws // 2 * 2] / draws
    correlation = 1 - (within[:, None] - covariance) / pooled[:, None]
    correlation[:, 0] = 1
    # Geyer's initial monotone sequence, plus the next even lag if that is positive.
    pairs = np.minimum.accumulate(correlation[:, ::2] + correlation[:, 1::2], axis=1)
    used = np.minimum((pairs > 0).sum(axis=1), pairs.shape[1] - 1)
    last = np.maximum(correlation[np.arange(len(used)), 2 * used], 0)
    time = 2 * (pairs * (np.arange(pairs.shape[1]) < used[:, None])).sum(axis=1) - 1 + last
    return chains * draws / np.maximum(time, 1 / np.log10(chains * draws))


def r_hat_and_ess(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    halves = _split(values)
    bulk = _normal_scores(halves)
    tails = _normal_scores(np.abs(halves - np.median(halves, axis=(1, 2), keepdims=True)))
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = [pooled / within for within, pooled in map(_variances, (bulk, tails))]
        return np.sqrt(np.fmax(*ratios)), _ess(bulk)


def standard_error(values: np.ndarray) -> np.ndarray:
    """The Monte Carlo standard error of each quantity's mean, zero if it never moves."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.nan_to_num(values.std(axis=(1, 2), ddof=1) / np.sqrt(_ess(_split(values))))
