"""Move a row's means in all groups at once. No tie sees either move."""

import math

import numpy as np

from jlsm.numerics.buffers import copy
from jlsm.numerics.compiling import addressable, inlined, kernel
from jlsm.sampler.density.groups import measured_end
from jlsm.sampler.density.log_posterior import answer_log_likelihood, log_prior
from jlsm.sampler.density.log_prior import fill_precision
from jlsm.sampler.density.workspace import Workspace
from jlsm.sampler.moves.variances import row_products
from jlsm.sampler.state.chain_state import ANSWERS, State
from jlsm.sampler.state.layout import (
    GROUP_RATIO,
    POSITION_VARIANCE,
    Layout,
    factor_start,
    row_start,
    trait_start,
)
from jlsm.sampler.state.problem import Target


@inlined
def _within_variance(layout: Layout, values: np.ndarray, row: int) -> float:
    is_trait = row < factor_start(layout, 0)
    return 1.0 if is_trait else values[row + layout.stride + POSITION_VARIANCE]


@kernel
def _stretch(
    target: Target, state: State, work: Workspace, factors: int, row: int, rng: np.random.Generator
) -> None:
    """A Metropolis step on √ratio, which is half-normal, with the means kept in its units.

    Given the means themselves, a ratio near zero can hardly move.
    """
    layout, values, proposal = target.layout, state.values, work.proposal
    ones, at = row_start(layout, layout.ones_row), row + layout.stride + GROUP_RATIO
    information = 0.0
    for column in range(layout.first_predictor, layout.first_coupling):
        information += values[row + column] ** 2 * state.mass[ones + column]
    precision = information * _within_variance(layout, values, row) + 1 / target.groups.prior_ratio
    multiple = 1 + 2 * rng.standard_normal() / math.sqrt(precision * values[at])
    if multiple <= 0:
        return
    copy(values, proposal, factor_start(layout, factors))
    for group in range(layout.groups):
        proposal[row + layout.first_group + group] *= multiple
    proposal[at] *= multiple**2
    answers = answer_log_likelihood(target, work, factors)
    gain = answers - state.log_likelihood[ANSWERS]
    if math.log(rng.random()) < gain + (values[at] - proposal[at]) / (
        2 * target.groups.prior_ratio
    ):
        copy(proposal, values, row + layout.stride)
        state.log_likelihood[ANSWERS] = answers


@kernel
def _shift(
    target: Target,
    values: np.ndarray,
    work: Workspace,
    factors: int,
    source: int,
    rng: np.random.Generator,
) -> None:
    """A Metropolis step in which the intercepts lose what the means bring to the items."""
    layout, proposal, length = target.layout, work.proposal, factor_start(target.layout, factors)
    variance = values[source + layout.stride + GROUP_RATIO] * _within_variance(
        layout, values, source
    )
    precision = layout.groups / variance + row_products(target, values, source, source)[1]
    shift = 2 * rng.standard_normal() / math.sqrt(precision)
    copy(values, proposal, length)
    fill_precision(target, values, factors, work.prior_precision)
    current = log_prior(target, work, length)
    trait = (source - trait_start(layout, 0)) // layout.stride
    for row in range(source, length, layout.stride):
        share = 1.0 if row == source else 0.0
        if trait < layout.couplings and row >= factor_start(layout, 0):
            share = values[row + layout.first_coupling + trait]
        for column in range(layout.first_predictor, layout.first_coupling):
            proposal[row_start(layout, layout.ones_row) + column] -= (
                shift * share * values[row + column]
            )
    for group in range(layout.groups):
        proposal[source + layout.first_group + group] += shift
    if math.log(rng.random()) < log_prior(target, work, length) - current:
        copy(proposal, values, length)


@addressable
def move_means(
    target: Target, state: State, work: Workspace, factors: int, rng: np.random.Generator
) -> None:
    """Stretch every trait's means and one factor's, and shift those of one row."""
    layout, first = target.layout, trait_start(target.layout, 0)
    rows = (measured_end(layout, factors) - first) // layout.stride
    for number in range(min(rows, layout.traits + 1)):
        further = int(rng.random() * (rows - number)) if number == layout.traits else 0
        _stretch(target, state, work, factors, first + (number + further) * layout.stride, rng)
    if rows:
        source = first + int(rng.random() * rows) * layout.stride
        _shift(target, state.values, work, factors, source, rng)
