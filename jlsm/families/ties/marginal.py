"""Families that give the distribution of one direction, and leave reciprocity to the copula.

Such a family has two functions on lanes, and an ``@addressable`` kernel that hands them to
``each_pair``, with a ``table`` of its own making and the copula's ``mean_density``::

    margin(logit, code, table) -> Margin, memo
    slope(memo, code, by_lower, by_upper, table) -> Lanes

``slope`` is that in the logit of log(probability) + by_lower × lower + by_upper × upper. It adds
the slopes in the family's own parameters to the table. Both must bear a code of NaN.
"""

import math
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numba import types

from jlsm.core.dataset import Network
from jlsm.families.ties.base import Logits, TieFamily
from jlsm.families.ties.plackett import LARGEST_RECIPROCITY, partner
from jlsm.numerics.buffers import for_value
from jlsm.numerics.compiling import entry, inlined
from jlsm.numerics.lanes import LANES, Lanes, cast, load, padded, store, total, where
from jlsm.numerics.pointers import Pointer, address_of, call, pointer, pointer_type
from jlsm.numerics.special import log

# Steps by these shares fill a square evenly, however many are taken.
_EVEN_STEPS = (0.7548776662466927, 0.5698402909980532)
_NEAR_ONE = 1 - 1e-12


class Margin(NamedTuple):
    """An outcome's probability is exp(power) × factor, and it spans two cumulative ones."""

    power: Lanes
    factor: Lanes
    lower: Lanes
    upper: Lanes


class PairCells(NamedTuple):
    """``rows`` of ``width`` pairs, ``step`` apart, with the coded outcomes of both directions.

    A kernel replaces the logits by their slopes, and returns that in reciprocity. If ``for_value``,
    it replaces the first logits by the pairs' log-likelihoods, and returns their sum.
    """

    logit: Pointer
    reverse: Pointer
    code: Pointer
    reverse_code: Pointer
    rows: int
    step: int
    width: int
    roles: int
    reciprocity: float


class TieOwn(NamedTuple):
    """A relation's own parameters, their gradient, and its family's two ``settings``."""

    values: Pointer
    gradient: Pointer
    settings: Pointer


@inlined
def each_pair(cells: PairCells, margin: Any, slope: Any, table: Any, join: Any) -> float:
    odds = math.exp(min(max(cells.reciprocity, -LARGEST_RECIPROCITY), LARGEST_RECIPROCITY))
    running = zero = cast(0.0, cells.logit)
    for row in range(cells.rows):
        for at in range(row * cells.step, row * cells.step + cells.width, LANES):
            x = load(cells.code, at)
            there, memo = margin(load(cells.logit, at), x, table)
            power, factor = where(x == x, there.power, 0.0), where(x == x, there.factor, 1.0)
            by_lower = by_upper = zero
            if cells.roles == 2:
                y = load(cells.reverse_code, at)
                back, other = margin(load(cells.reverse, at), y, table)
                both = (x == x) & (y == y)
                density, by = join(there.lower, there.upper, back.lower, back.upper, odds - 1)
                if for_value(cells.logit):
                    power += where(y == y, back.power, 0.0)
                    factor *= where(y == y, back.factor, 1.0) * where(both, density, 1.0)
                else:
                    by_lower, by_upper = where(both, by[0], 0.0), where(both, by[1], 0.0)
                    pull = slope(other, y, where(both, by[2], 0.0), where(both, by[3], 0.0), table)
                    store(cells.reverse, at, where(y == y, pull, 0.0))
                    running += where(both, by[4], 0.0) * odds
            if for_value(cells.logit):
                result = power + log(factor)
                running += result
            else:
                result = where(x == x, slope(memo, x, by_lower, by_upper, table), 0.0)
            store(cells.logit, at, result)
    return np.float64(total(running))


@cache
def kernel_address(kernel: Any, element: types.Type) -> int:
    numbers, whole = pointer_type(element), types.intp
    cells = types.NamedTuple([*[numbers] * 4, *[whole] * 4, types.float64], PairCells)
    own = [numbers, pointer_type(types.float32), pointer_type(types.float64)]
    return address_of(kernel, cells, types.NamedTuple(own, TieOwn))


@entry
def _each_draw(
    address: int, parts: np.ndarray, roles: int, reciprocity: np.ndarray, own: tuple
) -> None:
    """``parts`` is (draw, the four arrays of ``PairCells``, pair)."""
    (values, unused, settings), count = own, parts.shape[2]
    for draw in range(len(parts)):
        first = pointer(parts, 4 * draw * count)
        rest = (pointer(first, count), pointer(first, 2 * count), pointer(first, 3 * count))
        cells = PairCells(
            first, rest[0], rest[1], rest[2], 1, count, count, roles, reciprocity[draw]
        )
        given = pointer(values, draw * values.shape[1])
        call(address, (cells, TieOwn(given, pointer(unused, 0), pointer(settings, 0))))


def by_draw(values: np.ndarray, like: np.ndarray) -> np.ndarray:
    """One number a draw, shaped to go with ``like``."""
    return values.reshape(-1, *[1] * (like.ndim - 1))


class MarginalFamily(TieFamily):
    def settings(self, network: Network) -> tuple[float, float]:
        return 0.0, 0.0

    def coded(self, network: Network, outcomes: np.ndarray) -> np.ndarray:
        """Outcomes as the kernel reads them."""
        return outcomes

    def at_most(self, network: Network, own: np.ndarray, logit: np.ndarray, outcome: Any) -> Any:
        """The probability of a whole-numbered ``outcome`` or a lower one."""
        raise NotImplementedError

    def quantile(self, network: Network, own: np.ndarray, logit: np.ndarray, share: Any) -> Any:
        raise NotImplementedError

    def span(self, network: Network, own: np.ndarray, logit: np.ndarray, outcome: Any) -> tuple:
        """The cumulative probabilities between which an outcome lies."""
        return tuple(self.at_most(network, own, logit, outcome - step) for step in (1, 0))

    def log_likelihood(
        self, network: Network, own: np.ndarray, logits: Logits, there: Any, back: Any
    ) -> np.ndarray:
        (logit, reverse, reciprocity), (draws, count) = logits, logits[0].shape
        parts = np.zeros((draws, 4, padded(count)))
        parts[:, 0, :count], parts[:, 2, :count] = logit, self.coded(network, there)
        if reverse is not None:
            parts[:, 1, :count], parts[:, 3, :count] = reverse, self.coded(network, back)
        returned = np.zeros(draws) + (0 if reciprocity is None else reciprocity.ravel())
        values = np.array(own, float, order="C")
        given = (values, np.zeros(1, np.float32), np.array(self.settings(network), float))
        address = kernel_address(type(self).kernel, types.float64)
        _each_draw(address, parts, 1 if reverse is None else 2, returned, given)
        return parts[:, 0, :count]

    def tie_probability(self, network: Network, own: np.ndarray, logits: Logits) -> np.ndarray:
        return 1 - self.at_most(network, own, logits[0], network.floor)

    def expected_given(
        self, network: Network, own: np.ndarray, logits: Logits, back: np.ndarray
    ) -> np.ndarray:
        """Each draw takes a few points of the two uniforms, and all together cover them evenly."""
        logit, reverse, reciprocity = logits
        assert reverse is not None
        assert reciprocity is not None
        lower, upper = self.span(network, own, reverse, back)
        turns, running = -(-4000 // len(logit)), np.zeros(logit.shape)
        for turn in range(turns):
            place, share = (0.5 + np.outer(_EVEN_STEPS, np.arange(len(logit)) * turns + turn)) % 1
            given = lower + (upper - lower) * place[:, None]
            own_share = partner(given, share[:, None], reciprocity).clip(0, _NEAR_ONE)
            running += self.quantile(network, own, logit, own_share)
        return running / turns

    def uniforms(self, logits: Logits, rng: np.random.Generator) -> list[tuple[np.ndarray, ...]]:
        """Each direction's logits, with a uniform number for each."""
        (logit, reverse, reciprocity), first = logits, rng.random(logits[0].shape)
        if reverse is None or reciprocity is None:
            return [(logit, first)]
        second = partner(first, rng.random(first.shape), reciprocity).clip(0, _NEAR_ONE)
        return [(logit, first), (reverse, second)]

    def simulate(
        self, network: Network, own: np.ndarray, logits: Logits, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        made = [self.quantile(network, own, *way) for way in self.uniforms(logits, rng)]
        return made[0], made[-1]
