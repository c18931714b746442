"""The likelihood of a pair of nodes, on lanes for the sampler and on arrays for everyone else.

A directed pair has P(x, y) ∝ exp(x·logit + y·reverse_logit + reciprocity·xy), and a direction that
was not observed is summed out. An undirected pair is one Bernoulli trial. ``masks`` tell whether
x is a tie, whether x was seen, and then the same of y.

On lanes a likelihood is exp(power) / divisor, with a divisor from ½ to 4, so that many pairs can
share one logarithm.
"""

from typing import Any

import numpy as np
from scipy.special import expit

from jlsm.core.dataset import Network
from jlsm.families.ties.base import Logits, TieFamily
from jlsm.numerics.compiling import entry, inlined
from jlsm.numerics.lanes import LANES, Lanes, absolute, cast, load, padded, store, where
from jlsm.numerics.special import at_least, exp, log, logistic


@inlined
def _one_plus_odds(logit: Lanes) -> tuple[Lanes, Lanes]:
    """1 + exp(logit) as exp(first) × second."""
    return at_least(logit, 0.0), 1.0 + exp(0.0 - absolute(logit))


@inlined
def undirected_likelihood(logit: Lanes, tie: Lanes, seen: Lanes) -> tuple[Lanes, Lanes]:
    power, divisor = _one_plus_odds(logit)
    return where(seen, where(tie, logit, 0.0) - power, 0.0), where(seen, divisor, 1.0)


@inlined
def undirected_slopes(logit: Lanes, tie: Lanes, seen: Lanes) -> tuple[Lanes, Lanes]:
    """The slope in the logit, and the variance of the tie."""
    chance = where(seen, logistic(logit), 0.0)
    return where(tie, 1.0, cast(0.0, logit)) - chance, chance - chance * chance


@inlined
def directed_likelihood(
    logit: Lanes, reverse: Lanes, reciprocity: Any, masks: tuple
) -> tuple[Lanes, Lanes]:
    """A seen direction comes first. The second is summed out with and without a first tie."""
    tie, seen, reverse_tie, reverse_seen = masks
    first, second = where(seen, logit, reverse), where(seen, reverse, logit)
    first_tie = where(seen, tie, reverse_tie)
    either, both = seen | reverse_seen, seen & reverse_seen
    untied_power, untied = _one_plus_odds(second)
    tied_power, tied = _one_plus_odds(second + reciprocity)
    gap = first + tied_power - untied_power
    lesser = exp(0.0 - absolute(gap))
    whole = where(gap > 0.0, tied + lesser * untied, untied + lesser * tied)
    outcome = where(reverse_tie, where(tie, second + reciprocity, second), 0.0)
    power = where(both, outcome, where(first_tie, tied_power, untied_power))
    power += where(first_tie, first, 0.0) - untied_power - at_least(gap, 0.0)
    divisor = whole / where(both, 1.0, where(first_tie, tied, untied))
    return where(either, power, 0.0), where(either, divisor, 1.0)


@inlined
def directed_slopes(logit: Lanes, reverse: Lanes, mutual_odds: Any, masks: tuple) -> tuple:
    """The slopes in both logits and in reciprocity, and the variance of x + y.

    ``mutual_odds`` is exp(reciprocity).
    """
    tie, seen, reverse_tie, reverse_seen = masks
    odds, reverse_odds = exp(logit), exp(reverse)
    both = odds * reverse_odds * mutual_odds
    norm = where(seen | reverse_seen, 1.0 / (1.0 + odds + reverse_odds + both), 0.0)
    unseen = where(seen, reverse_odds, odds)
    unseen = where(tie | reverse_tie, unseen * mutual_odds, unseen)
    guess = where(seen | reverse_seen, unseen / (1.0 + unseen), 0.0)
    zero = cast(0.0, logit)
    x = where(seen, where(tie, 1.0, zero), guess)
    y = where(reverse_seen, where(reverse_tie, 1.0, zero), guess)
    mutual = both * norm
    sent, received = odds * norm + mutual, reverse_odds * norm + mutual
    mean = sent + received
    return x - sent, y - received, x * y - mutual, mean * (1.0 - mean) + 2.0 * mutual


@entry
def _each_pair(columns: np.ndarray, directed: bool, slopes: bool) -> None:
    """Results replace the logits, which are the first and the third of the columns."""
    for pair in range(0, columns.shape[1], LANES):
        logit, x = load(columns[0], pair), load(columns[1], pair)
        if directed:
            reverse, y, reciprocity = load(columns[2], pair), load(columns[3], pair), columns[4]
            masks = (x == 1.0, x == x, y == 1.0, y == y)
            power, divisor = directed_likelihood(logit, reverse, load(reciprocity, pair), masks)
            if slopes:
                slope, back, _, _ = directed_slopes(
                    logit, reverse, exp(load(reciprocity, pair)), masks
                )
                store(columns[2], pair, back)
        else:
            power, divisor = undirected_likelihood(logit, x == 1.0, x == x)
            if slopes:
                slope, _ = undirected_slopes(logit, x == 1.0, x == x)
        store(columns[0], pair, slope if slopes else power - log(divisor))


def _on_arrays(slopes: bool, *parts: Any) -> np.ndarray:
    directed = parts[2] is not None
    parts = parts if directed else parts[:2]
    shape = np.broadcast_shapes(*map(np.shape, parts))
    size = int(np.prod(shape))
    columns = np.zeros((len(parts), padded(size)))
    for column, part in zip(columns, parts, strict=True):
        column[:size].reshape(shape)[...] = part
    _each_pair(columns, directed, slopes)
    return columns[:3:2, :size].reshape(1 + directed, *shape)


def pair_log_likelihood(
    logit: Any,
    tie: Any,
    reverse_logit: Any = None,
    reverse_tie: Any = None,
    reciprocity: Any = None,
) -> np.ndarray:
    """The log-likelihood of each pair. NaN marks a direction that was not observed."""
    return _on_arrays(False, logit, tie, reverse_logit, reverse_tie, reciprocity)[0]


def pair_slopes(
    logit: Any, tie: Any, reverse_logit: Any, reverse_tie: Any, reciprocity: Any
) -> np.ndarray:
    """The slopes of ``pair_log_likelihood``, with a first axis of one direction or both."""
    return _on_arrays(True, logit, tie, reverse_logit, reverse_tie, reciprocity)


def tie_probability(logit: Any, reverse_logit: Any = None, reciprocity: Any = None) -> np.ndarray:
    """The probability of a tie, whatever comes back."""
    if reverse_logit is None:
        return expit(logit)
    return np.exp(pair_log_likelihood(logit, 1.0, reverse_logit, np.nan, reciprocity))


def simulate_pairs(
    logit: Any, rng: np.random.Generator, reverse_logit: Any = None, reciprocity: Any = None
) -> tuple[np.ndarray, np.ndarray]:
    """Both directions of each pair, which are equal if there is no reverse logit."""
    probability = tie_probability(logit, reverse_logit, reciprocity)
    tie = rng.random(probability.shape) < probability
    if reverse_logit is None:
        return tie, tie
    return tie, rng.random(tie.shape) < expit(reverse_logit + reciprocity * tie)


class Binary(TieFamily):
    def log_likelihood(
        self, network: Network, own: np.ndarray, logits: Logits, there: Any, back: Any
    ) -> np.ndarray:
        return pair_log_likelihood(logits[0], there, logits[1], back, logits[2])

    def expected(self, network: Network, own: np.ndarray, logits: Logits) -> np.ndarray:
        return tie_probability(*logits)

    tie_probability = expected

    def expected_given(
        self, network: Network, own: np.ndarray, logits: Logits, back: np.ndarray
    ) -> np.ndarray:
        assert logits[2] is not None
        return expit(logits[0] + logits[2] * back)

    def simulate(
        self, network: Network, own: np.ndarray, logits: Logits, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        return simulate_pairs(logits[0], rng, *logits[1:])
