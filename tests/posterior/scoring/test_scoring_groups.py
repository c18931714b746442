"""Scores in fitted groups and in new ones, against exact posteriors at known parameters."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, softmax

from tests.posterior.grouped import classes
from tests.posterior.oracle import oracle


def raw_scores(fit, data, network=None, **options):
    """The means and sds of traits, on the scale of the true ones."""
    scores = fit.score(data, network, interval=0.9, **options)
    mean, sd = (scores[name].to_numpy().reshape(len(data), -1) for name in ("mean", "sd"))
    return mean + fit.frame.centre[0], sd


def test_gaussian_answers_give_the_closed_form_in_fitted_and_new_groups():
    traits = {"a": {"items": 2, "intraclass": 0.6}, "b": {"items": 2, "intraclass": 0.3}}
    simulated = classes([8] * 5, 0, 0, network=False, traits=traits, trait_correlations=0.5)
    fit, truth = oracle(simulated, shape=(2, 100)), simulated.truth
    rooms = np.array(["x", "3", "y", "x", "x", "0", "Y", "x", "z", "3"])
    data = simulated.data[:10].assign(classroom=rooms)
    data.loc[4, truth.loading.index] = np.nan
    between, is_new = truth.draw.between_covariance[0], ~np.char.isdigit(rooms)
    shared = (np.char.lower(rooms)[:, None] == np.char.lower(rooms)) & is_new
    prior = np.kron(shared, between) + np.kron(np.eye(10), np.eye(2) - between)
    start = np.ravel([truth.group_mean.loc[int(x)] if x.isdigit() else [0, 0] for x in rooms])
    residual = (data[truth.loading.index] - truth.intercept).to_numpy().ravel()
    seen = ~np.isnan(residual)
    loading = np.kron(np.eye(10), truth.loading)[seen]
    gain = prior @ loading.T @ np.linalg.inv(loading @ prior @ loading.T + np.eye(seen.sum()))
    covariance = prior - gain @ loading @ prior
    mean, sd = raw_scores(fit, data)
    assert_allclose(mean.ravel(), start + gain @ (residual[seen] - loading @ start), atol=0.1)
    assert_allclose(sd.ravel(), np.sqrt(covariance.diagonal()), rtol=0.1)
    # Classmates share their mean within each set of plausible values.
    values = np.array(fit.plausible_values(200, data))[:, rooms == "x", 0].sum(axis=1)
    weights = np.kron(rooms == "x", [1, 0])
    assert values.var() == pytest.approx(weights @ covariance @ weights, rel=0.3)


def test_the_mean_of_a_large_new_group_with_skewed_answers_matches_quadrature():
    traits = {"a": {"items": {"binary": 3}, "loadings": 3, "intraclass": 0.4}}
    fit = oracle(
        classes([20] * 3, 0, 0, network=False, traits=traits), shape=(1, 60), intercept=np.zeros(3)
    )
    rights = np.arange(4).repeat([450, 90, 40, 20])
    data = pd.DataFrame(1 * (rights[:, None] > np.arange(3)), columns=["a_1", "a_2", "a_3"])
    mean, score = np.linspace(-2, 0, 401)[:, None], np.linspace(-7, 5, 601)
    chance, right = expit(3 * score), np.arange(4)[:, None, None]
    joint = np.exp(-((score - mean) ** 2) / 1.2) * chance**right * (1 - chance) ** (3 - right)
    weight = softmax(np.bincount(rights) @ np.log(joint.sum(axis=-1)) - mean[:, 0] ** 2 / 0.8)
    expected = (joint @ score / joint.sum(axis=-1) @ weight)[rights].mean()
    values = np.array(fit.plausible_values(60, data.assign(classroom="new"))) + fit.frame.centre[0]
    assert values.mean() == pytest.approx(expected, abs=0.025)


@pytest.fixture(scope="module")
def joined():
    """A true fit to four classes, their other pupils and those pupils' ties and true traits."""
    traits = {"a": {"items": 2, "similarity": 1, "popularity": 1, "intraclass": 0.5}}
    whole = classes(
        [70] * 4, 0, 0, traits=traits, group_sociality_sd=1, sociality=(-0.5, -0.5),
        tie_effects={"absdiff(age)": -1},
    )  # fmt: skip
    true, edges, is_new = whole.truth.draw, whole.network, np.arange(280) % 7 > 2
    has_new = is_new[edges].any(axis=1)
    known = replace(whole, data=whole.data[~is_new], network=edges[~has_new])
    parts = {
        "position": true.position[0, ~is_new],
        "sociality": true.sociality[0, ~is_new],
        "sociality_mean": np.array([-0.5]),
        "sociality_covariance": np.array([[1e-4]]),
    }
    return known, parts, whole.data[is_new], edges[has_new], true.position[0, is_new]


def test_ties_to_classmates_narrow_scores_and_keep_them_calibrated(joined):
    known, parts, new, ties, truth = joined
    fit = oracle(known, **parts)
    results = [raw_scores(fit, new, network) for network in (None, ties)]
    for mean, sd in results:
        assert np.sqrt(np.mean(((mean - truth) / sd) ** 2)) == pytest.approx(1, abs=0.17)
    assert results[1][1].mean() < 0.7 * results[0][1].mean()


def test_a_pair_matrix_serves_within_groups_as_a_column_does(joined):
    known, parts, new, ties, _ = joined
    age = pd.concat([known.data.age, new.age])
    gaps = {
        "gap": pd.DataFrame(abs(age.to_numpy()[:, None] - age.to_numpy()), age.index, age.index)
    }
    by_matrix = oracle(replace(known, tie_covariates=None, pair_covariates=gaps), **parts)
    new = new[::20]
    ties = ties[ties.isin([*new.index, *known.data.index]).all(axis=1)]
    expected = oracle(known, **parts).score(new, ties)
    assert_allclose(by_matrix.score(new, ties, pair_covariates=gaps), expected, atol=1e-4)


@pytest.mark.parametrize(
    ("rooms", "ties", "message"),
    [
        (None, None, "data lacks 'classroom'"),
        ([0, np.nan], None, "'classroom' gives no group for 4"),
        ([0, 1], [(3, 0), (4, 0)], r"differ in 'classroom': \(4, 0\)"),
        ([0, 77], [(3, 0), (0, 4)], r"differ in 'classroom': \(0, 4\)"),
        ([77, 77], [(3, 4)], r"within a new group of 'classroom'.*\(3, 4\)"),
    ],
)
def test_what_cannot_be_scored_is_refused_by_name(joined, rooms, ties, message):
    known, parts, new, _, _ = joined
    new = new[:2].drop(columns="classroom") if rooms is None else new[:2].assign(classroom=rooms)
    ties = ties and pd.DataFrame(ties, columns=["source", "target"])
    with pytest.raises(ValueError, match=message):
        oracle(known, **parts).score(new, ties)


def test_factors_that_only_ties_show_are_scored_on_the_groups_own_axes():
    simulated = classes([30, 30], 0, 1, traits={"a": {}}, sociality=(0, 0))
    fit = oracle(simulated)
    signs = np.random.default_rng(1).choice([-1, 1], (2, 10, 2)).repeat(30, axis=-1)
    fit.draws.position[..., 1] *= signs
    fitted = fit.positions().F1
    assert_allclose(abs(fit.plausible_values(3)[1].F1 - fitted).max(), 0, atol=1e-4)
    ends = [fitted[:30].idxmax(), fitted[30:].idxmin()]
    twins = simulated.data.loc[[*ends, 0]].set_axis([100, 101, 102]).assign(classroom=[0, 1, 77])
    ties = simulated.network[simulated.network.isin(ends).any(axis=1)]
    scores, unflipped = (
        one.score(twins, ties.replace(ends, [100, 101])) for one in (fit, oracle(simulated))
    )
    assert_allclose(scores, unflipped, atol=0.15)
    assert scores.F1[100] > 0 > scores.F1[101]
    assert scores.isna().to_numpy().sum() == scores.F1.isna()[102] == 1
