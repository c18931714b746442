"""Kept draws, in pieces that may differ in their number of factors."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from jlsm.core.draws import Draws


class Record(NamedTuple):
    draws: Draws
    statistics: dict[str, np.ndarray]

    def at(self, index: Any) -> Record:
        statistics = {name: part[index] for name, part in self.statistics.items()}
        return Record(self.draws.at(index), statistics)


def _joined(chains: list[list[np.ndarray]]) -> np.ndarray:
    pieces = [piece for chain in chains for piece in chain]
    shape = np.max([piece.shape for piece in pieces], axis=0)[1:]
    whole = np.zeros((len(chains), sum(map(len, chains[0])), *shape), pieces[0].dtype)
    for row, chain in zip(whole, chains, strict=True):
        start = 0
        for piece in chain:
            row[start:][tuple(map(slice, piece.shape))] = piece
            start += len(piece)
    return whole


def gather(chains: Sequence[Sequence[Record]]) -> Record:
    """One record with (chain, draw) axes, padded with zeros to the most factors."""
    first = chains[0][0]
    draws = {
        name: _joined([[getattr(piece.draws, name) for piece in chain] for chain in chains])
        for name in vars(first.draws)
    }
    statistics = {
        name: _joined([[piece.statistics[name] for piece in chain] for chain in chains])
        for name in first.statistics
    }
    return Record(Draws(**draws), statistics)
