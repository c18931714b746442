import numba
import numpy as np
import pytest

from jlsm.numerics import lanes
from jlsm.numerics.buffers import add, copy
from jlsm.numerics.compiling import CHECKS_BOUNDS
from jlsm.numerics.lanes import LANES, cast, flags, four_totals, load, store, total, where
from jlsm.numerics.pointers import pointer, stack

pytestmark = pytest.mark.bounds


@numba.njit
def operations(x, y, bits, out):
    a, b = load(x, 3), load(y, 0)
    store(out[0], 0, (a + b) * a - 2.0 / b)
    store(out[1], 0, where((a < b) | (a > 1.0) & (b == b), a, 7.0))
    store(out[2], 0, where(flags(bits), lanes.absolute(a), lanes.nearest(b)))
    store(out[3], 0, lanes.polynomial(a, (2.0, -1.0, 0.5)))
    store(out[4], 0, lanes.power_of_two(lanes.exponent(lanes.absolute(b))))
    store(out[5], 0, where(a == a, cast(total(b), out), -1.0))


@pytest.mark.parametrize("precision", [np.float32, np.float64])
def test_lanes_compute_what_numpy_does(precision):
    x, y = np.random.default_rng(0).normal(0, 3, (2, LANES + 3)).astype(precision)
    x[5], out = np.nan, np.zeros((6, LANES), precision)
    operations(x, y, np.uint16(0b1011_0000_0000_0110), out)
    a, b = x[3:], y[:LANES]
    expected = [
        (a + b) * a - 2 / b,
        np.where((a < b) | (a > 1), a, 7),
        np.where(np.isin(range(LANES), [1, 2, 12, 13, 15]), np.abs(a), np.rint(b)),
        np.polyval([2, -1, 0.5], a),
        2 ** np.floor(np.log2(np.abs(b))),
        np.where(np.isnan(a), -1, b.sum()),
    ]
    tolerance = 100 * np.finfo(precision).eps
    np.testing.assert_allclose(out, expected, rtol=tolerance, atol=tolerance)


@numba.njit
def through_pointers(source, target, skip, last):
    copy(source, target, LANES)
    room = stack(LANES, source)
    store(room, 0, load(pointer(pointer(source, skip), 1), 0))
    add(target, 0, load(room, 0))
    return room[last]


def test_pointers_and_buffers_reach_the_right_numbers():
    source, target = np.arange(20.0), np.zeros(20, np.float32)
    assert through_pointers(source, target, 3, 15) == 19
    np.testing.assert_array_equal(target, [*(source[:16] + source[4:]), 0, 0, 0, 0])


@pytest.mark.skipif(not CHECKS_BOUNDS, reason="needs NUMBA_BOUNDSCHECK=1")
@pytest.mark.parametrize(
    ("room", "skip", "last"), [(15, 3, 0), (16, 4, 0), (16, -2, 0), (16, 3, 16)]
)
def test_a_step_out_of_bounds_is_caught(room, skip, last):
    with pytest.raises(IndexError):
        through_pointers(np.arange(20.0), np.zeros(room, np.float32), skip, last)


@numba.njit
def _totals(rows, out):
    store(
        out, 0, four_totals(load(rows[0], 0), load(rows[1], 0), load(rows[2], 0), load(rows[3], 0))
    )


def test_four_totals_are_repeated_along_the_lanes():
    rows, out = np.random.default_rng(0).normal(size=(4, LANES)), np.zeros(LANES)
    _totals(rows, out)
    np.testing.assert_allclose(out, np.tile(rows.sum(axis=1), 4))
