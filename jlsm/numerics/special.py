"""Special functions on lanes: about five digits in single precision, thirteen in double."""

import math
from collections.abc import Callable

import numpy as np
from scipy.special import erfcx

from jlsm.numerics.compiling import inlined
from jlsm.numerics.lanes import (
    Lanes,
    absolute,
    exponent,
    is_double,
    nearest,
    polynomial,
    power_of_two,
    where,
)


def _fitted(function: Callable, lower: float, upper: float, degree: int) -> tuple[float, ...]:
    """The coefficients of the Chebyshev interpolant, highest power first."""
    series = np.polynomial.Chebyshev.interpolate(function, degree, (lower, upper))
    return tuple(series.convert(kind=np.polynomial.Polynomial).coef[::-1].tolist())


def _atanh_ratio(square: np.ndarray) -> np.ndarray:
    return 2 * np.arctanh(np.sqrt(square)) / np.sqrt(square)


def _mills_shape(mapped: np.ndarray) -> np.ndarray:
    x = 4 * (1 + mapped) / (1 - mapped)
    return math.sqrt(math.pi / 2) * erfcx(x / math.sqrt(2)) * (x + 4)


LOG_ROOT_TWO_PI = 0.5 * math.log(2 * math.pi)
_LOG_TWO = math.log(2)
_EXP_SINGLE, _EXP_DOUBLE = (_fitted(np.exp2, -0.5, 0.5, degree) for degree in (4, 10))
_ATANH = _fitted(_atanh_ratio, 0, 1 / 9, 8)
_MILLS_SINGLE, _MILLS_DOUBLE = (_fitted(_mills_shape, -1, 1, degree) for degree in (8, 19))


@inlined
def at_least(x: Lanes, floor: Lanes) -> Lanes:
    return where(x < floor, floor, x)


@inlined
def at_most(x: Lanes, ceiling: Lanes) -> Lanes:
    return where(x > ceiling, ceiling, x)


@inlined
def exp(x: Lanes) -> Lanes:
    """Saturates early in single precision, so that products never reach slow subnormal numbers."""
    limit = 900.0 if is_double(x) else 50.0
    power = at_most(at_least(x * (1 / _LOG_TWO), -limit), limit)
    whole = nearest(power)
    if is_double(x):
        return polynomial(power - whole, _EXP_DOUBLE) * power_of_two(whole)
    return polynomial(power - whole, _EXP_SINGLE) * power_of_two(whole)


@inlined
def log1p(x: Lanes) -> Lanes:
    """For x between 0 and 1."""
    ratio = x / (x + 2.0)
    return ratio * polynomial(ratio * ratio, _ATANH)


@inlined
def log(x: Lanes) -> Lanes:
    whole = exponent(x)
    value = whole * _LOG_TWO + log1p(x * power_of_two(0.0 - whole) - 1.0)
    return where(x > 0.0, value, -math.inf)


@inlined
def softplus(x: Lanes) -> Lanes:
    return at_least(x, 0.0) + log1p(exp(0.0 - absolute(x)))


@inlined
def logistic(x: Lanes) -> Lanes:
    return 1.0 / (1.0 + exp(0.0 - x))


@inlined
def mills_ratio(x: Lanes) -> Lanes:
    """The normal's upper tail over its density, for x of at least 0."""
    inverse = 1.0 / (x + 4.0)
    if is_double(x):
        return polynomial(1.0 - 8.0 * inverse, _MILLS_DOUBLE) * inverse
    return polynomial(1.0 - 8.0 * inverse, _MILLS_SINGLE) * inverse


_SHIFT = 10
_STIRLING = (1 / 1188, -1 / 1680, 1 / 1260, -1 / 360, 1 / 12)
_DIGAMMA = (-1 / 240, 1 / 252, -1 / 120, 1 / 12, 0.0)


@inlined
def log_gamma(x: Lanes) -> Lanes:
    """Stirling's series, after stepping up to where it is accurate."""
    product = x
    for step in range(1, _SHIFT):
        product *= x + step
    large = x + _SHIFT
    series = polynomial(1.0 / (large * large), _STIRLING) / large
    return (large - 0.5) * log(large) - large + LOG_ROOT_TWO_PI + series - log(product)


@inlined
def digamma(x: Lanes) -> Lanes:
    large = x + _SHIFT
    inverse = 1.0 / large
    # The steps' reciprocals are summed over one denominator, which saves nine divisions.
    numerator, product = 2.0 * x + 1.0, x * (x + 1.0)
    for step in range(2, _SHIFT):
        numerator, product = numerator * (x + step) + product, product * (x + step)
    return (
        log(large) - 0.5 * inverse - polynomial(inverse * inverse, _DIGAMMA) - numerator / product
    )
