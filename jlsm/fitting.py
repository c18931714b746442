"""Check the arguments of a run, then start, resume or extend it."""

import warnings
from collections.abc import Callable
from dataclasses import replace
from numbers import Integral, Real
from typing import Any

import numpy as np
from pandas.api.types import is_list_like

from jlsm.core.arguments import require_whole
from jlsm.core.dataset import Dataset
from jlsm.core.draws import Draws, Run
from jlsm.core.specification import Specification
from jlsm.io.checkpoint import Checkpoint
from jlsm.posterior.diagnostics.stopping import reason_to_stop
from jlsm.sampler.gibbs.update import refuse_unless_conjugate
from jlsm.sampler.run.plan import START_DIMENSIONS, budget, make_plan, overtime, require_room
from jlsm.sampler.run.progress import Progress
from jlsm.sampler.run.record import Record
from jlsm.sampler.run.runner import FEWEST_KEPT, Runner
from jlsm.sampler.state.problem import Problem

MOST_DIMENSIONS = 200


class ConvergenceWarning(UserWarning):
    """A run stopped before its chains had converged."""


def whole_or_auto(name: str, value: Any, least: int, most: float = np.inf) -> int | None:
    """None for "auto"."""
    if isinstance(value, str) and value == "auto":
        return None
    try:
        require_whole(name, value, least, most)
    except ValueError as error:
        raise ValueError(str(error).replace("must be", 'must be "auto" or')) from None
    return int(value)


def _start_dimensions(problem: Problem, chains: int, given: Any) -> tuple[int, ...]:
    if problem.specification.dimension is not None:
        if given is not None:
            raise ValueError(
                'start_dimension needs dimension="auto", and a network or items outside the '
                "traits to infer it from. Leave it out."
            )
        given = problem.specification.dimension
    starts = START_DIMENSIONS if given is None else list(given) if is_list_like(given) else [given]
    if given is not None and not 1 <= len(starts) <= chains:
        raise ValueError(f"start_dimension needs from 1 to {chains} values, one for each chain.")
    for start in starts:
        require_whole("start_dimension", start, 0, MOST_DIMENSIONS)
    return tuple(int(starts[chain % len(starts)]) for chain in range(chains))


def begin(
    dataset: Dataset, asked: Specification, problem: Problem, **options: Any
) -> tuple[Progress, Checkpoint | None]:
    """``options`` are the arguments of ``JLSM.fit`` that fix the draws, and ``checkpoint``."""
    chains, update, seed = options["chains"], options["network_update"], options["seed"]
    require_whole("chains", chains, 1, 1000)
    if update not in ("hmc", "gibbs"):
        raise ValueError(f'network_update must be "hmc" or "gibbs", not {update!r}.')
    if update == "gibbs" or asked.learns_covariances:
        update = "gibbs"
        refuse_unless_conjugate(problem)
    starts = _start_dimensions(problem, chains, options["start_dimension"])
    if isinstance(seed, np.random.Generator | np.random.SeedSequence | None):
        seed = np.random.default_rng(seed).integers(2**63)
    require_whole("seed", seed, 0)
    warmup = whole_or_auto("warmup", options["warmup"], 0)
    draws = whole_or_auto("draws", options["draws"], FEWEST_KEPT)
    progress = Progress.begin(problem, make_plan(problem, starts, update, int(seed), warmup, draws))
    if options["checkpoint"] is None:
        return progress, None
    file = Checkpoint(options["checkpoint"], dataset, asked, problem)
    return file.read(progress, any_seed=options["seed"] is None), file


def extended(problem: Problem, draws: Draws, run: Run, more: int | str) -> Progress:
    """The progress of a finished run, with a plan for more draws."""
    progress = Progress.resume(problem, run.continuation, Record(draws, run.statistics))
    plan, count = progress.plan, whole_or_auto("draws", more, 1)
    done = progress.sweep - plan.warmup
    if count is None:
        sweeps = done + progress.detours + budget(problem, plan.network_update)
        plan = replace(
            plan, automatic=True, most_draws=max(progress.room_for_draws(problem), progress.kept)
        )
    else:
        require_room(problem, len(progress.chains), progress.kept + count)
        sweeps = done + count * progress.thinning
        plan = replace(plan, automatic=False, growing_warmup=False, most_draws=sweeps)
    return replace(progress, plan=replace(plan, sweeps=sweeps))


def run_chains(
    dataset: Dataset,
    problem: Problem,
    progress: Progress,
    checkpoint: Checkpoint | None,
    make_fit: Callable[[Draws, Run], Any],
    owner: Any,
    n_jobs: int | None,
    max_time: float | None,
    shown: bool,
) -> Any:
    """The fit. After Ctrl-C, which is raised again, ``owner.partial_fit`` has the draws so far."""
    if n_jobs is not None and not (isinstance(n_jobs, Integral) and n_jobs):
        raise ValueError(f"n_jobs must be a count of cores, or -1 for all, not {n_jobs!r}.")
    if max_time is not None and not (isinstance(max_time, Real) and max_time > 0):
        raise ValueError(f"max_time must be a positive number of seconds, not {max_time!r}.")

    update, allowed = progress.plan.network_update, progress.plan.sweeps
    limit, is_extension = 1 + overtime(problem, update) / allowed, allowed > budget(problem, update)

    def judge(draws: Draws, run: Run, spent: float) -> str | None:
        return reason_to_stop(
            dataset, problem.specification, draws, run, spent, limit, is_extension
        )

    runner = Runner(problem, progress, judge, checkpoint.write if checkpoint else None)
    owner.partial_fit = None
    try:
        fit = make_fit(*runner.run(n_jobs, max_time, shown))
    except KeyboardInterrupt as interrupt:
        if runner.progress.kept >= FEWEST_KEPT:
            owner.partial_fit = make_fit(*runner.progress.result(problem, "interrupted"))
            interrupt.add_note("The draws so far are in .partial_fit; its extend() goes on.")
        raise
    if not fit.converged:
        advice = ["fit.extend() samples on."] * fit.verdict.is_mendable
        message = " ".join(["The chains have not converged.", *fit.verdict.problems, *advice])
        warnings.warn(message, ConvergenceWarning, stacklevel=3)
    return fit
