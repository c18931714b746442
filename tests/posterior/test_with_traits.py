"""Prediction, scoring, checks and comparison of models with named traits."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, log_expit, softmax

from benchmarks.trait_data import simulate_traits
from jlsm import JLSM, compare
from jlsm.core.dataset import Trait
from jlsm.evaluation.criteria import count_parameters
from jlsm.posterior.prediction.pointwise import log_likelihood
from jlsm.posterior.prediction.replicates import simulate_networks
from jlsm.posterior.scoring.evidence import NewTies
from jlsm.posterior.scoring.new_positions import draw_positions
from jlsm.simulation import simulate
from jlsm.validation import hide, score_held_out
from tests.posterior.oracle import dataset_of, oracle
from tests.posterior.trait_fits import joint_fit

SHORT = {"chains": 2, "warmup": 200, "draws": 100, "seed": 1, "n_jobs": 1, "progress": False}


def with_traits(simulated, *items, **parts):
    dataset = replace(dataset_of(simulated), traits=tuple(map(Trait, "abc", items, strict=False)))
    return oracle(simulated, dataset=dataset, **parts)


def test_ties_weigh_traits_by_their_similarities():
    simulated = simulate(25, 4, 3, seed=1)
    fit = with_traits(simulated, (0, 1), (2, 3), similarity=np.array([-0.7, 0.3]))
    draw, network = fit.sample(1), fit.dataset.network
    position, sociality = draw.position[0], draw.sociality[0]
    chance = expit(sociality + sociality.T + position * [-0.7, 0.3, 1] @ position.T)
    upper = np.triu_indices(25, 1)
    assert_allclose(fit.predict_ties().to_numpy()[upper], chance[upper], atol=1e-5)
    nodes = fit.dataset.nodes
    pairs = [(nodes[0], nodes[5]), (nodes[24], nodes[3])]
    assert_allclose(fit.predict_ties(pairs), chance[[0, 24], [5, 3]], atol=1e-5)
    likelihood = np.where(network.ties.toarray(), chance, 1 - chance)[upper]
    assert_allclose(np.exp(log_likelihood(fit, "ties")[0, 0]), likelihood, atol=1e-5)
    rng = np.random.default_rng(1)
    shares = np.mean(
        [simulate_networks(draw, network, rng)[0].toarray() for _ in range(400)], axis=0
    )
    assert_allclose(shares[upper], chance[upper], atol=0.11)


def test_a_new_persons_trait_matches_quadrature():
    arguments, truth = simulate_traits(40, ("gaussian",) * 3, 1, slope=0.6, seed=2)
    dataset = JLSM(**arguments).dataset
    known, age = truth.scores[:, 0], arguments["data"].age.to_numpy()
    parts = {
        "position": truth.scores,
        "loading": np.full((3, 1), 0.5),
        "intercept": np.zeros(3),
        "own": np.zeros(3),
        "sociality": np.full((40, 1), -0.5),
        "similarity": np.array([-0.5]),
        "popularity": np.array([[0.6]]),
        "curvature": np.array([[-0.2]]),
        "position_mean": np.array([0.3]),
        "position_slope": np.array([[0.6]]),
        "position_covariance": np.array([[0.64]]),
    }
    fit = oracle(simulate(40, 3, 1, seed=2), shape=(1, 600), dataset=dataset, **parts)
    sent = arguments["network"] * 1.0
    ties = NewTies(sent, None, np.eye(40))
    drawn = draw_positions(dataset, fit.sample(), np.random.default_rng(2), 3, ties)[..., 0]

    trait, own = np.meshgrid(np.linspace(-5, 5, 101), np.linspace(-5, 5, 101), indexing="ij")
    sociality = -1 + 0.6 * trait - 0.2 * (trait**2 - 1) + 0.33**0.5 * own
    logit = (sociality - 0.5)[..., None] - 0.5 * trait[..., None] * known
    for person, y in enumerate(arguments["data"][["a1", "a2", "a3"]].to_numpy()):
        squares = (trait - 0.3 - 0.6 * age[person]) ** 2 / 0.64 + own**2
        squares += ((y - 0.5 * trait[..., None]) ** 2).sum(axis=-1)
        weight = softmax(log_expit(logit * (2 * sent[person] - 1)).sum(axis=-1) - squares / 2)
        mean = np.sum(weight * trait)
        sd = np.sqrt(np.sum(weight * (trait - mean) ** 2))
        assert drawn[..., person].mean() == pytest.approx(mean, abs=0.15 * sd)
        assert drawn[..., person].std() == pytest.approx(sd, rel=0.12)


@pytest.mark.parametrize("parts", [("ties",), ("answers",), ("ties", "answers")])
@pytest.mark.parametrize("unnamed", [0, 1, 3])
def test_the_parameter_count_is_the_rank_of_the_linear_predictors(parts, unnamed):
    items, traits = 5 + unnamed, [(0, 1, 2), (2, 3, 4)]
    free = np.zeros((4, items))
    free[0, :3] = free[1, 2:5] = free[:, 5:] = 1

    def predictors(flat):
        position, sociality, similarity, rest = np.split(flat, [48, 60, 62])
        position, rest = position.reshape(12, 4), rest.reshape(5, items)
        logit = sociality[:, None] + sociality + position * [*similarity, 1, 1] @ position.T
        eta = position @ (rest[1:] * free) + rest[0]
        both = {"ties": logit[np.triu_indices(12, 1)], "answers": eta.ravel()}
        return np.concatenate([both[part] for part in parts])

    point = np.random.default_rng(3).normal(size=62 + 5 * items)
    steps = np.eye(len(point))
    jacobian = [predictors(point + step) - predictors(point - step) for step in steps]
    simulated = simulate(12, {"binary": items}, 4, seed=3)
    fit = with_traits(simulated, *traits, dimension=np.array(2))
    assert count_parameters(fit, parts) == np.linalg.matrix_rank(jacobian)


@pytest.fixture(scope="module")
def study():
    arguments, truth = simulate_traits(120, similarity=0.6, slope=0.5, seed=4)
    arguments["data"]["a2"] *= -1
    arguments["data"].loc[:19, "a1"] = np.nan
    return arguments, truth, JLSM(**arguments, dimension=1).fit(**SHORT)


def test_the_likeness_of_sum_scores_reveals_a_wrong_likeness(study):
    arguments, _, fit = study
    checks = fit.check(replicates=200)
    row = checks.table.set_index("statistic").loc["a (sum score)"]
    answers = arguments["data"].filter(regex=r"a\d")
    total = ((answers - answers.mean()) / answers.std(ddof=0) * [1, -1, 1, 1, 1]).sum(axis=1)
    score, ties = total / total.std(ddof=0), arguments["network"]
    assert row.observed == pytest.approx(score @ ties @ score / ties.sum(), abs=1e-4)
    assert not row.flagged
    draws = replace(fit.draws, similarity=0 * fit.draws.similarity)
    wrong = type(fit)(fit.dataset, fit.specification, draws, fit.run).check(replicates=200)
    assert wrong.summary.worst["likeness of friends"] == "a (sum score)"
    assert wrong.summary.flagged["likeness of friends"]
    some = fit.check(items=["a1", "b1"], replicates=200).table
    assert not some.statistic.str.contains("sum score").any()


def test_imputations_follow_the_trait(study):
    _, truth, fit = study
    imputed = np.mean([copy.a1[:20] for copy in fit.impute(100)], axis=0)
    assert_allclose(imputed, fit.predict_attributes().a1[:20], atol=0.4)
    assert np.corrcoef(imputed, truth.scores[:20, 0])[0, 1] > 0.6


def test_a_trait_fit_is_compared_with_an_exploratory_one(study):
    arguments, _, fit = study
    plain = JLSM(**arguments | {"traits": None}, dimension=1).fit(**SHORT)
    table = compare({"plain": plain, "traits": fit})
    assert list(table.index) == ["traits", "plain"]
    assert list(table.traits) == [2, 0]


def test_hidden_ties_and_answers_are_predicted(study):
    model = JLSM(**study[0], dimension=1)
    training, held_out = hide(model.dataset, 0.2, seed=5)
    assert training.traits == model.dataset.traits
    single = score_held_out(model.with_dataset(training).fit(**SHORT), held_out)
    folds = model.cross_validate(5, **SHORT | {"chains": 1}).table
    for table in single, folds:
        assert table.auc["ties"] > 0.7
        assert table.rmse["gaussian"] < study[0]["data"].filter(regex=r"\d").stack().std()


def test_scores_of_people_left_out_of_the_fit_are_calibrated():
    effects = {"similarity": -0.5, "popularity": 0.4, "curvature": -0.15, "slope": 0.6}
    arguments, truth = simulate_traits(300, ("gaussian",) * 3, loading=0.65, seed=6, **effects)
    ties, data = arguments["network"], arguments["data"]
    model = JLSM(**arguments | {"network": ties[:150, :150], "data": data[:150]}, dimension=1)
    fit, known = model.fit(**SHORT), truth.scores[:150, 0]
    true = (truth.scores[150:, 0] - known.mean()) / known.std()
    errors = []
    for network in None, pd.DataFrame(ties).iloc[150:, :150]:
        table = fit.score(data[150:], network, standardized=True, interval=0.9).xs("a", level=1)
        z = (table["mean"] - true) / table.sd
        assert z.std() == pytest.approx(1, abs=0.2)
        errors.append((table["mean"] - true).std())
    assert errors[1] < 0.9 * errors[0]
    nobody = data[150:].assign(**dict.fromkeys(data.filter(regex=r"\d"), np.nan))
    values = pd.concat(fit.plausible_values(20, nobody, standardized=True)).a
    assert np.polyfit(nobody.age[values.index], values, 1)[0] == pytest.approx(0.6, abs=0.2)


def test_reliability_rescores_a_sample_of_people_with_their_own_regressors(monkeypatch):
    fit = joint_fit()[0]
    everyone = fit.reliability()["without_network"]
    monkeypatch.setattr("jlsm.posterior.scoring.reliability._RESCORED_NODES", 100)
    assert_allclose(fit.reliability()["without_network"][:2], everyone[:2], atol=0.08)
