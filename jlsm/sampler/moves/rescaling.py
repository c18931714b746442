"""Shift a factor's scale between its positions and its loadings, which the items cannot see."""

import math

import numpy as np

from jlsm.numerics.buffers import copy
from jlsm.numerics.compiling import addressable, kernel
from jlsm.numerics.lanes import LANES, load, store
from jlsm.sampler.density.log_posterior import tie_log_likelihood
from jlsm.sampler.density.workspace import Workspace
from jlsm.sampler.moves.boost import log_boost
from jlsm.sampler.moves.variances import row_products
from jlsm.sampler.state.chain_state import TIES, State
from jlsm.sampler.state.factor_prior import log_strength_density
from jlsm.sampler.state.layout import LOADING_VARIANCE, POSITION_VARIANCE, factor_start
from jlsm.sampler.state.problem import Target


@kernel
def _step_size(target: Target, variance: float) -> float:
    """About twice the conditional standard deviation of the variance's logarithm."""
    layout, prior = target.layout, target.factors
    information = 2.0 if prior.item.learned else 2 + layout.open_predictors / 2
    if layout.roles:
        information += (variance / prior.tie.detectable) ** 2 * layout.nodes / 2
    return 2 / math.sqrt(information)


@kernel
def _chance(target: Target, variance: float) -> float:
    """The ties pin the scale of a factor that is strong in them, so it is seldom worth a try."""
    return 1 / (1 + (variance / target.factors.tie.detectable) ** 2 * (target.layout.roles > 0))


@kernel
def scale_factor(target: Target, values: np.ndarray, start: int, growth: float) -> None:
    """Multiply a factor's position variance by ``growth``, unseen by the items."""
    layout, end = target.layout, start + target.layout.stride
    for column in range(0, layout.stride - LANES, LANES):
        is_loading = layout.first_predictor <= column < layout.first_coupling
        multiple = math.sqrt(1 / growth if is_loading else growth)
        store(values, start + column, load(values, start + column) * multiple)
    values[end + POSITION_VARIANCE] *= growth
    if target.factors.item.learned:
        values[end + LOADING_VARIANCE] /= growth


@kernel
def _rescale_factor(
    target: Target,
    state: State,
    work: Workspace,
    factors: int,
    factor: int,
    rng: np.random.Generator,
) -> None:
    """A Metropolis-Hastings step z → cz, b → b/c, position variance → c² × itself, for one factor.

    The standardised positions stay, and so do the standardised loadings if their variance is
    learned. What is left of the ratio is the variance's prior and boost, and the ties' likelihood.
    """
    layout, prior = target.layout, target.factors
    start = factor_start(layout, factor)
    end, length = start + layout.stride, factor_start(layout, factors)
    variance = state.values[end + POSITION_VARIANCE]
    if rng.random() >= _chance(target, variance):
        return
    forward = _step_size(target, variance)
    change = forward * rng.standard_normal()
    growth = math.exp(change)
    backward = _step_size(target, variance * growth)
    ratio = math.log(forward / backward) + change * change * (forward**-2 - backward**-2) / 2
    ratio += math.log(_chance(target, variance * growth) / _chance(target, variance))
    ratio += log_strength_density(prior.tie, variance * growth)
    ratio -= log_strength_density(prior.tie, variance)

    copy(state.values, work.proposal, length)
    scale_factor(target, work.proposal, start, growth)
    if not prior.item.learned:
        squares = row_products(target, state.values, start, start)[1] / prior.loading_variance
        ratio -= (layout.open_predictors * change + squares * (1 / growth - 1)) / 2
    ratio += log_boost(target, state, work.proposal, factor)
    ratio -= log_boost(target, state, state.values, factor)
    ties = tie_log_likelihood(target, work, factors)
    if math.log(rng.random()) < ratio + ties - state.log_likelihood[TIES]:
        copy(work.proposal, state.values, length)
        state.log_likelihood[TIES] = ties


@addressable
def rescale(
    target: Target, state: State, work: Workspace, factors: int, rng: np.random.Generator
) -> None:
    for factor in range(target.layout.spikes, factors):
        _rescale_factor(target, state, work, factors, factor, rng)
