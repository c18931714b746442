"""Conditional updates of the socialities' means, and of their covariance over all roles."""

import math

import numpy as np

from jlsm.numerics.buffers import dot
from jlsm.numerics.compiling import addressable, kernel
from jlsm.sampler.density.spans import group_sum
from jlsm.sampler.density.traits import fill_deviations
from jlsm.sampler.density.workspace import Workspace
from jlsm.sampler.state.chain_state import State
from jlsm.sampler.state.layout import precision_entry
from jlsm.sampler.state.packed_pairs import Relation, relation_at
from jlsm.sampler.state.problem import Target

# The covariance is inverse Wishart with this scale and roles + 3 degrees of freedom, so that each
# variance is IG(2, 1).
SOCIALITY_SCALE, SOCIALITY_SPARE_DEGREES = 2.0, 3


@kernel
def pull_of_group(
    target: Target, values: np.ndarray, work: Workspace, relation: Relation, group: int
) -> tuple[float, float]:
    """The log prior's slope and curvature in a group's mean of a relation's socialities."""
    layout, first_node = target.layout, target.groups.first_node
    first, stop, pull, weight = relation.first_role, relation.first_role + relation.roles, 0.0, 0.0
    for other in range(layout.roles):
        each = 0.0
        for role in range(first, stop):
            each += values[precision_entry(layout, role, other)]
        pull += each * group_sum(first_node, group, work.deviations, other * layout.first_predictor)
        weight += each * (first <= other < stop)
    return pull, weight * (first_node[group + 1] - first_node[group])


@kernel
def _draw_precision(
    target: Target, values: np.ndarray, work: Workspace, rng: np.random.Generator
) -> None:
    """It is BB', where L'B is Bartlett's triangle and LL' the prior's scale plus the scatter."""
    layout, width, left = target.layout, target.layout.first_predictor, work.deviations
    size, root, draw = layout.roles, work.role_matrices[0], work.role_matrices[1]
    degrees = layout.nodes + size + SOCIALITY_SPARE_DEGREES
    for row in range(size):
        for column in range(row + 1):
            entry = dot(left, row * width, left, column * width, width)
            for inner in range(column):
                entry -= root[row, inner] * root[column, inner]
            if row == column:
                root[row, row] = math.sqrt(entry + SOCIALITY_SCALE)
            else:
                root[row, column] = entry / root[column, column]
    for column in range(size):
        for row in range(size - 1, -1, -1):
            entry = rng.standard_normal() if row > column else 0.0
            if row == column:
                entry = math.sqrt(2 * rng.standard_gamma((degrees - row) / 2))
            for inner in range(row + 1, size):
                entry -= root[inner, row] * draw[inner, column]
            draw[row, column] = entry / root[row, row]
    for row in range(size):
        for column in range(row + 1):
            entry = 0.0
            for inner in range(size):
                entry += draw[row, inner] * draw[column, inner]
            values[precision_entry(layout, row, column)] = entry


@addressable
def draw_sociality_prior(
    target: Target, state: State, work: Workspace, factors: int, rng: np.random.Generator
) -> None:
    """The precision from its Wishart conditional, then each relation's mean from its normal one.

    Senders and receivers share one mean, as only the sum of two could be identified.
    """
    layout, values = target.layout, state.values
    for number in range(layout.relations):
        fill_deviations(target, values, work.deviations)
        if number == 0:
            _draw_precision(target, values, work, rng)
        relation, at = relation_at(target.pairs, number), layout.sociality_mean + number
        pull, precision = -target.precision[at] * values[at], target.precision[at]
        for group in range(max(layout.groups, 1)):
            own, weight = pull_of_group(target, values, work, relation, group)
            pull, precision = pull + own, precision + weight
        values[at] += pull / precision + rng.standard_normal() / math.sqrt(precision)
