"""A network as it was given, before its ids are matched and its rule for ties is applied."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy import sparse

RULES = ("either", "both", "directed")
CHOOSE_A_RULE = (
    "Pass ties='directed' to model each direction, ties='either' for a tie when either names "
    "the other, or ties='both' for a tie when both do."
)


def no_pairs() -> np.ndarray:
    """An empty list of pairs."""
    return np.empty((2, 0), dtype=np.int64)


def pair_labels(ids: Any, pairs: np.ndarray) -> list[tuple[Any, Any]]:
    """Pairs of places as pairs of ids."""
    return list(zip(ids[pairs[0]].tolist(), ids[pairs[1]].tolist(), strict=True))


def pair_matrix(pairs: np.ndarray, size: int) -> sparse.csr_array:
    """Pairs as a boolean matrix with an empty diagonal."""
    pairs = pairs[:, pairs[0] != pairs[1]]
    return sparse.csr_array((np.ones(pairs.shape[1], dtype=bool), tuple(pairs)), (size, size))


@dataclass(frozen=True)
class Nominations:
    """Directed pairs, each array shaped (2, pair), as places in ``ids``.

    ``absent`` are the pairs listed with a weight of 0, and ``unknown`` those with NaN or a code.
    The ``ids`` of a matrix are its ``rows`` row labels and then its column labels. A matrix without
    labels has None, and its pairs are row numbers. An edge list has its ``header`` and ``rows``
    only if its ends were not found by name.

    A form has rows for its ``respondents``, of whom the ``declined`` gave only codes for no answer.
    ``codes`` are those that it held and that were declared for all columns alike. ``columns`` are
    the network's own, which ``missing_values`` may name. Rated or counted ``ties`` have ``values``.
    """

    form: Literal["edge list", "matrix", "graph", "directed graph", "nomination form"]
    ids: pd.Index | None
    ties: np.ndarray
    absent: np.ndarray = field(default_factory=no_pairs)
    unknown: np.ndarray = field(default_factory=no_pairs)
    rows: int = 0
    respondents: np.ndarray = field(default_factory=lambda: no_pairs()[0])
    declined: np.ndarray = field(default_factory=lambda: no_pairs()[0])
    codes: tuple[Any, ...] = ()
    columns: tuple[Hashable, ...] = ()
    header: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    values: np.ndarray | None = None
