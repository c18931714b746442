"""Ordered answers: P(y ≤ c) = Φ(cut_c − eta), reported as threshold_c = cut_c − intercept.

The own parameters are the logs of the gaps between cuts. One cut is zero: the first, except in
the sampler, where it is the one nearest the median so that rare levels disturb no others. The
thresholds are sorted standard normals, which is a flat Dirichlet on the levels at position zero.
"""

import math
from numbers import Real
from typing import Any, ClassVar

import numpy as np
from scipy.special import log_ndtr, ndtri, ndtri_exp

from jlsm.core.dataset import Item
from jlsm.core.limits import LIMITS
from jlsm.core.priors import Priors
from jlsm.families.items.base import Cells, Family, Group, Own, Reported, Start, level_shares
from jlsm.numerics.buffers import for_value
from jlsm.numerics.compiling import addressable, inlined, kernel
from jlsm.numerics.lanes import LANES, Lanes, absolute, cast, load, store, total, where
from jlsm.numerics.pointers import Pointer, stack
from jlsm.numerics.special import LOG_ROOT_TWO_PI, at_least, exp, log, mills_ratio

_FAR = 1e9
_ROOT_TWO_PI = math.sqrt(2 * math.pi)
_ROOM = LIMITS["levels"]
_LANE_ROOM = _ROOM * LANES


@kernel
def fill_cuts(cuts: Pointer, own: Pointer, size: int, anchor: int) -> None:
    cuts[anchor] = 0.0
    for cut in range(anchor + 1, size - 1):
        cuts[cut] = cuts[cut - 1] + math.exp(own[cut - 1])
    for cut in range(anchor - 1, -1, -1):
        cuts[cut] = cuts[cut + 1] - math.exp(own[cut])


@kernel
def add_gap_slopes(
    own_gradient: Pointer, slopes: Pointer, cuts: Pointer, size: int, anchor: int
) -> None:
    """The chain rule from cuts to log gaps: a gap moves every cut beyond it."""
    outer = 0.0
    for gap in range(size - 3, anchor - 1, -1):
        outer += slopes[gap + 1]
        own_gradient[gap] += outer * (cuts[gap + 1] - cuts[gap])
    outer = 0.0
    for gap in range(anchor):
        outer -= slopes[gap]
        own_gradient[gap] += outer * (cuts[gap + 1] - cuts[gap])


@inlined
def _interval(lower: Lanes, upper: Lanes) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """Φ(upper) − Φ(lower), φ(lower) and φ(upper) in a unit that keeps tails from underflowing.

    The unit's logarithm comes last.
    """
    mirrored = lower + upper < 0.0
    near, far = where(mirrored, 0.0 - upper, lower), where(mirrored, 0.0 - lower, upper)
    beyond = at_least(near, 0.0)
    near_density = exp(0.5 * (beyond - near) * (beyond + near))
    far_density = exp(0.5 * (beyond - far) * (beyond + far))
    near_tail = near_density * mills_ratio(absolute(near))
    mass = where(near > 0.0, near_tail, _ROOT_TWO_PI - near_tail) - far_density * mills_ratio(far)
    return (
        mass,
        where(mirrored, far_density, near_density),
        where(mirrored, near_density, far_density),
        -0.5 * beyond * beyond - LOG_ROOT_TWO_PI,
    )


@addressable
def _cells(eta: Pointer, answers: Pointer, count: int, own: Own) -> float:
    anchor = int(own.settings[0])
    cuts, cut_slopes = stack(_ROOM, own.values), stack(_ROOM, own.values)
    rounded_cuts, lane_slopes = stack(_ROOM, eta), stack(_LANE_ROOM, eta)
    fill_cuts(cuts, own.values, own.size, anchor)
    running = cast(0.0, eta)
    for cut in range(own.size - 1):
        rounded_cuts[cut] = cuts[cut]
        store(lane_slopes, cut * LANES, running)
    for cell in range(0, count, LANES):
        y, x = cast(load(answers, cell), eta), load(eta, cell)
        lower, upper = cast(-_FAR, eta), cast(_FAR, eta)
        for cut in range(own.size - 1):
            upper = where(y == cut, rounded_cuts[cut], upper)
            lower = where(y > cut, rounded_cuts[cut], lower)
        mass, at_lower, at_upper, log_unit = _interval(lower - x, upper - x)
        if for_value(eta):
            value = where(y == y, log(mass) + log_unit, 0.0)
            store(eta, cell, value)
            running += value
        else:
            inverse = where(y == y, 1.0 / at_least(mass, 1e-9), 0.0)
            rise, fall = at_upper * inverse, at_lower * inverse
            store(eta, cell, fall - rise)
            for cut in range(own.size - 1):
                slope = where(y == cut, rise, where(y == cut + 1, 0.0 - fall, 0.0))
                store(lane_slopes, cut * LANES, load(lane_slopes, cut * LANES) + slope)
    if not for_value(eta):
        for cut in range(own.size - 1):
            cut_slopes[cut] = total(load(lane_slopes, cut * LANES))
        add_gap_slopes(own.gradient, cut_slopes, cuts, own.size, anchor)
    return total(cast(running, own.values))


@addressable
def _own_prior(own: Own, intercept: Pointer, intercept_gradient: Pointer) -> float:
    anchor = int(own.settings[0])
    cuts, slopes = stack(_ROOM, own.values), stack(_ROOM, own.values)
    fill_cuts(cuts, own.values, own.size, anchor)
    log_density = 0.0
    for cut in range(own.size - 1):
        threshold = cuts[cut] - intercept[0]
        log_density -= 0.5 * threshold * threshold
        slopes[cut] = -threshold
        intercept_gradient[0] += threshold
    add_gap_slopes(own.gradient, slopes, cuts, own.size, anchor)
    for gap in range(own.size - 2):
        log_density += own.values[gap]
        own.gradient[gap] += 1.0
    return log_density


def cuts_of(own: np.ndarray, anchor: int = 0) -> np.ndarray:
    cuts = np.concatenate([np.zeros((*own.shape[:-1], 1)), np.exp(own).cumsum(axis=-1)], axis=-1)
    return cuts - cuts[..., [anchor]]


def truncated_normal(lower: np.ndarray, upper: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Standard normals within limits, by inversion in logs on the side that keeps its digits."""
    sign = np.where(lower + upper > 0, -1.0, 1.0)
    low, high = np.minimum(sign * lower, sign * upper), np.maximum(sign * lower, sign * upper)
    log_high = log_ndtr(high)
    share = rng.random(len(low)) * np.expm1(log_ndtr(low) - log_high)
    return sign * ndtri_exp(log_high + np.log1p(share))


class Ordinal(Family):
    link = "probit"
    holds = "ordered levels"
    cells = _cells
    own_prior = _own_prior
    has_intercept_prior: ClassVar[bool] = True

    def own_size(self, item: Item) -> int:
        return len(item.levels) - 2

    def start(self, item: Item, y: np.ndarray, priors: Priors) -> Start:
        shares = level_shares(item, y)
        thresholds = ndtri(shares.cumsum()[:-1])
        anchor = int(np.abs(thresholds).argmin())
        density = np.exp(-(thresholds**2) / 2 - LOG_ROOT_TWO_PI)
        return Start(
            intercept=-thresholds[anchor],
            information=(np.diff(density, prepend=0, append=0) ** 2 / shares).sum(),
            own=np.log(np.diff(thresholds)),
            own_information=1.5 * len(y) * shares[1:-1] + 1,
            settings=(anchor, 0.0),
        )

    def draw_own(self, item: Item, start: Start, rng: np.random.Generator) -> tuple[Any, Any]:
        thresholds = np.sort(rng.standard_normal(len(item.levels) - 1))
        return np.log(np.diff(thresholds)), -thresholds[int(start.settings[0])]

    def intercept_prior(self, start: Start, own: np.ndarray) -> tuple[float, float]:
        cuts = cuts_of(own, int(start.settings[0]))
        return len(cuts), cuts.mean()

    def to_data_units(self, group: Group, intercept: np.ndarray, own: np.ndarray) -> None:
        """Make the first cut the one that is zero."""
        for gap in range(int(group.settings[:, 0].max())):
            below = gap < group.settings[:, 0]
            intercept[:, group.predictor[below]] += np.exp(own[:, group.own_start[below] + gap])

    def augment(
        self, cells: Cells, eta: np.ndarray, own: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """Albert and Chib: the response is N(eta, 1) cut to the answer's level, with weight 1."""
        lower, upper = np.empty(len(eta)), np.empty(len(eta))
        group = cells.group
        for item, first in enumerate(group.own_start):
            cuts = cuts_of(own[first : first + group.size[item] - 2], int(group.settings[item, 0]))
            edges = np.concatenate([[-np.inf], cuts, [np.inf]])
            answers = slice(*cells.start[item : item + 2])
            level = cells.y[answers].astype(int)
            lower[answers], upper[answers] = edges[level], edges[level + 1]
        return np.ones(len(eta)), eta + truncated_normal(lower - eta, upper - eta, rng)

    def residual_sd(self, item: Item, intercept: np.ndarray, own: np.ndarray) -> np.ndarray:
        return np.ones(own.shape[:-1])

    def reported(self, item: Item, intercept: np.ndarray, own: np.ndarray) -> Reported:
        """A threshold is labelled by the level just below it."""
        return {"threshold": (item.levels[:-1], cuts_of(own) - intercept)}

    def expected(self, item: Item, eta: np.ndarray, own: np.ndarray) -> np.ndarray:
        numeric = all(isinstance(level, Real) for level in item.levels)
        scores = np.array(item.levels if numeric else range(1, len(item.levels) + 1), float)
        return scores @ self.probabilities(item, eta, own)

    def simulate(
        self, item: Item, eta: np.ndarray, own: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        return (rng.normal(eta) > cuts_of(own)[..., None]).sum(axis=1).astype(float)
