"""The prior on the dimension that the cumulative ordered spike-and-slab prior implies."""

import numpy as np
from scipy.special import gammaln

# Far beyond any dimension that memory and time allow, so it never decides an answer.
DIMENSIONS = 1000
_TERMS = 200


def log_dimension_prior(first_stick: float, later_sticks: float) -> np.ndarray:
    """log P(K) with sticks and labels summed out, in the limit of infinitely many columns.

    Column h is in the slab with probability π_h = ∏_{l ≤ h} (1 − v_l). For v ~ Beta(a, 1),
    E(1 − v)^m = μ_m(a) = 1 / C(a + m, m). The binomial moments S_m = E C(K, m) follow by
    conditioning on the first stick: S_m = c_m μ_m(first) / μ_m(later), with c_0 = 1 and
    c_m = c_{m−1} μ_m(later) / (1 − μ_m(later)). Then P(K) = Σ_m (−1)^(m − K) C(m, K) S_m.
    """
    order = np.arange(DIMENSIONS + _TERMS)
    first, later = (
        np.append(0.0, -np.log1p(shape / order[1:]).cumsum())
        for shape in (first_stick, later_sticks)
    )
    odds = np.append(0.0, later[1:] - np.log(-np.expm1(later[1:])))
    moments = odds.cumsum() + first - later
    dimension, extra = np.ogrid[:DIMENSIONS, :_TERMS]
    factorials = gammaln(order + 1)
    choices = factorials[dimension + extra] - factorials[dimension] - factorials[extra]
    terms = np.exp(choices + moments[dimension + extra] - moments[dimension]) * (-1.0) ** extra
    return moments[:DIMENSIONS] + np.log(terms.sum(axis=1))
