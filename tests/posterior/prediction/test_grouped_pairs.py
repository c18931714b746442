from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, softmax

from jlsm import compare
from jlsm.evaluation.criteria import count_parameters
from jlsm.posterior.linear import item_predictors, pair_logits
from jlsm.posterior.prediction.observations import observed_nominations
from jlsm.posterior.prediction.pointwise import log_likelihood
from jlsm.posterior.prediction.sparse_replicates import replicate_networks
from jlsm.validation import hide
from tests.posterior.grouped import classes, shuffled
from tests.posterior.oracle import dataset_of, oracle

SIZES = [7, 1, 12, 2, 8]


@pytest.mark.parametrize("entries", [30, 500_000])
def test_exactly_the_pairs_within_groups_are_predicted_and_counted(entries, monkeypatch):
    monkeypatch.setattr("jlsm.core.blocks.BLOCK_ENTRIES", entries)
    simulated = classes(SIZES, intraclass=0.4, missing_ties=0.2)
    fit, logits = shuffled(simulated), simulated.truth.tie_logits()
    predicted = fit.predict_ties()
    assert predicted.index.names == ["source", "target"]
    assert len({frozenset(pair) for pair in predicted.index}) == len(predicted) == 21 + 66 + 1 + 28
    assert_allclose(predicted, [expit(logits.loc[pair]) for pair in predicted.index], rtol=1e-4)
    assert_allclose(fit.predict_ties(predicted.index[::5]), predicted[::5], rtol=1e-5)
    signs = np.full(logits.shape, -1.0)
    signs[*simulated.network.to_numpy().T], signs[*simulated.missing_ties.to_numpy().T] = 1, np.nan
    expected = np.log(expit(signs * logits.to_numpy()))[np.triu_indices(30, 1)]
    found = log_likelihood(fit, "ties")[0, 0]
    assert_allclose(np.sort(found), np.sort(expected[~np.isnan(expected)]), atol=1e-4)
    with pytest.raises(ValueError, match=r"differ in 'classroom': \(0, 29\)"):
        fit.predict_ties([(0, 1), (0, 29)])


def test_folds_hide_each_nomination_within_groups_once():
    fit = shuffled(classes(SIZES, directed=True, missing_ties=0.2))
    held = [hide(fit.dataset, 1 / 3, 1, fold)[1] for fold in range(3)]
    hidden = sorted(row for one in held for row in zip(one.sender, one.receiver, one.tie))  # noqa: B905
    assert hidden == sorted(map(tuple, observed_nominations(fit.dataset.network).T))
    sender, receiver, tie = np.transpose(hidden)
    assert fit.dataset.pairs.contains(sender, receiver).all()
    assert len(hidden) + fit.dataset.network.missing.nnz == len(fit.predict_ties()) == 232
    assert fit.dataset.network.ties[sender, receiver].tolist() == tie.tolist()


@pytest.mark.parametrize("directed", [False, True])
def test_replicates_have_each_pairs_own_chances(directed, monkeypatch):
    monkeypatch.setattr("jlsm.posterior.prediction.sparse_replicates._LEAST_MULTIPLIED", 8)
    monkeypatch.setattr("jlsm.core.blocks.BLOCK_ENTRIES", 400)
    terms = {"same(sex)": 1, "absdiff(age)": -1} | ({"sender(age)": 1.5} if directed else {})
    simulated = classes(
        SIZES, 2, 2, directed=directed, reciprocity=3 * directed, sociality=(-3, 0),
        tie_effects=terms, intraclass=0.4, traits={"a": {"similarity": -0.8}},
    )  # fmt: skip
    fit = shuffled(simulated, shape=(1, 600))
    network, order = fit.dataset.network, np.ix_(*[fit.dataset.nodes] * 2)
    made = replicate_networks(fit.sample(), network, np.random.default_rng(1))
    ties = np.array([one.toarray() for one in made])
    logit = simulated.truth.tie_logits().to_numpy()[order]
    inside = ~np.isnan(logit)
    assert not ties[:, ~inside].any()
    out, back = logit[inside], logit.T[inside]
    chances = softmax([0 * out, out, back, out + back + 3], axis=0)
    if not directed:
        chances = [expit(-out), 0 * out, 0 * out, expit(out)]
    counts = [((ties + 2 * ties.mT)[:, inside] == n).sum(axis=0) for n in range(4)]
    for count, chance in zip(counts, chances, strict=True):
        variance = 600 * chance * (1 - chance)
        assert np.abs((count - 600 * chance) / np.sqrt(variance + 1)).max() < 4.5
        assert abs((count - 600 * chance).sum()) <= 4 * np.sqrt(2 * variance.sum())


def test_grouped_and_ungrouped_fits_share_their_answers_and_not_their_pairs():
    simulated = classes(SIZES)
    fits = {"one": oracle(simulated, shape=(1, 100)), "mixed": shuffled(simulated, shape=(1, 100))}
    assert_allclose(compare(fits)["difference_se"], 0, atol=1e-4)
    fits["none"] = oracle(simulated, shape=(1, 100), dataset=dataset_of(simulated, groups=None))
    with pytest.raises(ValueError, match="their groups differ"):
        compare(fits)
    assert len(compare(fits, observations="answers")) == 3


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("parts", [("ties",), ("ties", "answers")])
def test_parameters_are_as_many_as_the_likelihood_can_tell_apart(directed, parts):
    fit = oracle(classes([9, 1, 10], {"binary": 3}, 2, directed=directed, intraclass=0.3))
    draw, pairs = fit.sample(1), fit.dataset.pairs.later(np.arange(20))
    names = ["position", "group_mean", "sociality", "loading", "intercept"]
    rng = np.random.default_rng(1)
    start = {name: rng.normal(size=getattr(draw, name).shape[1:]) for name in names}
    nudged = replace(
        draw,
        reciprocity=np.zeros((200, int(directed))),
        tie_effect=np.zeros((200, 0)),
        **{name: x + 1e-6 * rng.normal(size=(200, *x.shape)) for name, x in start.items()},
    )
    predictors = list(pair_logits(nudged, fit.dataset.network, *pairs)[: 1 + directed])
    if "answers" in parts:
        eta = item_predictors(nudged, slice(None), slice(None), np.empty((20, 0)))
        predictors.append(eta.reshape(200, -1))
    rank = np.linalg.matrix_rank(np.diff(np.hstack(predictors), axis=0), tol=1e-8)
    assert count_parameters(fit, parts) == rank + directed


@pytest.mark.bounds
@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("sociality", [-500, 500])
def test_replicates_are_empty_or_full_where_the_odds_leave_single_precision(directed, sociality):
    fit = oracle(classes([70, 1, 5], directed=directed))
    draws = fit.sample(2)
    draws = replace(draws, sociality=np.full_like(draws.sociality, sociality))
    made = replicate_networks(draws, fit.dataset.network, np.random.default_rng(1))
    assert [ties.nnz for ties in made] == [(70 * 69 + 5 * 4) * (sociality > 0)] * 2
