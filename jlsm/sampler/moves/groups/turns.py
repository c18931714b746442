"""Turn or reflect the factors within each group, which the ties of one relation cannot see.

Only the items, the couplings and the factors' unequal variances hold the groups in one frame.
Without reflections, a factor would have a mode for each pattern of signs over the groups.
Several relations see a turn between factors of different weights, but no reflection of one factor.
"""

import math

import numpy as np

from jlsm.numerics.buffers import add, copy
from jlsm.numerics.compiling import addressable, kernel
from jlsm.numerics.lanes import LANES, cast, load, store
from jlsm.sampler.density.log_posterior import answer_log_likelihood, tie_log_likelihood
from jlsm.sampler.density.spans import group_sum
from jlsm.sampler.density.traits import explained
from jlsm.sampler.density.workspace import Workspace
from jlsm.sampler.state.chain_state import ANSWERS, TIES, State
from jlsm.sampler.state.layout import POSITION_VARIANCE, factor_start
from jlsm.sampler.state.problem import Target

# A turn's angle is normal, with a log spread that is uniform down to this far below zero.
_SMALLEST_TURN = 3.0


@kernel
def _add_answers(target: Target, work: Workspace, factors: int, sign: float) -> None:
    """Add each node's log-likelihood of its answers under the proposal to its ``in_answers``."""
    items, slots, gain = target.items, work.for_value.answers.slots, work.node_gains[1]
    answer_log_likelihood(target, work, factors)
    for item in range(len(items.cells)):
        if items.is_sparse:
            for cell in range(items.cells[item]):
                node = items.cell_node[items.cell[item] + cell]
                gain[node] += sign * slots[items.slot[item] + cell]
        else:
            for cell in range(0, items.cells[item], LANES):
                add(gain, cell, load(slots, items.slot[item] + cell) * sign)


@kernel
def _add_ties(target: Target, work: Workspace, factors: int, sign: float) -> None:
    """Add each group's log-likelihood of its ties under the proposal to its gain."""
    tie_log_likelihood(target, work, factors)
    for stripe in range(work.stripes):
        for group in range(target.layout.groups):
            work.group_sums[0, group] += sign * work.group_ties[stripe, group]


@kernel
def _turn_plane(
    target: Target,
    state: State,
    work: Workspace,
    factors: int,
    rows: tuple[int, int],
    rng: np.random.Generator,
) -> None:
    """A Metropolis step for each group, as groups are independent given all that they share.

    A reflection undoes itself, and a turn is as likely as its reverse. Angle 0 reflects the second
    row alone, which is all that a single factor allows.
    """
    layout, values, proposal = target.layout, state.values, work.proposal
    (first, second), first_node, gains = rows, target.groups.first_node, work.node_gains
    for node in range(0, gains.size, LANES):
        store(gains, node, cast(0.0, gains))
    in_ties, is_seen = work.group_sums[0], layout.relations > 1 and first != second
    for group in range(layout.groups):
        in_ties[group] = 0.0
    if layout.open_predictors or is_seen:
        copy(values, proposal, factor_start(layout, factors))
    if layout.open_predictors:
        _add_answers(target, work, factors, -1.0)
    if is_seen:
        _add_ties(target, work, factors, -1.0)
    for group in range(layout.groups):
        kind, angle, hand = int(3 * rng.random()) if first != second else 0, 0.0, -1.0
        if kind == 1:
            angle = 2 * math.pi * rng.random()
        elif kind == 2:
            angle, hand = rng.standard_normal() * math.exp(-_SMALLEST_TURN * rng.random()), 1.0
        along, across = math.cos(angle), math.sin(angle)
        for node in range(first_node[group], first_node[group + 1]):
            x, y = values[first + node], values[second + node]
            proposal[first + node] = x * along + y * across
            proposal[second + node] = hand * (y * along - x * across)
    for row in rows:
        weight = (0.5 if first != second else 0.25) / values[
            row + layout.stride + POSITION_VARIANCE
        ]
        for node in range(0, layout.first_predictor, LANES):
            old, new = load(values, row + node), load(proposal, row + node)
            middle = old + new - 2.0 * explained(layout, values, row, node)
            add(gains, node, (old - new) * middle * weight)
    if layout.open_predictors:
        _add_answers(target, work, factors, 1.0)
    if is_seen:
        _add_ties(target, work, factors, 1.0)
    for group in range(layout.groups):
        in_answers = group_sum(first_node, group, gains, layout.first_predictor)
        in_prior = group_sum(first_node, group, gains, 0)
        if math.log(rng.random()) < in_answers + in_ties[group] + in_prior:
            state.log_likelihood[TIES] += in_ties[group]
            state.log_likelihood[ANSWERS] += in_answers
            for row in rows:
                for node in range(row + first_node[group], row + first_node[group + 1]):
                    values[node] = proposal[node]


@addressable
def turn_groups(
    target: Target, state: State, work: Workspace, factors: int, rng: np.random.Generator
) -> None:
    """Random planes: one if answers must be weighed, and otherwise as many as there are factors.

    Only the first may be one that the ties see.
    """
    layout = target.layout
    for turn in range(min(factors, 1) if layout.open_predictors else factors):
        one = int(rng.random() * factors)
        other = (one + 1 + int(rng.random() * (factors - 1))) % factors
        if turn and layout.relations > 1:
            other = one
        rows = (factor_start(layout, one), factor_start(layout, other))
        _turn_plane(target, state, work, factors, rows, rng)
