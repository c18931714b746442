"""The proposal for a new factor: grown node by node, along whatever the others leave unexplained.

Around the state without the factor, the log-likelihood of each pair and answer is replaced by its
parabola in the factor's contribution. Node i's position is then normal given the earlier nodes',
with each loading at its mean given those nodes, and the loadings are normal given all positions.
A weak factor comes out near its posterior. A strong one locks on to the leading residual pattern
within the first few nodes. It grows in one group after another, each time from the group's mean.
"""

import math

import numpy as np

from jlsm.numerics.buffers import copy
from jlsm.numerics.compiling import inlined, kernel
from jlsm.numerics.lanes import LANES, cast, load, store, total
from jlsm.numerics.pointers import pointer
from jlsm.sampler.density.answers import expand_answers
from jlsm.sampler.density.log_posterior import item_table
from jlsm.sampler.density.products import BLOCK
from jlsm.sampler.density.ties import BUFFER_ROWS, pair_rows, pair_tile, tile_pass
from jlsm.sampler.density.traits import coupling_precision, explained
from jlsm.sampler.density.weights import draw_direction, factor_weight, fill_weights
from jlsm.sampler.density.workspace import Workspace
from jlsm.sampler.state.layout import (
    GROUP_RATIO,
    LOADING_VARIANCE,
    POSITION_VARIANCE,
    factor_start,
    item_precision,
)
from jlsm.sampler.state.packed_pairs import relation_at
from jlsm.sampler.state.problem import Target


@inlined
def _visit(
    value: float, variance: float, pull: float, information: float, rng: np.random.Generator
) -> tuple[float, float]:
    """An entry, drawn if it is NaN, and its log prior less its log proposal density."""
    precision = 1 / variance + information
    mean = pull / precision
    if math.isnan(value):
        value = mean + rng.standard_normal() / math.sqrt(precision)
    squares = precision * (value - mean) ** 2 - value * value / variance
    return value, 0.5 * (squares - math.log(precision * variance))


@kernel
def blank_factor(target: Target, values: np.ndarray, start: int, rng: np.random.Generator) -> None:
    """Make a row that is NaN wherever it is still to be drawn.

    Its ratio and its weights come from their priors.
    """
    layout = target.layout
    for column in range(layout.stride):
        is_free = column < layout.nodes or 0 <= column - layout.first_coupling < layout.couplings
        values[start + column] = math.nan if is_free else 0.0
    for predictor in range(layout.predictors):
        if target.traits.is_open[predictor]:
            values[start + layout.first_predictor + predictor] = math.nan
    if layout.relations > 1:
        draw_direction(layout, values, start, rng)
    if layout.groups and layout.open_predictors:
        for group in range(layout.groups):
            values[start + layout.first_group + group] = math.nan
        ratio = target.groups.prior_ratio * rng.standard_normal() ** 2
        values[start + layout.stride + GROUP_RATIO] = ratio


@inlined
def _visit_around(
    mean: float, value: float, given: tuple[float, float, float], rng: np.random.Generator
) -> tuple[float, float]:
    """``_visit`` for an entry whose prior has this mean."""
    variance, pull, information = given
    left, part = _visit(value - mean, variance, pull - information * mean, information, rng)
    return mean + left if math.isnan(value) else value, part


@inlined
def _in_answers(target: Target, work: Workspace, first: int, stop: int) -> tuple[float, float]:
    """The pull and the information that these nodes' answers have at the loadings' means."""
    items, pull, information = target.items, 0.0, 0.0
    # Indexing a pointer skips the test for a negative index.
    slopes, means = pointer(work.for_gradient.answers.slots, 0), pointer(work.birth.means, 0)
    predictors, slots = pointer(items.node_predictor, 0), pointer(items.node_slot, 0)
    curvatures = pointer(work.birth.curvatures, 0)
    for answer in range(items.node_start[first], items.node_start[stop]):
        loading = means[predictors[answer]]
        pull += slopes[slots[answer]] * loading
        information += curvatures[slots[answer]] * loading * loading
    return pull, information


@inlined
def _in_ties(
    target: Target, work: Workspace, factor: int, group: int, node: int
) -> tuple[float, float]:
    """The pull and the information of a node's pairs with the earlier nodes of its group."""
    layout, pairs, room, nodes = (
        target.layout,
        target.pairs,
        work.birth,
        target.layout.first_predictor,
    )
    earlier, origin = pointer(room.positions, 0), target.groups.first_node[group]
    rounded, gradient = pointer(work.rounded, 0), pointer(work.stripe_gradients, 0)
    pull = information = cast(0.0, earlier)
    for number in range(layout.relations):
        rows = pair_rows(pointer(room.pair_buffer, number * BUFFER_ROWS * nodes), nodes, True)
        weights = pointer(room.weights, number * room.weights.shape[1])
        if (node - origin) % BLOCK == 0:
            relation, tile = (
                relation_at(pairs, number),
                pair_tile(pairs, group, node, origin, nodes),
            )
            kernels = pointer(work.for_gradient.tie_kernels, 0)
            tile_pass(
                layout, pairs, relation, kernels, factor, rounded, weights, gradient, tile, rows
            )
        row, weight = (node - origin) % BLOCK * nodes - origin, weights[layout.traits + factor]
        for other in range(origin, node, LANES):
            positions = load(earlier, other) * weight
            pull += load(rows.forward, row + other) * positions
            information += load(rows.curvature, row + other) * positions * positions
    return total(cast(pull, work.proposal)), total(cast(information, work.proposal))


@kernel
def trace_factor(
    target: Target, work: Workspace, factor: int, rng: np.random.Generator
) -> tuple[float, float]:
    """Log prior over proposal density of the last factor in ``work.proposal``, and its gain.

    The gain in log-likelihood is that of the parabolas. The factor's variances must be in place.
    Entries that are NaN are drawn on the way.
    """
    layout, items, room, values = target.layout, target.items, work.birth, work.proposal
    start, nodes = factor_start(layout, factor), layout.first_predictor
    position_variance = values[start + layout.stride + POSITION_VARIANCE]
    loading_variance = values[start + layout.stride + LOADING_VARIANCE]
    copy(values, work.rounded, start)
    # The passes add to gradients, which nothing here reads.
    own = (pointer(values, layout.own), pointer(work.gradient, layout.own))
    answers = work.for_gradient.answers
    for number in range(layout.relations):
        weights = pointer(room.weights, number * room.weights.shape[1])
        fill_weights(layout, values, factor, number, weights)
        weights[layout.traits + factor] = factor_weight(layout, values, factor, number)
    if layout.open_predictors:
        table = pointer(item_table(target, factor, work.rounded, work.for_gradient.whole), 0)
        expand_answers(layout, items, factor, table, answers, own, room.curvatures, room.nudged)
    earlier, means = pointer(room.positions, 0), pointer(room.means, 0)
    slopes, curvatures = pointer(answers.slots, 0), pointer(room.curvatures, 0)
    pulls, informations = pointer(room.pulls, 0), pointer(room.informations, 0)
    predictors, slots = pointer(items.node_predictor, 0), pointer(items.node_slot, 0)
    is_open, spread = (
        pointer(target.traits.is_open, 0),
        position_variance / coupling_precision(target, values),
    )
    # Couplings A act as a similarity, which costs about nodes × |A|⁴ / (4 detectable²).
    narrowing = math.sqrt(layout.nodes * layout.couplings) / (2 * target.factors.tie.detectable)
    log_ratio, gain, prior_precision = 0.0, 0.0, 1 / loading_variance
    for entry in range(
        start + layout.first_coupling, start + layout.first_coupling + layout.couplings
    ):
        values[entry], part = _visit(values[entry], spread, 0.0, narrowing, rng)
        log_ratio += part
    for node in range(0, nodes, LANES):
        store(earlier, node, cast(0.0, earlier))
    for column in range(0, layout.stride, LANES):
        store(room.prior_means, column, explained(layout, values, start, column))
    for predictor in range(layout.predictors):
        pulls[predictor] = informations[predictor] = means[predictor] = 0.0

    first_node, group, group_mean = target.groups.first_node, -1, 0.0
    for node in range(layout.nodes):
        if node == first_node[group + 1]:
            group += 1
            if layout.groups and layout.open_predictors:
                column = layout.first_group + group
                variance = position_variance * values[start + layout.stride + GROUP_RATIO]
                pull, information = _in_answers(target, work, node, first_node[group + 1])
                given = (variance, pull - information * room.prior_means[column], information)
                values[start + column], part = _visit(values[start + column], *given, rng)
                group_mean = room.prior_means[column] + values[start + column]
                log_ratio += part
        pull, information = _in_ties(target, work, factor, group, node)
        stop = node + 1 if layout.open_predictors else node
        item_pull, item_information = _in_answers(target, work, node, stop)
        item_pull -= item_information * group_mean
        given = (position_variance, pull + item_pull, information + item_information)
        position, part = _visit_around(room.prior_means[node], values[start + node], given, rng)
        values[start + node] = earlier[node] = position
        log_ratio += part
        gain += position * (pull - 0.5 * information * position)
        score = position + group_mean
        for answer in range(items.node_start[node], items.node_start[stop]):
            predictor = predictors[answer]
            pulls[predictor] += slopes[slots[answer]] * score
            informations[predictor] += curvatures[slots[answer]] * score * score
            precision = prior_precision * item_precision(layout, values, predictor)
            shrinkage = is_open[predictor] / (precision + informations[predictor])
            means[predictor] = pulls[predictor] * shrinkage

    for predictor in range(layout.predictors):
        if not is_open[predictor]:
            continue
        entry = start + nodes + predictor
        variance = loading_variance / item_precision(layout, values, predictor)
        given = (variance, pulls[predictor], informations[predictor])
        values[entry], part = _visit(values[entry], *given, rng)
        log_ratio += part
        gain += values[entry] * (pulls[predictor] - 0.5 * informations[predictor] * values[entry])
    return log_ratio, gain
