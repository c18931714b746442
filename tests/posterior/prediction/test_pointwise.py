import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import expit, softmax

from jlsm.posterior.prediction.pointwise import log_likelihood
from jlsm.posterior.prediction.replicates import replicate
from jlsm.simulation import simulate
from tests.posterior.oracle import EVERYTHING, FIVE, observed, oracle


@pytest.fixture(autouse=True, params=[200, 500_000])
def _block_size(request, monkeypatch):
    monkeypatch.setattr("jlsm.core.blocks.BLOCK_ENTRIES", request.param)


@pytest.mark.bounds
def test_directed_pairs_match_the_four_outcomes_summed_by_hand():
    simulated = simulate(14, FIVE, 2, seed=1, **EVERYTHING | {"missing_ties": 0.3})
    values = oracle(simulated).to_inference_data("ties")["log_likelihood"]["pairs"]
    logit = simulated.truth.tie_logits()
    ties, missing = (
        set(map(tuple, edges.to_numpy())) for edges in (simulated.network, simulated.missing_ties)
    )
    expected = {}
    for i, k in zip(*np.triu_indices(14, 1), strict=True):
        out, back = logit.loc[i, k], logit.loc[k, i]
        joint = softmax([[0, back], [out, out + back + 1.5]])
        x, y = (slice(None) if way in missing else int(way in ties) for way in [(i, k), (k, i)])
        if not {(i, k), (k, i)} <= missing:
            expected[i, k] = np.log(joint[x, y].sum())
    assert list(zip(values.pair_node.values, values.pair_other.values, strict=True)) == list(
        expected
    )
    assert_allclose(values[1, 3], list(expected.values()), atol=1e-5)


def test_gaussian_answers_are_in_the_units_of_the_data_with_offsets_and_covariates():
    simulated = simulate(12, 3, 2, seed=2, missing_answers=0.2, covariate_effects={"age": 0.5})
    truth, data = simulated.truth, simulated.data
    offset = np.linspace(-1, 1, 12)
    fit = oracle(simulated, own=np.log([2, 2, 2]), offset=offset)
    values = fit.to_inference_data(True)["log_likelihood"]["observations"]
    mean = (truth.position @ truth.loading.T + truth.intercept).add(data.age / 2 + offset, axis=0)
    answers = values[..., values.observation_item.values != ""]
    cells = list(zip(answers.observation_node.values, answers.observation_item.values, strict=True))
    assert len(cells) == data[["y1", "y2", "y3"]].count().sum()
    assert values.shape[-1] == 66 + len(cells)
    expected = [stats.norm.logpdf(data.loc[cell], mean.loc[cell], 2) for cell in cells]
    assert_allclose(values[0, 0, 66:], expected, atol=1e-5)


def test_replicates_line_up_with_the_observed_entries():
    simulated = simulate(12, FIVE, 2, seed=3, **EVERYTHING)
    fit = oracle(simulated, shape=(2, 1500))
    seen, made = observed(fit.dataset), replicate(fit.dataset, fit.draws, np.random.default_rng(1))
    ties, answers = seen["ties"], seen["answers"]
    assert len(ties) == 12 * 11 - len(simulated.missing_ties)
    assert len(ties[ties.value == 1].merge(simulated.network)) == len(simulated.network)
    logit = simulated.truth.tie_logits().to_numpy()
    out, back = logit[ties.source, ties.target], logit[ties.target, ties.source]
    chance = expit(out + np.logaddexp(0, back + 1.5) - np.logaddexp(0, back))
    assert_allclose(made["ties"].mean(axis=(0, 1)), chance, atol=0.04)
    first = (answers.item == "y1").to_numpy()
    expected = fit.predict_attributes("y1").y1[answers.node[first]]
    assert_allclose(made["answers"][..., first].mean(axis=(0, 1)), expected, atol=0.08)


def test_a_part_that_the_model_lacks_is_refused():
    with pytest.raises(ValueError, match="has no ties"):
        log_likelihood(oracle(simulate(10, 3, 1, seed=1, network=False)), "ties")


def test_a_log_likelihood_too_large_for_memory_is_refused(monkeypatch):
    fit = oracle(simulate(10, 3, 1, seed=1))
    monkeypatch.setattr("jlsm.core.memory.LARGEST_SHARE", 1e-9)
    with pytest.raises(ValueError, match=r"75 observations.*works in blocks"):
        log_likelihood(fit)
