"""Counts of short paths, in which a set of up to 1,024 nodes is the bits of one vector.

Ties come as the ``starts`` and ``targets`` of a sparse matrix's rows. ``bit`` is each node's place
in a set, and is out of range for a node that is left to another call. ``sets`` is (2, node, lane),
and starts as zeros.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from jlsm.numerics.compiling import entry
from jlsm.numerics.lanes import LANES, load, store

SET_SIZE = 64 * LANES


@intrinsic
def _members(typing: Any, lanes: Any) -> Any:
    """The number of bits that are set."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = values[0].type
        for name, result in ("ctpop", vector), ("vector.reduce.add", vector.element):
            kind = ir.FunctionType(result, [vector])
            called = cgutils.get_or_insert_function(
                builder.module, kind, f"llvm.{name}.v{LANES}i64"
            )
            values = [builder.call(called, values)]
        return values[0]

    return types.int64(lanes), emit


@entry
def add_shared_partners(
    starts: np.ndarray,
    targets: np.ndarray,
    pair_starts: np.ndarray,
    pair_targets: np.ndarray,
    bit: np.ndarray,
    sets: np.ndarray,
    counts: np.ndarray,
) -> None:
    """For each pair, from i to k, add the number of j with ties i → j and j → k."""
    nodes = len(bit)
    for node in range(nodes):
        for tie in range(starts[node], starts[node + 1]):
            target = targets[tie]
            if 0 <= bit[target] < SET_SIZE:
                sets[0, node, bit[target] >> 6] |= 1 << (bit[target] & 63)
            if 0 <= bit[node] < SET_SIZE:
                sets[1, target, bit[node] >> 6] |= 1 << (bit[node] & 63)
    for node in range(nodes):
        sent = load(sets, node * LANES)
        for pair in range(pair_starts[node], pair_starts[node + 1]):
            counts[pair] += _members(sent & load(sets, (nodes + pair_targets[pair]) * LANES))


@entry
def add_geodesics(
    starts: np.ndarray, targets: np.ndarray, bit: np.ndarray, sets: np.ndarray, counts: np.ndarray
) -> None:
    """Add the number of shortest paths of length 1, 2 and so on, that end in the set."""
    nodes = len(bit)
    for node in range(nodes):
        if 0 <= bit[node] < SET_SIZE:
            sets[0, node, bit[node] >> 6] = 1 << (bit[node] & 63)
    for step in range(len(counts)):
        before, after, more = step % 2 * nodes, (1 - step % 2) * nodes, 0
        for node in range(nodes):
            reached = load(sets, (before + node) * LANES)
            more -= _members(reached)
            for tie in range(starts[node], starts[node + 1]):
                reached = reached | load(sets, (before + targets[tie]) * LANES)
            more += _members(reached)
            store(sets, (after + node) * LANES, reached)
        counts[step] += more
        if not more:
            break
