"""Nominations under a cap, after Hoff, Fosdick, Volfovsky and Stovel (2013).

A node names those whose utility, logit + logistic noise, is above 0, or if they are more than the
cap, the highest of them. One that used all its names has a cutoff, the utility of the last that it
named. Given the cutoffs and who was last, the pairs are independent again. The kernel takes logits
less the sender's cutoff, and a code of its own for the last.
"""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import expit
from scipy.special import logit as log_odds

from jlsm.core.dataset import Network
from jlsm.families.ties.base import Logits
from jlsm.families.ties.marginal import Margin, MarginalFamily, PairCells, TieOwn, each_pair
from jlsm.families.ties.plackett import corner_density
from jlsm.numerics.compiling import addressable, inlined
from jlsm.numerics.lanes import Lanes, cast, where
from jlsm.numerics.special import exp

NAMED, LAST = 1.0, 2.0


@inlined
def _margin(logit: Lanes, code: Lanes, table: int) -> tuple[Margin, tuple]:
    odds = exp(logit)
    below = 1.0 / (1.0 + odds)
    above = odds * below
    factor = where(code > 0.0, where(code == LAST, above * below, above), below)
    lower, upper = where(code > 0.0, below, 0.0), where(code == NAMED, 1.0, below)
    return Margin(cast(0.0, logit), factor, lower, upper), (below, above)


@inlined
def _slope(memo: tuple, code: Lanes, by_lower: Lanes, by_upper: Lanes, table: int) -> Lanes:
    below, above = memo
    by_below = where(code > 0.0, by_lower, 0.0) + where(code == NAMED, 0.0, by_upper)
    own = where(code > 0.0, below, 0.0) - where(code == NAMED, 0.0, above)
    return own - by_below * below * above


@addressable
def _pairs(cells: PairCells, own: TieOwn) -> float:
    return each_pair(cells, _margin, _slope, 0, corner_density)


def ranked(utilities: sparse.csr_array) -> tuple[sparse.coo_array, np.ndarray]:
    """The positive utilities, and each one's place in its row, from 0 for the highest."""
    entries = utilities.tocoo()
    order = np.lexsort((-entries.data, entries.row))
    return entries, np.argsort(order) - utilities.indptr[entries.row]


class Capped(MarginalFamily):
    kernel = _pairs

    def at_most(self, network: Network, own: np.ndarray, logit: np.ndarray, outcome: Any) -> Any:
        return np.where(outcome == 0, expit(-logit), 1.0 * (outcome > 0))

    def span(self, network: Network, own: np.ndarray, logit: np.ndarray, outcome: Any) -> tuple:
        spans = super().span(network, own, logit, outcome)
        return tuple(np.where(outcome == LAST, expit(-logit), end) for end in spans)

    def quantile(self, network: Network, own: np.ndarray, logit: np.ndarray, share: Any) -> Any:
        return logit + log_odds(share) > 0

    def expected(self, network: Network, own: np.ndarray, logits: Logits) -> np.ndarray:
        """The probability of a nomination, had there been no cap."""
        return expit(logits[0])

    def simulate(
        self, network: Network, own: np.ndarray, logits: Logits, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """The utilities above 0, as the cap needs a node's whole row."""
        ways = self.uniforms(logits, rng)
        there, back = (np.maximum(logit + log_odds(share), 0) for logit, share in ways)
        return there, back

    def recorded(self, network: Network, simulated: sparse.csr_array) -> sparse.csr_array:
        entries, place = ranked(simulated)
        kept = tuple(end[place < network.cap] for end in entries.coords)
        return sparse.csr_array((np.ones(len(kept[0]), bool), kept), simulated.shape)
