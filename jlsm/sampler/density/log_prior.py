"""The log prior of ``work.proposal`` given all variances, and its gradient."""

from typing import Any

import numpy as np

from jlsm.numerics.buffers import copy
from jlsm.numerics.compiling import addressable, kernel
from jlsm.numerics.lanes import LANES, cast, load, store, total
from jlsm.numerics.pointers import call, pointer
from jlsm.sampler.density.answers import own_of
from jlsm.sampler.density.cutoffs import cutoff_log_prior
from jlsm.sampler.density.groups import trait_mean_log_prior
from jlsm.sampler.density.traits import coupling_precision, fill_deviations, trait_log_prior
from jlsm.sampler.density.weights import direction_log_prior
from jlsm.sampler.state.layout import (
    GROUP_RATIO,
    LOADING_VARIANCE,
    POSITION_VARIANCE,
    factor_start,
    item_precisions,
    precision_entry,
    row_start,
)
from jlsm.sampler.state.packed_pairs import relation_at
from jlsm.sampler.state.problem import Target


@kernel
def fill_precision(target: Target, values: np.ndarray, factors: int, precision: np.ndarray) -> None:
    """The precision of every entry whose prior is normal around zero, given the variances."""
    layout = target.layout
    copy(target.precision, precision, len(target.precision))
    for factor in range(factors):
        start = factor_start(layout, factor)
        end = start + layout.stride
        positions = 1 / values[end + POSITION_VARIANCE]
        for column in range(0, layout.stride - LANES, LANES):
            own = positions
            if column >= layout.first_group:
                own = own / values[end + GROUP_RATIO] if layout.open_predictors else 0.0
            elif column >= layout.first_coupling:
                own *= coupling_precision(target, values)
            store(precision, start + column, cast(own, values))
        for predictor in range(0, layout.predictors, LANES):
            each = item_precisions(layout, values, predictor) / values[end + LOADING_VARIANCE]
            store(precision, start + layout.first_predictor + predictor, each)


@kernel
def _relation_log_prior(
    target: Target, values: np.ndarray, deviations: np.ndarray, gradient: np.ndarray
) -> float:
    """That of the socialities and cutoffs, and what centres that of the families' parameters."""
    layout, width = target.layout, target.layout.first_predictor
    log_density, squares = 0.0, cast(0.0, values)
    for number in range(layout.relations):
        relation, pulls = relation_at(target.pairs, number), cast(0.0, values)
        for role in range(relation.first_role, relation.first_role + relation.roles):
            for node in range(0, width, LANES):
                pull = cast(0.0, values)
                for other in range(layout.roles):
                    precision = values[precision_entry(layout, role, other)]
                    pull += load(deviations, other * width + node) * precision
                store(gradient, row_start(layout, role) + node, 0.0 - pull)
                pulls += pull
                squares += pull * load(deviations, role * width + node)
        gradient[layout.sociality_mean + number] += total(pulls)
        if relation.cap >= 0:
            log_density += cutoff_log_prior(layout, relation, values, gradient)
    for entry in range(layout.tie_own, layout.own):
        slope = target.precision[entry] * target.tie_own_centre[entry - layout.tie_own]
        gradient[entry] += slope
        log_density += slope * values[entry]
    return log_density - 0.5 * total(squares)


@addressable
def prior_pass(target: Target, work: Any, length: int) -> float:
    """The log prior of the first ``length`` entries given all variances, up to a constant.

    Its gradient replaces ``work.gradient``. ``work.prior_precision`` must be current.
    """
    layout, items, values, gradient = target.layout, target.items, work.proposal, work.gradient
    squares = cast(0.0, values)
    for entry in range(0, length, LANES):
        pull = load(values, entry) * load(work.prior_precision, entry)
        store(gradient, entry, 0.0 - pull)
        squares += pull * load(values, entry)
    fill_deviations(target, values, work.deviations)
    log_density = _relation_log_prior(target, values, work.deviations, gradient)
    log_density -= 0.5 * total(squares)
    if layout.traits:
        log_density += trait_log_prior(target, values, work.deviations, gradient, length)
    if layout.relations > 1:
        log_density += direction_log_prior(layout, values, gradient, length)
    if layout.groups:
        log_density += trait_mean_log_prior(layout, values, gradient)
    first = row_start(layout, layout.ones_row) + layout.first_predictor
    for item in range(len(items.cells)):
        address = work.own_priors[items.family[item]]
        if address:
            own = own_of(items, item, pointer(values, layout.own), pointer(gradient, layout.own))
            at = first + items.predictor[item]
            log_density += call(address, (own, pointer(values, at), pointer(gradient, at)))
    return log_density
