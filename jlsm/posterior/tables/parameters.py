"""The fit's main tables: the dimension, the nodes, the loadings and the ties."""

from typing import Any

import numpy as np
import pandas as pd

from jlsm.core.blocks import blocks
from jlsm.core.draws import Draws
from jlsm.posterior.frame.alignment import centred_intercept, centred_sociality, joined
from jlsm.posterior.intervals import describe, label_index, level_index, summarise
from jlsm.posterior.views import Posterior


def role_names(draws: Draws) -> tuple[str, ...]:
    """The names of the columns of ``draws.sociality``."""
    return ((), ("sociality",), ("sender", "receiver"))[draws.sociality.shape[-1]]


def directed_parameters(draws: Draws) -> dict[str, np.ndarray]:
    """The single numbers that a directed network adds to each draw."""
    if not draws.reciprocity.shape[-1]:
        return {}
    covariance = draws.sociality_covariance
    correlation = covariance[..., 0, 1] / np.sqrt(covariance[..., 0, 0] * covariance[..., 1, 1])
    return {"reciprocity": draws.reciprocity[..., 0], "sender_receiver_correlation": correlation}


class Tables(Posterior):
    """Posterior means and intervals by node, item and tie term."""

    @property
    def dimension_probabilities(self) -> pd.Series:
        """The posterior probability of each number of factors, from the least seen to the most."""
        seen = self.draws.dimension.ravel()
        index = pd.RangeIndex(seen.min(), seen.max() + 1, name="dimension")
        return pd.Series(np.bincount(seen - seen.min()) / len(seen), index, name="probability")

    @property
    def converged(self) -> bool:
        """Whether the chains agree and are long enough for the results to be reported."""
        return bool(self.verdict.converged)

    def diagnostics(self) -> pd.DataFrame:
        """R-hat and bulk effective sample size of the quantities that ``converged`` rests on."""
        return self.verdict.table.copy()

    def positions(
        self,
        rotation: str | None = None,
        standardized: bool = False,
        *,
        target: Any = None,
        interval: float | None = None,
    ) -> pd.DataFrame:
        """Each node's centred position: its factor scores.

        Parameters
        ----------
        rotation, standardized, target
            As for ``loadings``; equal arguments give scores and loadings that belong together.
            Standardised or rotated factors have unit variance over the nodes in every draw.
        interval : float, optional
            The probability of an equal-tailed interval, such as 0.9.

        Returns
        -------
        DataFrame
            Posterior means, node by factor. With ``interval``, one row a node and factor, with
            ``mean``, ``sd``, ``lower`` and ``upper``.
        """
        view = self.factor_view(rotation, standardized, target)
        raw, nodes = joined(self.draws.position), self.dataset.nodes
        return pd.concat(
            summarise(view.place(raw[view.chosen, block]), nodes[block], view.factors, interval)
            for block in blocks(len(nodes), len(view.chosen) * raw.shape[-1])
        )

    def socialities(self, *, interval: float | None = None) -> pd.DataFrame:
        """Each node's term in the logit of its ties, given centred positions.

        Parameters
        ----------
        interval : float, optional
            As for ``positions``.

        Returns
        -------
        DataFrame
            The column ``sociality``, or ``sender`` and ``receiver`` for directed ties.
        """
        if self.dataset.network is None:
            raise ValueError("This fit has no network, so its nodes have no socialities.")
        raw, position = joined(self.draws.sociality), joined(self.draws.position)
        nodes, roles = self.dataset.nodes, pd.Index(role_names(self.draws), name="role")
        return pd.concat(
            summarise(
                centred_sociality(raw[:, block], position[:, block], self.frame.centre),
                nodes[block],
                roles,
                interval,
            )
            for block in blocks(len(nodes), len(raw) * (position.shape[-1] + 1))
        )

    def loadings(
        self,
        rotation: str | None = None,
        standardized: bool = False,
        *,
        target: Any = None,
        interval: float | None = None,
    ) -> pd.DataFrame:
        """Each item's loadings. A positive one means higher answers.

        Parameters
        ----------
        rotation : {None, "varimax", "oblimin", "promax", "target", "orthogonal_target"}
            Each draw is rotated, on its standardised loadings, within the part of the space that
            the items measure. Rotated factors have unit variance, and an oblique rotation gives
            the pattern matrix.
        standardized : bool
            Give factors and items unit variance, the items on their link scale. Otherwise a
            loading is a slope on the link scale, or in a Gaussian item's own units.
        target : DataFrame or array, optional
            Standardised loadings to rotate toward, item by factor. NaN leaves one free. Factors
            that have no items need no column.
        interval : float, optional
            The probability of an equal-tailed interval, such as 0.9.

        Returns
        -------
        DataFrame
            Posterior means, item by factor; a nominal item has one row a level. With ``interval``,
            one row an item and factor, with ``mean``, ``sd``, ``lower`` and ``upper``.
        """
        view = self.factor_view(rotation, standardized, target)
        values = view.loading
        if standardized:
            values = values / self.frame.item_sd[view.chosen, :, None]
        return summarise(values, self.item_rows.labels, view.factors, interval)

    def thresholds(self, *, interval: float | None = None) -> pd.DataFrame:
        """The ordinal items' thresholds, in P(answer ≤ level) = Φ(threshold − loadings·position).

        Parameters
        ----------
        interval : float, optional
            The probability of an equal-tailed interval, such as 0.9.

        Returns
        -------
        DataFrame
            Posterior means, item by threshold number, with NaN where an item has fewer levels.
            With ``interval``, one row a threshold, named by the level just below it.
        """
        found = [
            (self.dataset.items[j].name, levels, values)
            for j, name, levels, values in self._item_draws()
            if name == "threshold"
        ]
        if interval is None:
            items = label_index([item for item, _, _ in found], "item")
            means = [dict(enumerate(values.mean(axis=0))) for *_, values in found]
            table = pd.DataFrame(means, items, dtype=float)
            return table.set_axis(pd.RangeIndex(1, table.shape[1] + 1, name="threshold"), axis=1)
        rows = [(item, level) for item, levels, _ in found for level in levels]
        none = np.empty((len(self.factor_view().chosen), 0))
        return describe(
            np.hstack([none, *(values for *_, values in found)]),
            level_index(rows, ["item", "threshold"], 1),
            interval,
        )

    def tie_effects(self, *, interval: float = 0.9) -> pd.DataFrame:
        """The tie covariates' effects on the log odds of a tie, per unit of the data.

        Directed ties add ``reciprocity``, the log odds ratio between the two directions of a pair,
        and ``sender_receiver_correlation``.

        Parameters
        ----------
        interval : float
            The probability of the equal-tailed intervals.

        Returns
        -------
        DataFrame
            One row a term, with ``mean``, ``sd``, ``lower`` and ``upper``.
        """
        if self.dataset.network is None:
            raise ValueError("This fit has no network, so it has no tie effects.")
        directed = directed_parameters(self.draws)
        terms = [term.label for term in self.dataset.network.terms] + list(directed)
        values = np.dstack([self.draws.tie_effect, *directed.values()])
        return describe(joined(values), label_index(terms, "term"), interval)

    def _item_draws(self) -> list[tuple[int, str, list, np.ndarray]]:
        """``ItemRows.reported`` for centred positions, on the draws that the loadings use."""
        chosen = self.factor_view().chosen
        intercept = centred_intercept(self.draws, self.frame)[chosen]
        return list(self.item_rows.reported(intercept, joined(self.draws.own)[chosen]))
