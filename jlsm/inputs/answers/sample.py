"""A bounded part of the answers, for checks that compare items with each other."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from jlsm.core.dataset import Answers, Item
from jlsm.inputs.labels import as_numbers

_MOST_PEOPLE = 2000


class Sample:
    """The answers of the people who gave most."""

    def __init__(self, items: Sequence[Item], answers: Answers) -> None:
        given = np.bincount(answers.node)
        # A shuffle breaks ties, since tables are often sorted by group or by score.
        shuffled = np.random.default_rng(0).permutation(len(given))
        chosen = shuffled[np.argsort(-given[shuffled], kind="stable")[:_MOST_PEOPLE]]
        row = np.full(len(given), -1, dtype=np.int32)
        row[chosen] = np.arange(len(chosen))
        kept = np.flatnonzero((row >= 0)[answers.node])
        start = np.searchsorted(kept, answers.start)
        self.people = len(chosen)
        self.answers = Answers(start, row[answers.node[kept]], answers.value[kept])
        for place, item in enumerate(items):
            values = self.answers.of(place)[1]
            values[:] = as_numbers(values, item.levels)

    def dense(self, places: Sequence[int] | np.ndarray) -> np.ndarray:
        """People by these items, with NaN for no answer."""
        table = np.full((len(places), self.people), np.nan)
        for column, place in zip(table, places, strict=True):
            rows, values = self.answers.of(place)
            column[rows] = values
        return table.T

    def matrix(self, values: np.ndarray) -> sparse.csc_array:
        """People by all items, with one of ``values`` for each answer."""
        shape = (self.people, len(self.answers.start) - 1)
        return sparse.csc_array((values, self.answers.node, self.answers.start), shape=shape)
