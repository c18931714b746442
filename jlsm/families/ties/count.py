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
from jlsm.numerics.special import at_most, exp, log_gamma, softplus

# Only a count of no probability to speak of has sums beyond this.
_HUGE = 1e250
# A vague prior can ask for more than a simulated count can hold.
_MOST_SIMULATED = 2**30
# Up to here, adding probabilities is quicker than SciPy's search.
_WALK = 60
# The slopes in log dispersion, and log Γ(shape).
_ROOM = 2 * LANES


@inlined
def _margin(logit: Lanes, code: Lanes, table: tuple) -> tuple[Margin, tuple]:
    """In double precision, as large counts cancel too many digits even in the slopes.

    ``lesser`` sums the probabilities of lower counts, in units of the count's own. ``scored``
    weighs each by its ``harmonic``, which is digamma(count + shape) − digamma(shape).
    """
    log_dispersion, shape, sums = table
    y, odds = cast(where(code == code, code, 0.0), sums), cast(logit, sums) + log_dispersion
    failure = softplus(odds)
    power, inverse = y * (odds - failure) - failure * shape, 1.0 + exp(0.0 - odds)
    lesser = scored = harmonic = cast(0.0, sums)
    running, most = 0.0, int(largest(y))
    for count in range(most):
        step, goes_on = 1 / (count + shape), y > count
        ratio = inverse * ((count + 1) * step)
        lesser = where(goes_on, (lesser + 1.0) * ratio, lesser)
        scored = where(goes_on, (scored + running) * ratio, scored)
        running += step
        harmonic = where(goes_on, running, harmonic)
    if most:
        power += log_gamma(y + shape) - load(sums, LANES) - log_gamma(y + 1.0)
    mass, lesser, scored = exp(power), at_most(lesser, _HUGE), at_most(scored, _HUGE)
    lower = at_most(mass * lesser, 1.0)
    upper = at_most(lower + mass, 1.0)
    margin = Margin(cast(power, logit), cast(1.0, logit), cast(lower, logit), cast(upper, logit))
    return margin, (y, 1.0 / inverse, mass, harmonic - failure, scored - lesser * failure)


@inlined
def _slope(memo: tuple, code: Lanes, by_lower: Lanes, by_upper: Lanes, table: tuple) -> Lanes:
    (y, chance, mass, by_shape, lesser_by_shape), (_, shape, sums) = memo, table
    own, lower = 1.0 + cast(by_upper, sums) * mass, cast(by_lower + by_upper, sums) * mass
    slope = own * (y - (y + shape) * chance) - lower * y
    add(
        sums,
        0,
        where(code == code, slope - (own * by_shape + lower * lesser_by_shape) * shape, 0.0),
    )
    return cast(slope, code)


@addressable
def _pairs(cells: PairCells, own: TieOwn) -> float:
    log_dispersion = max(np.float64(own.values[0]), LEAST_LOG_DISPERSION)
    shape, sums = math.exp(-log_dispersion), stack(_ROOM, own.settings)
    store(sums, 0, cast(0.0, sums))
    store(sums, LANES, log_gamma(cast(shape, sums)))
    result = each_pair(cells, _margin, _slope, (log_dispersion, shape, sums), mean_density)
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
