"""A chain's working memory, and the addresses of the kernels that its problem needs."""

from typing import Any, NamedTuple

import numpy as np
from numba import typeof, types

from jlsm.families.items import FAMILIES
from jlsm.families.ties import ALL_FAMILIES
from jlsm.families.ties.marginal import kernel_address
from jlsm.numerics.lanes import LANES, padded
from jlsm.numerics.pointers import address_of, pointer_type
from jlsm.numerics.references import ReferenceType
from jlsm.sampler.density.answers import AnswerRoom, answer_pass
from jlsm.sampler.density.log_prior import prior_pass
from jlsm.sampler.density.products import BLOCK
from jlsm.sampler.density.ties import BUFFER_ROWS, TILE, StripeRoom, tie_stripe
from jlsm.sampler.state.packed_pairs import relations_in
from jlsm.sampler.state.problem import Target

# From this many pairs on, those of 2,000 nodes, a pass outlasts the cost of handing it to threads.
STRIPED_FROM = 1_999_000
STRIPES = 4


class Passes(NamedTuple):
    """The addresses of the likelihood's two passes in one precision, and their memory.

    ``tie_kernels`` has an address for each family of ties, and ``pair_buffer`` a row a stripe.
    ``whole`` is the vector with each group's means added to its members' scores.
    """

    tie_stripe: int
    answer_pass: int
    tie_kernels: np.ndarray
    pair_buffer: np.ndarray
    answers: AnswerRoom
    whole: np.ndarray


class BirthRoom(NamedTuple):
    """A newborn's positions, the parabolas that it grows along, and its loadings' running sums."""

    positions: np.ndarray
    prior_means: np.ndarray
    pair_buffer: np.ndarray
    weights: np.ndarray
    curvatures: np.ndarray
    nudged: np.ndarray
    pulls: np.ndarray
    informations: np.ndarray
    means: np.ndarray


class Workspace(NamedTuple):
    """Every move builds its candidate in ``proposal``. No buffer's content outlives a move.

    ``rounded`` is the proposal in single precision. The pairs are always summed in ``stripes``
    parts, each with its row of ``stripe_gradients``, so that the threads of a ``crew`` (an address,
    or zero) change no result. ``own_priors`` has an address for each family. ``group_ties`` has
    each stripe's log-likelihood of each group, from the last pass for a value.
    """

    for_value: Passes
    for_gradient: Passes
    prior_pass: int
    own_priors: np.ndarray
    stripes: int
    crew: int
    proposal: np.ndarray
    rounded: np.ndarray
    stripe_gradients: np.ndarray
    relation_pulls: np.ndarray
    group_ties: np.ndarray
    gradient: np.ndarray
    prior_precision: np.ndarray
    momentum: np.ndarray
    inverse_mass: np.ndarray
    midpoint: np.ndarray
    first_gradient: np.ndarray
    deviations: np.ndarray
    role_matrices: np.ndarray
    trait_scatter: np.ndarray
    trait_columns: np.ndarray
    node_gains: np.ndarray
    group_sums: np.ndarray
    birth: BirthRoom


def _zeros(size: int, precision: Any = np.float64) -> np.ndarray:
    """Zeros that start on a cache line, so that no vector straddles two."""
    padding = np.zeros(size + LANES, precision)
    skip = -padding.ctypes.data % 64 // padding.itemsize
    return padding[skip : skip + size]


def _passes(target: Target, capacity: int, precision: Any, stripes: int) -> Passes:
    layout, items = target.layout, target.items
    columns = layout.stride * padded(layout.rows(capacity)) if items.is_sparse else 0
    room = AnswerRoom(
        slots=_zeros(items.slot[-1] + BLOCK * layout.first_predictor, precision),
        columns=_zeros(columns, precision),
        column_gradient=_zeros(columns, precision),
        kernels=np.zeros(len(FAMILIES), np.int64),
    )
    element, whole = typeof(room.slots).dtype, types.intp
    for code in np.unique(items.family):
        room.kernels[code] = list(FAMILIES.values())[code].cells_address(element)
    numbers, singles, doubles = map(pointer_type, (element, types.float32, types.float64))
    ties = answers = 0
    if layout.roles:
        parts = [pointer_type(types.int64), singles, singles, numbers, doubles]
        shared = (typeof(layout), typeof(target.pairs), whole, numbers)
        ties = address_of(tie_stripe, *shared, types.NamedTuple(parts, StripeRoom), whole, whole)
    tie_kernels = np.zeros(len(ALL_FAMILIES), np.int64)
    for code in {relation.family for relation in relations_in(target.pairs) if relation.is_coded}:
        tie_kernels[code] = kernel_address(type(ALL_FAMILIES[code]).kernel, element)
    if layout.predictors:
        shared = (typeof(layout), typeof(items), whole, numbers)
        answers = address_of(answer_pass, *shared, singles, typeof(room), doubles, doubles)
    whole_scores = _zeros(layout.length(capacity) * bool(layout.groups), precision)
    buffer = _zeros(stripes * (BUFFER_ROWS * TILE + padded(layout.rows(capacity))), precision)
    return Passes(ties, answers, tie_kernels, buffer.reshape(stripes, -1), room, whole_scores)


def make_workspace(target: Target, capacity: int) -> Workspace:
    layout, items, length = target.layout, target.items, target.layout.length(capacity)
    stripes = STRIPES if layout.roles and target.pairs.size >= STRIPED_FROM else 1
    own_priors = np.zeros(len(FAMILIES), np.int64)
    for code in np.unique(items.family):
        own_priors[code] = list(FAMILIES.values())[code].own_prior_address
    birth = BirthRoom(
        _zeros(layout.first_predictor, np.float32),
        _zeros(layout.stride),
        _zeros(BUFFER_ROWS * layout.first_predictor * layout.relations, np.float32),
        np.zeros((layout.relations, layout.rows(capacity)), np.float32),
        _zeros(items.slot[-1], np.float32),
        _zeros(np.diff(items.slot).max(initial=0), np.float32),
        *np.zeros((3, layout.predictors)),
    )
    pulls = _zeros(stripes * length * (layout.relations > 1), np.float32)
    vectors = "proposal gradient prior_precision momentum inverse_mass midpoint first_gradient"
    work = Workspace(
        for_value=_passes(target, capacity, np.float64, stripes),
        for_gradient=_passes(target, capacity, np.float32, stripes),
        prior_pass=0,
        own_priors=own_priors,
        stripes=stripes,
        crew=0,
        rounded=_zeros(length, np.float32),
        stripe_gradients=_zeros((stripes + bool(layout.groups)) * length, np.float32),
        relation_pulls=pulls.reshape(stripes, len(pulls) // stripes),
        group_ties=np.zeros((stripes, max(layout.groups, 1))),
        role_matrices=np.zeros((2, layout.roles, layout.roles)),
        deviations=_zeros((layout.roles + layout.traits) * layout.first_predictor),
        trait_scatter=np.zeros((layout.traits, layout.traits)),
        trait_columns=np.zeros((2, layout.traits)),
        node_gains=np.zeros((2, layout.first_predictor * bool(layout.groups))),
        group_sums=np.zeros((2, layout.groups)),
        birth=birth,
        **{name: _zeros(length) for name in vectors.split()},
    )
    shared = (ReferenceType(typeof(target)), ReferenceType(typeof(work)))
    return work._replace(prior_pass=address_of(prior_pass, *shared, types.intp))
