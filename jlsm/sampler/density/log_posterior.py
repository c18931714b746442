"""The log-likelihood and log prior of ``work.proposal``, and the gradient of its log posterior."""

import numpy as np

from jlsm.numerics.buffers import add, copy, for_value
from jlsm.numerics.compiling import inlined, kernel
from jlsm.numerics.lanes import LANES, cast, load, store
from jlsm.numerics.pointers import call, pointer
from jlsm.numerics.references import reference
from jlsm.sampler.density.groups import fill_whole_scores, pool_slopes
from jlsm.sampler.density.ties import StripeRoom
from jlsm.sampler.density.workspace import Passes, Workspace
from jlsm.sampler.state.layout import factor_start
from jlsm.sampler.state.problem import Target


@inlined
def run_stripe(
    target: Target, work: Workspace, factors: int, passes: Passes, values: np.ndarray, stripe: int
) -> float:
    room = StripeRoom(
        pointer(passes.tie_kernels, 0),
        pointer(work.stripe_gradients, stripe * len(values)),
        pointer(work.relation_pulls, stripe * work.relation_pulls.shape[1]),
        pointer(passes.pair_buffer, stripe * passes.pair_buffer.shape[1]),
        pointer(work.group_ties, stripe * work.group_ties.shape[1]),
    )
    given = (target.layout, target.pairs, factors, pointer(values, 0))
    return call(passes.tie_stripe, (*given, room, stripe, work.stripes))


@inlined
def _tie_pass(
    target: Target, work: Workspace, factors: int, passes: Passes, values: np.ndarray
) -> float:
    if work.crew:
        return call(work.crew, (factors, 1 if for_value(values) else 0))
    value = 0.0
    for stripe in range(work.stripes if passes.tie_stripe else 0):
        value += run_stripe(target, work, factors, passes, values, stripe)
    return value


@inlined
def item_table(target: Target, factors: int, values: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """The values as items see them."""
    if not target.layout.groups:
        return values
    fill_whole_scores(target, factors, values, whole)
    return whole


@inlined
def _answer_pass(
    target: Target, work: Workspace, factors: int, passes: Passes, values: np.ndarray
) -> float:
    layout = target.layout
    if not passes.answer_pass:
        return 0.0
    # With groups the answers have the last row of gradients to themselves, to be pooled.
    gradient = pointer(work.stripe_gradients, work.stripes * len(values) if layout.groups else 0)
    arrays = (
        pointer(item_table(target, factors, values, passes.whole), 0),
        gradient,
        passes.answers,
    )
    own = (pointer(work.proposal, layout.own), pointer(work.gradient, layout.own))
    value = call(passes.answer_pass, (layout, target.items, factors, *arrays, *own))
    if layout.groups and not for_value(values):
        pool_slopes(target, factors, work.rounded, gradient)
    return value


@inlined
def tie_log_likelihood(target: Target, work: Workspace, factors: int) -> float:
    return _tie_pass(target, work, factors, work.for_value, work.proposal)


@inlined
def answer_log_likelihood(target: Target, work: Workspace, factors: int) -> float:
    return _answer_pass(target, work, factors, work.for_value, work.proposal)


@inlined
def log_prior(target: Target, work: Workspace, length: int) -> float:
    return call(work.prior_pass, (reference(target), reference(work), length))


@kernel
def fill_gradient(target: Target, work: Workspace, factors: int) -> float:
    """Put the log posterior's approximate gradient in ``work.gradient``. Returns the log prior."""
    length, parts = factor_start(target.layout, factors), work.stripe_gradients
    prior = log_prior(target, work, length)
    copy(work.proposal, work.rounded, length)
    for first in range(0, len(parts), len(work.rounded)):
        for entry in range(0, length, LANES):
            store(parts, first + entry, cast(0.0, parts))
    _tie_pass(target, work, factors, work.for_gradient, work.rounded)
    _answer_pass(target, work, factors, work.for_gradient, work.rounded)
    for first in range(0, len(parts), len(work.rounded)):
        for entry in range(0, length, LANES):
            add(work.gradient, entry, load(parts, first + entry))
    return prior
