"""Ratings: P(rating ≤ level) = σ(cut − logit), where the cut at the network's floor is 0.

So the logit is that of a tie. The own parameters are the logs of the gaps between cuts, each N(0,
1).
"""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import expit
from scipy.special import logit as log_odds

from jlsm.core.dataset import Network
from jlsm.core.limits import LIMITS, require_within
from jlsm.core.priors import Priors
from jlsm.families.items.ordinal import add_gap_slopes, cuts_of, fill_cuts
from jlsm.families.ties.base import Logits, TieStart, Words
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
from jlsm.numerics.lanes import LANES, Lanes, cast, load, store, total, where
from jlsm.numerics.pointers import stack
from jlsm.numerics.special import exp

_ROOM = LIMITS["levels"]
_LANE_ROOM = _ROOM * LANES


@inlined
def _margin(logit: Lanes, code: Lanes, table: tuple) -> tuple[Margin, tuple]:
    count, rising, falling, _ = table
    below = beyond = cast(0.0, logit)
    for cut in range(count):
        below = where(code > cut, rising[cut], below)
        beyond = where(code == cut, falling[cut], beyond)
    odds, overlap = exp(logit), below * beyond
    upper, scale = 1.0 / (1.0 + odds * beyond), 1.0 / (odds + below)
    lower, above = below * scale, odds * scale
    margin = Margin(cast(0.0, logit), upper * above * (1.0 - overlap), lower, upper)
    return margin, (lower, above, upper, overlap)


@inlined
def _slope(memo: tuple, code: Lanes, by_lower: Lanes, by_upper: Lanes, table: tuple) -> Lanes:
    (lower, above, upper, overlap), (count, _, _, slopes) = memo, table
    narrow = overlap / (1.000001 - overlap)
    rise = (1.0 - upper) * (1.0 + by_upper * upper) + narrow
    fall = lower * (by_lower * above - 1.0) - narrow
    for cut in range(count):
        add(slopes, cut * LANES, where(code == cut, rise, where(code == cut + 1, fall, 0.0)))
    return 0.0 - rise - fall


@addressable
def _pairs(cells: PairCells, own: TieOwn) -> float:
    size, anchor = int(own.settings[0]), int(own.settings[1])
    cuts, rising, falling = (
        stack(_ROOM, own.values),
        stack(_ROOM, own.values),
        stack(_ROOM, own.values),
    )
    slopes = stack(_LANE_ROOM, own.values)
    fill_cuts(cuts, own.values, size, anchor)
    for cut in range(size - 1):
        rising[cut] = math.exp(cuts[cut])
        falling[cut] = 1 / rising[cut]
        store(slopes, cut * LANES, cast(0.0, slopes))
    result = each_pair(cells, _margin, _slope, (size - 1, rising, falling, slopes), mean_density)
    if not for_value(own.values):
        for cut in range(size - 1):
            slopes[cut] = total(load(slopes, cut * LANES))
        add_gap_slopes(own.gradient, slopes, cuts, size, anchor)
    return result


def _frequencies(network: Network) -> tuple[np.ndarray, np.ndarray]:
    """The ratings in use, and the number of observed directions with each."""
    listed = network.outcomes.data
    levels, counts = np.unique(np.append(listed, 0), return_counts=True)
    counts[levels == 0] = 2 * network.pairs.count - network.missing.nnz - len(listed)
    return levels[counts > 0], counts[counts > 0]


class Ordinal(MarginalFamily):
    words = Words(
        "log odds of a higher rating",
        "odds of a high rating",
        "odds ratio",
        "log odds",
        "expected",
    )
    holds = "rating"
    kernel = _pairs

    def adapted(self, network: Network, subject: str) -> Network:
        """A tie is a rating above 0, and above the median unless that is the highest."""
        levels, counts = _frequencies(network)
        require_within(len(levels), "levels", subject, "Merge some, or use tie_family='count'.")
        if len(levels) < 2 or levels[-1] <= 0:
            raise ValueError(
                f"{subject} has the ratings {levels.tolist()}, but needs two or more, and one "
                "above 0. A higher rating must mean more of the relation, so reverse negative ones."
            )
        median = levels[min((2 * counts.cumsum()).searchsorted(counts.sum()), len(levels) - 2)]
        network = replace(network, levels=tuple(levels.tolist()), floor=max(int(median), 0))
        return network.with_outcomes(network.outcomes)

    def generator(self, network: Network, levels: int) -> tuple[Network, np.ndarray]:
        values = sparse.csr_array(network.ties.shape, dtype=np.int32)
        return replace(network, values=values, levels=tuple(range(levels))), np.zeros(levels - 2)

    def own_size(self, network: Network) -> int:
        return len(network.levels) - 2

    def settings(self, network: Network) -> tuple[int, int]:
        """The number of levels, and which cut is zero."""
        return len(network.levels), sum(level <= network.floor for level in network.levels) - 1

    def start(self, network: Network, priors: Priors) -> TieStart:
        start, (found, counts) = super().start(network, priors), _frequencies(network)
        each = np.ones(len(network.levels))
        each[np.searchsorted(network.levels, found)] += counts
        shares, tied = each / each.sum(), each[self.settings(network)[1] + 1 :].sum() / each.sum()
        gain = (1 - (shares**3).sum()) / (3 * tied * (1 - tied))
        return start._replace(
            information=gain * start.information,
            typical=gain * start.typical,
            own_centre=np.zeros(len(each) - 2),
            own_information=each[1:-1] * network.roles / 2,
        )

    def coded(self, network: Network, outcomes: np.ndarray) -> np.ndarray:
        return np.where(np.isnan(outcomes), np.nan, np.searchsorted(network.levels, outcomes))

    def _cuts(self, network: Network, own: np.ndarray) -> np.ndarray:
        return cuts_of(own, self.settings(network)[1])

    def reported(self, network: Network, own: np.ndarray) -> dict[str, np.ndarray]:
        """A threshold is named by the level just below it. The one that is 0 is left out."""
        cuts, anchor = self._cuts(network, own), self.settings(network)[1]
        named = enumerate(network.levels[:-1])
        return {f"threshold[{level}]": cuts[..., at] for at, level in named if at != anchor}

    def at_most(self, network: Network, own: np.ndarray, logit: np.ndarray, outcome: Any) -> Any:
        cuts = np.pad(self._cuts(network, own), [(0, 0), (1, 1)])
        cuts[:, 0], cuts[:, -1] = -np.inf, np.inf
        passed = np.searchsorted(network.levels, outcome, "right")
        return expit(cuts[by_draw(np.arange(len(cuts)), logit), passed] - logit)

    def quantile(self, network: Network, own: np.ndarray, logit: np.ndarray, share: Any) -> Any:
        utility = logit + log_odds(share)
        passed = sum(utility > by_draw(cut, logit) for cut in self._cuts(network, own).T)
        return np.array(network.levels)[passed]

    def expected(self, network: Network, own: np.ndarray, logits: Logits) -> np.ndarray:
        steps = zip(np.diff(network.levels), self._cuts(network, own).T, strict=True)
        above = (step * expit(logits[0] - by_draw(cut, logits[0])) for step, cut in steps)
        return network.levels[0] + sum(above, np.zeros(logits[0].shape))
