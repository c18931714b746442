"""Multiply every tie's logit by one number, along with the variances of all that it is made of.

Where ties are nearly determined by the positions, the data say little about that number. But given
the variances, the positions and socialities pin it, and the other way round.
"""

import math

import numpy as np

from jlsm.numerics.buffers import copy
from jlsm.numerics.compiling import addressable, kernel
from jlsm.sampler.density.log_posterior import log_prior, tie_log_likelihood
from jlsm.sampler.density.log_prior import fill_precision
from jlsm.sampler.density.workspace import Workspace
from jlsm.sampler.moves.boost import total_log_boost
from jlsm.sampler.moves.rescaling import scale_factor
from jlsm.sampler.moves.socialities import SOCIALITY_SCALE, SOCIALITY_SPARE_DEGREES
from jlsm.sampler.state.chain_state import TIES, State
from jlsm.sampler.state.factor_prior import log_strength_density
from jlsm.sampler.state.grouping import SIZE_EFFECT_MEAN
from jlsm.sampler.state.layout import (
    GROUP_RATIO,
    POSITION_VARIANCE,
    factor_start,
    row_start,
)
from jlsm.sampler.state.problem import Target


@kernel
def _log_density(target: Target, state: State, work: Workspace, factors: int) -> float:
    """The proposal's log prior, for log variances and for latent rows in their units."""
    layout, values = target.layout, work.proposal
    fill_precision(target, values, factors, work.prior_precision)
    density = log_prior(target, work, factor_start(layout, factors))
    density += total_log_boost(target, state, values, factors)
    for factor in range(factors):
        variance = values[factor_start(layout, factor + 1) + POSITION_VARIANCE]
        density += log_strength_density(target.factors.tie, variance)
    for role in range(layout.roles):
        precision, degrees = (
            values[layout.sociality_precision + role],
            layout.roles + SOCIALITY_SPARE_DEGREES,
        )
        density += (degrees * math.log(precision) - SOCIALITY_SCALE * precision) / 2
    for relation in range(layout.relations if layout.groups else 0):
        variance = values[row_start(layout, relation + 1) + GROUP_RATIO]
        density += (math.log(variance) - variance) / 2
        density -= (values[layout.size_effect + relation] - SIZE_EFFECT_MEAN) ** 2 / 2
    return density


@kernel
def _multiply(target: Target, values: np.ndarray, factors: int, multiple: float) -> int:
    """Returns how many of the entries that grew have a fixed prior."""
    layout, count = target.layout, 0
    for first, stop in (
        (layout.sociality_mean, layout.sociality_precision),
        (layout.reciprocity, layout.tie_own),
        (layout.similarity, layout.trait_effect),
        (layout.size_effect, layout.coupling_share),
    ):
        for entry in range(first, stop):
            count += values[entry] != 0
            values[entry] *= multiple
    for entry in range(layout.sociality_precision, layout.reciprocity):
        values[entry] /= multiple**2
    for entry in range(row_start(layout, 0), row_start(layout, layout.roles)):
        values[entry] *= multiple
    for relation in range(layout.relations):
        values[row_start(layout, relation + 1) + GROUP_RATIO] *= multiple
    for factor in range(factors):
        scale_factor(target, values, factor_start(layout, factor), multiple)
    return count


@addressable
def sharpen(
    target: Target, state: State, work: Workspace, factors: int, rng: np.random.Generator
) -> None:
    """A Metropolis step on the multiple's logarithm. Every variance must be a learned one."""
    length = factor_start(target.layout, factors)
    copy(state.values, work.proposal, length)
    change = 2 * rng.standard_normal() / math.sqrt(1 + target.pairs.ties)
    gain = -_log_density(target, state, work, factors) - state.log_likelihood[TIES]
    gain += change * _multiply(target, work.proposal, factors, math.exp(change))
    ties = tie_log_likelihood(target, work, factors)
    if math.log(rng.random()) < gain + ties + _log_density(target, state, work, factors):
        copy(work.proposal, state.values, length)
        state.log_likelihood[TIES] = ties
