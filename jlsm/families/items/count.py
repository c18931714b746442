"""Counts: negative binomial with mean exp(eta) and variance mean + dispersion × mean².

The own parameter is log dispersion, with a normal prior.
"""

import math
from typing import Any

import numpy as np
from scipy.special import polygamma

from jlsm.core.dataset import Item
from jlsm.core.priors import Priors
from jlsm.families.items.base import Family, Own, Reported, Start
from jlsm.numerics.buffers import for_value
from jlsm.numerics.compiling import addressable
from jlsm.numerics.lanes import LANES, cast, load, store, total, where
from jlsm.numerics.pointers import Pointer
from jlsm.numerics.special import digamma, log_gamma, logistic, softplus

# Beyond this the gamma functions' difference has lost its digits; the counts are Poisson by then.
LEAST_LOG_DISPERSION = -16.0


@addressable
def _cells(eta: Pointer, answers: Pointer, count: int, own: Own) -> float:
    # Large counts cancel too many digits for single precision, even in the slopes.
    log_dispersion = max(own.values[0], LEAST_LOG_DISPERSION)
    shape = cast(math.exp(-log_dispersion), own.values)
    at_zero = log_gamma(shape) if for_value(eta) else digamma(shape)
    running = cast(0.0, own.values)
    for cell in range(0, count, LANES):
        y = cast(load(answers, cell), own.values)
        logit = cast(load(eta, cell), own.values) + log_dispersion
        if for_value(eta):
            value = log_gamma(y + shape) - at_zero - log_gamma(y + 1.0)
            value -= y * softplus(0.0 - logit) + shape * softplus(logit)
            running += where(y == y, value, 0.0)
        else:
            value = y - (y + shape) * logistic(logit)
            by_shape = digamma(y + shape) - at_zero - softplus(logit)
            running += where(y == y, value - shape * by_shape, 0.0)
        store(eta, cell, cast(where(y == y, value, 0.0), eta))
    if not for_value(eta):
        own.gradient[0] += total(running)
    return total(running)


@addressable
def _own_prior(own: Own, intercept: Pointer, intercept_gradient: Pointer) -> float:
    deviation = (own.values[0] - own.settings[0]) / own.settings[1]
    own.gradient[0] -= deviation / own.settings[1]
    return -0.5 * deviation * deviation


class Count(Family):
    link = "log"
    holds = "counts"
    cells = _cells
    own_prior = _own_prior

    def own_size(self, item: Item) -> int:
        return 1

    def start(self, item: Item, y: np.ndarray, priors: Priors) -> Start:
        mean = (y.sum() + 0.5) / (len(y) + 0.5)
        excess = ((y - mean) ** 2).sum() / (len(y) + 0.5) / mean**2 - 1 / mean
        dispersion = np.clip(excess, 0.05, 5)
        return Start(
            intercept=math.log(mean),
            information=mean / (1 + dispersion * mean),
            own=[math.log(dispersion)],
            own_information=[1 + len(y) / 2 * (dispersion * mean / (1 + dispersion * mean)) ** 2],
            settings=(priors.log_dispersion_mean, priors.log_dispersion_sd),
        )

    def draw_own(self, item: Item, start: Start, rng: np.random.Generator) -> tuple[Any, Any]:
        return [rng.normal(*start.settings)], None

    def residual_sd(self, item: Item, intercept: np.ndarray, own: np.ndarray) -> np.ndarray:
        """The trigamma approximation to the noise of a log count, at the intercept."""
        return np.sqrt(polygamma(1, 1 / (np.exp(-intercept[..., 0]) + np.exp(own[..., 0]))))

    def reported(self, item: Item, intercept: np.ndarray, own: np.ndarray) -> Reported:
        return {"intercept": ((None,), intercept), "dispersion": ((None,), np.exp(own))}

    def expected(self, item: Item, eta: np.ndarray, own: np.ndarray) -> np.ndarray:
        return np.exp(eta[:, 0].astype(float))

    def simulate(
        self, item: Item, eta: np.ndarray, own: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        # NumPy draws no Poisson beyond about 1e18, which a vague prior can ask for.
        rate = rng.gamma(np.exp(-own), np.exp(np.minimum(eta[:, 0] + own, 100.0)))
        return rng.poisson(np.minimum(rate, 1e18)).astype(float)

    def information(self, item: Item, eta: np.ndarray, own: np.ndarray) -> np.ndarray:
        return (1 / (np.exp(-eta) + np.exp(own)[..., None]))[:, None]
