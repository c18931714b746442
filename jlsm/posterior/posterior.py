"""What every part of a fit shares: the data, the draws, and the views derived from them."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from jlsm.core.arguments import Seed
from jlsm.core.blocks import blocks
from jlsm.core.dataset import Dataset
from jlsm.core.draws import Draws, Run
from jlsm.core.specification import Specification
from jlsm.families.ties.relations import each_relation
from jlsm.posterior.diagnostics.convergence import Verdict, assess
from jlsm.posterior.frame.alignment import find_frame
from jlsm.posterior.frame.factor_view import FactorView, rotated_view, standard_view
from jlsm.posterior.frame.group_axes import GroupAxes, find_group_axes
from jlsm.posterior.frame.item_rows import ItemRows
from jlsm.posterior.frame.moments import (
    Frame,
    evenly,
    in_relation,
    joined,
    joined_draws,
    modal_dimension,
)
from jlsm.posterior.frame.traits import trait_names
from jlsm.posterior.intervals import label_index


class Posterior:
    """Raw draws with the data and the priors that they came from.

    Nothing here is changed after construction, so derived results are cached.
    """

    def __init__(
        self, dataset: Dataset, specification: Specification, draws: Draws, run: Run
    ) -> None:
        self.dataset = dataset
        self.draws = draws
        self.run = run
        self.specification = specification
        self.priors = specification.priors
        self._rotated_views: dict[str, FactorView] = {}

    @property
    def dimension(self) -> int:
        """The most probable number of factors, not counting named traits."""
        return modal_dimension(self.draws)

    @property
    def factor_count(self) -> int:
        """The number of traits and unnamed factors that tables show."""
        return len(self.dataset.traits) + self.dimension

    @cached_property
    def verdict(self) -> Verdict:
        """Whether the chains converged, and the evidence."""
        return assess(self.dataset, self.specification, self.draws, self.run)

    def sample(self, count: int | None = None) -> Draws:
        """At most ``count`` evenly spaced raw draws, with the chains joined into one axis."""
        return self.take(evenly(np.arange(self.draws.dimension.size), count))

    def take(self, chosen: np.ndarray) -> Draws:
        """The raw draws with these numbers, counted through one chain after another."""
        if np.array_equal(chosen, np.arange(self.draws.dimension.size)):
            return joined_draws(self.draws)
        return self.draws.at(np.unravel_index(chosen, self.draws.dimension.shape))

    def node_blocks(self) -> Iterator[tuple[pd.Index, np.ndarray, np.ndarray]]:
        """Some nodes at a time, with all draws' positions, ready for a view, and socialities."""
        position, sociality = joined(self.draws.position), joined(self.draws.sociality)
        chosen, group = self._standard_view.chosen, self.dataset.pairs.group
        for block in blocks(len(self.dataset.nodes), len(position) * (position.shape[-1] + 1)):
            some = position[:, block]
            if self.frame.local:
                some = some.copy()
                some[chosen] = self.on_group_axes(some[chosen], chosen, group[block])
            yield self.dataset.nodes[block], some, sociality[:, block]

    def on_group_axes(
        self, position: np.ndarray, chosen: np.ndarray, group: np.ndarray
    ) -> np.ndarray:
        """Raw positions in a view's ``chosen`` draws, with each person's ``group`` aligned."""
        return self._group_axes.align(position, chosen, group) if self.frame.local else position

    @cached_property
    def _group_axes(self) -> GroupAxes:
        position, several = joined(self.draws.position), len(self.dataset.relations) > 1
        return find_group_axes(position, self._standard_view, self.dataset.pairs, several)

    def generator(self, seed: Seed) -> np.random.Generator:
        """By default, a stream that follows from the fit's seed and that no chain used."""
        return np.random.default_rng([1, self.run.seed] if seed is None else seed)

    @property
    def by_relation(self) -> list[Posterior]:
        """The posterior as each relation sees it, with the factors of the whole."""
        return (
            self._relations
            if len(self.dataset.relations) > 1
            else [self] * len(self.dataset.relations)
        )

    @cached_property
    def _relations(self) -> list[Posterior]:
        return [_InRelation(self, *each) for each in each_relation(self.dataset, self.draws)]

    @cached_property
    def item_rows(self) -> ItemRows:
        """The rows of item tables."""
        return ItemRows(self.dataset.items)

    @cached_property
    def frame(self) -> Frame:
        """The shift and the turn that align each draw."""
        return find_frame(self.dataset, self.draws, self.item_rows)

    def factor_view(
        self, rotation: str | None = None, standardized: bool = False, target: Any = None
    ) -> FactorView:
        """The frame of ``positions()`` and ``loadings()``.

        It uses the draws that have ``dimension`` factors. The zeros of a smaller draw would shrink
        the loadings, and a larger draw shares their signal with a factor that no table shows.
        """
        view, size = self._standard_view, self.factor_count
        if rotation is None and target is None:
            scale = self.frame.scale[view.chosen, None, :size] * np.eye(size)
            return view if standardized else view.turned(scale)
        if target is not None or not isinstance(rotation, str):
            return rotated_view(view, self.item_rows, rotation, target)
        if rotation not in self._rotated_views:
            self._rotated_views[rotation] = rotated_view(view, self.item_rows, rotation, None)
        return self._rotated_views[rotation]

    @cached_property
    def _standard_view(self) -> FactorView:
        chosen = np.flatnonzero(self.draws.dimension == self.dimension)
        loading, traits = joined(self.draws.loading), trait_names(self.dataset)
        return standard_view(loading, self.item_rows, self.frame, chosen, traits, self.dimension)


class _InRelation(Posterior):
    """One of several relations, for all that is written for one network."""

    def __init__(self, whole: Posterior, dataset: Dataset, draws: Draws) -> None:
        super().__init__(dataset, whole.specification, draws, whole.run)
        self._whole, self._rotated_views = whole, whole._rotated_views

    @cached_property
    def frame(self) -> Frame:
        return in_relation(self._whole.frame, self.dataset, self.draws)

    @cached_property
    def _standard_view(self) -> FactorView:
        return self._whole._standard_view

    @cached_property
    def _group_axes(self) -> GroupAxes:
        return self._whole._group_axes


def for_each_relation(fit: Posterior, table: Callable[..., Any], *arguments: Any) -> Any:
    """``table(fit, *arguments)``, under a first index level ``relation`` if there are several."""
    if len(fit.dataset.relations) < 2:
        return table(fit, *arguments)
    names = label_index([network.name for network in fit.dataset.relations], "relation")
    return pd.concat(
        [table(one, *arguments) for one in fit.by_relation], keys=names, names=["relation"]
    )
