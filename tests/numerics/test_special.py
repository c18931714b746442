import numba
import numpy as np
import pytest
from scipy import special as exact

from jlsm.numerics import special
from jlsm.numerics.lanes import LANES, load, store

COUNT = 50 * LANES
LINE, POSITIVE = np.linspace(-30, 30, COUNT), np.geomspace(1e-3, 1e3, COUNT)
# name: (reference, arguments, the error that is allowed beside the relative one)
CASES = {
    "exp": (np.exp, LINE, 0),
    "logistic": (exact.expit, LINE, 0),
    "softplus": (lambda x: np.logaddexp(0, x), LINE, 0),
    "log": (np.log, np.geomspace(1e-30, 1e30, COUNT), 1),
    "log1p": (np.log1p, np.linspace(0, 1, COUNT), 0),
    "mills_ratio": (lambda x: np.sqrt(np.pi / 2) * exact.erfcx(x / np.sqrt(2)), POSITIVE, 0),
    "log_gamma": (exact.gammaln, POSITIVE, 1),
    "digamma": (exact.digamma, POSITIVE, 10),
}


def evaluate(name, x):
    function = getattr(special, name)

    @numba.njit
    def each(x):
        for first in range(0, len(x), LANES):
            store(x, first, function(load(x, first)))
        return x

    return each(x.copy())


@pytest.mark.parametrize(("precision", "error"), [(np.float32, 2e-5), (np.float64, 2e-13)])
@pytest.mark.parametrize("name", CASES)
def test_a_function_has_its_stated_digits(name, precision, error):
    reference, x, absolute = CASES[name]
    x = x.astype(precision)
    expected = reference(x.astype(float))
    np.testing.assert_allclose(evaluate(name, x), expected, rtol=error, atol=error * absolute)


def test_the_ends_of_the_range_stay_finite_and_nan_stays_nan():
    x = np.resize(np.array([-np.inf, -1e30, 1e30, np.inf, np.nan], np.float32), LANES)
    np.testing.assert_allclose(evaluate("logistic", x)[:5], [0, 0, 1, 1, np.nan], atol=1e-14)
    assert (evaluate("log", np.linspace(-1, 0, LANES)) == -np.inf).all()
