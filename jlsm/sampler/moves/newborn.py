"""The proposal for a new factor: grown node by node, along whatever the others leave unexplained.

Around the state without the factor, the log-likelihood of each pair and answer is replaced by its
parabola in the factor's contribution. Node i's position is then normal given the earlier nodes',
with each loading at its mean given those nodes, and the loadings are normal given all positions.
A weak factor comes out near its posterior. A strong one locks on to the leading residual pattern
within the first few nodes.
"""

import math

import numpy as np

from jlsm.numerics.buffers import copy
from jlsm.numerics.compiling import inlined, kernel
from jlsm.numerics.lanes import LANES, cast, load, store, total
from jlsm.numerics.pointers import pointer
from jlsm.sampler.density.answers import expand_answers
from jlsm.sampler.density.products import BLOCK, Tile
from jlsm.sampler.density.ties import block_end, pair_rows, tile_pass
from jlsm.sampler.density.traits import explained
from jlsm.sampler.density.workspace import Workspace
from jlsm.sampler.state.layout import LOADING_VARIANCE, POSITION_VARIANCE, factor_start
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
def blank_factor(target: Target, values: np.ndarray, start: int) -> None:
    """Make a row whose positions, loadings and couplings are NaN, and so still to be drawn."""
    layout = target.layout
    for column in range(layout.stride):
        is_free = column < layout.nodes or 0 <= column - layout.first_coupling < layout.couplings
        values[start + column] = math.nan if is_free else 0.0
    for predictor in range(layout.predictors):
        if target.traits.is_open[predictor]:
            values[start + layout.first_predictor + predictor] = math.nan


@kernel
def trace_factor(
    target: Target, work: Workspace, factor: int, rng: np.random.Generator
) -> tuple[float, float]:
    """Log prior over proposal density of the last factor in ``work.proposal``, and its gain.

    The gain in log-likelihood is that of the parabolas. The factor's variances must be in place.
    Entries that are NaN are drawn on the way; couplings from their prior.
    """
    layout, items, room, values = target.layout, target.items, work.birth, work.proposal
    start, nodes = factor_start(layout, factor), layout.first_predictor
    position_variance = values[start + layout.stride + POSITION_VARIANCE]
    loading_variance = values[start + layout.stride + LOADING_VARIANCE]
    copy(values, work.rounded, start)
    # The passes add to gradients, which nothing here reads.
    rounded, gradient = pointer(work.rounded, 0), pointer(work.stripe_gradients, 0)
    own = (pointer(values, layout.own), pointer(work.gradient, layout.own))
    answers, rows = work.for_gradient.answers, pair_rows(pointer(room.pair_buffer, 0), nodes, True)
    if layout.open_predictors:
        expand_answers(layout, items, factor, rounded, answers, own, room.curvatures, room.nudged)
    # Indexing a pointer skips the test for a negative index.
    earlier, means = pointer(room.positions, 0), pointer(room.means, 0)
    slopes, curvatures = pointer(answers.slots, 0), pointer(room.curvatures, 0)
    pulls, informations = pointer(room.pulls, 0), pointer(room.informations, 0)
    predictors, slots = pointer(items.node_predictor, 0), pointer(items.node_slot, 0)
    is_open, spread = (
        pointer(target.traits.is_open, 0),
        position_variance / target.traits.coupling_precision,
    )
    for entry in range(
        start + layout.first_coupling, start + layout.first_coupling + layout.couplings
    ):
        values[entry], _ = _visit(values[entry], spread, 0.0, 0.0, rng)
    for node in range(0, nodes, LANES):
        store(earlier, node, cast(0.0, earlier))
        store(room.prior_means, node, explained(layout, values, start, node))
    for predictor in range(layout.predictors):
        pulls[predictor] = informations[predictor] = means[predictor] = 0.0

    log_ratio, gain, prior_precision = 0.0, 0.0, 1 / loading_variance
    for node in range(layout.nodes):
        pull = information = 0.0
        if layout.roles:
            if node % BLOCK == 0:
                tile = Tile(node, 0, block_end(node))
                tile_pass(layout, target.pairs, factor, rounded, gradient, tile, rows)
            row = node % BLOCK * nodes
            tie_pull = tie_information = cast(0.0, earlier)
            for other in range(0, node, LANES):
                positions = load(earlier, other)
                tie_pull += load(rows.forward, row + other) * positions
                tie_information += load(rows.curvature, row + other) * positions * positions
            pull, information = total(cast(tie_pull, values)), total(cast(tie_information, values))
        in_ties = (pull, information)
        first = items.node_start[node]
        last = items.node_start[node + 1] if layout.open_predictors else first
        for answer in range(first, last):
            loading = means[predictors[answer]]
            pull += slopes[slots[answer]] * loading
            information += curvatures[slots[answer]] * loading * loading
        mean = room.prior_means[node]
        given = (position_variance, pull - information * mean, information)
        left, part = _visit(values[start + node] - mean, *given, rng)
        position = mean + left if math.isnan(values[start + node]) else values[start + node]
        values[start + node] = earlier[node] = position
        log_ratio += part
        gain += position * (in_ties[0] - 0.5 * in_ties[1] * position)
        for answer in range(first, last):
            predictor = predictors[answer]
            pulls[predictor] += slopes[slots[answer]] * position
            informations[predictor] += curvatures[slots[answer]] * position * position
            shrinkage = is_open[predictor] / (prior_precision + informations[predictor])
            means[predictor] = pulls[predictor] * shrinkage

    for predictor in range(layout.predictors):
        if not is_open[predictor]:
            continue
        entry = start + nodes + predictor
        given = (loading_variance, pulls[predictor], informations[predictor])
        values[entry], part = _visit(values[entry], *given, rng)
        log_ratio += part
        gain += values[entry] * (pulls[predictor] - 0.5 * informations[predictor] * values[entry])
    return log_ratio, gain
