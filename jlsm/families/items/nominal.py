"""Unordered answers: a multinomial logit whose logits sum to zero.

The predictors are the logits' orthonormal Helmert contrasts. Independent normal priors on those
treat every level alike, so nothing depends on which label comes first.
"""

import math
from typing import Any

import numpy as np

from jlsm.core.dataset import Item
from jlsm.core.limits import LIMITS
from jlsm.core.priors import Priors
from jlsm.families.items.base import Family, Own, Start, level_shares
from jlsm.numerics.buffers import for_value
from jlsm.numerics.compiling import addressable
from jlsm.numerics.lanes import LANES, cast, load, store, total, where
from jlsm.numerics.pointers import Pointer, stack
from jlsm.numerics.special import at_least, exp, log

_ROOM = LIMITS["levels"]
_LANE_ROOM = _ROOM * LANES


@addressable
def _cells(eta: Pointer, answers: Pointer, count: int, own: Own) -> float:
    norms, logits = stack(_ROOM, eta), stack(_LANE_ROOM, eta)
    for level in range(1, own.size):
        norms[level] = 1 / math.sqrt(level * (level + 1))
    zero = running = cast(0.0, eta)
    for cell in range(0, count, LANES):
        y = cast(load(answers, cell), eta)
        later, largest, chosen = zero, zero, zero
        for level in range(own.size - 1, -1, -1):
            contrast = load(eta, (level - 1) * count + cell) * norms[level] if level else zero
            logit = later - contrast * level
            store(logits, level * LANES, logit)
            largest, chosen = at_least(logit, largest), where(y == level, logit, chosen)
            later += contrast
        weights = zero
        for level in range(own.size):
            weight = exp(load(logits, level * LANES) - largest)
            store(logits, level * LANES, weight)
            weights += weight
        if for_value(eta):
            value = where(y == y, chosen - largest - log(weights), 0.0)
            store(eta, cell, value)
            running += value
        else:
            earlier, share = zero, 1.0 / weights
            for level in range(own.size):
                residual = where(y == level, 1.0, zero) - load(logits, level * LANES) * share
                if level:
                    slope = (earlier - residual * level) * norms[level]
                    store(eta, (level - 1) * count + cell, where(y == y, slope, 0.0))
                earlier += residual
    return total(cast(running, own.values))


class Nominal(Family):
    link = "multinomial logit"
    holds = "unordered levels"
    cells = _cells

    def width(self, item: Item) -> int:
        return len(item.levels) - 1

    def contrasts(self, item: Item) -> tuple[tuple[Any, ...], np.ndarray]:
        from scipy.linalg import helmert

        return item.levels, helmert(len(item.levels)).T

    def start(self, item: Item, y: np.ndarray, priors: Priors) -> Start:
        shares = level_shares(item, y)
        return Start(
            intercept=np.log(shares) @ self.contrasts(item)[1],
            information=(1 - shares @ shares) / self.width(item),
        )
