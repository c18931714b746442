"""Moves along the directions that the likelihood cannot see, accepted on the prior alone."""

import math

import numpy as np

from jlsm.numerics.buffers import copy
from jlsm.numerics.compiling import addressable, inlined, kernel
from jlsm.numerics.lanes import LANES, load, store
from jlsm.sampler.density.log_posterior import log_prior
from jlsm.sampler.density.weights import factor_weight
from jlsm.sampler.density.workspace import Workspace
from jlsm.sampler.moves.variances import row_products
from jlsm.sampler.state.chain_state import State
from jlsm.sampler.state.layout import (
    GROUP_RATIO,
    LOADING_VARIANCE,
    POSITION_VARIANCE,
    factor_start,
    row_start,
)
from jlsm.sampler.state.packed_pairs import relation_at
from jlsm.sampler.state.problem import Target


@inlined
def _precision(values: np.ndarray, end: int, side: int) -> float:
    """Of one of the three parts that ``row_products`` tells apart, in the row that ends here."""
    variance = values[end + (LOADING_VARIANCE if side == 1 else POSITION_VARIANCE)]
    return 1 / (variance * values[end + GROUP_RATIO] if side == 2 else variance)


@addressable
def rotate(
    target: Target, state: State, work: Workspace, factors: int, rng: np.random.Generator
) -> None:
    """Turn each factor's positions and loadings in the plane it shares with a random other.

    Given the variances, the log prior of the angle is cosine · cos(2 angle) + sine · sin(2 angle).
    The Metropolis step is scaled by that wave's amplitude, which turning does not change.
    """
    layout, values = target.layout, state.values
    for factor in range(factors if factors > 1 else 0):
        first = factor_start(layout, factor)
        second = factor_start(layout, (factor + 1 + int(rng.random() * (factors - 1))) % factors)
        own = row_products(target, values, first, first)
        other = row_products(target, values, second, second)
        cross = row_products(target, values, first, second)
        cosine = sine = 0.0
        for side in range(3 if layout.groups and layout.open_predictors else 2):
            contrast = _precision(values, second + layout.stride, side)
            contrast -= _precision(values, first + layout.stride, side)
            cosine += contrast * (own[side] - other[side]) / 4
            sine += contrast * cross[side] / 2
        angle = rng.standard_normal() / (1 + cosine * cosine + sine * sine) ** 0.25
        if math.log(rng.random()) < cosine * (math.cos(2 * angle) - 1) + sine * math.sin(2 * angle):
            along, across = math.cos(angle), math.sin(angle)
            for column in range(0, layout.stride - LANES, LANES):
                x, y = load(values, first + column), load(values, second + column)
                store(values, first + column, x * along + y * across)
                store(values, second + column, y * along - x * across)


@addressable
def translate(
    target: Target, state: State, work: Workspace, factors: int, rng: np.random.Generator
) -> None:
    """Metropolis steps z → z + c, by factor, with intercepts − c·b and socialities − c·z − c²/2.

    Socialities move by the factor's weight in their relation, and a learned mean follows them. With
    no network, z may move along a covariate instead of the row of ones, and that covariate's
    effects make up for it. Ridges follow.
    """
    layout, values, proposal = target.layout, state.values, work.proposal
    length = len(target.precision)
    copy(target.precision, work.prior_precision, length)
    copy(values, proposal, length)
    current = log_prior(target, work, length)
    for factor in range(factors):
        choices = 1 if layout.roles else 1 + layout.covariates
        row = row_start(layout, layout.ones_row + int(rng.random() * choices))
        start = factor_start(layout, factor)
        variance = values[start + layout.stride + POSITION_VARIANCE]
        overlap = row_products(target, values, start, row)[0]
        size = row_products(target, values, row, row)[0]
        positions, loadings, _ = row_products(target, values, start, start)
        spread = max(positions - overlap * overlap / size, 0.0)
        spread *= values[layout.sociality_precision] if layout.roles else 0.0
        shift = 2 * rng.standard_normal() / math.sqrt(size / variance + spread + loadings)

        copy(values, proposal, length)
        for column in range(layout.first_predictor, layout.first_coupling):
            proposal[row + column] -= shift * values[start + column]
        for number in range(layout.relations):
            relation = relation_at(target.pairs, number)
            change = shift * factor_weight(layout, values, factor, number)
            for role in range(relation.first_role, relation.first_role + relation.roles):
                own = row_start(layout, role)
                for node in range(layout.nodes):
                    proposal[own + node] -= change * (values[start + node] + shift / 2)
            if target.learns_sociality:
                proposal[layout.sociality_mean + number] -= change * (overlap / size + shift / 2)
        proposed = log_prior(target, work, length)
        in_positions = -shift * (overlap + shift * size / 2) / variance
        if math.log(rng.random()) < proposed - current + in_positions:
            copy(proposal, values, length)
            for node in range(layout.nodes):
                values[start + node] += shift * values[row + node]
            current = proposed
    _slide(target, values, work, rng)


@kernel
def _slide(target: Target, values: np.ndarray, work: Workspace, rng: np.random.Generator) -> None:
    """An exact draw along each ridge, where three points fix the normal prior's parabola."""
    length = len(target.precision)
    copy(target.precision, work.prior_precision, length)
    for ridge in range(len(target.ridges)):
        behind = here = ahead = 0.0
        for distance in range(-1, 2):
            for entry in range(length):
                work.proposal[entry] = values[entry] + distance * target.ridges[ridge, entry]
            behind, here, ahead = here, ahead, log_prior(target, work, length)
        precision = 2 * here - behind - ahead
        step = (ahead - behind) / (2 * precision) + rng.standard_normal() / math.sqrt(precision)
        for entry in range(length):
            values[entry] += step * target.ridges[ridge, entry]
