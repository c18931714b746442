"""Conditional updates of each factor's strengths."""

import math

import numpy as np

from jlsm.numerics.buffers import dot
from jlsm.numerics.compiling import addressable, kernel
from jlsm.numerics.lanes import LANES, cast, load, total
from jlsm.sampler.density.traits import coupling_precision, explained
from jlsm.sampler.density.workspace import Workspace
from jlsm.sampler.moves.boost import boost_parabola
from jlsm.sampler.state.chain_state import State
from jlsm.sampler.state.factor_prior import size_squared
from jlsm.sampler.state.layout import (
    GROUP_RATIO,
    LOADING_VARIANCE,
    POSITION_VARIANCE,
    factor_start,
    item_precisions,
)
from jlsm.sampler.state.problem import Target

# In units of the strength that the data can detect.
_FADES_BELOW = 2.0
_FRESH_SHARE = 0.1


@kernel
def row_products(
    target: Target, values: np.ndarray, first: int, second: int
) -> tuple[float, float, float]:
    """The inner products of two rows, given by their starts, that their three variances govern.

    The first is over nodes, around their prior means, and couplings. The second is over
    predictors, and the third over groups.
    """
    layout, nodes = target.layout, cast(0.0, values)
    for node in range(0, layout.first_predictor, LANES):
        left = load(values, first + node) - explained(layout, values, first, node)
        nodes += left * (load(values, second + node) - explained(layout, values, second, node))
    start, middle, end = layout.first_predictor, layout.first_coupling, layout.first_group
    couplings = dot(values, first + middle, values, second + middle, end - middle)
    loadings = cast(0.0, values)
    for column in range(start, middle, LANES):
        weighed = load(values, first + column) * item_precisions(layout, values, column - start)
        loadings += weighed * load(values, second + column)
    means = dot(values, first + end, values, second + end, layout.stride - LANES - end)
    return total(nodes) + couplings * coupling_precision(target, values), total(loadings), means


@kernel
def factor_squares(target: Target, values: np.ndarray, row: int) -> tuple[tuple[int, float], ...]:
    """The count and the squares of all that a factor's position variance scales, then its loadings.

    Couplings and the groups' means count among the first, each over its own share of the variance.
    """
    layout = target.layout
    count = layout.nodes + layout.couplings
    positions, loadings, means = row_products(target, values, row, row)
    if layout.groups and layout.open_predictors:
        count += layout.groups
        positions += means / values[row + layout.stride + GROUP_RATIO]
    return (count, positions), (layout.open_predictors, loadings)


@kernel
def slice_step(
    x: float, shape: float, scale: float, rate: float, rng: np.random.Generator
) -> float:
    """Slice sampling on log x, for the density ∝ x^(−shape − 1) exp(−scale / x − rate · x)."""
    level = -shape * math.log(x) - scale / x - rate * x + math.log(rng.random())
    width = math.exp(min(3 / (shape * shape + 4 * scale * rate) ** 0.25, 5.0))
    lower = x / width ** rng.random()
    upper = lower * width
    while -shape * math.log(lower) - scale / lower - rate * lower > level:
        lower /= width
    while -shape * math.log(upper) - scale / upper - rate * upper > level:
        upper *= width
    while upper > lower * (1 + 1e-12):
        tried = lower * (upper / lower) ** rng.random()
        if -shape * math.log(tried) - scale / tried - rate * tried > level:
            return tried
        lower, upper = (tried, upper) if tried < x else (lower, tried)
    return x


@kernel
def _relax(
    x: float,
    shape: float,
    scale: float,
    rate: float,
    boost: tuple[float, float],
    rng: np.random.Generator,
) -> float:
    """A Metropolis step on the density of ``slice_step`` × exp(max(0, height − fall · x²)).

    It mostly reflects log x about the mode, which carries on the way that the last path went.
    """
    height, fall = boost
    if rng.random() < _FRESH_SHARE:
        tried, gain = slice_step(x, shape, scale, rate, rng), 0.0
    else:
        mode = 2 * scale / (shape + math.sqrt(shape * shape + 4 * rate * scale))
        steeper = rate + 2 * fall * mode * (height > fall * mode * mode)
        tried = (2 * scale / (shape + math.sqrt(shape * shape + 4 * steeper * scale))) ** 2 / x
        gain = shape * math.log(x / tried) + scale * (1 / x - 1 / tried) + rate * (x - tried)
    gain += max(height - fall * tried * tried, 0.0) - max(height - fall * x * x, 0.0)
    return tried if math.log(rng.random()) < gain else x


@addressable
def draw_strengths(
    target: Target, state: State, work: Workspace, factors: int, rng: np.random.Generator
) -> None:
    """For each slab factor, its position variance t and its item strength s = t × loading variance.

    With n positions z and m loadings b, and each prior's own shape, scale and rate,
    s has shape + m/2 and scale + t|b|²/2. Given s, t has shape + (n − m)/2, scale + |z|²/2 and
    rate + |b|²/2s. If the loading variance is fixed, t has shape + n/2 and scale + |z|²/2.
    What counts among the positions is in ``factor_squares``. In warm-up, the prior's ``fading`` is
    added to the shape of a weak t.
    """
    layout, tie, item = target.layout, target.factors.tie, target.factors.item
    values, prior, (height, fall) = state.values, target.factors, boost_parabola(state)
    for factor in range(layout.spikes, factors):
        start = factor_start(layout, factor)
        end = start + layout.stride
        (count, positions), (_, loadings) = factor_squares(target, values, start)
        variance = values[end + POSITION_VARIANCE]
        strength = variance * values[end + LOADING_VARIANCE]
        shape, rate = tie.shape + count / 2, tie.rate
        if item.learned:
            half = layout.open_predictors / 2
            scale = item.scale + variance * loadings / 2
            boost = (height - fall * size_squared(prior, variance, 0.0), fall / item.detectable**2)
            strength = _relax(strength, item.shape + half, scale, item.rate, boost, rng)
            shape, rate = shape - half, rate + loadings / (2 * strength)
        if variance < _FADES_BELOW * tie.detectable:
            shape += prior.fading
        if tie.learned:
            boost = (height - fall * size_squared(prior, 0.0, strength), fall / tie.detectable**2)
            variance = _relax(variance, shape, tie.scale + positions / 2, rate, boost, rng)
        values[end + POSITION_VARIANCE] = variance
        if item.learned:
            values[end + LOADING_VARIANCE] = strength / variance
