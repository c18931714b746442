"""The sums over draws behind LOO and WAIC, in double precision."""

import numpy as np

from jlsm.numerics.compiling import entry
from jlsm.numerics.lanes import LANES, cast, exponent, load, power_of_two, store, total, where
from jlsm.numerics.special import exp, log

# So many factors of up to 1e77 can be multiplied before the product must be scaled back.
_FACTORS_AT_ONCE = 4


@entry
def fill_sums(
    values: np.ndarray,
    place: np.ndarray,
    count: int,
    tail: int,
    largest: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Four ``sums`` of the first ``count`` in each padded row of ``values``, whose least is first.

    They are of value − largest, of its square and of its exponential, and then of
    exp(least − value) after the first ``tail``. ``place`` numbers the columns.
    """
    rows, width = values.shape
    for row in range(rows):
        plain = squares = likelihoods = weights = cast(0.0, values)
        least, most = values[row, 0], largest[row]
        for draw in range(0, width, LANES):
            value, number = load(values, row * width + draw), load(place, draw)
            is_draw = number < count
            below = where(is_draw, value - most, 0.0)
            plain += below
            squares += below * below
            likelihoods += where(is_draw, exp(below), 0.0)
            weights += where(is_draw & (number > tail - 1), exp(least - value), 0.0)
        sums[0, row], sums[1, row] = total(plain), total(squares)
        sums[2, row], sums[3, row] = total(likelihoods), total(weights)


@entry
def fill_log_sums(excess: np.ndarray, rates: np.ndarray, sums: np.ndarray) -> None:
    """In each row, Σ log(1 − rate × excess) for each of the padded ``rates``.

    It is the logarithm of one product, whose powers of two are counted apart.
    """
    rows, count = excess.shape
    for row in range(rows):
        for cell in range(row * rates.shape[1], (row + 1) * rates.shape[1], LANES):
            rate, product, twos = load(rates, cell), cast(1.0, rates), cast(0.0, rates)
            for draw in range(count):
                product *= 1.0 - rate * excess[row, draw]
                if draw % _FACTORS_AT_ONCE == 0:
                    whole = exponent(product)
                    product *= power_of_two(0.0 - whole)
                    twos += whole
            store(sums, cell, log(product) + twos * np.log(2.0))
