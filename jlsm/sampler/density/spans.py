"""Sums and shifts of a row of nodes, group by group. The row has a lane to spare at its end."""

from typing import Any

import numpy as np

from jlsm.numerics.buffers import add
from jlsm.numerics.compiling import inlined
from jlsm.numerics.lanes import LANES, Lanes, cast, flags, load, total, where


@inlined
def _first(count: int) -> Lanes:
    return flags(np.uint16((1 << min(count, LANES)) - 1))


@inlined
def group_sum(first_node: np.ndarray, group: int, numbers: Any, row: int) -> float:
    running, stop = cast(0.0, numbers), first_node[group + 1]
    for node in range(first_node[group], stop, LANES):
        running += where(_first(stop - node), load(numbers, row + node), 0.0)
    return total(running)


@inlined
def shift_group(first_node: np.ndarray, group: int, numbers: Any, row: int, shift: float) -> None:
    stop = first_node[group + 1]
    for node in range(first_node[group], stop, LANES):
        add(numbers, row + node, where(_first(stop - node), cast(shift, numbers), 0.0))
