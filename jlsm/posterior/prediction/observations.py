"""Walk through the observed pairs of a network without holding them all."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from jlsm.core.blocks import blocks
from jlsm.core.dataset import Dataset, Network

PARTS = ("ties", "answers")


@dataclass(frozen=True)
class Pairs:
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

    def entries(self) -> np.ndarray:
        """The sender, the receiver and the 0 or 1 of each observed direction, as three rows."""
        ways = (self.first, self.second), (self.second, self.first), (self.tie, self.reverse)
        return np.array([self.nominations(*way) for way in ways]).astype(np.int32)


def chosen_parts(dataset: Dataset, observations: str) -> tuple[str, ...]:
    """Which of "ties" and "answers" the argument ``observations`` selects in this dataset."""
    if observations not in ("all", *PARTS):
        raise ValueError(f'observations must be "all", "ties" or "answers", not {observations!r}.')
    present = {"ties": dataset.network is not None, "answers": bool(dataset.items)}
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


def count_pairs(network: Network) -> int:
    """The number of unordered pairs with at least one direction observed."""
    nodes = network.ties.shape[0]
    return (nodes * (nodes - 1) - int(network.missing.multiply(network.missing.T).sum())) // 2


def count_nominations(network: Network) -> int:
    """The number of observed ties and non-ties, with each direction apart if directed."""
    nodes = network.ties.shape[0]
    return (nodes * (nodes - 1) - int(network.missing.sum())) // (1 if network.directed else 2)


def observed_pairs(network: Network, entries_each: int = 1) -> Iterator[Pairs]:
    """Blocks of observed pairs in row order, each pair taking ``entries_each`` array entries."""
    nodes = np.arange(network.ties.shape[0])
    back = network.ties.T.tocsr(), network.missing.T.tocsr()
    for rows in blocks(len(nodes), len(nodes) * entries_each):
        tie = _dense(network.ties, network.missing, rows)
        reverse = _dense(*back, rows) if network.directed else tie
        kept = (nodes > nodes[rows, None]) & ~(np.isnan(tie) & np.isnan(reverse))
        first, second = np.nonzero(kept)
        if len(first):
            yield Pairs(
                first + rows.start, second, tie[kept], reverse[kept] if network.directed else None
            )


def boolean_matrix(first: np.ndarray, second: np.ndarray, like: Network) -> sparse.csr_array:
    """A matrix that marks these pairs, both ways round unless ``like`` is directed."""
    entries = np.ones(len(first), dtype=bool), (first.astype(np.int32), second.astype(np.int32))
    matrix = sparse.csr_array(entries, shape=like.ties.shape)
    return matrix if like.directed else matrix + matrix.T


def answer_items(dataset: Dataset) -> np.ndarray:
    """The number of each observed answer's item."""
    return np.repeat(np.arange(len(dataset.items)), np.diff(dataset.answers.start))


def _dense(ties: sparse.csr_array, missing: sparse.csr_array, rows: slice) -> np.ndarray:
    return np.where(missing[rows].toarray(), np.float32("nan"), ties[rows].toarray())
