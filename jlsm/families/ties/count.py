"""Counts: negative binomial with mean exp(logit) and variance mean + dispersion × mean².

The own parameter is log dispersion, with the prior that a count item's has.
"""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import betainc, expit, polygamma

from jlsm.core.dataset import Network
from jlsm.core.limits import require_within
from jlsm.core.priors import Priors
from jlsm.families.items.count import LEAST_LOG_DISPERSION
from jlsm.families.ties.base import Logits, TieStart, Words, typical_outcomes
from jlsm.families.ties.marginal import (
    Margin,
    MarginalFamily,
    PairCells,
    TieOwn,
    by_draw,
    each_pair,
)
from jlsm.families.ties.plackett import mean_density
from jlsm.numerics.buffers import add, for_value
from jlsm.numerics.compiling import addressable, inlined
from jlsm.numerics.lanes import LANES, Lanes, cast, largest, load, store, total, where
from jlsm.numerics.pointers import stack
from jlsm.numerics.special import at_most, exp, log, log_gamma, softplus

# Larger counts cancel too many digits for single precision, and their products would underflow.
_SMALL = 16
# A vague prior can ask for more than a simulated count can hold.
_MOST_SIMULATED = 2**30
# Up to here, adding probabilities is quicker than SciPy's search.
_WALK = 60


@inlined
def _parts(logit: Lanes, y: Lanes, most: int, table: tuple) -> tuple[Lanes, ...]:
    """The log probability, the cumulative one below, and what ``_slope`` needs.

    ``lesser`` sums the probabilities of lower counts, in units of the count's own. ``scored``
    weighs each by its ``harmonic``, which is digamma(count + shape) − digamma(shape).
    """
    log_dispersion, shape, log_unit, _ = table
    odds = logit + log_dispersion
    failure, inverse = softplus(odds), 1.0 + exp(0.0 - odds)
    lesser = scored = harmonic = cast(0.0, y)
    running, product, ways = 0.0, 1.0, cast(1.0, y)
    for count in range(most):
        step, goes_on = 1 / (count + shape), y > count
        ratio = inverse * ((count + 1) * step)
        lesser = where(goes_on, (lesser + 1.0) * ratio, lesser)
        scored = where(goes_on, (scored + running) * ratio, scored)
        running, product = running + step, product * ((count + shape) / ((count + 1) * (shape + 1)))
        harmonic, ways = where(goes_on, running, harmonic), where(goes_on, product, ways)
    power = y * (odds - failure) - failure * shape
    if most > _SMALL:
        power += log_gamma(y + shape) - log_gamma(cast(shape, y)) - log_gamma(y + 1.0)
    elif most:
        power += log(ways) + y * log_unit
    mass = exp(power)
    lower = at_most(mass * lesser, 1.0)
    scored = at_most(mass * scored, harmonic) - lower * failure
    return power, lower, mass, y - (y + shape) / inverse, harmonic - failure, scored


@inlined
def _margin(logit: Lanes, code: Lanes, table: tuple) -> tuple[Margin, tuple]:
    y = where(code == code, code, 0.0)
    most = int(largest(y))
    if most > _SMALL and not for_value(y):
        x = _parts(cast(logit, table[3]), cast(y, table[3]), most, table)
        found = (
            cast(x[0], y),
            cast(x[1], y),
            cast(x[2], y),
            cast(x[3], y),
            cast(x[4], y),
            cast(x[5], y),
        )
    else:
        found = _parts(logit, y, most, table)
    return Margin(found[0], cast(1.0, y), found[1], at_most(found[1] + found[2], 1.0)), found


@inlined
def _slope(memo: tuple, code: Lanes, by_lower: Lanes, by_upper: Lanes, table: tuple) -> Lanes:
    (_, _, mass, by_logit, by_shape, lower_by_shape), (_, shape, _, sums) = memo, table
    own, both = 1.0 + by_upper * mass, by_lower + by_upper
    slope = own * by_logit - both * mass * code
    add(sums, 0, where(code == code, slope - (own * by_shape + both * lower_by_shape) * shape, 0.0))
    return slope


@addressable
def _pairs(cells: PairCells, own: TieOwn) -> float:
    log_dispersion = max(np.float64(own.values[0]), LEAST_LOG_DISPERSION)
    shape, sums = math.exp(-log_dispersion), stack(LANES, own.settings)
    store(sums, 0, cast(0.0, sums))
    table = (log_dispersion, shape, math.log1p(shape), sums)
    result = each_pair(cells, _margin, _slope, table, mean_density)
    if not for_value(own.values):
        own.gradient[0] += total(load(sums, 0))
    return result


class Count(MarginalFamily):
    words = Words("log mean counts", "mean counts", "rate ratio", "log rate", "expected")
    holds = "count"
    kernel = _pairs

    def adapted(self, network: Network, subject: str) -> Network:
        counts = network.outcomes.data
        if counts.min(initial=0) < 0:
            raise ValueError(
                f"{subject} has the count {counts.min()}. If it is a code for unknown, list it in "
                "missing_values. If these are ratings, use tie_family='ordinal'."
            )
        way_out = "Count in larger units, or cut the counts into levels for tie_family='ordinal'."
        require_within(int(counts.max(initial=0)), "events", f"{subject} has a pair that", way_out)
        return network.with_outcomes(network.outcomes)

    def generator(self, network: Network, levels: int) -> tuple[Network, np.ndarray]:
        values = sparse.csr_array(network.ties.shape, dtype=np.int32)
        return replace(network, values=values), np.log([0.5])

    def own_size(self, network: Network) -> int:
        return 1

    def start(self, network: Network, priors: Priors) -> TieStart:
        seen, mean, usual = typical_outcomes(network, network.outcomes)
        return TieStart(
            np.log(mean) - np.log(usual) / 2,
            seen * mean / (1 + mean),
            np.median(np.log(usual)) / 2,
            float((seen * usual / (1 + usual)).sum() / len(usual)),
            own_centre=[priors.log_dispersion_mean],
            own_variance=priors.log_dispersion_sd**2,
            own_information=[network.ties.nnz * network.roles / 8],
        )

    def reported(self, network: Network, own: np.ndarray) -> dict[str, np.ndarray]:
        return {"dispersion": np.exp(own[..., 0])}

    def residual_variance(self, network: Network, own: np.ndarray) -> Any:
        """The trigamma approximation to the noise of a log count, at the mean count."""
        mean = (network.outcomes.sum() + 0.5) / (2 * network.pairs.count - network.missing.nnz)
        return polygamma(1, 1 / (1 / mean + np.exp(own[..., 0])))

    def at_most(self, network: Network, own: np.ndarray, logit: np.ndarray, outcome: Any) -> Any:
        log_dispersion = by_draw(own, logit)
        chance = betainc(np.exp(-log_dispersion), outcome + 1, expit(-logit - log_dispersion))
        return np.where(outcome < 0, 0, chance)

    def quantile(self, network: Network, own: np.ndarray, logit: np.ndarray, share: Any) -> Any:
        """Walks up from zero, with those that have not yet arrived."""
        log_dispersion = by_draw(own, logit).astype(float)
        odds, shape = logit + log_dispersion, np.broadcast_to(np.exp(-log_dispersion), logit.shape)
        counts, mass = np.zeros(logit.shape), np.exp(-shape * np.logaddexp(0, odds))
        going = np.flatnonzero(share > mass)
        left, mass, shape, chance = (
            x.flat[going] for x in (share - mass, mass, shape, expit(odds))
        )
        for count in range(1, _WALK):
            mass *= chance * (shape + count - 1) / count
            counts.flat[going], left = count, left - mass
            going, left, mass, shape, chance = (
                x[left > 0] for x in (going, left, mass, shape, chance)
            )
        if len(going):
            from scipy.stats import nbinom

            far = nbinom.ppf(share.flat[going], shape, expit(-odds.flat[going]).clip(1e-12))
            counts.flat[going] = np.nan_to_num(far, nan=np.inf).clip(max=_MOST_SIMULATED)
        return counts

    def expected(self, network: Network, own: np.ndarray, logits: Logits) -> np.ndarray:
        return np.exp(logits[0], dtype=float)
