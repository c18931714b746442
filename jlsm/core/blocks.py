"""Cut a long computation into pieces that fit in the processor's cache."""

from collections.abc import Iterator

BLOCK_ENTRIES = 500_000


def blocks(count: int, entries_each: int) -> Iterator[slice]:
    """Slices that cover ``count`` things, each of which takes ``entries_each`` array entries."""
    size = max(1, BLOCK_ENTRIES // max(1, entries_each))
    for start in range(0, count, size):
        yield slice(start, min(start + size, count))
