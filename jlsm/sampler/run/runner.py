"""Run all chains side by side, in short rounds, until there is a reason to stop.

Only the sweeps at which checks fall affect the draws. The length of a round follows the clock, so
that progress shows and Ctrl-C is heard.
"""

import sys
import time
import warnings
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import joblib
import tqdm

from jlsm.core.draws import Draws, Run
from jlsm.sampler.gibbs.update import Gibbs
from jlsm.sampler.moves.schedule import default_schedule
from jlsm.sampler.run.chain import advance
from jlsm.sampler.run.mode_search import search_modes, search_sweep
from jlsm.sampler.run.plan import next_check, require_gibbs_room
from jlsm.sampler.run.progress import Progress
from jlsm.sampler.state.chain_state import DIMENSION
from jlsm.sampler.state.problem import Problem

ROUND_SECONDS = 0.5
# Detours come in runs, so in shorter rounds most cores would wait for one chain.
_ROUND_WITH_DETOURS = 500
# R-hat needs this many draws of a chain.
FEWEST_KEPT = 4


def _is_watched(stream: Any) -> bool:
    """Whether this is a terminal or a notebook, and not a pipe, a file or nothing at all."""
    if any(kind.__module__.startswith("ipykernel") for kind in type(stream).__mro__):
        return True
    try:
        return stream.isatty()
    except AttributeError, ValueError:
        return False


def _bar(total: int, initial: int, shown: bool) -> Any:
    with warnings.catch_warnings():
        # Without widgets, a notebook gets the text bar and needs no warning about it.
        warnings.simplefilter("ignore", tqdm.TqdmWarning)
        from tqdm.auto import tqdm as bar
    # Any explicit value would override TQDM_DISABLE.
    hiding: dict[str, Any] = {} if shown and _is_watched(sys.stderr) else {"disable": True}
    return bar(total=total, initial=initial, desc="Compiling", unit=" sweeps", **hiding)


class Runner:
    """``progress`` is replaced whole after each round, so an interrupt finds it consistent.

    At each check ``judge`` is told the share of the budget spent, and may give a reason to stop.
    ``keep`` is offered the progress after each round, and told when that is the last.
    """

    def __init__(
        self,
        problem: Problem,
        progress: Progress,
        judge: Callable[[Draws, Run, float], str | None],
        keep: Callable[[Progress, bool], None] | None = None,
    ) -> None:
        self.problem, self.progress = problem, progress
        self.judge, self.keep = judge, keep
        self.gibbs: Gibbs | None = None

    def run(self, n_jobs: int | None, max_time: float | None, shown: bool) -> tuple[Draws, Run]:
        # Asked with a preference, joblib reports one job even where the user configured none.
        jobs = n_jobs or joblib.parallel.get_active_backend()[1] or -1
        backend, _ = joblib.parallel.get_active_backend(prefer="threads")
        in_threads = getattr(backend, "uses_threads", False)
        threads = joblib.effective_n_jobs(jobs) // len(self.progress.chains) if in_threads else 1
        plan = self.progress.plan
        if plan.network_update == "gibbs":
            at_once = min(joblib.effective_n_jobs(jobs), len(self.progress.chains))
            require_gibbs_room(self.problem, at_once if in_threads else 1)
            self.gibbs = Gibbs(self.problem)
        try:
            with (
                joblib.Parallel(jobs, prefer="threads", batch_size=1) as parallel,
                _bar(plan.warmup + plan.sweeps, self.progress.sweep, shown) as bar,
            ):
                return self._rounds(parallel, threads, max_time or float("inf"), bar)
        finally:
            if self.keep and self.progress.sweep:
                self.keep(self.progress, True)

    def _rounds(
        self, parallel: joblib.Parallel, threads: int, max_time: float, bar: Any
    ) -> tuple[Draws, Run]:
        size, began = 1, None
        while True:
            if self.keep:
                self.keep(self.progress, False)
            sweep, plan = self.progress.sweep, self.progress.plan
            elapsed = time.monotonic() - began if began else 0.0
            result = self._reason_to_stop(elapsed > max_time)
            if result:
                bar.total = bar.n
                bar.set_description("Converged" if result[1].stopped == "converged" else "Stopped")
                return result
            if sweep < plan.warmup and elapsed > max_time / 2:
                plan = replace(plan, warmup=sweep)
            if sweep == plan.warmup and plan.automatic:
                plan = replace(plan, most_draws=self.progress.room_for_draws(self.problem))
            self.progress = replace(self.progress, plan=plan)
            check, search = next_check(plan, sweep), search_sweep(self.problem, plan)
            if sweep == search:
                self._search(parallel, max_time / 2 - elapsed)
                continue
            until = min(sweep + size, search if search and sweep < search else check)
            seconds = self._round(parallel, threads, until, check, timed=began is not None)
            speed = (until - sweep) / seconds
            size = max(1, min(8 * size, int(speed * ROUND_SECONDS)))
            if self.progress.detours:
                in_time = speed * (max_time - elapsed - seconds) / 4
                size = int(max(size, min(_ROUND_WITH_DETOURS, in_time)))
            # The first round's time went into compiling.
            began = began or time.monotonic()
            dimensions = (str(chain.state.counters[DIMENSION]) for chain in self.progress.chains)
            bar.set_description("Warming up" if until < plan.warmup else "Sampling", refresh=False)
            bar.set_postfix_str("K = " + " ".join(dimensions), refresh=False)
            made = until + self.progress.detours
            bar.total = max(bar.total, made)
            bar.update(made - bar.n)

    def _search(self, parallel: joblib.Parallel, seconds_left: float) -> None:
        progress, began = self.progress, time.monotonic()
        schedule = default_schedule(self.problem, "hmc", progress.plan.warmup)

        def has_time() -> bool:
            # One more round at most doubles the time.
            return 2 * (time.monotonic() - began) < seconds_left

        chains = search_modes(self.problem, schedule, progress.chains, parallel, has_time)
        seconds = (progress.seconds[0] + time.monotonic() - began, progress.seconds[1])
        self.progress = replace(progress, chains=chains, seconds=seconds)

    def _round(
        self, parallel: joblib.Parallel, threads: int, until: int, check: int, timed: bool
    ) -> float:
        progress = self.progress = self.progress.thinned_for(check)
        plan, began = progress.plan, time.monotonic()
        schedule = default_schedule(self.problem, plan.network_update, plan.warmup)
        tasks = [
            joblib.delayed(advance)(
                self.problem, schedule, self.gibbs, chain, until, progress.thinning, threads
            )
            for chain in progress.chains
        ]
        results = parallel(tasks)
        seconds, spent = time.monotonic() - began + 1e-9, list(progress.seconds)
        spent[until > plan.warmup] += seconds * timed
        self.progress = replace(
            progress,
            chains=tuple(chain for chain, _ in results),
            records=tuple(
                (*old, *new[1]) for old, new in zip(progress.records, results, strict=True)
            ),
            seconds=(spent[0], spent[1]),
        )
        return seconds

    def _reason_to_stop(self, out_of_time: bool) -> tuple[Draws, Run] | None:
        progress, plan = self.progress, self.progress.plan
        at_check = (
            progress.sweep > plan.warmup and next_check(plan, progress.sweep - 1) == progress.sweep
        )
        if at_check and plan.automatic:
            draws, run = progress.result(self.problem, "converged")
            spent = (progress.sweep - plan.warmup + progress.detours) / plan.sweeps
            if stopped := self.judge(draws, run, spent):
                return draws, replace(run, stopped=stopped)
            self.progress = progress.boosted_if_slow(self.problem, draws.dimension)
        if progress.sweep >= plan.warmup + plan.sweeps and not plan.automatic:
            return progress.result(self.problem, "draws")
        if out_of_time and progress.kept >= FEWEST_KEPT:
            return progress.result(self.problem, "max_time")
        return None
