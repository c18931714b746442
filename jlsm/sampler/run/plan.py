"""How long chains run, where they start, and how many of their draws are kept."""

from dataclasses import dataclass

from jlsm.core.memory import require_memory
from jlsm.sampler.moves.schedule import is_large
from jlsm.sampler.state.problem import Problem

START_DIMENSIONS = (0, 15, 4, 9)
# The automatic budget is this many visits to a pair or an answer for each chain, within limits.
BUDGET_VISITS, FEWEST_SWEEPS, MOST_SWEEPS = 5e9, 1000, 500_000
GIBBS_COST, OVERTIME = 10, 7
SHORTEST_WARMUP, LONGEST_WARMUP = 300, 2000
# Traits start from their items, and more births are tried beside them.
WARMUP_WITH_TRAITS = 900
# Automatic runs thin their draws to stay within both of these.
MOST_DRAWS, MOST_BYTES, FEWEST_DRAWS = 1500, 500e6, 20
# With fewer, even independent draws often fail on R-hat, so these may take twice the memory.
DRAWS_FOR_R_HAT = 540
# Checks come closer together once they cost little beside the sweeps.
_FIRST_CHECK, _EARLY_GROWTH, _LATE_FROM, _LATE_GROWTH = 250, 1.4, 2000, 1.2


@dataclass(frozen=True)
class Plan:
    """``sweeps`` follow ``warmup``. If ``automatic``, they are a budget that checks may cut short,
    and that detours count against.

    With ``growing_warmup``, a long run also drops the first sixteenth of its sweeps.
    """

    start_dimension: tuple[int, ...]
    network_update: str
    seed: int
    warmup: int
    sweeps: int
    automatic: bool
    growing_warmup: bool
    most_draws: int


def _affordable_sweeps(problem: Problem, network_update: str) -> int:
    layout = problem.target.layout
    pairs = layout.roles * problem.target.pairs.size // max(layout.relations, 1)
    visits = (pairs + problem.target.items.node_start[-1] + 2000) * (
        GIBBS_COST if network_update == "gibbs" else 1
    )
    return int(min(round(BUDGET_VISITS / visits, -2), MOST_SWEEPS))


def budget(problem: Problem, network_update: str) -> int:
    return max(_affordable_sweeps(problem, network_update), FEWEST_SWEEPS)


def overtime(problem: Problem, network_update: str) -> int:
    """The sweeps beyond its budget that a run may take, while it looks set to converge in them."""
    return OVERTIME * _affordable_sweeps(problem, network_update)


def draw_bytes(problem: Problem, chains: int, likely_dimension: int = 10) -> int:
    """Roughly, the memory that one draw of every chain takes."""
    fixed = problem.specification.dimension
    return 4 * chains * problem.target.layout.length(likely_dimension if fixed is None else fixed)


def draws_that_fit(problem: Problem, chains: int, likely_dimension: int = 10) -> int:
    fitting = int(MOST_BYTES / draw_bytes(problem, chains, likely_dimension))
    if 2 * fitting >= DRAWS_FOR_R_HAT:
        fitting = max(fitting, DRAWS_FOR_R_HAT)
    return min(max(fitting, FEWEST_DRAWS), MOST_DRAWS)


def require_room(problem: Problem, chains: int, draws: int) -> None:
    way_out = 'Ask for fewer draws, or for draws="auto", which thins them.'
    require_memory(2 * draws * draw_bytes(problem, chains), f"{draws:,} draws a chain", way_out)


def require_gibbs_room(problem: Problem, chains_at_once: int) -> None:
    """The update's n × n arrays: two that the chains share, and four for each that is running."""
    layout = problem.target.layout
    require_memory(
        8 * (2 + 4 * chains_at_once) * layout.roles * layout.nodes**2,
        f"The Gibbs update of {layout.nodes:,} nodes",
        'Use network_update="hmc", with priors other than the Normal-Wishart, or a lower n_jobs.',
    )


def make_plan(
    problem: Problem,
    start_dimension: tuple[int, ...],
    network_update: str,
    seed: int,
    warmup: int | None,
    draws: int | None,
) -> Plan:
    """None asks for the automatic choice."""
    allowed, chains = budget(problem, network_update), len(start_dimension)
    most_draws = draws or draws_that_fit(problem, chains)
    require_room(problem, chains, most_draws)
    usual_warmup = min(max(allowed // 60, SHORTEST_WARMUP), LONGEST_WARMUP)
    if problem.target.layout.traits:
        has_factors = problem.specification.dimension != 0
        usual_warmup = min(usual_warmup, WARMUP_WITH_TRAITS if has_factors else SHORTEST_WARMUP)
    if problem.specification.dimension is None and is_large(problem.target):
        to_fade = min(problem.target.layout.nodes // 2, allowed // 8, LONGEST_WARMUP)
        usual_warmup = max(usual_warmup, to_fade)
    return Plan(
        start_dimension,
        network_update,
        seed,
        warmup=usual_warmup if warmup is None else warmup,
        sweeps=draws or allowed,
        automatic=draws is None,
        growing_warmup=draws is None and warmup is None,
        most_draws=most_draws,
    )


def next_check(plan: Plan, sweep: int) -> int:
    """The first sweep beyond this one at which the run may stop, or must thin its draws."""
    if sweep < plan.warmup:
        return plan.warmup
    check = min(_FIRST_CHECK, plan.most_draws) if plan.automatic else plan.sweeps
    while plan.warmup + check <= sweep:
        check = int(check * (_EARLY_GROWTH if check < _LATE_FROM else _LATE_GROWTH)) + 1
    in_overtime = sweep >= plan.warmup + plan.sweeps and plan.automatic
    return plan.warmup + (check if in_overtime else min(check, plan.sweeps))
