"""Two unrelated scales and one factor: a chain can keep either scale, and cannot trade it."""

import numpy as np
import pandas as pd
import pytest

import jlsm
from jlsm.sampler.moves.schedule import default_schedule
from jlsm.sampler.run import runner
from jlsm.sampler.run.chain import Chain, advance
from jlsm.sampler.run.mode_mass import watch
from jlsm.sampler.state.chain_state import first_state
from jlsm.sampler.state.parts import Parts
from jlsm.sampler.state.problem import build_problem

PEOPLE, ITEMS = 120, 5
QUIET = {"progress": False, "n_jobs": 1}


def two_scales(second_noise):
    """With a noise of 0.5 the second scale is the first with its rows shuffled, so as probable."""
    rng = np.random.default_rng(5)
    trait, noise = rng.normal(size=(PEOPLE, 1)), rng.normal(size=(PEOPLE, ITEMS))
    answers = np.hstack([trait + 0.5 * noise, rng.permutation(trait + second_noise * noise)])
    data = pd.DataFrame(answers, columns=[f"{scale}{i}" for scale in "ab" for i in range(ITEMS)])
    return jlsm.JLSM(None, "gaussian('a*', 'b*')", data, dimension=1), answers


def laplace_gap(answers):
    """The log ratio of the modes' masses, as that of the likelihoods of one-factor models."""

    def gain(block):
        correlations = np.corrcoef(block.T)
        return -PEOPLE / 2 * np.linalg.slogdet(correlations)[1]

    return gain(answers[:, :ITEMS]) - gain(answers[:, ITEMS:])


def mass_of(model, answers, scale):
    problem, rng = build_problem(model.dataset, model.specification), np.random.default_rng(scale)
    state, own = first_state(problem, 1, rng), np.arange(2 * ITEMS) // ITEMS == scale
    parts = Parts(problem.target.layout, state.values)
    parts.position[0], parts.loading[0] = answers[:, own].mean(axis=1), 0.8 * own
    parts.loading_variance[:] = 0.3
    schedule = default_schedule(problem, "hmc", 10**6)
    chain, _ = advance(problem, schedule, None, Chain(state, rng), 400, 1)
    loading = np.abs(Parts(problem.target.layout, chain.state.values).loading[0])
    assert loading[own].min() > 0.5 > loading[~own].max()
    return watch(problem.target, schedule, chain)


@pytest.mark.parametrize("second_noise", [0.5, 0.6])
def test_the_masses_of_modes_differ_as_their_likelihoods_do(second_noise):
    model, answers = two_scales(second_noise)
    first, second = (mass_of(model, answers, scale) for scale in (0, 1))
    gap = first.log_mass - second.log_mass
    assert gap == pytest.approx(laplace_gap(answers), abs=8)


def chains_on_the_first_scale(fit):
    squares = (fit.draws.loading[..., 0] ** 2).mean(axis=1)
    return (squares[:, :ITEMS].sum(axis=1) > squares[:, ITEMS:].sum(axis=1)).sum()


@pytest.mark.filterwarnings("ignore::jlsm.ConvergenceWarning")
def test_warm_up_leaves_a_negligible_mode(monkeypatch):
    model, options = two_scales(0.65)[0], {"chains": 16, "warmup": 300, "draws": 20, "seed": 1}
    assert chains_on_the_first_scale(model.fit(**options, **QUIET)) == 16
    monkeypatch.setattr(runner, "search_sweep", lambda *_: None)
    assert chains_on_the_first_scale(model.fit(**options, **QUIET)) < 16


def test_equal_modes_are_kept_and_reported_without_spending_the_budget(monkeypatch):
    monkeypatch.setattr("jlsm.sampler.run.plan.MOST_SWEEPS", 20_000)
    with pytest.warns(jlsm.ConvergenceWarning, match="different solutions") as caught:
        fit = two_scales(0.5)[0].fit(chains=10, seed=1, **QUIET)
    assert 0 < chains_on_the_first_scale(fit) < 10
    assert (fit.run.stopped, fit.run.sweeps < 5000) == ("modes", True)
    assert "extend" not in f"{caught[0].message} {fit.summary()}"
    assert "could not have met" in str(fit.summary())
