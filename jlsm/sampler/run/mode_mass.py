"""The probability of the mode that a chain is in, by thermodynamic integration.

A log-likelihood cannot rank modes: a factor of the items spends more parameters than one of the
ties. So all factors are slowly shrunk until the data cannot see them, which ends in the same state
from every mode. The work that this takes is the log of the mode's mass, plus what is dissipated.
"""

from collections.abc import Iterator
from copy import deepcopy
from typing import NamedTuple

import numpy as np

from jlsm.sampler.density.workspace import make_workspace
from jlsm.sampler.moves.schedule import Schedule
from jlsm.sampler.moves.sweep import STATISTICS, prepare, run_sweeps
from jlsm.sampler.run.chain import Chain
from jlsm.sampler.state.chain_state import DIMENSION, SWEEP
from jlsm.sampler.state.parts import Parts
from jlsm.sampler.state.problem import Problem

# The strengths at the end, as a share of those that the data can detect.
_UNSEEN = 0.4
_BLOCKS = 40


class LogMass(NamedTuple):
    """Up to a constant that all modes share. The ``variance`` is the estimate's."""

    estimate: float
    variance: float


def sweeping(problem: Problem, schedule: Schedule, chain: Chain, count: int) -> Iterator[int]:
    """Change the chain in place, with a pause before each sweep of warm-up."""
    (state, rng), target = chain, problem.target
    work = make_workspace(target, state.counters[DIMENSION])
    sweep = prepare(target, state, work, schedule)
    no_room = np.zeros((0, 0), np.float32), np.zeros((0, len(STATISTICS)))
    for number in range(count):
        yield number
        run_sweeps(target, state, work, sweep, rng, state.counters[SWEEP] + 1, 1, *no_room)


def log_mass(problem: Problem, schedule: Schedule, chain: Chain, blocks_of: int) -> LogMass:
    """From 40 blocks of this many sweeps. The model must have no traits, and no groups."""
    chain = Chain(deepcopy(chain.state), deepcopy(chain.rng).spawn(1)[0])
    layout, prior = problem.target.layout, problem.target.factors
    parts = Parts(layout, chain.state.values)
    variances = parts.position_variance, parts.loading_variance
    last = _UNSEEN * prior.tie.detectable if prior.tie.learned else 1.0
    ends = last, _UNSEEN * prior.item.detectable / last if prior.item.learned else variances[1]
    work = np.zeros(_BLOCKS * blocks_of)
    shrinks = [(end / now) ** (1 / len(work)) for end, now in zip(ends, variances, strict=True)]
    weights = 1.0, parts.item_precision if layout.item_scales else 1.0
    sides = list(zip((parts.position, parts.loading), weights, variances, shrinks, strict=True))
    held = schedule._replace(strengths=0.0, rescalings=0.0, sharpenings=0.0)
    for step in sweeping(problem, held, chain, len(work)):
        for entries, weight, variance, shrink in sides:
            squares = np.vecdot(entries * weight, entries) / variance
            work[step] += (squares * (1 / shrink - 1) + entries.shape[1] * np.log(shrink)).sum() / 2
            variance *= shrink
    # Second differences leave out the work's smooth course.
    noise = (np.diff(work.reshape(_BLOCKS, -1).sum(axis=1), 2) ** 2).mean() / 6 * _BLOCKS
    return LogMass(work.sum() - noise / 2, noise)
