"""Continuous answers: y ~ N(eta, sd²). The own parameter is log sd, and sd² is inverse gamma."""

import math
from typing import Any

import numpy as np

from jlsm.core.dataset import Item
from jlsm.core.priors import Priors
from jlsm.families.items.base import Cells, Family, Group, Own, Reported, Start
from jlsm.numerics.buffers import for_value
from jlsm.numerics.compiling import addressable
from jlsm.numerics.lanes import LANES, cast, load, store, total, where
from jlsm.numerics.pointers import Pointer
from jlsm.numerics.special import LOG_ROOT_TWO_PI


@addressable
def _cells(eta: Pointer, answers: Pointer, count: int, own: Own) -> float:
    log_sd = own.values[0]
    precision = math.exp(-2 * log_sd)
    running = cast(0.0, eta)
    for cell in range(0, count, LANES):
        y = cast(load(answers, cell), eta)
        residual = y - load(eta, cell)
        square = residual * residual * precision
        if for_value(eta):
            value = where(y == y, -0.5 * square - (log_sd + LOG_ROOT_TWO_PI), 0.0)
            store(eta, cell, value)
            running += value
        else:
            store(eta, cell, where(y == y, residual * precision, 0.0))
            running += where(y == y, square - 1.0, 0.0)
    if not for_value(eta):
        own.gradient[0] += total(running)
    return total(cast(running, own.values))


@addressable
def _own_prior(own: Own, intercept: Pointer, intercept_gradient: Pointer) -> float:
    shape, pull = own.settings[0], own.settings[1] * math.exp(-2 * own.values[0])
    own.gradient[0] += 2 * (pull - shape)
    return -2 * shape * own.values[0] - pull


def _likeliest(mean: float, spread: float, count: int, priors: Priors) -> tuple[float, float]:
    """The intercept and variance that fit best without factors.

    On a raw scale the priors can overrule the data, and a chain started at the data's own mean
    and variance would be too far from equilibrium to move.
    """
    intercept = mean * np.linspace(0, 1, 21 if mean else 1)
    shape = priors.residual_shape + count / 2
    scale = priors.residual_scale + count * (spread + (mean - intercept) ** 2) / 2
    best = np.argmin(shape * np.log(scale) + intercept**2 / (2 * priors.intercept_variance))
    variance = scale[best] / shape
    return mean * count / (count + variance / priors.intercept_variance), variance


class Gaussian(Family):
    link = "identity"
    holds = "numbers"
    cells = _cells
    own_prior = _own_prior
    augment_draws_own = True

    def own_size(self, item: Item) -> int:
        return 1

    def start(self, item: Item, y: np.ndarray, priors: Priors) -> Start:
        mean, sd = (y.mean(), y.std() or 1.0) if len(y) else (0.0, 1.0)
        centre, unit = (mean, sd) if priors.standardize else (0.0, 1.0)
        intercept, variance = _likeliest((mean - centre) / unit, (sd / unit) ** 2, len(y), priors)
        return Start(
            intercept=intercept,
            information=1 / variance,
            own=[0.5 * math.log(variance)],
            own_information=[2 * len(y) + 4 * priors.residual_shape],
            settings=(priors.residual_shape, priors.residual_scale),
            centre=centre,
            unit=unit,
        )

    def draw_own(self, item: Item, start: Start, rng: np.random.Generator) -> tuple[Any, Any]:
        shape, scale = start.settings
        return [0.5 * math.log(scale / rng.gamma(shape))], None

    def to_data_units(self, group: Group, intercept: np.ndarray, own: np.ndarray) -> None:
        own += np.bincount(group.own_start, np.log(group.unit), own.shape[1])

    def augment(
        self, cells: Cells, eta: np.ndarray, own: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """sd² ~ IG(shape + answers / 2, scale + squared residuals / 2); the weight is 1 / sd²."""
        counts = np.diff(cells.start)
        item = np.repeat(np.arange(len(counts)), counts)
        squares = np.bincount(item, (cells.y - eta) ** 2, len(counts))
        shape, scale = cells.group.settings.T
        precision = rng.gamma(shape + counts / 2) / (scale + squares / 2)
        own[cells.group.own_start] = -0.5 * np.log(precision)
        return precision[item], precision[item] * cells.y

    def residual_sd(self, item: Item, intercept: np.ndarray, own: np.ndarray) -> np.ndarray:
        return np.exp(own[..., 0])

    def reported(self, item: Item, intercept: np.ndarray, own: np.ndarray) -> Reported:
        return {"intercept": ((None,), intercept), "residual_sd": ((None,), np.exp(own))}

    def log_likelihood(
        self, item: Item, y: np.ndarray, eta: np.ndarray, own: np.ndarray
    ) -> np.ndarray:
        # The kernel holds answers in single precision, too few digits for the data's units.
        return super().log_likelihood(item, 0 * y, eta - np.atleast_2d(y)[:, None], own)

    def derivatives(
        self, item: Item, y: np.ndarray, eta: np.ndarray, own: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        residual = np.atleast_2d(y)[:, None] - eta
        curvature = np.exp(-2 * own)[..., None] * ~np.isnan(residual)
        return np.nan_to_num(residual) * curvature, curvature

    def expected(self, item: Item, eta: np.ndarray, own: np.ndarray) -> np.ndarray:
        return eta[:, 0]

    def simulate(
        self, item: Item, eta: np.ndarray, own: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        return rng.normal(eta[:, 0], np.exp(own))

    def information(self, item: Item, eta: np.ndarray, own: np.ndarray) -> np.ndarray:
        return (np.exp(-2 * own)[..., None] * np.ones(eta.shape))[:, None]
