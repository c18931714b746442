"""The checked form of the data, which every later stage reads."""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy import sparse

from jlsm.core.pairs import PairSet


@dataclass(frozen=True)
class Item:
    """One modelled column. ``levels`` holds its labels in code order, if it has categories.

    Numbers that are modelled in bins have ``edges``, the largest answer in each bin but the last,
    and ``knots``, the equally likely answers that stand for each bin.
    """

    name: Hashable
    family: str
    levels: tuple[Any, ...] = ()
    edges: tuple[float, ...] = field(default=(), repr=False)
    knots: tuple[tuple[float, ...], ...] = field(default=(), repr=False)


@dataclass(frozen=True)
class Answers:
    """The observed answers, sorted by item and then by node.

    Item ``j`` owns the entries ``start[j]:start[j + 1]``. A value is the index of a level, or a
    number in the data's units.
    """

    start: np.ndarray
    node: np.ndarray
    value: np.ndarray

    def of(self, item: int) -> tuple[np.ndarray, np.ndarray]:
        """The nodes that answered an item, and their answers."""
        entries = slice(self.start[item], self.start[item + 1])
        return self.node[entries], self.value[entries]

    def where(self, kept: np.ndarray) -> Answers:
        """The answers at which ``kept`` is true."""
        start = np.searchsorted(np.flatnonzero(kept), self.start)
        return Answers(start, self.node[kept], self.value[kept])


@dataclass(frozen=True)
class TieTerm:
    """A tie covariate in the data's units.

    ``values`` has one number a node (a group's code, for ``same``), or one a pair for ``matrix``.
    ``levels`` gives the label of each code. With groups, a matrix has a column for each ``place``
    that a node can have in its group, and not for each node.
    """

    label: str
    kind: Literal["same", "absdiff", "sum", "matrix", "sender", "receiver"]
    values: np.ndarray
    column: Hashable = None
    levels: tuple[Any, ...] = ()
    place: np.ndarray | None = None


@dataclass(frozen=True)
class Groups:
    """The values of the ``column`` that divides the nodes, and each node's ``code`` among them."""

    column: Hashable
    labels: pd.Index
    code: np.ndarray


@dataclass(frozen=True)
class Network:
    """Ties and unobserved pairs as boolean matrices, rows sending to columns.

    The two never overlap, have empty diagonals, and are symmetric unless ``directed``. ``group``
    is the dataset's code of groups, if it has them. Neither matrix has an entry across groups.

    Rated and counted pairs have whole ``values``, and their ties are the values above ``floor``.
    ``levels`` are the ratings in use. ``cap`` is the most ties that one node could send.
    """

    ties: sparse.csr_array
    missing: sparse.csr_array
    directed: bool = False
    terms: tuple[TieTerm, ...] = ()
    group: np.ndarray | None = None
    name: Hashable = None
    family: str = "binary"
    values: sparse.csr_array | None = None
    levels: tuple[int, ...] = ()
    floor: int = 0
    cap: int | None = None

    @cached_property
    def pairs(self) -> PairSet:
        return PairSet(np.zeros(self.ties.shape[0], int) if self.group is None else self.group)

    @property
    def roles(self) -> int:
        """The number of socialities of a node."""
        return 1 + self.directed

    @property
    def outcomes(self) -> sparse.csr_array:
        """What is modelled: the values, or else the ties."""
        return self.ties if self.values is None else self.values

    def ties_in(self, outcomes: sparse.csr_array) -> sparse.csr_array:
        """The ties among outcomes like this network's."""
        return outcomes if self.values is None else outcomes > self.floor

    def with_outcomes(self, outcomes: sparse.csr_array) -> Network:
        values = None if self.values is None else outcomes
        return replace(self, ties=self.ties_in(outcomes), values=values)


@dataclass(frozen=True)
class Covariate:
    """One numeric predictor of the items: a column, or the indicator of one of its ``levels``.

    The first of ``levels`` is the reference, which has no indicator.
    """

    label: str
    values: np.ndarray
    column: Hashable = None
    levels: tuple[Any, ...] = ()
    level: Any = None


@dataclass(frozen=True)
class Trait:
    """A named trait. ``items`` and ``regressors`` are places in those of the dataset.

    Its first item loads positively.
    """

    name: str
    items: tuple[int, ...]
    regressors: tuple[int, ...] = ()


@dataclass(frozen=True)
class Dataset:
    """Everything that a model was given, in the order of ``nodes``.

    ``table`` is a copy of the user's ``data``, for imputation and for colouring plots. ``reading``
    holds the arguments that new data must be read with, as plain labels, lists and dicts.
    ``notes`` are sentences on how the input was read.
    """

    nodes: pd.Index
    items: tuple[Item, ...]
    answers: Answers
    relations: tuple[Network, ...] = ()
    covariates: tuple[Covariate, ...] = ()
    table: pd.DataFrame | None = None
    reading: dict[str, Any] | None = None
    notes: tuple[str, ...] = ()
    traits: tuple[Trait, ...] = ()
    regressors: tuple[Covariate, ...] = ()
    groups: Groups | None = None

    @property
    def network(self) -> Network | None:
        """The one relation, or None."""
        if len(self.relations) > 1:
            raise ValueError("These data have several networks, which are in .relations.")
        return self.relations[0] if self.relations else None

    @cached_property
    def pairs(self) -> PairSet:
        return PairSet(self.groups.code if self.groups else np.zeros(len(self.nodes), int))
