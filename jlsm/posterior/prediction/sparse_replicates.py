"""Hundreds of replicated networks, at a few nanoseconds for each pair that has no tie.

A pair has a tie, one way or both, if its uniform number is below the chance of that. In a large
group, the number's first eight bits and a cheap bound on the chance rule out nearly every pair.
Only the others get their logits and the rest of their number, so the replicates are exact.
"""

from collections.abc import Iterator

import numpy as np
from scipy import sparse
from scipy.special import expit

from jlsm.core.blocks import blocks
from jlsm.core.dataset import Network
from jlsm.core.draws import Draws
from jlsm.families.ties.binary import term_values, tie_probability
from jlsm.posterior.linear import pair_logits, weighted, within_group
from jlsm.posterior.prediction.observations import boolean_matrix

# In a smaller group, a screen would cost more than it saves.
_LEAST_SCREENED = 100
_LEVELS = 256


def replicate_networks(
    draws: Draws, network: Network, rng: np.random.Generator
) -> list[sparse.csr_array]:
    """Each draw's ties, with none where ``network`` is unobserved."""
    pairs, count = network.pairs, len(draws.dimension)
    is_small = pairs.others[pairs.order] + 1 < _LEAST_SCREENED
    unscreened = np.array(pairs.later(pairs.order[is_small]), np.int32)
    passed: list[list[np.ndarray]] = [[] for _ in range(count)]
    for group in np.flatnonzero(pairs.sizes >= _LEAST_SCREENED):
        for draw, found in _screen(draws, network, pairs.members_of(group), rng):
            passed[draw].append(found)
    made = []
    for draw, parts in enumerate(passed):
        levels = rng.integers(_LEVELS, size=unscreened.shape[1], dtype=np.int32)
        candidates = np.hstack([np.vstack([unscreened, levels]), *parts])
        one = draws.at(slice(draw, draw + 1))
        ties = [_ties(one, network, candidates[:, x], rng) for x in blocks(candidates.shape[1], 8)]
        first, second = np.hstack([candidates[:2, :0], *ties])
        made.append(boolean_matrix(first, second, network) > network.missing)
    return made


def _screen(
    draws: Draws, network: Network, members: np.ndarray, rng: np.random.Generator
) -> Iterator[tuple[int, np.ndarray]]:
    """A draw's number, and as three rows some pairs that may be tied in it and their levels."""
    position = within_group(draws, network, members)
    sociality = draws.sociality[:, members].max(axis=-1, keepdims=True)
    ones = np.ones_like(sociality)
    left = np.concatenate([weighted(draws, position), sociality, ones], -1, dtype=np.float32)
    right = np.concatenate([position.mT, ones.mT, sociality.mT], -2, dtype=np.float32)
    effects, mutual_odds = draws.tie_effect.astype(np.float32), np.exp(draws.reciprocity)
    for rows in blocks(len(members), 4 * len(members)):
        later = slice(rows.start, None)
        first, second = members[rows, None], members[later]
        ways = [(first, second), (second, first)][: 1 + network.directed]
        values = [
            np.array([term_values(term, *way).ravel() for term in network.terms], np.float32)
            for way in ways
        ]
        if len(values) == 2 and np.array_equal(values[0], values[1]):
            del values[1]
        is_later = (first < second).ravel()
        for draw in range(len(left)):
            # No less than the logit of either direction.
            bound = (left[draw, rows] @ right[draw, :, later]).ravel()
            if network.terms:
                shifts = [np.dot(effects[draw], way) for way in values]
                bound += np.maximum(*shifts) if len(shifts) == 2 else shifts[0]
            # The odds of any tie, which are above its chance.
            with np.errstate(over="ignore"):
                odds = np.exp(bound, out=bound)
                if network.directed:
                    odds *= odds * float(_LEVELS * mutual_odds[draw, 0]) + 2 * _LEVELS
                else:
                    odds *= _LEVELS
            level = rng.integers(2**64, size=len(odds) // 8 + 1, dtype=np.uint64).view(np.uint8)
            cells = np.flatnonzero(level[: len(odds)] <= odds)
            cells = cells[is_later[cells]]
            row, column = np.divmod(cells, len(second))
            yield draw, np.array([first[row, 0], second[column], level[cells]], np.int32)


def _ties(
    draw: Draws, network: Network, candidates: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """The senders and receivers of the ties among these pairs."""
    pairs, uniform = candidates[:2], (candidates[2] + rng.random(candidates.shape[1])) / _LEVELS
    logit, back, reciprocity = pair_logits(draw, network, *pairs.astype(int))
    chance = tie_probability(logit, back, reciprocity)[0]
    tie = uniform < chance
    if back is None:
        return pairs[:, tie]
    # Either way, where the number lies on its side of ``chance`` is again uniform.
    returned = expit(back + reciprocity * tie)[0]
    reverse = uniform < np.where(tie, chance * returned, chance + (1 - chance) * returned)
    return np.hstack([pairs[:, tie], pairs[::-1, reverse]])
