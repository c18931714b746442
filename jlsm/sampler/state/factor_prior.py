"""The prior of a factor's two strengths, with the scales that were left open set from the data."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln, kve

from jlsm.core.priors import Priors
from jlsm.numerics.compiling import inlined
from jlsm.sampler.state.stick_breaking import log_dimension_prior

# The default slab fades out at this share of the least strength that the data can detect.
SLAB_FLOOR = 0.3


class Strength(NamedTuple):
    """The density ∝ x^(−shape − 1) exp(−scale / x − rate · x), if the strength is ``learned``.

    ``detectable`` is about the least strength that the data tell from noise.
    """

    learned: bool
    shape: float
    scale: float
    rate: float
    log_constant: float
    detectable: float


class FactorPrior(NamedTuple):
    """``tie`` describes a factor's position variance, and ``item`` that × its loading variance.

    Where the first is not learned it is 1. Where the second is not, the loading variance is
    ``loading_variance``. ``loading_degrees`` are 0 for normal loadings, and ``fading`` is 0
    outside warm-up.
    """

    tie: Strength
    item: Strength
    loading_variance: float
    spike_variance: float
    log_dimension: np.ndarray
    loading_degrees: float
    fading: float = 0.0


@inlined
def size_squared(prior: FactorPrior, variance: float, strength: float) -> float:
    """The sum of squares of a factor's learned strengths, each over what the data can detect."""
    in_ties = variance / prior.tie.detectable * prior.tie.learned
    in_items = strength / prior.item.detectable * prior.item.learned
    return in_ties * in_ties + in_items * in_items


@inlined
def log_strength_density(prior: Strength, strength: float) -> float:
    """The log density of the strength's logarithm."""
    kernel = prior.shape * math.log(strength) + prior.scale / strength + prior.rate * strength
    return prior.log_constant - kernel


def _strength(
    learned: bool, shape: float, scale: float | None, ceiling: float | None, detectable: float
) -> Strength:
    scale = scale or SLAB_FLOOR * detectable
    rate = 1 / ceiling if ceiling else 0.0
    if rate:
        root = 2 * math.sqrt(scale * rate)
        log_constant = shape / 2 * math.log(scale / rate) - math.log(2 * kve(shape, root)) + root
    else:
        log_constant = shape * math.log(scale) - gammaln(shape)
    return Strength(learned, float(shape), float(scale), rate, float(log_constant), detectable)


def factor_prior(
    priors: Priors, nodes: int, node_information: float | None, cell_squares: float | None
) -> FactorPrior:
    """Scale the prior by the thresholds at which a rank-one signal leaves random-matrix noise.

    ``node_information`` is Σ p(1 − p) over a typical node's pairs, and ``cell_squares`` the sum
    of every answer's squared information. Each is None where that side of the model is absent.
    """
    in_items = 1 / math.sqrt(max(cell_squares or 1.0, 1.0))
    in_ties = in_items if node_information is None else 1 / math.sqrt(max(node_information, 1.0))
    learns_loadings = cell_squares is not None and priors.loading_variance is None
    learns_positions = node_information is not None or not learns_loadings
    ceiling = priors.strength_ceiling
    first_stick = priors.first_stick or 7 ** (1 + min(nodes, 100_000) / 1000)
    return FactorPrior(
        _strength(learns_positions, priors.slab_shape, priors.slab_scale, ceiling, in_ties),
        _strength(learns_loadings, priors.item_shape, priors.item_scale, ceiling, in_items),
        float(priors.loading_variance or 1.0),
        float(priors.spike_variance),
        log_dimension_prior(first_stick, priors.later_sticks),
        float(priors.loading_degrees or 0),
    )
