"""Exact normal draws of the table's columns, once every observation is weighted and Gaussian.

With weight w, weighted response k and partner column x, a column has precision prior + Σ w x x'
and linear term prior + Σ k x. The two are held as one system of equations, whose last column is
the linear term. Eliminating the free entries and substituting back with noise draws them given
the fixed ones.
"""

import math
from typing import NamedTuple

import numpy as np

from jlsm.numerics.compiling import entry, inlined, kernel
from jlsm.numerics.lanes import LANES, Lanes, cast, load, store, total
from jlsm.numerics.pointers import Pointer, pointer


class Links(NamedTuple):
    """Column c meets ``partner[start[c]:start[c + 1]]`` in those entries of ``observation``."""

    start: np.ndarray
    partner: np.ndarray
    observation: np.ndarray


class Normal(NamedTuple):
    """The prior's equations for the ``free`` rows. A column adds its ``own`` to the first."""

    free: np.ndarray
    equations: np.ndarray
    own_precision: np.ndarray
    own_pull: np.ndarray


@inlined
def _link(
    partners: np.ndarray, met: tuple, observations: tuple, link: int, linear: Lanes, lanes: int
) -> tuple:
    """A partner x, and some lanes of w x with k in the last column. Zero beyond the last link."""
    counts, link = link < len(met[0]), min(link, len(met[0]) - 1)
    partner, seen = pointer(partners, met[0][link] * partners.shape[1]), met[1][link]
    weight, response = observations[0][seen] * counts, observations[1][seen] * counts
    return partner, load(partner, lanes) * weight + linear * response


@kernel
def _observe(
    system: np.ndarray,
    free: np.ndarray,
    last: np.ndarray,
    partners: np.ndarray,
    met: tuple[np.ndarray, np.ndarray],
    observations: tuple[np.ndarray, np.ndarray],
) -> None:
    """Add observations to the system, four at a time. ``last`` marks its last column."""
    for lanes in range(0, len(last), LANES):
        linear = load(last, lanes)
        for link in range(0, len(met[0]), 4):
            a, by_a = _link(partners, met, observations, link, linear, lanes)
            b, by_b = _link(partners, met, observations, link + 1, linear, lanes)
            c, by_c = _link(partners, met, observations, link + 2, linear, lanes)
            d, by_d = _link(partners, met, observations, link + 3, linear, lanes)
            for equation in range(len(free)):
                row, place = free[equation], equation * len(last) + lanes
                summed = load(system, place) + by_a * a[row] + by_b * b[row]
                store(system, place, summed + by_c * c[row] + by_d * d[row])


@kernel
def _swap_in(columns: np.ndarray, swapped: np.ndarray, free: np.ndarray, node: int) -> None:
    for equation in range(len(free)):
        swapped[node, free[equation]] = columns[node, free[equation]]
    swapped[node, 0], swapped[node, 1] = 1.0, columns[node, 0]


@inlined
def _left_over(system: Pointer, equation: int, column: Pointer, width: int) -> float:
    """What an equation's linear term exceeds its product with the column by."""
    product = cast(0.0, column)
    for lanes in range(0, width, LANES):
        product += load(system, equation * width + lanes) * load(column, lanes)
    return system[equation * width + width - 1] - total(product)


@kernel
def _draw_column(
    column: Pointer,
    system: Pointer,
    width: int,
    free: np.ndarray,
    reflection: float,
    rng: np.random.Generator,
) -> None:
    """With x's conditional N(m, S) and reflection r, draw from N(m − r (x − m), (1 − r²) S).

    That leaves the conditional unchanged for any |r| < 1, and is a plain draw from it at zero.
    The equations are solved for the step from x, which takes the place of their linear terms.
    """
    steps = pointer(system, width - 1)
    for equation in range(len(free)):
        steps[equation * width] = (1 + reflection) * _left_over(system, equation, column, width)
    for pivot in range(len(free)):
        inverse = 1 / system[pivot * width + free[pivot]]
        for equation in range(pivot + 1, len(free)):
            multiple = system[pivot * width + free[equation]] * inverse
            for lanes in range(0, width, LANES):
                place = equation * width + lanes
                store(
                    system,
                    place,
                    load(system, place) - load(system, pivot * width + lanes) * multiple,
                )
    for pivot in range(len(free) - 1, -1, -1):
        variance = 1 / system[pivot * width + free[pivot]]
        noise = rng.standard_normal() * math.sqrt(variance * (1 - reflection**2))
        step = steps[pivot * width] * variance + noise
        column[free[pivot]] += step
        for equation in range(pivot):
            steps[equation * width] -= system[equation * width + free[pivot]] * step


@entry
def regress(
    columns: np.ndarray,
    partners: np.ndarray,
    links: Links,
    observations: tuple[np.ndarray, np.ndarray],
    ties: tuple[np.ndarray, np.ndarray],
    prior: Normal,
    overrelaxation: float,
    rng: np.random.Generator,
) -> None:
    """Draw each column in turn. They are the rows of ``columns``, which end in a spare zero.

    ``observations`` and ``ties`` are weights and weighted responses, the latter for each pair of
    columns or else empty. As a partner in a tie, a node swaps its sociality with its one.

    A column's reflection nears ``overrelaxation`` as its observations outnumber its free entries.
    One that has few is mostly prior, and reflecting it would only hold the prior's variance still.
    """
    free, width, (tie_weights, tie_responses) = prior.free, columns.shape[1], ties
    system, last = np.zeros(prior.equations.size), np.zeros(width)
    last[-1] = 1.0
    swapped, everyone = np.zeros((len(tie_weights), width)), np.zeros(len(tie_weights), np.int32)
    for node in range(len(swapped)):
        everyone[node] = node
        _swap_in(columns, swapped, free, node)
    for column in range(len(columns)):
        for place in range(0, len(system), LANES):
            store(system, place, load(prior.equations, place))
        system[free[0]] += prior.own_precision[column]
        system[width - 1] += prior.own_pull[column]
        span = slice(links.start[column], links.start[column + 1])
        met = (links.partner[span], links.observation[span])
        _observe(system, free, last, partners, met, observations)
        if len(swapped):
            row = (tie_weights[column], tie_responses[column])
            _observe(system, free, last, swapped, (everyone, everyone), row)
        reflection = overrelaxation * len(met[0]) / (len(met[0]) + len(free))
        drawn = pointer(columns, column * width)
        _draw_column(drawn, pointer(system, 0), width, free, reflection, rng)
        if len(swapped):
            _swap_in(columns, swapped, free, column)
