import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, ndtr, softmax

from jlsm.simulation import simulate
from tests.posterior.oracle import EVERYTHING, FIVE, dataset_of


def adjacency(simulated):
    matrix = np.zeros((len(simulated.data),) * 2)
    matrix[simulated.network.source, simulated.network.target] = 1
    return matrix


def test_defaults_are_the_published_design():
    simulated = simulate(seed=1)
    truth = simulated.truth
    assert simulated.data.shape == (100, 20)
    assert truth.position.shape == (100, 3)
    assert ((truth.loading != 0).sum(axis=1) == 1).all()
    assert truth.loading.sum(axis=1).between(0.25, 1.25).all()
    assert truth.sociality.between(-0.5, 0.5).all()
    assert (truth.residual_sd == 1).all()


def test_a_seed_repeats_and_another_differs():
    one, same, other = (simulate(30, FIVE, seed=seed, **EVERYTHING) for seed in (1, 1, 2))
    assert one.data.equals(same.data)
    assert one.network.equals(same.network)
    assert not one.data.equals(other.data)


def test_answers_follow_the_labelled_truth():
    simulated = simulate(40_000, FIVE, 2, seed=2, network=False, covariate_effects={"age": 0.3})
    truth, data = simulated.truth, simulated.data
    eta = truth.position @ truth.loading.T + data[["age"]] @ truth.covariate_effect.T
    eta += truth.intercept.reindex(eta.columns, fill_value=0)
    mean = np.exp(eta.y8)
    residuals = {
        "gaussian": data.y1 - eta.y1,
        "its variance": (data.y1 - eta.y1) ** 2 - 1,
        "binary": data.y3 - expit(eta.y3),
        "ordinal": (data.y5 <= 2) - ndtr(truth.threshold["y5", 2] - eta.y5),
        "nominal": (data.y7 == 4) - softmax(eta.filter(like="y7"), axis=1)[:, 3],
        "count": (data.y8 == 0) - 1 / (1 + truth.dispersion.y8 * mean),
    }
    design = np.column_stack([np.ones(len(data)), truth.position, data.age])
    for name, residual in residuals.items():
        products = design * residual.to_numpy()[:, None]
        assert (abs(products.mean(0)) < 4 * products.std(0) / 200).all(), name


def test_undirected_ties_follow_the_logits_of_the_tie_factors():
    simulated = simulate(
        500, 6, 4, seed=3, tie_only_factors=1, item_only_factors=1, tie_effects={"same(g)": 1}
    )
    truth, group = simulated.truth, simulated.data.g.to_numpy()
    assert list(truth.loading.any()) == [True, True, False, True]
    position, sociality = truth.position[["F1", "F2", "F3"]].to_numpy(), truth.sociality.to_numpy()
    logit = sociality[:, None] + sociality + position @ position.T + (group[:, None] == group)
    upper = np.triu_indices(500, 1)
    assert_allclose(truth.tie_logits().to_numpy()[upper], logit[upper])
    assert truth.tie_logits([(7, 3)]).loc[7, 3] == pytest.approx(logit[7, 3])
    error = pd.Series((adjacency(simulated) - expit(logit))[upper])
    assert error.groupby(pd.qcut(logit[upper], 5), observed=True).mean().abs().max() < 0.012


@pytest.mark.parametrize("directed", [False, True])
def test_a_pair_matrix_enters_the_logits_and_the_model(directed):
    effects = {"tie_effects": {"sum(age)": 0}, "pair_effects": {"contact": 0.7}}
    simulated = simulate(20, 0, 0, seed=3, directed=directed, sociality=(0, 0), **effects)
    contact = simulated.pair_covariates["contact"]
    assert contact.equals(contact.T) != directed
    assert_allclose(simulated.truth.tie_logits().fillna(0), 0.7 * contact)
    terms = simulated.model().dataset.network.terms
    assert [term.label for term in terms] == list(simulated.truth.tie_effect.index)


def test_directed_pairs_have_the_four_probabilities():
    simulated = simulate(600, 0, 1, seed=4, directed=True, reciprocity=2, sociality=(-2.5, 0))
    logit, ties = simulated.truth.tie_logits().to_numpy(), adjacency(simulated)
    upper = np.triu_indices(600, 1)
    out, back = logit[upper], logit.T[upper]
    expected = softmax([0 * out, out, back, out + back + 2], axis=0)
    outcome = (ties + 2 * ties.T)[upper]
    for code, probability in enumerate(expected):
        assert abs(np.mean(((outcome == code) - probability) * (1 + (out > back)))) < 0.006
    assert simulated.truth.sociality.corr().iloc[0, 1] == pytest.approx(0.5, abs=0.1)
    assert simulated.attributes is None


@pytest.mark.parametrize("directed", [False, True])
def test_the_inputs_read_back_what_was_simulated(directed):
    options = EVERYTHING | {"directed": directed, "reciprocity": 0}
    simulated = simulate(80, FIVE, seed=5, **options)
    dataset, both_ways = dataset_of(simulated), 2 - directed
    assert [item.family for item in dataset.items] == [f for f in FIVE for _ in range(FIVE[f])]
    assert dataset.network.ties.nnz == both_ways * len(simulated.network)
    assert dataset.network.missing.nnz == 80 * 79 // 10
    assert len(dataset.answers.node) == pytest.approx(0.9 * 640, abs=30)
    assert not simulated.complete_data.isna().any(axis=None)


def test_a_large_network_needs_no_square_array():
    tracemalloc.start()
    simulated = simulate(4000, 2, 2, seed=6, sociality=(-4, -3))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4000**2
    assert simulated.network.source.max() > 3900


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"items": {"likert": 3}}, "no family 'likert'"),
        ({"nodes": 10.5}, "nodes must be a whole number"),
        ({"items": 0, "network": False}, "Ask for a network"),
        ({"reciprocity": 1}, "needs directed=True"),
        ({"tie_only_factors": 2, "item_only_factors": 2}, "item_only_factors must"),
        ({"tie_effects": {"sex": 1}}, "must look like"),
        ({"covariate_effects": {"age": [1, 2]}}, "one number an item"),
        ({"covariate_effects": {"y1": 1}}, "name of an item"),
        ({"missing_answers": 10}, "share below 1"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        simulate(**options)
