"""Count and list what was observed. Pairs come in blocks, as they may be too many to hold."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from jlsm.core.dataset import Dataset, Network
from jlsm.core.pairs import PairSet
from jlsm.posterior.intervals import label_index

PARTS = ("ties", "answers")


@dataclass(frozen=True)
class ObservedPairs:
    """Pairs with ``first < second``. ``reverse`` is None unless directed; NaN is unobserved."""

    first: np.ndarray
    second: np.ndarray
    tie: np.ndarray
    reverse: np.ndarray | None

    def nominations(self, tie: np.ndarray, reverse: np.ndarray | None) -> np.ndarray:
        """Values (..., pair) for the two directions, as one for each observed direction."""
        if self.reverse is None or reverse is None:
            return tie
        seen = ~np.isnan(np.stack([self.tie, self.reverse], axis=-1))
        return np.stack([tie, reverse], axis=-1)[..., seen]


def chosen_parts(dataset: Dataset, observations: str) -> tuple[str, ...]:
    """Which of "ties" and "answers" the argument ``observations`` selects in this dataset."""
    if observations not in ("all", *PARTS):
        raise ValueError(f'observations must be "all", "ties" or "answers", not {observations!r}.')
    present = {"ties": bool(dataset.relations), "answers": bool(dataset.items)}
    if observations == "all":
        return tuple(part for part in PARTS if present[part])
    if not present[observations]:
        raise ValueError(f'This model has no {observations}. Use observations="all".')
    return (observations,)


def network_of(dataset: Dataset) -> Network:
    """The dataset's network, or an error if it has none."""
    if dataset.network is None:
        raise ValueError("This model has no network, so it says nothing about ties.")
    return dataset.network


def count_observations(dataset: Dataset, parts: tuple[str, ...]) -> int:
    """The terms in the log-likelihood: answers, and pairs with at least one direction observed."""
    count = len(dataset.answers.node) if "answers" in parts else 0
    if "ties" in parts:
        count += sum(map(count_pairs, dataset.relations))
    return count


def count_pairs(network: Network) -> int:
    return network.pairs.count - int(network.missing.multiply(network.missing.T).sum()) // 2


def relation_numbers(dataset: Dataset, count: Callable[[Network], int]) -> np.ndarray:
    """The relation of each observation, where each relation has ``count`` of them."""
    return np.arange(len(dataset.relations)).repeat([count(x) for x in dataset.relations])


def refuse_cap(network: Network, what: str, way_out: str) -> None:
    if network.cap:
        raise ValueError(
            f"{what} cannot take max_nominations: under a cap, one of a person's pairs cannot be "
            f"left out, as the others tell of it. {way_out}"
        )


def count_nominations(network: Network) -> int:
    """The number of observed ties and non-ties, with each direction apart if directed."""
    return (2 * network.pairs.count - int(network.missing.sum())) // (1 if network.directed else 2)


def observed_pairs(network: Network, entries_each: int = 1) -> Iterator[ObservedPairs]:
    """Blocks of observed pairs by group and row, each taking ``entries_each`` array entries."""
    back = network.outcomes.T.tocsr(), network.missing.T.tocsr()
    for rows in network.pairs.row_blocks(entries_each):
        tie = _dense(network.outcomes, network.missing, rows, network.pairs)
        reverse = _dense(*back, rows, network.pairs) if network.directed else tie
        if (kept := ~(np.isnan(tie) & np.isnan(reverse))).any():
            first, second = network.pairs.later(rows)
            yield ObservedPairs(
                first[kept], second[kept], tie[kept], reverse[kept] if network.directed else None
            )


def observed_nominations(network: Network, choose: Callable | None = None) -> np.ndarray:
    """The sender, the receiver and the outcome of every observed direction, as three rows.

    ``choose`` takes the size of each block, and says which of its entries to keep.
    """
    found = [np.empty((3, 0), dtype=np.int32)]
    for pairs in observed_pairs(network):
        ways = (pairs.first, pairs.second), (pairs.second, pairs.first), (pairs.tie, pairs.reverse)
        entries = np.array([pairs.nominations(*way) for way in ways]).astype(np.int32)
        found.append(entries[:, choose(entries.shape[1])] if choose else entries)
    return np.hstack(found)


def matrix_of(
    first: np.ndarray, second: np.ndarray, like: Network, values: Any = True
) -> sparse.csr_array:
    """A matrix with ``values`` at these pairs, both ways round unless ``like`` is directed."""
    entries = np.full(len(first), values), (first.astype(np.int32), second.astype(np.int32))
    matrix = sparse.csr_array(entries, shape=like.ties.shape)
    return matrix if like.directed else matrix + matrix.T


def without(outcomes: sparse.csr_array, pairs: sparse.csr_array) -> sparse.csr_array:
    return outcomes > pairs if outcomes.dtype == bool else outcomes - outcomes.multiply(pairs)


def way_back(network: Network, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The outcome from each ``second`` node to its ``first``, or NaN if that was not observed."""
    return np.where(network.missing[second, first], np.nan, network.outcomes[second, first])


def answer_items(dataset: Dataset) -> np.ndarray:
    """The number of each observed answer's item."""
    return np.repeat(np.arange(len(dataset.items)), np.diff(dataset.answers.start))


def observation_numbers(dataset: Dataset, part: str) -> tuple[np.ndarray, np.ndarray]:
    """For each observation of one part, its node's number and its other node's or its item's."""
    if part == "answers":
        return dataset.answers.node, answer_items(dataset)
    found = [(x.first, x.second) for network in dataset.relations for x in observed_pairs(network)]
    first, second = np.concatenate([np.empty((2, 0), dtype=int), *found], axis=1)
    return first, second


def item_names(dataset: Dataset) -> pd.Index:
    """The names of the items."""
    return label_index([item.name for item in dataset.items], "item")


def _dense(
    ties: sparse.csr_array, missing: sparse.csr_array, rows: np.ndarray, pairs: PairSet
) -> np.ndarray:
    """From the first to the second of ``pairs.later(rows)``: the outcome, or NaN if unobserved."""
    ends = (pairs.others[rows] - pairs.place[rows]).cumsum()
    cells = np.zeros(ends[-1], np.float32)
    for matrix, multiple in ((ties, 1), (missing, np.nan)):
        entries = matrix[rows].tocoo()
        (row, column), is_later = entries.coords, entries.col > rows[entries.row]
        cell = ends[row] - 1 - pairs.others[column] + pairs.place[column]
        cells[cell[is_later]] = entries.data[is_later] * multiple
    return cells
