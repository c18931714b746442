"""What a family of items provides, and everything that follows from its compiled kernel.

A family's mathematics is one ``cells`` kernel::

    cells(eta, answers, count, own) -> float

``eta`` points at rows of ``count`` linear predictors, one row for each of the item's predictors,
and ``answers`` at ``count`` answers, NaN where missing. If ``for_value(eta)``, the kernel
overwrites the first row with log-likelihoods and returns their sum. Otherwise it overwrites every
row with the log-likelihood's slopes, and adds those of the item's own parameters to
``own.gradient``. A family with own parameters also has::

    own_prior(own, intercept, intercept_gradient) -> float

The methods take ``eta`` as (draw, predictor, cell), ``own`` as (draw, parameter) and ``y`` as
(cell,) or (draw, cell), all in the data's units.
"""

from collections.abc import Callable
from functools import cache, cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numba import types

from jlsm.core.dataset import Item
from jlsm.core.priors import Priors
from jlsm.numerics.compiling import entry
from jlsm.numerics.lanes import padded
from jlsm.numerics.pointers import Pointer, address_of, call, pointer, pointer_type

Reported = dict[str, tuple[tuple[Any, ...], np.ndarray]]


class Start(NamedTuple):
    """An item as the sampler first sees it, at the scale of (coded answer − centre) / unit.

    ``information`` is a rough Fisher information of one answer about a predictor, and
    ``own_information`` that of all answers about each own parameter.
    """

    intercept: Any
    information: float
    own: Any = ()
    own_information: Any = ()
    settings: tuple[float, float] = (0.0, 0.0)
    centre: float = 0.0
    unit: float = 1.0


class Own(NamedTuple):
    """An item's own parameters in double precision, its number of levels, and its settings."""

    values: Pointer
    gradient: Pointer
    size: int
    settings: Pointer


_DOUBLES = pointer_type(types.float64)
_OWN = types.NamedTuple([_DOUBLES, _DOUBLES, types.intp, _DOUBLES], Own)


class Group(NamedTuple):
    """All items of one family: each one's first predictor and own parameter, and its details."""

    predictor: np.ndarray
    own_start: np.ndarray
    size: np.ndarray
    settings: np.ndarray
    unit: np.ndarray


class Cells(NamedTuple):
    """A group's observed answers, for the Gibbs sampler. Item j owns ``start[j]:start[j + 1]``."""

    y: np.ndarray
    start: np.ndarray
    group: Group


@entry
def _each_draw(
    address: int, eta: np.ndarray, y: np.ndarray, size: int, own: np.ndarray, settings: np.ndarray
) -> None:
    draws, width, count = eta.shape
    for draw in range(draws):
        row = pointer(eta, draw * width * count)
        answers = pointer(y, draw % len(y) * count)
        parameters = pointer(own, draw * own.shape[1])
        call(
            address, (row, answers, count, Own(parameters, parameters, size, pointer(settings, 0)))
        )


class Family:
    link: ClassVar[str]
    # "numbers", "counts", "two levels", "ordered levels" or "unordered levels".
    holds: ClassVar[str]
    cells: ClassVar[Any]
    own_prior: ClassVar[Any] = None
    # True where own_prior covers the intercept, in place of the usual normal prior.
    has_intercept_prior: ClassVar[bool] = False
    # (cells, eta, own, rng) -> weights, and weights times working responses.
    augment: Callable[..., tuple[np.ndarray, np.ndarray]] | None = None
    augment_draws_own: ClassVar[bool] = False

    def adapted(self, item: Item, y: np.ndarray) -> Item:
        """The item, with whatever the family must keep of the answers that it is fitted to."""
        return item

    def coded(self, item: Item, y: np.ndarray) -> np.ndarray:
        """Answers as the kernel reads them."""
        return y

    def size(self, item: Item) -> int:
        """The number of levels that the kernel tells apart."""
        return len(item.levels)

    def generator(self, item: Item) -> tuple[Item, Callable[[np.ndarray], np.ndarray]]:
        """With no data to adapt to: the item to simulate, and what turns its answers into ours."""
        return item, np.asarray

    def width(self, item: Item) -> int:
        """The number of linear predictors."""
        return 1

    def own_size(self, item: Item) -> int:
        return 0

    def start(self, item: Item, y: np.ndarray, priors: Priors) -> Start:
        raise NotImplementedError

    def draw_own(self, item: Item, start: Start, rng: np.random.Generator) -> tuple[Any, Any]:
        """Own parameters from their prior, and the intercept too if that prior covers it."""
        return (), None

    def intercept_prior(self, start: Start, own: np.ndarray) -> tuple[float, float]:
        """The intercept's precision and mean given the own parameters, if their prior covers it."""
        raise NotImplementedError

    def to_data_units(self, group: Group, intercept: np.ndarray, own: np.ndarray) -> None:
        """Finish, in place, the draws of this family's items, beyond their centre and unit."""

    def residual_sd(self, item: Item, intercept: np.ndarray, own: np.ndarray) -> np.ndarray:
        """The standard deviation of the latent response's noise, on the scale of the link."""
        return np.full(own.shape[:-1], np.pi / np.sqrt(3))

    def contrasts(self, item: Item) -> tuple[tuple[Any, ...], np.ndarray]:
        """The labels of an item's reported rows, and the matrix that makes them of predictors."""
        return (None,), np.ones((1, 1))

    def reported(self, item: Item, intercept: np.ndarray, own: np.ndarray) -> Reported:
        """Parameters as users see them, by exported name. The label None is the item itself."""
        labels, matrix = self.contrasts(item)
        return {"intercept": (labels, intercept @ matrix.T)}

    @classmethod
    @cache
    def cells_address(cls, precision: types.Type) -> int:
        """Where this process has the kernel: for slopes in single, for values in double."""
        eta, answers = pointer_type(precision), pointer_type(types.float32)
        return address_of(cls.cells, eta, answers, types.intp, _OWN)

    @cached_property
    def own_prior_address(self) -> int:
        prior = type(self).own_prior
        return address_of(prior, _OWN, _DOUBLES, _DOUBLES) if prior else 0

    def log_likelihood(
        self, item: Item, y: np.ndarray, eta: np.ndarray, own: np.ndarray
    ) -> np.ndarray:
        """Log-likelihoods as (draw, cell), zero where the answer is missing."""
        draws, width, count = eta.shape
        y = np.atleast_2d(y)
        work = np.zeros((draws, width, padded(count)))
        work[..., :count] = eta
        answers = np.zeros((len(y), padded(count)), np.float32)
        answers[:, :count] = y
        own = np.array(np.broadcast_to(own, (draws, own.shape[-1])), float, order="C")
        _each_draw(
            self.cells_address(types.float64), work, answers, len(item.levels), own, np.zeros(2)
        )
        return work[:, 0, :count]

    def derivatives(
        self, item: Item, y: np.ndarray, eta: np.ndarray, own: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The log-likelihood's slope and downward curvature in each predictor, by differences."""
        step = 1e-3
        middle = self.log_likelihood(item, y, eta, own)
        slope, curvature = np.empty(eta.shape), np.empty(eta.shape)
        for predictor, shift in enumerate(step * np.eye(eta.shape[1])[:, :, None]):
            above = self.log_likelihood(item, y, eta + shift, own)
            below = self.log_likelihood(item, y, eta - shift, own)
            slope[:, predictor] = (above - below) / (2 * step)
            curvature[:, predictor] = (2 * middle - above - below) / step**2
        return slope, np.maximum(curvature, 0)

    def probabilities(self, item: Item, eta: np.ndarray, own: np.ndarray) -> np.ndarray:
        """The probability of each level, as (draw, level, cell)."""
        answers = (np.full(eta.shape[-1], level) for level in range(len(item.levels)))
        return np.exp(np.stack([self.log_likelihood(item, y, eta, own) for y in answers], axis=1))

    def expected(self, item: Item, eta: np.ndarray, own: np.ndarray) -> np.ndarray | None:
        """The mean answer as (draw, cell), or None where answers have no mean."""
        return None

    def simulate(
        self, item: Item, eta: np.ndarray, own: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        below = self.probabilities(item, eta, own)[:, :-1].cumsum(axis=1)
        return (rng.random((len(eta), 1, eta.shape[-1])) > below).sum(axis=1).astype(float)

    def information(self, item: Item, eta: np.ndarray, own: np.ndarray) -> np.ndarray:
        """Fisher information about the predictors, as (draw, predictor, predictor, cell)."""
        information = np.zeros((len(eta), eta.shape[1], *eta.shape[1:]))
        for level, probability in enumerate(self.probabilities(item, eta, own).swapaxes(0, 1)):
            slope, _ = self.derivatives(item, np.full(eta.shape[-1], level), eta, own)
            information += probability[:, None, None] * slope[:, None] * slope[:, :, None]
        return information


def level_shares(item: Item, y: np.ndarray) -> np.ndarray:
    """The share of answers at each level, with half an answer added so that none is zero."""
    counts = np.bincount(y.astype(int), minlength=len(item.levels)) + 0.5
    return counts / counts.sum()
