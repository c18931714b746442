"""Chains whose groups start in frames of their own must find the one that the items give."""

from copy import deepcopy

import numpy as np

from jlsm import simulate
from jlsm.core.specification import Specification
from jlsm.sampler.moves.schedule import default_schedule
from jlsm.sampler.run.chain import Chain, advance
from jlsm.sampler.run.record import gather
from jlsm.sampler.state.chain_state import first_state
from jlsm.sampler.state.parts import Parts
from jlsm.sampler.state.problem import build_problem

GROUPS, SIZE, FACTORS, WARMUP = 12, 60, 2, 300


def test_chains_agree_after_their_groups_are_reflected_at_random():
    made = simulate(GROUPS * SIZE, 4, FACTORS, groups=GROUPS, sociality=(-0.2, 0.2), seed=1)
    problem, rng = (
        build_problem(made.model().dataset, Specification(FACTORS)),
        np.random.default_rng(1),
    )
    schedule = default_schedule(problem, "hmc", WARMUP)
    settled, _ = advance(
        problem, schedule, None, Chain(first_state(problem, FACTORS, rng), rng), WARMUP, 1
    )

    def mean_fit(reflected, **changes):
        chain = Chain(deepcopy(settled.state), rng.spawn(1)[0])
        if reflected:
            signs = rng.choice([-1, 1], (FACTORS, GROUPS))
            Parts(problem.target.layout, chain.state.values).position *= signs.repeat(SIZE, axis=1)
            chain.state.log_likelihood[:] = np.nan
        _, records = advance(problem, schedule._replace(**changes), None, chain, WARMUP + 400, 1)
        fit = gather([records]).statistics["total_log_likelihood"][0, 200:]
        return fit.mean(), fit.std()

    usual, spread = mean_fit(False)
    for _ in range(3):
        assert abs(mean_fit(True)[0] - usual) < spread
    assert mean_fit(True, group_turns=0.0)[0] < usual - 3 * spread
