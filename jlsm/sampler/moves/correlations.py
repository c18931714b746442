"""The correlations of named traits, under a prior that is uniform on correlation matrices."""

import math

import numpy as np

from jlsm.numerics.buffers import dot
from jlsm.numerics.compiling import addressable, kernel
from jlsm.numerics.pointers import Pointer, pointer
from jlsm.sampler.density.traits import fill_deviations
from jlsm.sampler.density.workspace import Workspace
from jlsm.sampler.state.chain_state import State
from jlsm.sampler.state.problem import Target


@kernel
def _form(matrix: np.ndarray, left: np.ndarray, right: np.ndarray) -> float:
    value = 0.0
    for row in range(len(left)):
        for column in range(len(right)):
            value += left[row] * matrix[row, column] * right[column]
    return value


@kernel
def _draw_correlation(
    precision: Pointer,
    count: int,
    work: Workspace,
    one: int,
    other: int,
    rng: np.random.Generator,
) -> None:
    """With p and q the two traits' columns of the precision, adding δ to their correlation
    multiplies the determinant by D = (1 + δ p[other])² − δ² p[one] q[other], and takes
    (δ (1 + δ p[other]) (pq' + qp') − δ² (q[other] pp' + p[one] qq')) / D from the precision.
    """
    size = len(work.trait_scatter)
    p, q, scatter = work.trait_columns[0], work.trait_columns[1], work.trait_scatter
    for trait in range(size):
        p[trait], q[trait] = precision[one * size + trait], precision[other * size + trait]
    across = 2 * _form(scatter, p, q)
    along = q[other] * _form(scatter, p, p) + p[one] * _form(scatter, q, q)
    root, level = math.sqrt(p[one] * q[other]), math.log(rng.random())
    # The slice starts as the whole range in which D is positive.
    lower, upper = -1 / (root + p[other]), 1 / (root - p[other])
    while upper - lower > 1e-12:
        change = lower + (upper - lower) * rng.random()
        determinant = (1 + change * p[other]) ** 2 - (change * root) ** 2
        mixed, pure = change * (1 + change * p[other]) / determinant, change**2 / determinant
        if mixed * across - pure * along - count * math.log(determinant) > 2 * level:
            for row in range(size):
                for column in range(size):
                    cross = p[row] * q[column] + q[row] * p[column]
                    own = q[other] * (p[row] * p[column]) + p[one] * (q[row] * q[column])
                    precision[row * size + column] -= mixed * cross - pure * own
            return
        lower, upper = (change, upper) if change < 0 else (lower, change)


@kernel
def slice_correlations(
    precision: Pointer, count: int, work: Workspace, rng: np.random.Generator
) -> None:
    """A slice step for each correlation, on |R|^(−count/2) exp(−trace(R⁻¹ scatter) / 2)."""
    for one in range(len(work.trait_scatter)):
        for other in range(one):
            _draw_correlation(precision, count, work, one, other, rng)


@addressable
def draw_correlations(
    target: Target, state: State, work: Workspace, factors: int, rng: np.random.Generator
) -> None:
    """The scatter is that of the traits around their regression. The state holds R⁻¹."""
    layout, width, left = target.layout, target.layout.first_predictor, work.deviations
    fill_deviations(target, state.values, left)
    for one in range(layout.traits):
        for other in range(layout.traits):
            first, second = (layout.roles + one) * width, (layout.roles + other) * width
            work.trait_scatter[one, other] = dot(left, first, left, second, width)
    slice_correlations(pointer(state.values, layout.trait_precision), layout.nodes, work, rng)
