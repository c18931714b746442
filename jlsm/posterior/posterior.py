"""What every part of a fit shares: the data, the draws, and the views derived from them."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from jlsm.core.arguments import Seed
from jlsm.core.blocks import blocks
from jlsm.core.dataset import Dataset
from jlsm.core.draws import Draws, Run
from jlsm.core.specification import Specification
from jlsm.posterior.diagnostics.convergence import Verdict, assess
from jlsm.posterior.frame.alignment import (
    Frame,
    evenly,
    find_frame,
    joined,
    joined_draws,
    modal_dimension,
)
from jlsm.posterior.frame.factor_view import FactorView, rotated_view, standard_view
from jlsm.posterior.frame.group_axes import GroupAxes, find_group_axes
from jlsm.posterior.frame.item_rows import ItemRows
from jlsm.posterior.frame.traits import trait_names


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
        return find_group_axes(joined(self.draws.position), self._standard_view, self.dataset.pairs)

    def generator(self, seed: Seed) -> np.random.Generator:
        """By default, a stream that follows from the fit's seed and that no chain used."""
        return np.random.default_rng([1, self.run.seed] if seed is None else seed)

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
