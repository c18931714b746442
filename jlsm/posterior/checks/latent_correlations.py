"""Pearson, polyserial and polychoric correlations of the answers, for all pairs at once.

An ordered answer is scored by the mean of a standard normal between its thresholds. By Mehler's
formula, the covariance of two such scores is a power series in the latent correlation, which is
solved for it. For two binary items this is the tetrachoric correlation.
"""

from collections.abc import Iterator
from itertools import count, islice, repeat
from typing import NamedTuple

import numpy as np
from numpy.polynomial.polynomial import polyval
from scipy.optimize import brentq
from scipy.special import ndtr

FEWEST_IN_COMMON = 10
_TERMS, _HALVINGS, _FURTHEST = 80, 30, 6.0


class Scores(NamedTuple):
    """For each answer: its score, that score's variance, and its Hermite coefficients in turn."""

    value: np.ndarray
    variance: np.ndarray | float
    coefficients: Iterator[np.ndarray | float]
    two_levels: bool = False


def normal_density(x: np.ndarray) -> np.ndarray:
    return np.exp(-(x**2) / 2) / np.sqrt(2 * np.pi)


def plain_scores(residuals: np.ndarray) -> Scores:
    """Of a response that is seen as it is."""
    return Scores(residuals - residuals.mean(), 1.0, (1.0 * (n == 0) for n in count()))


def ordered_scores(codes: np.ndarray, shift: np.ndarray) -> Scores:
    """Of a response N(``shift``, 1) that is cut where the shares of the ``codes`` demand."""
    _, level, counts = np.unique(codes, return_inverse=True, return_counts=True)
    reach = np.abs(shift).max() + 2 * _FURTHEST
    thresholds = [
        brentq(lambda at, below: ndtr(at - shift).sum() - below, -reach, reach, (below,))
        for below in counts.cumsum()[:-1]
    ]
    shifts, kind = np.unique(shift, return_inverse=True)
    cuts = np.clip(thresholds - shifts[:, None], -_FURTHEST, _FURTHEST)
    mass = np.diff(ndtr(cuts), prepend=0, append=1)
    means = -np.diff(normal_density(cuts), prepend=0, append=0) / np.maximum(mass, 1e-12)
    steps = np.diff(means) * normal_density(cuts)

    def coefficients() -> Iterator[np.ndarray]:
        before, hermite = np.zeros_like(cuts), np.ones_like(cuts)
        for n in count(1):
            yield np.vecdot(steps, hermite)[kind] / np.sqrt(n)
            before, hermite = hermite, (cuts * hermite - np.sqrt(n - 1) * before) / np.sqrt(n)

    variance = np.vecdot(mass, means**2)[kind]
    return Scores(means[kind, level], variance, coefficients(), len(counts) == 2)


def _kept_covariance(high: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """The share of a fourfold table's covariance left once an empty cell gets half a person.

    The margins stay. Otherwise two rare answers that never met would correlate at −1.
    """
    low = seen - high
    both, only, neither = high @ high.T, high @ low.T, low @ low.T
    excess = np.abs(both * neither - only * only.T) / (seen @ seen.T).clip(1)
    empty = np.min([both, only, only.T, neither], axis=0) == 0
    return np.where(empty, 1 - 0.5 / excess.clip(0.5), 1)


def latent_correlations(seen: np.ndarray, scores: list[Scores]) -> np.ndarray:
    """Each pair's correlation among those who answered both, or NaN if they cannot tell.

    ``seen`` is (item, node), and true at the answers that ``scores`` hold in order.
    """

    def spread_out(parts: Iterator | tuple) -> np.ndarray:
        table = np.zeros(seen.shape)
        for row, answered, part in zip(table, seen, parts, strict=False):
            row[answered] = part
        return table

    values, variances, coefficients, two_levels = zip(*scores, strict=True)
    value, weight = spread_out(values), spread_out(repeat(1.0))
    common, sums, squares = weight @ weight.T, value @ weight.T, value**2 @ weight.T
    left = squares - sums**2 / common.clip(1)
    usable = (common >= FEWEST_IN_COMMON) & (left > 1e-9 * squares)
    ratio = spread_out(variances) @ weight.T / np.where(usable, left, np.nan)
    wanted = (value @ value.T - sums * sums.T / common.clip(1)) * np.sqrt(ratio * ratio.T)
    binary = np.flatnonzero(two_levels)
    wanted[np.ix_(binary, binary)] *= _kept_covariance(1.0 * (value[binary] > 0), weight[binary])
    terms = map(spread_out, islice(zip(*coefficients, strict=True), _TERMS))
    series = np.array([0 * common, *(term @ term.T for term in terms)])
    found = 0 * wanted
    for step in 0.5 ** np.arange(1, _HALVINGS):
        found += step * np.sign(wanted - polyval(found, series, tensor=False))
    return found
