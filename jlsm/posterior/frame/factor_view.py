"""The factors as tables report them: a fixed number, aligned, perhaps standardised and rotated."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from jlsm.posterior.frame.item_rows import ItemRows
from jlsm.posterior.frame.measured import measured_directions, split_space
from jlsm.posterior.frame.moments import Frame, evenly
from jlsm.posterior.frame.rotation import ROTATIONS, pattern, rotate_draws
from jlsm.posterior.frame.traits import after_traits

# Each draw is rotated by an optimiser; this many leave a twentieth of a posterior sd in a mean.
_ROTATED_DRAWS = 400


def factor_names(count: int, traits: Sequence[str] = ()) -> pd.Index:
    """The traits' names, then F1, F2 and so on for ``count`` unnamed factors."""
    unnamed = (f"F{number + 1}" for number in range(count))
    return pd.Index([*traits, *unnamed], name="factor", dtype=str)


@dataclass(frozen=True)
class FactorView:
    """Maps from raw draws to reported factors. Every array starts with the ``chosen`` draws.

    Attributes
    ----------
    factors : the factors' names, of which the first ``traits`` are named traits
    chosen : the numbers of the draws in use, for ``Posterior.take``
    centre, to_position : (raw factor,), (raw factor, factor)
    loading : (row, factor), on each item's link scale
    item_sd : (row,), on that scale
    covariance, within : (factor, factor), of the reported positions, and its part within groups
    tie_weights : (factor, factor); ``position @ tie_weights @ position`` enters a tie's logit
    local : how many of the last factors have an axis of their own in each group
    """

    factors: pd.Index
    chosen: np.ndarray
    centre: np.ndarray
    to_position: np.ndarray
    loading: np.ndarray
    item_sd: np.ndarray
    covariance: np.ndarray
    within: np.ndarray
    tie_weights: np.ndarray
    traits: int
    local: int
    rotation: str | None = None

    def place(self, position: np.ndarray) -> np.ndarray:
        """Raw positions (draw, person, raw factor), of known or new people, in this frame.

        Those of people in fitted groups go through ``Posterior.on_group_axes`` first.
        """
        return (position - self.centre[:, None]) @ self.to_position

    def weighed(self, weight: np.ndarray) -> np.ndarray:
        """``tie_weights`` for other (draw, raw factor) weights, given for all draws."""
        back = np.linalg.inv(self.to_position[:, : len(self.factors)])
        return back * weight[self.chosen, None, : len(self.factors)] @ back.mT

    def thinned(self, count: int | None) -> FactorView:
        """The same view on at most ``count`` evenly spaced draws."""
        if count is None or count >= len(self.chosen):
            return self
        kept = evenly(np.arange(len(self.chosen)), count)
        arrays = {name: x[kept] for name, x in vars(self).items() if isinstance(x, np.ndarray)}
        return replace(self, **arrays)

    def turned(self, turn: np.ndarray) -> FactorView:
        """The view whose positions are ``position @ turn``."""
        back = np.linalg.inv(turn)
        return replace(
            self,
            to_position=self.to_position @ turn,
            loading=pattern(self.loading, turn.astype(self.loading.dtype)),
            covariance=turn.mT @ self.covariance @ turn,
            within=turn.mT @ self.within @ turn,
            tie_weights=back @ self.tie_weights @ back.mT,
        )

    @property
    def standardised(self) -> np.ndarray:
        """The loadings of items with unit variance."""
        return self.loading / self.item_sd[..., None]


def standard_view(
    loading: np.ndarray,
    rows: ItemRows,
    frame: Frame,
    chosen: np.ndarray,
    traits: Sequence[str],
    dimension: int,
) -> FactorView:
    """The traits and ``dimension`` factors at unit variance, given all draws' raw ``loading``."""
    size = len(traits) + dimension
    view = FactorView(
        factors=factor_names(dimension, traits),
        chosen=chosen,
        centre=frame.centre[chosen],
        to_position=np.eye(loading.shape[-1], size),
        loading=rows.contrast(loading[chosen, :, :size], axis=1),
        item_sd=frame.item_sd[chosen],
        covariance=frame.covariance[chosen, :size, :size],
        within=frame.within[chosen, :size, :size],
        tie_weights=frame.weight[chosen, None, :size] * np.eye(size),
        traits=len(traits),
        local=frame.local,
    ).turned(frame.to_standard[chosen, :size, :size])
    # These are zero but for rounding.
    named = np.arange(size) < len(traits)
    return replace(view, covariance=np.where(named[:, None] == named, view.covariance, 0))


def rotated_view(view: FactorView, rows: ItemRows, rotation: Any, target: Any) -> FactorView:
    """The standard ``view``, rotated within the part of the space that the items measure."""
    if not isinstance(rotation, str | None) or rotation not in (None, *ROTATIONS):
        raise ValueError(f"rotation must be None or one of {ROTATIONS}, not {rotation!r}.")
    if (rotation in ("target", "orthogonal_target")) != (target is not None):
        raise ValueError(
            'A target table and rotation="target" (or "orthogonal_target") go together: '
            "give both or neither."
        )
    traits, unnamed = view.traits, view.factors[view.traits :]
    # An item that a trait names loads on no unnamed factor.
    free = np.count_nonzero(view.loading[..., traits:], axis=(0, 2)) > 0
    if traits and target is not None:
        target = _without_traits(target, view.factors[:traits], rows.labels, free)
    if not len(unnamed):
        return view
    if not len(rows.item):
        raise ValueError("A rotation needs items, and this fit has none. Use rotation=None.")
    view = view.thinned(_ROTATED_DRAWS)
    standardised = view.loading[:, free, traits:].astype(float) / view.item_sd[:, free, None]
    directions, count = measured_directions(standardised)
    if view.local:
        count = len(unnamed) - view.local
        if np.shape(target)[1:] > (count,):
            raise ValueError(
                f"The target has {np.shape(target)[1]} columns, but the items measure {count} of "
                "the unnamed factors. The rest have another axis in each group, and cannot be "
                "rotated. Give fewer columns, or use rotation=None."
            )
    if target is not None:
        target = _read_target(target, rows.labels[free], unnamed, count)
        count = target.shape[1]
        spare = unnamed.drop(target.columns, errors="ignore")[::-1]
        names = [*view.factors[:traits], *target.columns, *spare[: len(unnamed) - count][::-1]]
        view = replace(view, factors=pd.Index(names, name="factor"))
        target = target.to_numpy()
    if view.local:
        turn = np.tile(np.eye(len(unnamed)), (len(view.chosen), 1, 1))
    else:
        turn = split_space(standardised, directions, count, view.tie_weights[:, traits:, traits:])
    if count:
        turn[..., :count] @= rotate_draws(standardised @ turn[..., :count], str(rotation), target)
    return replace(view.turned(after_traits(turn, traits)), rotation=rotation)


def _without_traits(target: Any, traits: pd.Index, items: pd.Index, free: np.ndarray) -> Any:
    """The target without the rows, if it has them, of the items that traits name."""
    if not free.any() or traits.isin(getattr(target, "columns", ())).any():
        raise ValueError(
            "Traits are never rotated. A target is for the loadings of the items outside them on "
            "unnamed factors, and has no column for a trait."
        )
    if isinstance(target, pd.DataFrame):
        return target[~target.index.isin(items[~free])]
    return np.asarray(target)[free] if np.shape(target)[:1] == free.shape else target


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
