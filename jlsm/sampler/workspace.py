"""A chain's working memory, and the addresses of the kernels that its problem needs."""

from typing import Any, NamedTuple

import numpy as np
from numba import typeof, types

from jlsm.families import FAMILIES
from jlsm.numerics.lanes import LANES, padded
from jlsm.numerics.pointers import address_of
from jlsm.sampler.likelihood.answers import Room, answer_pass
from jlsm.sampler.likelihood.network import BUFFER_ROWS, TILE, tie_stripe
from jlsm.sampler.likelihood.products import BLOCK
from jlsm.sampler.problem import Target

# From this size on a pass over the pairs outlasts the cost of handing it to threads.
STRIPED_FROM = 2000
STRIPES = 4


class Workspace(NamedTuple):
    """``passes`` has the addresses of the tie and the answer pass, in single and double precision.

    The pairs are always summed in ``stripes`` parts, so that the threads of a ``crew`` (an
    address, or zero) change no result.
    """

    single: Room
    double: Room
    passes: tuple[int, int, int, int]
    own_priors: np.ndarray
    stripes: int
    crew: int
    proposal: np.ndarray
    midpoint: np.ndarray
    momentum: np.ndarray
    gradient: np.ndarray
    first_gradient: np.ndarray
    inverse_mass: np.ndarray
    precision: np.ndarray
    curvatures: np.ndarray
    nudged: np.ndarray


def make_room(target: Target, capacity: int, precision: Any, stripes: int = 1) -> Room:
    layout, items = target.layout, target.items
    width = padded(layout.first_factor + layout.spikes + capacity)
    columns = layout.stride * width if items.is_sparse else 0
    buffer = BUFFER_ROWS * max(stripes * TILE, layout.first_predictor) if layout.roles else 0
    return Room(
        values=aligned_zeros(layout.length(capacity), precision),
        gradient=aligned_zeros(stripes * layout.length(capacity), precision),
        buffer=aligned_zeros(buffer, precision),
        slots=aligned_zeros(items.slot[-1] + BLOCK * layout.first_predictor, precision),
        columns=aligned_zeros(columns, precision),
        column_gradient=aligned_zeros(columns, precision),
        kernels=np.zeros(len(FAMILIES), np.int64),
    )


def aligned_zeros(size: int, precision: Any = np.float64) -> np.ndarray:
    """Zeros that start on a cache line, so that no vector straddles two."""
    padding = np.zeros(size + LANES, precision)
    skip = -padding.ctypes.data % 64 // padding.itemsize
    return padding[skip : skip + size]


def make_workspace(target: Target, capacity: int) -> Workspace:
    layout, items = target.layout, target.items
    stripes = STRIPES if layout.roles and layout.nodes >= STRIPED_FROM else 1
    single, double = (make_room(target, capacity, kind, stripes) for kind in ("f4", "f8"))
    own_priors = np.zeros(len(FAMILIES), np.int64)
    for code in np.unique(items.family):
        addresses = list(FAMILIES.values())[code].sampler_addresses
        single.kernels[code], double.kernels[code], own_priors[code] = addresses

    whole, doubles = types.intp, types.CPointer(types.float64)
    passes = [0, 0, 0, 0]
    for index, room in enumerate((single, double)):
        numbers = types.CPointer(typeof(room.values).dtype)
        if layout.roles:
            shared = (typeof(layout), typeof(target.pairs), whole)
            passes[index] = address_of(tie_stripe, *shared, *(numbers,) * 3, whole, whole)
        if layout.predictors:
            shared = (typeof(layout), typeof(items), whole)
            passes[2 + index] = address_of(answer_pass, *shared, typeof(room), doubles, doubles)
    length = layout.length(capacity)
    return Workspace(
        single,
        double,
        (passes[0], passes[1], passes[2], passes[3]),
        own_priors,
        stripes,
        crew=0,
        proposal=double.values,
        midpoint=aligned_zeros(length),
        momentum=aligned_zeros(length),
        gradient=aligned_zeros(length),
        first_gradient=aligned_zeros(length),
        inverse_mass=aligned_zeros(length),
        precision=aligned_zeros(length),
        curvatures=aligned_zeros(items.slot[-1], np.float32),
        nudged=aligned_zeros(np.diff(items.slot).max(initial=0), np.float32),
    )
