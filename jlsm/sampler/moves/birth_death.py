"""Reversible jumps between K and K + 1 factors.

Slab factors are exchangeable, and the sticks and labels are summed out. A birth puts a factor in
a random place. A death picks a factor with a chance that falls with its strength, and often picks
none if all are strong. A birth is accepted with the ratio

    P(K + 1) / P(K) × prior(factor) / proposal(factor) × likelihood ratio × (K + 1) × its chance
    × deaths tried / births tried × any boost of the factor

and a death with its inverse. Acceptance is delayed: a first stage uses the proposal's own estimate
of the likelihood ratio, and only what passes pays for the exact one, which corrects it.

A spike column can hold a real factor, and then leaves a birth nothing to find. So if there is one,
half the births promote it to the slab and grow a new spike column, and half the deaths undo that.
"""

import math

import numpy as np

from jlsm.numerics.buffers import copy
from jlsm.numerics.compiling import addressable, kernel
from jlsm.sampler.density.log_posterior import answer_log_likelihood, tie_log_likelihood
from jlsm.sampler.density.workspace import Workspace
from jlsm.sampler.moves.boost import log_boost
from jlsm.sampler.moves.newborn import blank_factor, trace_factor
from jlsm.sampler.moves.variances import factor_squares
from jlsm.sampler.state.chain_state import ANSWERS, BOOST_HEIGHT, DIMENSION, TIES, State
from jlsm.sampler.state.factor_prior import Strength, log_strength_density, size_squared
from jlsm.sampler.state.layout import DIRECTION, LOADING_VARIANCE, POSITION_VARIANCE, factor_start
from jlsm.sampler.state.problem import Target

# A death that picks no factor costs nothing, and each one tried makes births easier to accept.
# Under a boost there is mostly a weak factor to pick, so no more deaths are tried than births.
_BIRTH_SHARE = 0.125
# A newborn's log strength is logistic, around this share of what the data can detect.
_CENTRE, _SPREAD = 0.4, 0.5
# The first stage's log ratio is cut here, as the estimate is poor for strong factors.
_ROUGHEST = 3.0
# The entries at the end of a row that hold its variances.
_VARIANCES = 2
# A planted factor has this many times the strength that the data can detect. Another follows once
# every factor has about half of that.
_PLANTED, _STILL_WEAK = 4.0, 0.1
_INHERITED = 0.7


@kernel
def _propose_strength(prior: Strength, uniform: float) -> float:
    return _CENTRE * prior.detectable * (uniform / (1 - uniform)) ** _SPREAD


@kernel
def _log_strength_ratio(prior: Strength, strength: float) -> float:
    """Log prior over proposal density."""
    if not prior.learned:
        return 0.0
    distance = abs(math.log(strength / (_CENTRE * prior.detectable))) / _SPREAD
    log_proposal = -distance - 2 * math.log1p(math.exp(-distance)) - math.log(_SPREAD)
    return log_strength_density(prior, strength) - log_proposal


@kernel
def _swap(values: np.ndarray, first: int, second: int, count: int) -> None:
    for entry in range(count):
        here, there = first + entry, second + entry
        values[here], values[there] = values[there], values[here]


@kernel
def _weakness(target: Target, values: np.ndarray, factor: int) -> float:
    """Near 1 for a factor that the data cannot detect, and near 0 for a strong one."""
    end = factor_start(target.layout, factor + 1)
    variance = values[end + POSITION_VARIANCE]
    size = size_squared(target.factors, variance, variance * values[end + LOADING_VARIANCE])
    return 1 / (1 + size / 2) ** 2


@kernel
def _total_weakness(target: Target, values: np.ndarray, factors: int) -> float:
    weakness = 0.0
    for factor in range(target.layout.spikes, factors):
        weakness += _weakness(target, values, factor)
    return max(weakness, 1.0)


@kernel
def _log_promotion_ratio(target: Target, values: np.ndarray, row: int, spike: int) -> float:
    """A row's log prior under its own variances, less that under the spike row's."""
    layout, ratio = target.layout, 0.0
    for side, (count, squares) in enumerate(factor_squares(target, values, row)):
        place = layout.stride + (LOADING_VARIANCE if side else POSITION_VARIANCE)
        own, other = values[row + place], values[spike + place]
        ratio += count * math.log(other / own) + squares * (1 / other - 1 / own)
    return ratio / 2


@kernel
def _blank_with(
    target: Target, values: np.ndarray, start: int, variance: float, rng: np.random.Generator
) -> None:
    """A row to be drawn, with this position variance and a proposed strength in the items."""
    prior, end = target.factors, start + target.layout.stride
    blank_factor(target, values, start, rng)
    loadings = _propose_strength(prior.item, rng.random()) / variance
    values[end + POSITION_VARIANCE] = variance
    values[end + LOADING_VARIANCE] = loadings if prior.item.learned else prior.loading_variance


@addressable
def plant(
    target: Target, state: State, work: Workspace, factors: int, rng: np.random.Generator
) -> None:
    """For warm-up only: add a strong factor without a test, unless one is weak already.

    In a large network a real factor may be unable to grow from a weak birth, as it pays off only
    once the others have made room. One that is planted stays if it is real, and fades if not.
    """
    layout, last = target.layout, factors
    for factor in range(layout.spikes, last):
        if _weakness(target, state.values, factor) > _STILL_WEAK:
            return
    start = factor_start(layout, last)
    copy(state.values, work.proposal, start)
    _blank_with(target, work.proposal, start, _PLANTED * target.factors.tie.detectable, rng)
    if last:
        # Of all directions among the relations, few hold a pattern. Those of other factors do.
        own = start + layout.stride + DIRECTION
        other = factor_start(layout, 1 + int(rng.random() * last)) + DIRECTION
        for relation in range(layout.relations):
            work.proposal[own + relation] *= 1 - _INHERITED
            work.proposal[own + relation] += _INHERITED * state.values[other + relation]
    trace_factor(target, work, last, rng)
    copy(work.proposal, state.values, start + layout.stride)
    state.counters[DIMENSION] += 1
    state.log_likelihood[TIES] = tie_log_likelihood(target, work, last + 1)
    state.log_likelihood[ANSWERS] = answer_log_likelihood(target, work, last + 1)


@addressable
def birth_or_death(
    target: Target, state: State, work: Workspace, factors: int, rng: np.random.Generator
) -> None:
    layout, prior, proposal = target.layout, target.factors, work.proposal
    death_share = _BIRTH_SHARE if state.tuning[BOOST_HEIGHT] else 1 - _BIRTH_SHARE
    kind = rng.random()
    if kind >= _BIRTH_SHARE + death_share:
        return
    birth = kind < _BIRTH_SHARE
    fewer = state.counters[DIMENSION] - (not birth)
    last = layout.spikes + fewer
    if birth:
        factor = layout.spikes + int(rng.random() * (fewer + 1))
    else:
        factor = layout.spikes - 1
        left = rng.random() * _total_weakness(target, state.values, last + 1)
        while left >= 0:
            factor += 1
            if factor > last:
                return
            left -= _weakness(target, state.values, factor)
    start, chosen = factor_start(layout, last), factor_start(layout, factor)
    end = start + layout.stride
    copy(state.values, proposal, end)
    if birth:
        variance = _propose_strength(prior.tie, rng.random()) if prior.tie.learned else 1.0
        _blank_with(target, proposal, start, variance, rng)
    else:
        _swap(proposal, chosen, start, layout.stride)

    variance = proposal[end + POSITION_VARIANCE]
    for_birth = prior.log_dimension[fewer + 1] - prior.log_dimension[fewer]
    chance = _weakness(target, proposal, last) / _total_weakness(target, proposal, last + 1)
    for_birth += math.log((fewer + 1) * chance * death_share / _BIRTH_SHARE)
    for_birth += log_boost(target, state, proposal, last)
    for_birth += _log_strength_ratio(prior.tie, variance)
    for_birth += _log_strength_ratio(prior.item, variance * proposal[end + LOADING_VARIANCE])
    spike = factor_start(layout, 0)
    exchanged = layout.spikes > 0 and rng.random() < 0.5
    if exchanged:
        # The first row takes the slab's variances and the last the spike's, which is traced.
        kept = layout.stride - _VARIANCES if birth else 0
        _swap(proposal, spike + kept, start + kept, layout.stride - kept)
        for_birth += _log_promotion_ratio(target, proposal, spike, start)
    log_ratio, rough_gain = trace_factor(target, work, last, rng)
    for_birth += log_ratio
    sign = 1.0 if birth else -1.0
    rough = sign * min(max(for_birth + rough_gain, -_ROUGHEST), _ROUGHEST)
    if not math.log(rng.random()) < rough:
        return
    ties = tie_log_likelihood(target, work, last + birth)
    answers = state.log_likelihood[ANSWERS]
    if layout.open_predictors:
        answers = answer_log_likelihood(target, work, last + birth)
    gain = ties + answers - state.log_likelihood[TIES] - state.log_likelihood[ANSWERS]
    ratio = gain + sign * for_birth - rough
    if math.isfinite(ratio) and math.log(rng.random()) < ratio:
        if exchanged:
            kept = 0 if birth else layout.stride - _VARIANCES
            _swap(proposal, spike + kept, start + kept, layout.stride - kept)
        if birth:
            _swap(proposal, chosen, start, layout.stride)
        copy(proposal, state.values, end)
        state.counters[DIMENSION] = fewer + birth
        state.log_likelihood[TIES], state.log_likelihood[ANSWERS] = ties, answers
