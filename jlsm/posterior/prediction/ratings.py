"""The predictive distribution of single cells of a factorised matrix."""

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from jlsm.core.blocks import blocks
from jlsm.core.draws import Draws
from jlsm.inputs.answers.ratings import locate_cells
from jlsm.posterior.intervals import require_interval
from jlsm.posterior.posterior import Posterior

_DRAWS = 1000
_NEWTON_STEPS = 6


def _seen_or_prior(part: np.ndarray, index: np.ndarray, mean: np.ndarray) -> np.ndarray:
    values = part.take(index, axis=1)
    values[:, index < 0] = mean[:, None]
    return values


def _moments(draws: Draws, rows: np.ndarray, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each draw's mean and variance of a new value. An index of -1 was not fitted."""
    new_row, new_column = rows < 0, columns < 0
    position = _seen_or_prior(draws.position, rows, draws.position_mean)
    loading = _seen_or_prior(draws.loading, columns, draws.loading_mean)
    # Without offsets, every column's intercept is the one centre of the data.
    centre = draws.intercept_mean if draws.offset.size else draws.intercept
    mean = _seen_or_prior(draws.intercept, columns, centre[:, 0])
    mean += np.einsum("dcf,dcf->dc", position, loading)
    if draws.offset.size:
        mean += _seen_or_prior(draws.offset, rows, np.zeros(len(mean)))

    variance = np.exp(2 * draws.own[:, :1]).repeat(len(rows), axis=1)
    for new, other, covariance, of_offset in (
        (new_row, loading, draws.position_covariance, draws.offset_variance),
        (new_column, position, draws.loading_covariance, draws.intercept_variance),
    ):
        variance[:, new] += ((other[:, new] @ covariance) * other[:, new]).sum(axis=2)
        variance[:, new] += of_offset.sum(axis=1, keepdims=True)
    both = np.einsum("dfg,dfg->d", draws.position_covariance, draws.loading_covariance)
    variance[:, new_row & new_column] += both[:, None]
    return mean, variance


def _quantile(mean: np.ndarray, sd: np.ndarray, start: np.ndarray, share: float) -> np.ndarray:
    """A quantile of each column's mixture of normals, by Newton steps of at most one sd."""
    value, limit = start.copy(), sd.mean(axis=0)
    for _ in range(_NEWTON_STEPS):
        distance = (value - mean) / sd
        density = (np.exp(-(distance**2) / 2) / sd).mean(axis=0) / np.sqrt(2 * np.pi)
        step = np.clip((share - ndtr(distance).mean(axis=0)) / density, -limit, limit)
        value += step
        if np.abs(step / limit).max() < 0.02:
            break
    return value


def predict_ratings(
    posterior: Posterior, data: pd.DataFrame, interval: float | None
) -> pd.Series | pd.DataFrame:
    rows, columns = locate_cells(posterior.dataset, data)
    if interval is not None:
        require_interval(interval)
    draws = posterior.sample(_DRAWS)
    names = ["mean", "sd"] + ["lower", "upper"] * (interval is not None)
    table = np.empty((len(names), len(rows)))
    for cells in blocks(len(rows), draws.position[:, 0].size):
        mean, variance = _moments(draws, rows[cells], columns[cells])
        centre, spread = mean.mean(axis=0), np.sqrt(mean.var(axis=0) + variance.mean(axis=0))
        table[:2, cells] = centre, spread
        for row, share in enumerate(((1 - interval) / 2, (1 + interval) / 2) if interval else ()):
            start = centre + spread * ndtri(share)
            table[2 + row, cells] = _quantile(mean, np.sqrt(variance), start, share)
    result = pd.DataFrame(table.T, data.index, names)
    return result["mean"] if interval is None else result
