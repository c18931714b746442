"""The verdict on traits that follow the ties, with draws that are set by hand."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.trait_data import simulate_traits
from jlsm import JLSM
from jlsm.core.draws import Draws
from jlsm.posterior.diagnostics.lost_traits import lost_traits


def problems(arguments, *chains, inferred=True):
    position = np.array(chains)[:, None]
    draws = Draws.of(dimension=np.zeros((len(chains), 1), int), position=position)
    return list(lost_traits(JLSM(**arguments, allow="unrelated").dataset, draws, inferred))


def test_one_chain_that_lost_one_trait_is_named_with_the_way_out():
    arguments, truth = simulate_traits(seed=1)
    arguments["data"].loc[:30, "b1"] = np.nan
    lost = np.column_stack([truth.scores[:, 0], np.random.default_rng(0).normal(size=150)])
    assert not problems(arguments, truth.scores, truth.scores)
    (problem,) = problems(arguments, truth.scores, lost, inferred=False)
    assert "'b' follows the ties and not its items in 1 of 2 chains" in problem
    assert 'dimension="auto"' in problem
    assert "start_dimension" in problems(arguments, lost)[0]


@pytest.mark.parametrize("family", ["gaussian", "ordinal", "binary"])
def test_weak_scales_are_not_lost(family):
    for seed in range(10):
        arguments, truth = simulate_traits(60, (family,) * 3, 1, loading=0.4, seed=seed)
        assert not problems(arguments, truth.scores)


def test_rare_answers_covariates_and_a_second_trait_are_allowed_for():
    arguments, truth = simulate_traits(1000, loading=0.9, seed=2)
    data = arguments["data"]
    items, first = data.filter(regex=r"\d").columns, [f"a{k}" for k in range(1, 6)]
    rare = {"data": (data[items] > 1.6) * 1, "attributes": "binary('*')"}
    assert not problems(arguments | rare, truth.scores)
    aged = {
        "data": data.assign(**data[items].add(2 * data.age, axis=0)),
        "attributes": arguments["attributes"] + " + covariate(age)",
    }
    assert not problems(arguments | aged, truth.scores)
    crossed = {
        "data": data.assign(**data[first[:3]].add(3 * truth.scores[:, 1], axis=0)),
        "traits": "a =~ a5 + a4 + a3 + a2 + a1; b =~ 'b*' + a1 + a2 + a3",
    }
    assert not problems(arguments | crossed, truth.scores)


def test_a_lost_trait_is_a_lasting_problem_and_other_loadings_are_monitored():
    arguments, _ = simulate_traits(seed=3)
    arguments["traits"] = "a =~ a1 + a2 + a3 + a4; b =~ 'b*' + a4"
    options = {"chains": 2, "warmup": 200, "draws": 50, "n_jobs": 1, "progress": False}
    fit = JLSM(**arguments, dimension=1).fit(seed=3, **options)
    loadings = set(fit.diagnostics().filter(like="loading[", axis=0).index)
    assert loadings == {f"loading[{item}, {trait}]" for item in ("a4", "a5") for trait in "ab"}
    assert not any("follows the ties" in problem for problem in fit.verdict.problems)
    draws = replace(fit.draws, position=fit.draws.position[..., [2, 1, 0]])
    swapped = type(fit)(fit.dataset, fit.specification, draws, fit.run)
    assert "'a' follows the ties" in swapped.verdict.problems[0]
