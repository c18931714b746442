"""The fit's predictions of ties and answers, its imputations and its checks."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from jlsm.core.arguments import Seed, require_whole
from jlsm.core.memory import require_memory
from jlsm.inputs.answers.completing import fill_table
from jlsm.inputs.networks.pair_lists import read_pairs
from jlsm.posterior.checks.replication import run_checks
from jlsm.posterior.checks.result import FEWEST_REPLICATES, Checks
from jlsm.posterior.intervals import label_index, level_index
from jlsm.posterior.linear import ItemModel, item_models
from jlsm.posterior.prediction.expectations import (
    enough_draws,
    expected_answers,
    level_probabilities,
    tie_probabilities,
    tie_probability_matrix,
)
from jlsm.posterior.prediction.observations import network_of
from jlsm.posterior.prediction.replicates import simulate_answers
from jlsm.posterior.scoring.scores import Scoring


class Predicting(Scoring):
    """Predictions average over all draws, and so over the dimension."""

    def predict_ties(self, pairs: Any = None) -> pd.DataFrame | pd.Series:
        """The posterior mean probability of ties.

        For an unobserved pair this is the probability that it is a tie, and for an observed one
        that it would be in a replication. If a directed tie is unobserved and the way back is
        observed, the probability takes that into account.

        Parameters
        ----------
        pairs : DataFrame or list of tuples, optional
            An edge list of node ids.

        Returns
        -------
        DataFrame or Series
            A matrix with senders in rows and NaN on the diagonal, or one value for each pair.
        """
        network, nodes = network_of(self.dataset), self.dataset.nodes
        if pairs is None:
            what = f"The probabilities of all pairs of {len(nodes):,} nodes"
            require_memory(8 * len(nodes) ** 2, what, "List the pairs you need in pairs=.")
            matrix = tie_probability_matrix(enough_draws(self, len(nodes) ** 2), network)
            return pd.DataFrame(matrix, nodes, nodes, copy=False)
        first, second = read_pairs(self.dataset, pairs)
        ends = [nodes.to_flat_index()[end] for end in (first, second)]
        return pd.Series(
            tie_probabilities(enough_draws(self, len(first)), network, first, second),
            pd.MultiIndex.from_arrays(ends, names=["source", "target"]),
            name="probability",
        )

    def predict_attributes(self, items: Sequence[Hashable] | None = None) -> pd.DataFrame:
        """Each node's expected answers, whether or not it answered.

        Gaussian, continuous and count items are in the data's units. A binary item gives the
        probability of its level 1. An ordinal item gives the mean of its labels, or of 1, 2, ...
        if they are text. A nominal item has no mean, so it gives the most probable level.

        Parameters
        ----------
        items : list, optional
            The names of the items; all by default.

        Returns
        -------
        DataFrame
            Node by item.
        """
        models, nodes = self._item_models(items), np.arange(len(self.dataset.nodes))
        self._require_table_room(len(models))
        draws = enough_draws(self, len(nodes) * len(models))
        columns: dict[int, Any] = {}
        for place, model in enumerate(models):
            columns[place] = expected_answers(model, draws, nodes)
            if columns[place] is None:
                likeliest = level_probabilities(model, draws, nodes).argmax(axis=1)
                levels = label_index(list(model.item.levels), "level")
                columns[place] = pd.Categorical.from_codes(likeliest, levels)
        names = label_index([model.item.name for model in models], "item")
        return pd.DataFrame(columns, self.dataset.nodes).set_axis(names, axis=1)

    def predict_categories(self, items: Sequence[Hashable] | None = None) -> pd.DataFrame:
        """Each node's probability of each level of the binary, ordinal and nominal items.

        Parameters
        ----------
        items : list, optional
            The names of the items; by default all that have levels.

        Returns
        -------
        DataFrame
            One row a node, and columns indexed by item and level.
        """
        named, nodes = self._item_models(items), np.arange(len(self.dataset.nodes))
        models = [model for model in named if model.item.levels]
        if not models or (items is not None and len(models) < len(named)):
            raise ValueError(
                "Only binary, ordinal and nominal items have categories. "
                "Use predict_attributes() for the others."
            )
        labels = [(model.item.name, level) for model in models for level in model.item.levels]
        self._require_table_room(len(labels))
        draws = enough_draws(self, len(nodes) * len(labels))
        return pd.DataFrame(
            np.hstack([level_probabilities(model, draws, nodes) for model in models]),
            self.dataset.nodes,
            level_index(labels, ["item", "level"], 1),
        )

    def impute(self, m: int = 5, *, seed: Seed = None) -> list[pd.DataFrame]:
        """Copies of the data in which every missing answer is drawn from its posterior.

        Parameters
        ----------
        m : int
            The number of copies. Each uses another draw, so Rubin's rules apply.
        seed : int, optional
            By default it follows from the fit's seed.

        Returns
        -------
        list of DataFrame
            With the data's own labels and dtypes. Columns that are not items stay as they were.
        """
        require_whole("m", m, 1, self.draws.dimension.size)
        models, nodes = self._item_models(None), np.arange(len(self.dataset.nodes))
        require_memory(
            (16 * m + 32) * len(nodes) * len(models),
            f"{m:,} completed copies of the data",
            "Ask for fewer copies, or use predict_attributes(items) for some items.",
        )
        draws, rng = self.sample(m), self._generator(seed)
        gaps = [np.delete(nodes, self.dataset.answers.of(model.number)[0]) for model in models]
        values = [simulate_answers(model, draws, gaps[model.number], rng) for model in models]
        node, item = np.concatenate(gaps), np.repeat(np.arange(len(gaps)), list(map(len, gaps)))
        return [fill_table(self.dataset, node, item, copy) for copy in np.hstack(values)]

    def check(
        self, *, items: Sequence[Hashable] | None = None, replicates: int = 400, seed: Seed = None
    ) -> Checks:
        """Posterior predictive checks of the network and the answers, on observed entries only.

        A model that is right raises any flag at all in at most about one dataset in twenty.

        Parameters
        ----------
        items : list, optional
            The items to check. By default all, or the 200 most answered.
        replicates : int
            The number of replicated datasets, at least 200.
        seed : int, optional
            By default it follows from the fit's seed.

        Returns
        -------
        Checks
            Print it, or read its ``summary``, ``flagged``, ``passed`` and ``table``.
        """
        require_whole("replicates", replicates, FEWEST_REPLICATES)
        return run_checks(self, replicates, items, self._generator(seed))

    def _item_models(self, items: Sequence[Hashable] | None) -> list[ItemModel]:
        if not self.dataset.items:
            raise ValueError("This model has no items, so it says nothing about answers.")
        return item_models(self.dataset, items)

    def _require_table_room(self, columns: int) -> None:
        rows = len(self.dataset.nodes)
        what = f"A table of {rows:,} nodes by {columns:,} columns"
        require_memory(16 * rows * columns, what, "Name the items you need in items=.")
