"""Two-level answers: logit P(y = 1) = eta."""

import numpy as np
from scipy.special import expit, logit

from jlsm.core.dataset import Item
from jlsm.core.priors import Priors
from jlsm.families.items.base import Cells, Family, Own, Start, level_shares
from jlsm.numerics.buffers import for_value
from jlsm.numerics.compiling import addressable
from jlsm.numerics.lanes import LANES, cast, load, store, total, where
from jlsm.numerics.pointers import Pointer
from jlsm.numerics.polya_gamma import polya_gamma
from jlsm.numerics.special import logistic, softplus


@addressable
def _cells(eta: Pointer, answers: Pointer, count: int, own: Own) -> float:
    running = cast(0.0, eta)
    for cell in range(0, count, LANES):
        y, x = cast(load(answers, cell), eta), load(eta, cell)
        value = where(y == y, y * x - softplus(x) if for_value(eta) else y - logistic(x), 0.0)
        store(eta, cell, value)
        running += value
    return total(cast(running, own.values))


class Binary(Family):
    link = "logit"
    holds = "two levels"
    cells = _cells

    def start(self, item: Item, y: np.ndarray, priors: Priors) -> Start:
        zeros, ones = level_shares(item, y)
        return Start(intercept=logit(ones), information=zeros * ones)

    def augment(
        self, cells: Cells, eta: np.ndarray, own: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """The weight is PG(1, eta), and weight × response is y − 1/2."""
        return polya_gamma(eta, rng), cells.y - 0.5

    def expected(self, item: Item, eta: np.ndarray, own: np.ndarray) -> np.ndarray:
        return expit(eta[:, 0])
