import numpy as np
import pandas as pd
import pytest

import jlsm
from jlsm import simulate
from jlsm.core.specification import Specification
from jlsm.sampler.moves.schedule import Schedule
from jlsm.sampler.run.chain import Chain, advance
from jlsm.sampler.state.chain_state import first_state
from jlsm.sampler.state.parts import Parts
from jlsm.sampler.state.problem import build_problem

SHORT = {"chains": 2, "warmup": 300, "draws": 300, "seed": 1, "progress": False, "n_jobs": 1}


def answers(scores, loadings, rng):
    common = scores @ np.array(loadings)
    noise = rng.normal(size=common.shape) * np.sqrt(1 - common.var(axis=0))
    return pd.DataFrame(common + noise).add_prefix("q")


def test_more_unnamed_items_than_people_change_neither_scale_nor_slope():
    rng = np.random.default_rng(0)
    age = rng.normal(size=80)
    trait = 0.4 * age + np.sqrt(0.84) * rng.normal(size=80)
    data = answers(trait[:, None], [[0.75] * 5 + [0] * 120], rng).assign(age=age)
    found = []
    for items in ("'q[0-4]'", "'q*'"):
        traits = "mood =~ 'q[0-4]'; mood ~ age"
        fit = jlsm.JLSM(None, f"gaussian({items})", data, traits=traits, dimension=0).fit(**SHORT)
        found.append([fit.loadings()["mood"].iloc[:5].mean(), *fit.trait_effects()["mean"]])
    np.testing.assert_allclose(*found, atol=0.1)


def test_a_cross_loaded_first_item_signs_its_trait_and_all_that_goes_with_it():
    rng = np.random.default_rng(0)
    scores = rng.multivariate_normal([0, 0], [[1, 0.6], [0.6, 1]], 600)
    # q0 goes with the first trait, yet loads on it negatively.
    loadings = [[-0.3, 0.8, 0.8, 0.8, 0, 0, 0], [0.95, 0, 0, 0, 0.8, 0.8, 0.8]]
    data = answers(scores, loadings, rng).assign(age=scores[:, 0] + 3 * rng.normal(size=600))
    traits = "a =~ q0 + q1 + q2 + q3; b =~ q4 + q5 + q6 + q0; a + b ~ age"
    fit = jlsm.JLSM(None, "gaussian('q*')", data, traits=traits).fit(**SHORT)
    fit = fit.extend(300, progress=False)
    assert list(fit.loadings().loc[["q0", "q1"], "a"]) == pytest.approx([0.3, -0.8], abs=0.12)
    assert fit.factor_correlations().loc["a", "b"] == pytest.approx(-0.6, abs=0.1)
    assert fit.trait_effects().loc[("a", "age"), "upper"] < 0
    assert np.corrcoef(fit.positions()["a"], scores[:, 0])[0, 1] < -0.8


def test_no_chain_loses_a_trait_to_a_clique_from_a_start_without_factors():
    traits = {"mood": {"items": 5}}
    simulated = jlsm.simulate(150, 0, 1, traits=traits, sociality=(-2.3, -1), seed=1)
    fit = simulated.model().fit(**SHORT | {"chains": 6, "draws": 50}, start_dimension=0)
    assert np.abs(fit.draws.similarity.mean(axis=1)).max() < 0.35


def test_an_unrelated_nominal_item_does_not_scramble_the_sign():
    rng = np.random.default_rng(0)
    age = rng.normal(size=300)
    trait = 0.4 * age + np.sqrt(0.84) * rng.normal(size=300)
    town = rng.choice(list("abcdef"), 300, p=[0.7, 0.06, 0.06, 0.06, 0.06, 0.06])
    data = answers(trait[:, None], [[0.6] * 3], rng).assign(age=age, town=town)
    traits = "mood =~ 'q*' + town; mood ~ age"
    fit = jlsm.JLSM(None, "gaussian('q*') + nominal(town)", data, traits=traits).fit(**SHORT)
    assert (fit.draws.loading[..., :3, 0] > 0).all()
    assert fit.trait_effects().loc[("mood", "age"), "lower"] > 0.15


def test_the_priors_of_groups_can_be_drawn_before_any_path_is_accepted():
    """Couplings of exactly zero would give their share a conditional with no lower end."""
    traits = {name: {"items": 3} for name in "abcde"}
    dataset = simulate(40, dimension=0, traits=traits, groups=2, seed=1).model().dataset
    problem, rng = build_problem(dataset, Specification()), np.random.default_rng(0)
    start = Chain(first_state(problem, 15, rng), rng)
    assert Parts(problem.target.layout, start.state.values).coupling.all()
    chain, _ = advance(problem, Schedule(group_priors=1.0), None, start, 3, 1)
    assert 0 < Parts(problem.target.layout, chain.state.values).coupling_share < np.inf
