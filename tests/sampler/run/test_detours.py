import numpy as np
import pytest

import jlsm
from jlsm.sampler.moves.boost import LEARNING, MOST_DETOURS, SPARE_DETOURS, is_slow
from jlsm.sampler.moves.schedule import default_schedule
from jlsm.sampler.run import progress, runner
from jlsm.sampler.run.chain import Chain, advance
from jlsm.sampler.state.chain_state import BOOST_HEIGHT, DETOURS, first_state
from jlsm.sampler.state.problem import build_problem
from tests.test_model import assert_same_draws

pytestmark = pytest.mark.filterwarnings("ignore::jlsm.ConvergenceWarning")
SIMULATED = jlsm.simulate(30, {"binary": 6}, dimension=2, seed=2)
QUIET = {"seed": 1, "progress": False}


def test_only_a_dimension_that_is_in_doubt_and_seldom_changes_is_slow():
    quick = np.random.default_rng(0).integers(3, 5, (4, 500))
    assert is_slow(quick[:, :5].repeat(100, axis=1), 1)
    assert is_slow(np.arange(4)[:, None].repeat(4, axis=1), 1)
    assert not is_slow(quick, 1)
    assert not is_slow(quick[:, :100].repeat(5, axis=1), 1)
    assert not is_slow(np.full((4, 500), 3), 1)


@pytest.fixture
def always_slow(monkeypatch):
    monkeypatch.setattr(progress, "is_slow", lambda *_: True)


def test_detours_leave_the_probabilities_of_the_dimension(always_slow):
    boosted = SIMULATED.model().fit(**QUIET).extend(4000, progress=False)
    plain = SIMULATED.model().fit(draws=20_000, **QUIET)
    assert (boosted.run.continuation["detours"] > boosted.run.sweeps / 4).all()
    assert not plain.run.continuation["detours"].any()
    gap = boosted.dimension_probabilities.sub(plain.dimension_probabilities, fill_value=0)
    assert gap.abs().max() < 0.04


def test_detours_depend_on_neither_the_cores_nor_a_save(always_slow, monkeypatch, tmp_path):
    first = SIMULATED.model().fit(n_jobs=1, **QUIET)
    monkeypatch.setattr(runner, "_ROUND_WITH_DETOURS", 137)
    monkeypatch.setattr(runner, "ROUND_SECONDS", 0.05)
    SIMULATED.model().fit(n_jobs=2, **QUIET).save(tmp_path / "fit.nc")
    assert (first.run.continuation["detours"] > LEARNING).all()
    assert np.ptp(first.run.continuation["boost_edge"]) == 0
    second = jlsm.load(tmp_path / "fit.nc")
    assert_same_draws(*(fit.extend(50, progress=False) for fit in (first, second)))


@pytest.mark.bounds
def test_a_boost_that_would_hold_a_chain_for_ever_gives_way():
    model, rng = SIMULATED.model(), np.random.default_rng(0)
    problem = build_problem(model.dataset, model.specification)
    state = first_state(problem, 2, rng)
    state.tuning[BOOST_HEIGHT:], state.counters[DETOURS] = (15, 50), LEARNING
    schedule = default_schedule(problem, "hmc", 0)._replace(jumps=0.0)
    chain, _ = advance(problem, schedule, None, Chain(state, rng), 100, 1)
    assert SPARE_DETOURS < chain.state.counters[DETOURS] < SPARE_DETOURS + 100 * MOST_DETOURS + 4000


@pytest.mark.parametrize(("overtime", "stopped"), [(1, "budget"), (200, "converged")])
def test_a_run_goes_past_its_budget_only_if_it_looks_set_to_converge(
    monkeypatch, overtime, stopped
):
    for name, value in {"MOST_SWEEPS": 60, "FEWEST_SWEEPS": 60, "OVERTIME": overtime}.items():
        monkeypatch.setattr(f"jlsm.sampler.run.plan.{name}", value)
    fit = SIMULATED.model().fit(**QUIET)
    assert (fit.run.stopped, fit.run.sweeps > 60) == (stopped, stopped == "converged")
