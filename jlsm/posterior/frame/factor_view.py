"""The factors as tables report them: a fixed number, aligned, perhaps standardised and rotated."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from jlsm.posterior.frame.alignment import Frame, evenly
from jlsm.posterior.frame.item_rows import ItemRows
from jlsm.posterior.frame.measured import measured_directions, split_space
from jlsm.posterior.frame.rotation import ROTATIONS, pattern, rotate_draws

# Each draw is rotated by an optimiser; this many leave a twentieth of a posterior sd in a mean.
_ROTATED_DRAWS = 400


def factor_names(count: int) -> pd.Index:
    """F1, F2 and so on."""
    return pd.Index([f"F{number + 1}" for number in range(count)], name="factor", dtype=str)


@dataclass(frozen=True)
class FactorView:
    """Maps from raw draws to reported factors. Every array starts with the ``chosen`` draws.

    Attributes
    ----------
    factors : the factors' names
    chosen : the numbers of the draws in use, for ``Posterior.take``
    centre, to_position : (raw factor,), (raw factor, factor)
    loading : (row, factor), on each item's link scale
    item_sd : (row,), on that scale
    covariance : (factor, factor), of the reported positions
    """

    factors: pd.Index
    chosen: np.ndarray
    centre: np.ndarray
    to_position: np.ndarray
    loading: np.ndarray
    item_sd: np.ndarray
    covariance: np.ndarray
    rotation: str | None = None

    def place(self, position: np.ndarray) -> np.ndarray:
        """Raw positions (draw, person, raw factor), of known or new people, in this frame."""
        return (position - self.centre[:, None]) @ self.to_position

    def thinned(self, count: int | None) -> "FactorView":
        """The same view on at most ``count`` evenly spaced draws."""
        if count is None or count >= len(self.chosen):
            return self
        kept = evenly(np.arange(len(self.chosen)), count)
        arrays = {name: x[kept] for name, x in vars(self).items() if isinstance(x, np.ndarray)}
        return replace(self, **arrays)

    def turned(self, turn: np.ndarray) -> "FactorView":
        """The view whose positions are ``position @ turn``."""
        return replace(
            self,
            to_position=self.to_position @ turn,
            loading=pattern(self.loading, turn.astype(self.loading.dtype)),
            covariance=turn.mT @ self.covariance @ turn,
        )

    @property
    def standardised(self) -> np.ndarray:
        """The loadings of items with unit variance."""
        return self.loading / self.item_sd[..., None]

    @property
    def tie_weights(self) -> np.ndarray:
        """The matrices with which ``position @ tie_weights @ position`` enters a tie's logit."""
        return np.linalg.inv(self.to_position.mT @ self.to_position)


def standard_view(
    loading: np.ndarray, rows: ItemRows, frame: Frame, chosen: np.ndarray, dimension: int
) -> FactorView:
    """The first ``dimension`` factors at unit variance, given the raw ``loading`` of all draws."""
    return FactorView(
        factors=factor_names(dimension),
        chosen=chosen,
        centre=frame.centre[chosen],
        to_position=np.eye(loading.shape[-1], dimension),
        loading=rows.contrast(loading[chosen, :, :dimension], axis=1),
        item_sd=frame.item_sd[chosen],
        covariance=frame.covariance[chosen, :dimension, :dimension],
    ).turned(frame.to_standard[chosen, :dimension, :dimension])


def rotated_view(view: FactorView, rows: ItemRows, rotation: Any, target: Any) -> FactorView:
    """The standard ``view``, rotated within the part of the space that the items measure."""
    if not isinstance(rotation, str | None) or rotation not in (None, *ROTATIONS):
        raise ValueError(f"rotation must be None or one of {ROTATIONS}, not {rotation!r}.")
    if (rotation in ("target", "orthogonal_target")) != (target is not None):
        raise ValueError(
            'A target table and rotation="target" (or "orthogonal_target") go together: '
            "give both or neither."
        )
    if not len(view.factors):
        return view
    if not len(rows.item):
        raise ValueError("A rotation needs items, and this fit has none. Use rotation=None.")
    view = view.thinned(_ROTATED_DRAWS)
    standardised = view.loading.astype(float) / view.item_sd[..., None]
    directions, count = measured_directions(standardised)
    if target is not None:
        target = _read_target(target, rows.labels, view.factors, count)
        count = target.shape[1]
        spare = view.factors.drop(target.columns, errors="ignore")[::-1]
        names = [*target.columns, *spare[: len(view.factors) - count][::-1]]
        view = replace(view, factors=pd.Index(names, name="factor"))
        target = target.to_numpy()
    turn = split_space(standardised, directions, count, view.tie_weights)
    if count:
        turn[..., :count] @= rotate_draws(standardised @ turn[..., :count], str(rotation), target)
    return replace(view.turned(turn), rotation=rotation)


def _read_target(target: Any, items: pd.Index, factors: pd.Index, measured: int) -> pd.DataFrame:
    least, most = max(measured, 1), min(len(factors), len(items))
    if np.shape(target) not in [(len(items), count) for count in range(least, most + 1)]:
        raise ValueError(
            "The target needs one row an item and one column for each factor that the items "
            f"measure, {len(items)} by {least}, but its shape is {np.shape(target)}. It can have "
            f"at most {most} columns. NaN leaves a loading free."
        )
    if not isinstance(target, pd.DataFrame):
        target = pd.DataFrame(target, index=items, columns=factors[: np.shape(target)[1]])
    absent = items[~items.isin(target.index)]
    if len(absent):
        raise ValueError(
            f"The target has no row for the items {list(absent[:5])}. Index it like fit.loadings()."
        )
    numbers = target.reindex(items).apply(pd.to_numeric, errors="coerce").astype(float)
    if np.isfinite(numbers.to_numpy()).sum() != target.notna().to_numpy().sum():
        raise ValueError("The target must hold finite numbers, or NaN where a loading is free.")
    if (numbers.fillna(0) == 0).all().any():
        raise ValueError(
            "Each column of the target needs a non-zero loading, which fixes the factor's sign. "
            "Give one marker item a value such as 0.7, or leave out the column of a factor that "
            "has no items."
        )
    return numbers
