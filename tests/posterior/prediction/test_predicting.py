import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, ndtr

from jlsm.simulation import simulate
from tests.posterior.oracle import EVERYTHING, FIVE, dataset_of, oracle


def test_tie_probabilities_are_means_over_draws_and_follow_labels(monkeypatch):
    monkeypatch.setattr("jlsm.core.blocks.BLOCK_ENTRIES", 300)
    simulated = simulate(40, 2, 2, seed=1)
    names = {number: f"人{40 - number}" for number in range(40)}
    dataset = dataset_of(
        simulated, data=simulated.data.rename(names), network=simulated.network.map(names.get)
    )
    fit = oracle(simulated, noise=0.5, dataset=dataset)
    draws = fit.sample()
    logit = draws.sociality + draws.sociality.mT + draws.position @ draws.position.mT
    expected = np.where(np.eye(40), np.nan, expit(logit).mean(axis=0))
    assert_allclose(fit.predict_ties(), expected, atol=1e-6)
    assert list(fit.predict_ties().columns) == list(names.values())
    some = fit.predict_ties([("人1", "人40"), ("人38", "人39")])
    assert some.index[0] == ("人1", "人40")
    assert_allclose(some, [expected[39, 0], expected[2, 1]], atol=1e-6)


def test_an_unobserved_nomination_is_predicted_given_the_way_back():
    simulated = simulate(20, 0, 1, seed=2, directed=True, reciprocity=2, missing_ties=0.3)
    fit = oracle(simulated)
    logit, network = simulated.truth.tie_logits().to_numpy(), fit.dataset.network
    ties, missing = network.ties.toarray(), network.missing.toarray()
    with np.errstate(invalid="ignore"):
        marginal = expit(logit + np.logaddexp(0, logit.T + 2) - np.logaddexp(0, logit.T))
    expected = np.where(missing & ~missing.T, expit(logit + 2 * ties.T), marginal)
    assert_allclose(fit.predict_ties(), expected, atol=1e-5)


def test_expected_answers_and_categories_of_every_family():
    simulated = simulate(30, FIVE, 2, seed=3, **EVERYTHING)
    fit, truth = oracle(simulated), simulated.truth
    eta = truth.position @ truth.loading.T + simulated.data[["age"]] @ truth.covariate_effect.T
    eta += truth.intercept.reindex(eta.columns, fill_value=0)
    expected, categories = fit.predict_attributes(), fit.predict_categories()
    assert_allclose(expected.y1, eta.y1, atol=1e-5)
    assert_allclose(expected.y3, expit(eta.y3), atol=1e-5)
    assert_allclose(expected.y8, np.exp(eta.y8), rtol=1e-5)
    assert_allclose(categories["y5", 1], ndtr(truth.threshold["y5", 1] - eta.y5), atol=1e-5)
    assert_allclose(expected.y5, categories["y5"] @ np.arange(1, 6))
    assert list(expected.y7) == list(eta.filter(like="y7").to_numpy().argmax(axis=1) + 1)
    assert_allclose(categories.T.groupby("item").sum(), 1, atol=1e-6)
    assert list(fit.predict_attributes(["y3", "y1"])) == ["y3", "y1"]


def test_imputations_keep_answers_and_dtypes_and_follow_the_predictions():
    simulated = simulate(30, FIVE, 2, seed=4, missing_answers=0.2)
    data = simulated.data.astype({"y3": "Int64", "y8": "Int64"})
    data["y4"] = data.y4.map({0: "no", 1: "yes"})
    formula = "gaussian(y1, y2) + binary(y3, y4) + " + simulated.attributes.split(" + ", 2)[2]
    dataset = dataset_of(simulated, data=data, attributes=formula)
    fit = oracle(simulated, shape=(2, 100), dataset=dataset)
    copies = fit.impute(200)
    assert copies[0].dtypes.equals(data.dtypes)
    assert not copies[0].isna().any(axis=None)
    pd.testing.assert_frame_equal(copies[0].mask(data.isna()), data)
    expected = fit.predict_attributes()
    mean = np.mean([copy.y1 for copy in copies], axis=0)
    yes = np.mean([copy.y4 == "yes" for copy in copies], axis=0)
    assert_allclose(mean[data.y1.isna()], expected.y1[data.y1.isna()], atol=0.3)
    assert_allclose(yes[data.y4.isna()], expected.y4[data.y4.isna()], atol=0.15)
    assert fit.impute(1)[0].equals(fit.impute(1)[0])
    assert not fit.impute(1, seed=1)[0].equals(fit.impute(1, seed=2)[0])


@pytest.mark.parametrize(
    ("options", "call", "message"),
    [
        ({"network": False}, lambda fit: fit.predict_ties(), "no network"),
        ({"items": 0}, lambda fit: fit.predict_attributes(), "no items"),
        ({"items": 0}, lambda fit: fit.impute(), "no items"),
        ({}, lambda fit: fit.predict_categories(), "Only binary, ordinal and nominal"),
        ({}, lambda fit: fit.predict_attributes(["z"]), "no item 'z'"),
        ({}, lambda fit: fit.impute(21), "m must be a whole number from 1 to 20"),
        ({}, lambda fit: fit.check(replicates=50), "at least 200"),
    ],
)
def test_impossible_requests_are_refused(options, call, message):
    with pytest.raises(ValueError, match=message):
        call(oracle(simulate(20, seed=1, **options)))


def test_a_matrix_too_large_for_memory_points_to_pairs(monkeypatch):
    fit = oracle(simulate(20, seed=1))
    monkeypatch.setattr("jlsm.core.memory.LARGEST_SHARE", 1e-9)
    with pytest.raises(ValueError, match="pairs="):
        fit.predict_ties()


def test_numbered_levels_stay_numbers_beside_truth_values():
    simulated = simulate(30, {"binary": 1, "ordinal": 1}, 1, seed=1, levels=3)
    data = simulated.data.astype({"y1": bool})
    dataset = dataset_of(
        simulated, data=data, attributes="binary(y1) + ordinal(y2, levels=[1,2,3])"
    )
    fit = oracle(simulated, dataset=dataset)
    assert list(map(str, fit.predict_categories()["y2"].columns)) == ["1", "2", "3"]
    assert list(map(str, fit.predict_categories("y1")["y1"].columns)) == ["False", "True"]
    assert fit.predict_categories()["y1", True].equals(fit.predict_categories("y1")["y1", True])
