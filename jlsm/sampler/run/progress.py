"""A run between two rounds: all that is needed to report it, to save it or to go on."""

import json
from copy import deepcopy
from dataclasses import asdict, dataclass, replace

import numpy as np

from jlsm.core.draws import Draws, Run
from jlsm.sampler.moves.boost import is_slow, with_boost
from jlsm.sampler.moves.schedule import is_large
from jlsm.sampler.run.chain import Chain
from jlsm.sampler.run.plan import Plan, budget, draws_that_fit
from jlsm.sampler.run.record import Record, gather
from jlsm.sampler.state.chain_state import (
    BOOST_EDGE,
    BOOST_HEIGHT,
    DETOURS,
    DIMENSION,
    HIGHEST,
    LOWEST,
    SWEEP,
    first_state,
)
from jlsm.sampler.state.continuation import name_states, restore_states
from jlsm.sampler.state.problem import Problem
from jlsm.sampler.state.unpacking import orient_traits

# A run of detours cannot be cut short, and can last a thousand sweeps.
_BUDGET_FOR_DETOURS = 30_000


@dataclass(frozen=True)
class Progress:
    """``seconds`` are those of warm-up and of sampling; ``records`` has each chain's pieces."""

    plan: Plan
    chains: tuple[Chain, ...]
    records: tuple[tuple[Record, ...], ...]
    thinning: int = 1
    seconds: tuple[float, float] = (0.0, 0.0)

    @classmethod
    def begin(cls, problem: Problem, plan: Plan) -> Progress:
        streams = np.random.default_rng(plan.seed).spawn(len(plan.start_dimension))
        starts = zip(plan.start_dimension, streams, strict=True)
        chains = tuple(
            Chain(first_state(problem, dimension, rng), rng) for dimension, rng in starts
        )
        return cls(plan, chains, ((),) * len(chains))

    @property
    def sweep(self) -> int:
        return int(self.chains[0].state.counters[SWEEP])

    @property
    def detours(self) -> int:
        """The chains' mean count."""
        return int(np.mean([chain.state.counters[DETOURS] for chain in self.chains]))

    @property
    def kept(self) -> int:
        return sum(len(record.draws.dimension) for record in self.records[0])

    def room_for_draws(self, problem: Problem) -> int:
        """How many draws a chain may keep, if the dimension stays near where it is."""
        dimension = max(int(chain.state.counters[DIMENSION]) for chain in self.chains)
        return draws_that_fit(problem, len(self.chains), dimension + 2)

    def boosted_if_slow(self, problem: Problem, dimension: np.ndarray) -> Progress:
        """With a boost of weak factors from here on, if these draws of K call for one."""
        target = problem.target
        too_large = is_large(target) or budget(problem, "hmc") < _BUDGET_FOR_DETOURS
        barred = too_large or target.layout.spikes or self.plan.network_update == "gibbs"
        if self.chains[0].state.tuning[BOOST_HEIGHT]:
            return self._with_one_edge()
        if barred or not is_slow(dimension, self.thinning):
            return self
        usual = round(dimension.mean())
        chains = tuple(Chain(with_boost(target.factors, s, usual), rng) for s, rng in self.chains)
        return replace(self, chains=chains)

    def _with_one_edge(self) -> Progress:
        """What one chain learns is noisy, and would leave some with thrice the work of others."""
        chains = deepcopy(self.chains)
        edge = np.median([chain.state.tuning[BOOST_EDGE] for chain in chains])
        for chain in chains:
            chain.state.tuning[BOOST_EDGE] = edge
        return replace(self, chains=chains)

    def thinned_for(self, sweep: int) -> Progress:
        """Drop the draws that would be too early or too many once this sweep is reached."""
        plan, thinning = self.plan, self.thinning
        first = max(plan.warmup, sweep // 16 if plan.growing_warmup else 0)
        while (sweep - first) // thinning > plan.most_draws:
            thinning *= 2

        def keep(record: Record) -> Record:
            sweeps = record.statistics["sweep"]
            kept = (sweeps > first) & ((sweeps - plan.warmup) % thinning == 0)
            return record if kept.all() else record.at(kept)

        records = tuple(tuple(map(keep, chain)) for chain in self.records)
        return replace(self, records=records, thinning=thinning)

    def result(self, problem: Problem, stopped: str) -> tuple[Draws, Run]:
        draws, statistics = gather(self.records)
        orient_traits(problem, draws)
        statistics["diverging"] = statistics["diverging"].astype(bool)
        statistics["n_steps"] = statistics["n_steps"].astype(np.int64)
        warmup = max(int(statistics["sweep"][0, 0]) - self.thinning, self.plan.warmup)
        reached = np.array([chain.state.counters[[LOWEST, HIGHEST]] for chain in self.chains])
        return draws, Run(
            statistics,
            self.plan.start_dimension,
            (int(reached.min()), int(reached.max())),
            self.plan.network_update,
            self.plan.seed,
            warmup,
            self.sweep - warmup,
            self.thinning,
            *self.seconds,
            stopped,
            continuation=self.continuation(problem),
        )

    def continuation(self, problem: Problem) -> dict[str, np.ndarray]:
        """Everything but the draws, as plain arrays."""
        settings = {
            "plan": asdict(self.plan),
            "thinning": self.thinning,
            "seconds": self.seconds,
            "streams": [chain.rng.bit_generator.state for chain in self.chains],
        }
        arrays = name_states(problem.target.layout, [chain.state for chain in self.chains])
        return arrays | {"settings": np.frombuffer(json.dumps(settings).encode(), np.uint8)}

    @classmethod
    def resume(
        cls, problem: Problem, continuation: dict[str, np.ndarray], record: Record | None
    ) -> Progress:
        settings = json.loads(continuation["settings"].tobytes())
        chains = []
        for state, stream in zip(
            restore_states(problem, continuation), settings["streams"], strict=True
        ):
            rng = np.random.default_rng(0)
            rng.bit_generator.state = stream
            chains.append(Chain(state, rng))
        plan = settings["plan"] | {"start_dimension": tuple(settings["plan"]["start_dimension"])}
        records = tuple((record.at(number),) if record else () for number in range(len(chains)))
        seconds = tuple(settings["seconds"])
        return cls(Plan(**plan), tuple(chains), records, settings["thinning"], seconds)
