"""Plackett's copula, which joins the two directions of a pair and leaves each one's distribution.

Wherever the two outcomes are cut into low and high, their odds ratio is ψ = exp(reciprocity). With
a = ψ − 1 and R = √(1 + 2a(u + v − 2uv) + a²(u − v)²), it is C(u, v) = (1 + a(u + v) − R) / 2a.
"""

from typing import Any

import numpy as np

from jlsm.numerics.compiling import inlined
from jlsm.numerics.lanes import Lanes, anywhere, cast, root, where
from jlsm.numerics.special import at_least

LARGEST_RECIPROCITY = 15.0


@inlined
def _corner(u: Lanes, v: Lanes, a: Any) -> Lanes:
    apart = (u - v) * a
    return root(at_least(1.0 + (u + v - 2.0 * u * v) * (2 * a) + apart * apart, 1e-12))


@inlined
def _edge(ends: Lanes, at: Lanes, corners: Lanes, a: Any) -> tuple[Lanes, Lanes]:
    """How fast R changes along an edge, over a; and one over the sum of its two corners."""
    inverse = 1.0 / corners
    return (2.0 + (ends - 2.0 * at) * a - 4.0 * at) * inverse, inverse


@inlined
def _corner_slopes(u: Lanes, v: Lanes, weight: Lanes, a: Any) -> tuple[Lanes, Lanes, Lanes]:
    """``weight`` times half the slopes of R² in u, in v and in a."""
    apart = (u - v) * a
    by_a = u + v - 2.0 * u * v + apart * (u - v)
    return weight * (1.0 - 2.0 * v + apart) * a, weight * (1.0 - 2.0 * u - apart) * a, weight * by_a


@inlined
def mean_density(u0: Lanes, u1: Lanes, v0: Lanes, v1: Lanes, a: Any) -> tuple[Lanes, tuple]:
    """The copula's mean density on a rectangle, and the slopes of its logarithm in each argument.

    The four corners' C would cancel on a small rectangle. Dividing out its sides by hand leaves
    (4(a + 2) + aXY) / 2ΣR, where X and Y add up ``_edge`` on opposite sides. It holds on a line
    too.
    """
    r00, r01, r10, r11 = (
        _corner(u0, v0, a),
        _corner(u0, v1, a),
        _corner(u1, v0, a),
        _corner(u1, v1, a),
    )
    x0, over_x0 = _edge(u0 + u1, v0, r00 + r10, a)
    x1, over_x1 = _edge(u0 + u1, v1, r01 + r11, a)
    y0, over_y0 = _edge(v0 + v1, u0, r00 + r01, a)
    y1, over_y1 = _edge(v0 + v1, u1, r10 + r11, a)
    x, y, over_sum = x0 + x1, y0 + y1, 1.0 / (r00 + r01 + r10 + r11)
    top = at_least(x * y * a + 4 * (a + 2), 1e-12)

    over_top = 1.0 / top
    by_x, by_y = y * over_top * a, x * over_top * a
    n0, n1, m0, m1 = by_x * over_x0, by_x * over_x1, by_y * over_y0, by_y * over_y1
    u00, v00, a00 = _corner_slopes(u0, v0, (n0 * x0 + m0 * y0 + over_sum) / r00, a)
    u01, v01, a01 = _corner_slopes(u0, v1, (n1 * x1 + m0 * y0 + over_sum) / r01, a)
    u10, v10, a10 = _corner_slopes(u1, v0, (n0 * x0 + m1 * y1 + over_sum) / r10, a)
    u11, v11, a11 = _corner_slopes(u1, v1, (n1 * x1 + m1 * y1 + over_sum) / r11, a)
    by_a = (4.0 + x * y) * over_top - (a00 + a01 + a10 + a11)
    by_a += n0 * (u0 + u1 - 2.0 * v0) + n1 * (u0 + u1 - 2.0 * v1)
    by_a += m0 * (v0 + v1 - 2.0 * u0) + m1 * (v0 + v1 - 2.0 * u1)
    along_u, along_v, across = (n0 + n1) * a, (m0 + m1) * a, 2 * a + 4
    return 0.5 * top * over_sum, (
        along_u - m0 * across - u00 - u01,
        along_u - m1 * across - u10 - u11,
        along_v - n0 * across - v00 - v10,
        along_v - n1 * across - v01 - v11,
        by_a,
    )


@inlined
def corner_density(u0: Lanes, u1: Lanes, v0: Lanes, v1: Lanes, a: Any) -> tuple[Lanes, tuple]:
    """``mean_density`` in a third of the time, where each side is a line or reaches 0 or 1.

    Reflecting one side inverts ψ, so a rectangle in any corner has the mass C(u, v) of its sides.
    Only the slopes in the ends that are not 0 or 1 are right.
    """
    if anywhere((u0 == u1) | (v0 == v1)):
        return mean_density(u0, u1, v0, v1, a)
    u, v, one = u1 - u0, v1 - v0, cast(1.0, u0)
    sign = where(u0 > 0.0, -1.0, one) * where(v0 > 0.0, -1.0, one)
    odds = where(sign > 0.0, one * (1 + a), 1 / (1 + a))
    corner = _corner(u, v, odds - 1.0)
    inverse = 1.0 / (1.0 + (odds - 1.0) * (u + v) + corner)
    by_u, by_v, by_a = _corner_slopes(u, v, 1.0 / corner, odds - 1.0)
    by_u, by_v = (1.0 - odds - by_u) * inverse, (1.0 - odds - by_v) * inverse
    by_a = sign * (1.0 - odds * (u + v + by_a) * inverse) * (1 / (1 + a))
    return 2.0 * odds * inverse, (0.0 - by_u, by_u, 0.0 - by_v, by_v, by_a)


def partner(u: np.ndarray, share: np.ndarray, reciprocity: np.ndarray) -> np.ndarray:
    """The quantile at ``share`` of one uniform, given that the other is ``u``."""
    odds = np.exp(np.clip(reciprocity, -LARGEST_RECIPROCITY, LARGEST_RECIPROCITY), dtype=float)
    spread = share * (1 - share)
    middle = 2 * spread * (u * odds**2 + 1 - u) + odds * (1 - 2 * spread)
    width = np.sqrt(odds * (odds + 4 * spread * u * (1 - u) * (1 - odds) ** 2))
    return (middle - (1 - 2 * share) * width) / (2 * (odds + spread * (odds - 1) ** 2))
