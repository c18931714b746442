"""What kernels do with their working memory."""

from typing import Any

import numpy as np

from jlsm.numerics.compiling import inlined, kernel
from jlsm.numerics.lanes import LANES, Lanes, cast, is_double, load, store, total


@inlined
def for_value(numbers: Any) -> bool:
    """Which of its two jobs a likelihood kernel was compiled for, told by its numbers.

    Accept steps need the value, in double precision. Paths need the gradient, in single.
    """
    return is_double(numbers)


@inlined
def add(target: Any, index: int, lanes: Lanes) -> None:
    store(target, index, load(target, index) + cast(lanes, target))


@inlined
def dot(left: Any, left_start: int, right: Any, right_start: int, length: int) -> float:
    products = cast(0.0, left)
    for entry in range(0, length, LANES):
        products += load(left, left_start + entry) * cast(load(right, right_start + entry), left)
    return total(products)


@kernel
def copy(source: np.ndarray, target: np.ndarray, length: int) -> None:
    for entry in range(0, length, LANES):
        store(target, entry, cast(load(source, entry), target))
