"""Which moves a sweep makes, and the stages of warm-up."""

import math
from typing import NamedTuple

from jlsm.families.items import FAMILIES
from jlsm.sampler.state.problem import Problem, Target

# An unsupported log variance falls by about twice this during the fading stage.
_FADING = 1.5
_EAGER_JUMPS = 4
# From this many nodes on, variances move so slowly that a network needs moves of its own.
_LARGE = 500
_PLANTINGS = 20
# Warm-up stretches paths until the squared distance has this elasticity in their length. 1 would
# give the most distance for each gradient; a sweep has fixed costs as well.
_ELASTICITY = 0.4
# The traits' correlations follow products of scores, which paths of half a turn leave as they were.
_ELASTICITY_WITH_TRAITS = 0.65


class Schedule(NamedTuple):
    """How many times a sweep makes each move, on average.

    Hamiltonian steps adapt during the ``warmup`` sweeps, and with ``own_only`` move nothing but
    the items' own parameters. Jumps begin after ``settling`` sweeps. Only warm-up has
    ``plantings``, which do not leave the posterior unchanged.
    """

    warmup: int = 0
    settling: int = 0
    own_only: bool = False
    hamiltonian: float = 0.0
    strengths: float = 0.0
    item_scales: float = 0.0
    sociality: float = 0.0
    last_named: float = 0.0
    rotations: float = 0.0
    translations: float = 0.0
    rescalings: float = 0.0
    sharpenings: float = 0.0
    jumps: float = 0.0
    plantings: float = 0.0
    correlations: float = 0.0
    group_priors: float = 0.0
    group_means: float = 0.0
    group_turns: float = 0.0
    fourth_order: bool = False
    holds_similarity: bool = False
    elasticity: float = _ELASTICITY


def is_large(target: Target) -> bool:
    return bool(target.layout.roles) and target.layout.nodes >= _LARGE


def _learns_all_variances(target: Target) -> bool:
    in_items = target.factors.item.learned or not target.layout.open_predictors
    return target.learns_sociality and in_items and not target.layout.spikes


def default_schedule(problem: Problem, network_update: str, warmup: int) -> Schedule:
    gibbs = network_update == "gibbs"
    families = [FAMILIES[name] for name in {item.family for item in problem.items}]
    needs_steps = not gibbs or any(f.own_prior and not f.augment_draws_own for f in families)
    schedule = Schedule(warmup, min(100, warmup // 6), gibbs, float(needs_steps))
    schedule = schedule._replace(sociality=float(problem.target.learns_sociality))
    large = is_large(problem.target)
    schedule = schedule._replace(fourth_order=large or not problem.target.layout.roles)
    if problem.specification.learns_covariances:
        return schedule
    grouped = float(problem.target.layout.groups > 0)
    return schedule._replace(
        strengths=1.0,
        item_scales=float(problem.target.layout.item_scales > 0),
        elasticity=_ELASTICITY_WITH_TRAITS if problem.target.layout.traits else _ELASTICITY,
        correlations=float(problem.target.layout.traits > 1),
        group_priors=grouped,
        group_means=grouped * bool(problem.items),
        group_turns=grouped * bool(problem.target.layout.roles),
        last_named=float(problem.target.layout.caps > 0),
        # Factors with weights of their own cannot turn unseen.
        rotations=float(problem.target.layout.relations < 2),
        translations=0.5,
        rescalings=0.5 * problem.target.factors.tie.learned,
        sharpenings=(1.0 + large) * _learns_all_variances(problem.target),
        jumps=4.0 * (problem.specification.dimension is None),
    )


def stage(target: Target, schedule: Schedule, sweep: int) -> tuple[Target, Schedule, float]:
    """The target and the schedule of the next sweeps, and where they end.

    A trait that may enter the ties before the factors have grown can take a factor's place, and
    stay there. So for a third of warm-up similarities are zero, and more births are tried
    or, in a large network and with several relations, factors are planted.

    A position variance moves by about √(2/nodes) a sweep, so in a large network the surplus
    factors of a high start would take thousands of sweeps to fade. Until the middle of the rest of
    warm-up, a steeper prior therefore pulls down the variances that the data do not hold up.
    """
    plants = bool(schedule.jumps) and (is_large(target) or target.layout.relations > 1)
    held = schedule.warmup // 3 if target.layout.couplings or plants else 0
    first, last = max(schedule.settling, held), (held + schedule.warmup) // 2
    if sweep < first:
        settling = sweep < schedule.settling
        early = schedule._replace(
            holds_similarity=sweep < held,
            jumps=0.0 if settling else schedule.jumps * (1 if plants else _EAGER_JUMPS),
            plantings=_PLANTINGS / held if plants and sweep < held else 0.0,
        )
        return target, early, schedule.settling if settling else held
    if not schedule.jumps or sweep >= last:
        return target, schedule, math.inf
    tie, steeper = target.factors.tie, _FADING * target.layout.nodes / (last - first)
    if plants:
        # In a large network the pull could outweigh a real factor, which would not come back.
        return target._replace(factors=target.factors._replace(fading=steeper)), schedule, last
    mode = tie.scale / (tie.shape + steeper)
    tie = tie._replace(
        shape=tie.shape + steeper, log_constant=tie.log_constant + steeper * math.log(mode)
    )
    return target._replace(factors=target.factors._replace(tie=tie)), schedule, last
