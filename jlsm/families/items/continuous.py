"""Numbers of any distribution: a rising function of a latent response that is N(eta, 1).

Only the order of the answers is used. They are cut into bins at their own quantiles, and the bin
is an ordinal answer with learned cuts. Within a bin, an answer is like those observed there.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import ndtr

from jlsm.core.dataset import Item
from jlsm.core.priors import Priors
from jlsm.families.items.base import Own, Reported, Start
from jlsm.families.items.ordinal import Ordinal, cuts_of
from jlsm.numerics.compiling import addressable
from jlsm.numerics.pointers import Pointer

_MOST_BINS, _MOST_KNOTS = 12, 1000
# The cuts span about this many residual sds a priori.
_SPAN = 4.0
# An answer is wild if it lies this many times as deep in an outer bin as that bin's median,
# and deeper than the inner bins are wide together.
_WILD = 8
_ORDINAL = Ordinal()


@addressable
def _own_prior(own: Own, intercept: Pointer, intercept_gradient: Pointer) -> float:
    # The ordinal prior would hold so many cuts near zero, and shrink high loadings with them.
    log_density = 0.0
    for gap in range(own.size - 2):
        deviation = own.values[gap] - own.settings[1]
        own.gradient[gap] -= deviation
        log_density -= 0.5 * deviation * deviation
    return log_density


def _bin_starts(ordered: np.ndarray) -> np.ndarray:
    """Where each bin but the first begins: at the change of value nearest to an even split."""
    count = len(ordered)
    bins = min(max(math.isqrt(count), 2), _MOST_BINS)
    changes = np.flatnonzero(np.diff(ordered)) + 1
    outside = np.minimum(changes, count - changes)
    # A few stray answers beyond a heap get no bin of their own, unless they are all that varies.
    changes = changes[outside >= min(count / bins / 2, outside.max())]
    even = count * np.arange(1, bins) / bins
    return np.unique(changes[np.abs(changes - even[:, None]).argmin(axis=1)])


def _tamed(outer_bin: np.ndarray, neighbour: float, inner_width: float) -> np.ndarray:
    """An outer bin's answers, the wild ones replaced by the furthest that is not."""
    depth = np.abs(outer_bin - neighbour)
    tame = outer_bin[depth <= max(_WILD * np.median(depth), inner_width)]
    return outer_bin.clip(tame.min(), tame.max())


def _binned(item: Item) -> Item:
    return Item(item.name, "ordinal", tuple(range(len(item.knots))))


class Continuous(Ordinal):
    holds = "numbers"
    own_prior = _own_prior
    has_intercept_prior = False

    def adapted(self, item: Item, y: np.ndarray) -> Item:
        ordered = np.sort(y)
        if not len(y) or ordered[0] == ordered[-1]:
            return item
        starts = _bin_starts(ordered)
        bins = np.split(ordered, starts)
        low, high = ordered[starts[0]], ordered[starts[-1] - 1]
        bins[0], bins[-1] = _tamed(bins[0], low, high - low), _tamed(bins[-1], high, high - low)
        knots = []
        for answers in bins:
            kept = math.ceil(len(answers) * min(1, _MOST_KNOTS / len(y)))
            places = (np.arange(kept) + 0.5) * len(answers) / kept
            knots.append(tuple(answers[places.astype(int)].tolist()))
        return replace(item, edges=tuple(ordered[starts - 1].tolist()), knots=tuple(knots))

    def size(self, item: Item) -> int:
        return len(item.knots)

    def coded(self, item: Item, y: np.ndarray) -> np.ndarray:
        return np.where(np.isnan(y), np.nan, np.searchsorted(item.edges, y))

    def generator(self, item: Item) -> tuple[Item, Callable[[np.ndarray], np.ndarray]]:
        return Item(item.name, "gaussian"), np.exp

    def own_size(self, item: Item) -> int:
        return _ORDINAL.own_size(_binned(item))

    def start(self, item: Item, y: np.ndarray, priors: Priors) -> Start:
        start = _ORDINAL.start(_binned(item), self.coded(item, y), priors)
        return start._replace(settings=(start.settings[0], math.log(_SPAN / self.size(item))))

    def draw_own(self, item: Item, start: Start, rng: np.random.Generator) -> tuple[Any, Any]:
        return rng.normal(start.settings[1], size=self.own_size(item)), None

    def reported(self, item: Item, intercept: np.ndarray, own: np.ndarray) -> Reported:
        """The cuts are a nuisance, so the expected answer at the intercept stands for them."""
        return {"baseline_answer": ((None,), self.expected(item, intercept[..., None], own))}

    def log_likelihood(
        self, item: Item, y: np.ndarray, eta: np.ndarray, own: np.ndarray
    ) -> np.ndarray:
        """That of the answer's bin."""
        return _ORDINAL.log_likelihood(_binned(item), self.coded(item, y), eta, own)

    def expected(self, item: Item, eta: np.ndarray, own: np.ndarray) -> np.ndarray:
        means, cuts = np.array([np.mean(knots) for knots in item.knots]), cuts_of(own)
        steps = enumerate(np.diff(means))
        return means[0] + sum(step * ndtr(eta[..., 0, :] - cuts[..., [c]]) for c, step in steps)

    def simulate(
        self, item: Item, eta: np.ndarray, own: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        chosen = _ORDINAL.simulate(_binned(item), eta, own, rng).astype(int)
        ends = np.cumsum([0, *map(len, item.knots)])
        return np.concatenate(item.knots)[rng.integers(ends[chosen], ends[chosen + 1])]

    def information(self, item: Item, eta: np.ndarray, own: np.ndarray) -> np.ndarray:
        return _ORDINAL.information(_binned(item), eta, own)
