"""Warm-up at a fixed dimension: look for the modes, and leave those of negligible probability.

With fewer factors than the data hold, a chain keeps some and cannot trade them for others. One
that explores grows spare factors, among which it can turn, and then drops the weakest. A chain in
a mode that may be about as probable as the best stays there, for the verdict to report.
"""

from collections.abc import Callable, Iterable, Sequence
from copy import deepcopy
from typing import Any

import numpy as np
from joblib import delayed

from jlsm.sampler.moves.schedule import Schedule
from jlsm.sampler.run.chain import Chain, advance
from jlsm.sampler.run.mode_mass import LogMass, log_mass, sweeping
from jlsm.sampler.run.plan import SHORTEST_WARMUP, Plan, budget
from jlsm.sampler.state.chain_state import DIMENSION, SWEEP, first_state, with_capacity
from jlsm.sampler.state.parts import Parts, rows_of
from jlsm.sampler.state.problem import Problem

_SPARE_FACTORS, _GROWING, _SETTLING = 3, 80, 40
_WATCHED_SWEEPS, _WATCHED_EVERY, _WATCHED_COLUMNS = 150, 3, 100
# Chains disagree if their means of some product spread by this many of their own deviations.
_APART = 2.0
# Each round weighs the modes more slowly, and so tells closer ones apart.
_BLOCK_SWEEPS = (12, 25, 50)
# A mode is left if its log mass is surely this far behind. The search ends if all seem this near.
_NEGLIGIBLE, _NEAR = 4.0, 10.0
_LEAST_BUDGET = 10_000


def search_sweep(problem: Problem, plan: Plan) -> int | None:
    """When the search is due, if this run has one."""
    layout = problem.target.layout
    applies = problem.specification.dimension and not (layout.traits or layout.groups)
    affordable = plan.warmup >= SHORTEST_WARMUP and budget(problem, "hmc") >= _LEAST_BUDGET
    compared = plan.network_update == "hmc" and len(plan.start_dimension) > 1
    return plan.warmup // 2 if applies and affordable and compared else None


def _explored(problem: Problem, schedule: Schedule, chain: Chain) -> Chain:
    layout, prior = problem.target.layout, problem.target.factors
    dimension = chain.state.counters[DIMENSION]
    state = with_capacity(layout, chain.state, dimension + _SPARE_FACTORS)
    spare = first_state(problem, _SPARE_FACTORS, chain.rng).values
    state.values[layout.length(dimension) :] = spare[layout.length(0) :]
    state.counters[DIMENSION] += _SPARE_FACTORS
    chain = Chain(state, chain.rng)
    for sweeps in (_GROWING, *[_SETTLING] * (_SPARE_FACTORS - 1)):
        chain.state.log_likelihood[:] = np.nan
        chain, _ = advance(problem, schedule, None, chain, chain.state.counters[SWEEP] + sweeps, 1)
        parts, rows = Parts(layout, chain.state.values), rows_of(layout, chain.state.values)
        size = np.hypot(
            parts.position_variance / prior.tie.detectable * prior.tie.learned,
            parts.position_variance
            * parts.loading_variance
            / prior.item.detectable
            * bool(layout.predictors),
        )
        # Strength is a rough guide to worth, and a little chance varies the search.
        weakest = np.argmin(size * chain.rng.lognormal(0, 0.2, len(size)))
        rows[layout.first_factor + weakest] = rows[-1]
        chain.state.counters[DIMENSION] -= 1
    chain.state.log_likelihood[:] = np.nan
    return advance(problem, schedule, None, chain, chain.state.counters[SWEEP] + _GROWING, 1)[0]


def _watched(
    problem: Problem, schedule: Schedule, chain: Chain, explores: bool
) -> tuple[Chain, np.ndarray, np.ndarray]:
    """The chain after a while, and the means and variances of what factors add to predictors."""
    chain = _explored(problem, schedule, deepcopy(chain)) if explores else deepcopy(chain)
    parts, products = Parts(problem.target.layout, chain.state.values), []
    nodes, predictors = (
        side[:, :: side.shape[1] // _WATCHED_COLUMNS + 1]
        for side in (parts.position, parts.loading)
    )
    for step in sweeping(problem, schedule, chain, _WATCHED_SWEEPS):
        if step % _WATCHED_EVERY == 0:
            partners = [nodes] * bool(problem.target.layout.roles) + [predictors]
            products.append((nodes.T - nodes.mean(axis=1)) @ np.hstack(partners))
    return chain, np.mean(products, axis=0), np.var(products, axis=0)


def negligible(masses: Sequence[LogMass]) -> np.ndarray:
    """Beyond the estimates' noise, and the error in what they allow for dissipation."""
    estimate, variance = np.array(masses).T
    variance = variance + variance[estimate.argmax()]
    return estimate.max() - estimate > _NEGLIGIBLE + 2.5 * np.sqrt(variance) + variance / 10


def search_modes(
    problem: Problem,
    usual: Schedule,
    given: Sequence[Chain],
    parallel: Callable[[Iterable[Any]], list],
    has_time: Callable[[], bool],
) -> tuple[Chain, ...]:
    """The chains after the search, which counts as a quarter of warm-up however long it takes."""
    schedule, counters = usual._replace(warmup=2**40), given[0].state.counters.copy()
    chains, explores = list(given), np.arange(len(given)) % 2 == 1
    for block_sweeps in _BLOCK_SWEEPS:
        tasks = zip(chains, explores, strict=True)
        watched = parallel(delayed(_watched)(problem, schedule, *task) for task in tasks)
        chains, means, variances = map(list, zip(*watched, strict=True))
        if (np.var(means, axis=0, ddof=1) <= _APART**2 * np.mean(variances, axis=0)).all():
            break
        masses = parallel(delayed(log_mass)(problem, schedule, c, block_sweeps) for c in chains)
        estimates, explores = np.array(masses)[:, 0], negligible(masses)
        best = chains[estimates.argmax()].state
        for number in np.flatnonzero(explores):
            chains[number] = Chain(deepcopy(best), chains[number].rng)
        if np.ptp(estimates) < _NEAR or not has_time():
            break
    counters[SWEEP] += min(usual.warmup // 4, SHORTEST_WARMUP)
    for chain in chains:
        chain.state.counters[:] = counters
    return tuple(chains)
