"""Cut a long computation into pieces that fit in the processor's cache."""

from collections.abc import Iterable, Iterator

import numpy as np

BLOCK_ENTRIES = 500_000


def blocks(count: int, entries_each: int) -> Iterator[slice]:
    """Slices that cover ``count`` things, each of which takes ``entries_each`` array entries."""
    size = max(1, BLOCK_ENTRIES // max(1, entries_each))
    for start in range(0, count, size):
        yield slice(start, min(start + size, count))


def uneven_blocks(entries: np.ndarray) -> Iterator[slice]:
    """As ``blocks``, for things that each take their own number of ``entries``."""
    before, start = np.append(0, entries.cumsum()), 0
    while start < len(entries):
        fitting = int(before.searchsorted(before[start] + BLOCK_ENTRIES, side="right")) - 1
        yield slice(start, start := max(start + 1, fitting))


def side_by_side(parts: Iterable[np.ndarray], shape: tuple, dtype: type = float) -> np.ndarray:
    """Blocks joined along their last axis as they are made, so that none is held twice."""
    result, done = np.empty(shape, dtype), 0
    for part in parts:
        result[..., done : done + part.shape[-1]] = part.reshape(*shape[:-1], part.shape[-1])
        done += part.shape[-1]
    return result
