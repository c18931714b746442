"""The pairs of nodes between which a tie could exist: those within a group."""

from collections.abc import Iterator
from functools import cached_property
from math import ceil, sqrt

import numpy as np
from scipy import sparse

from jlsm.core.blocks import blocks, uneven_blocks


class PairSet:
    """``group`` numbers each node's group, from 0 and without gaps. One network is one group."""

    def __init__(self, group: np.ndarray) -> None:
        self.group = group
        self.sizes = np.bincount(group)
        #: The nodes, group after group, and where each group starts among them.
        self.order = np.argsort(group, kind="stable")
        self.start = np.append(0, self.sizes.cumsum())

    @property
    def count(self) -> int:
        """The number of unordered pairs."""
        return int((self.sizes * (self.sizes - 1)).sum()) // 2

    @cached_property
    def others(self) -> np.ndarray:
        """How many nodes each node could be tied to."""
        return self.sizes[self.group] - 1

    @cached_property
    def place(self) -> np.ndarray:
        """Each node's number within its group."""
        return np.argsort(self.order) - self.start[self.group]

    def members(self) -> list[np.ndarray]:
        """The nodes of each group, in rising order."""
        return np.split(self.order, self.start[1:-1])

    def members_of(self, group: int | np.integer) -> np.ndarray:
        return self.order[self.start[group] : self.start[group + 1]]

    def contains(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return (self.group[first] == self.group[second]) & (first != second)

    def sent_by(self, nodes: np.ndarray) -> sparse.csr_array:
        """The pairs from each of these nodes to the others of its group."""
        size = len(self.group)
        members = sparse.csr_array((np.ones(size, bool), self.order, self.start))
        chosen = sparse.diags_array(np.isin(np.arange(size), nodes), format="csr", dtype=bool)
        return (chosen @ members.T @ members).sorted_indices() > chosen

    def rectangles(self, entries_each: int = 1) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Some nodes of one group at a time, each time with all the nodes of that group."""
        for members in map(self.members_of, np.flatnonzero(self.sizes)):
            for rows in blocks(len(members), len(members) * entries_each):
                yield members[rows], members

    def row_blocks(self, entries_each: int = 1) -> Iterator[np.ndarray]:
        """Some nodes at a time, group after group. Small groups share a block."""
        for rows in uneven_blocks(self.sizes.repeat(self.sizes) * entries_each):
            yield self.order[rows]

    def later(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The pairs of each of these nodes with the later members of its group."""
        counts = self.others[rows] - self.place[rows]
        shift = self.start[self.group[rows] + 1] - counts.cumsum()
        return rows.repeat(counts), self.order[np.arange(counts.sum()) + shift.repeat(counts)]

    def sample(self, about: int) -> tuple[np.ndarray, np.ndarray]:
        """Ordered pairs among evenly spread nodes of every group: all, or ``about`` this many."""
        each, found = ceil(sqrt(about / len(self.sizes))), []
        for members in self.members():
            some = members[np.unique(np.linspace(0, len(members) - 1, each).astype(int))]
            found.append(some[np.array(np.nonzero(some[:, None] != some))])
        first, second = np.hstack(found)
        return first, second
