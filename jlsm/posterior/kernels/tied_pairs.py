"""Draw which pairs are tied, with random numbers for the ties alone.

The chance that a run of pairs has no tie is one over the product of their 1 + odds. So the next tie
is at the first pair where that product passes 1 / uniform, after which the product starts afresh.
"""

from typing import Any

import numpy as np

from jlsm.numerics.compiling import entry

_LARGEST_ODDS = 1e38


@entry
def draw_ties(
    odds: np.ndarray,
    mutual_odds: np.ndarray,
    is_triangle: bool,
    rng: np.random.Generator,
    found: np.ndarray,
) -> int:
    """List the row, column and way of each tie in the rows of ``found``, and count them.

    ``odds`` is (way, row, column), with one way if undirected, and ``mutual_odds`` is each row's
    exp(reciprocity). A triangle has only the columns after each row's own.
    """
    ways, rows, columns = odds.shape
    count, product, limit = 0, 1.0, 1.0 - rng.random()
    for row in range(rows):
        for column in range(row + 1 if is_triangle else 0, columns):
            out: Any = np.float64(odds[0, row, column])
            back: Any = 0.0
            both = 0.0
            if ways == 2:
                out = min(out, _LARGEST_ODDS)
                back = min(np.float64(odds[1, row, column]), _LARGEST_ODDS)
                both = out * back * mutual_odds[row]
            product *= 1.0 + (out + back + both)
            if product * limit <= 1.0:
                continue
            product, limit = 1.0, 1.0 - rng.random()
            # Given some tie, this falls in the odds of: out alone, both ways, or back alone.
            outcome = rng.random() * (out + both + back) if ways == 2 else -1.0
            for way in range(ways):
                if outcome >= out if way else outcome < out + both:
                    found[count, 0], found[count, 1], found[count, 2] = row, column, way
                    count += 1
    return count
