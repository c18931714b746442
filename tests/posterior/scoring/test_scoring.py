"""Scores against exact posteriors, at known parameters."""

import runpy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax

from jlsm.posterior.linear import item_models
from jlsm.posterior.scoring.evidence import NewTies, TieEvidence
from jlsm.posterior.scoring.new_positions import draw_positions
from jlsm.simulation import simulate
from tests.posterior.oracle import EVERYTHING, FIVE, oracle


def test_gaussian_answers_with_offsets_give_the_closed_form(monkeypatch):
    monkeypatch.setattr("jlsm.posterior.scoring.new_positions._ITEMS_TOGETHER", 2)
    simulated = simulate(6, 5, 2, seed=1, network=False, missing_answers=0.2)
    mean, covariance = np.array([1.0, -2.0]), np.array([[2.0, 0.7], [0.7, 0.5]])
    fit = oracle(
        simulated,
        shape=(1, 8000),
        position_mean=mean,
        position_covariance=covariance,
        offset=np.zeros(6),
        offset_variance=np.array([0.8]),
    )
    drawn = draw_positions(fit.dataset, fit.sample(), np.random.default_rng(1))[0]
    for person, answers in simulated.data.iterrows():
        residual = (answers - simulated.truth.intercept).dropna()
        loading = simulated.truth.loading.loc[residual.index].to_numpy()
        noise = np.eye(len(residual)) + 0.8
        gain = covariance @ loading.T @ np.linalg.inv(loading @ covariance @ loading.T + noise)
        assert_allclose(
            drawn[:, person].mean(0), mean + gain @ (residual - loading @ mean), atol=0.05
        )
        assert_allclose(
            np.cov(drawn[:, person].T), covariance - gain @ loading @ covariance, atol=0.07
        )


def test_skewed_posteriors_match_quadrature():
    items = {"binary": 2, "ordinal": 1, "nominal": 1, "count": 1}
    simulated = simulate(40, items, 1, seed=2, network=False, missing_answers=0.5)
    steep = {"loading": 4 * simulated.truth.draw.loading[0]}
    fit = oracle(simulated, shape=(1, 4000), **steep)
    grid = np.linspace(-6, 6, 1201)
    at_grid = replace(fit.sample(1), position=grid[None, :, None])
    log_density = np.tile(-(grid**2) / 2, (40, 1))
    for model in item_models(fit.dataset):
        for node, y in zip(*fit.dataset.answers.of(model.number), strict=True):
            parameters = model.parameters(at_grid, slice(None))
            log_density[node] += model.family.log_likelihood(model.item, 0 * grid + y, *parameters)[
                0
            ]
    below = softmax(log_density, axis=1).cumsum(axis=1)
    drawn = draw_positions(fit.dataset, fit.sample(), np.random.default_rng(2))[0, :, :, 0]
    ranks = np.array([np.interp(drawn[:, j], grid + 0.005, below[j]) for j in range(40)])
    for share in (0.05, 0.5, 0.95):
        assert np.mean(ranks < share) == pytest.approx(share, abs=0.005)
        assert_allclose(np.mean(ranks < share, axis=1), share, atol=0.035)


def test_half_observed_directed_ties_have_the_right_slope_and_information():
    fit = oracle(simulate(8, 0, 1, seed=3, directed=True, reciprocity=2))
    known, rng = fit.sample(1), np.random.default_rng(3)
    people = 40_000

    def at(unknowns):
        unknowns = np.tile(unknowns, (1, people, 1))
        return replace(known, position=unknowns[..., :1], sociality=unknowns[..., 1:])

    point = np.array([0.7, -0.3, -0.8])
    closeness = point[0] * known.position[0, :, 0]
    out = closeness + point[1] + known.sociality[0, :, 1]
    back = closeness + point[2] + known.sociality[0, :, 0]
    logits = np.array([0 * out, out, back, out + back + 2]).T
    outcome = (logits + rng.gumbel(size=(people, 8, 4))).argmax(axis=-1)
    sent, received = outcome % 2 * 1.0, outcome // 2 * 1.0
    sent[:, :3], received[:, 2:6] = np.nan, np.nan
    slope, information = TieEvidence(NewTies(sent, received, np.eye(8))).derivatives(
        known, at(point)
    )
    assert_allclose(information[0, 0], np.cov(slope[0].T), atol=0.04)
    evidence = TieEvidence(NewTies(sent, received, rng.normal(size=(8, 3))))
    slope, _ = evidence.derivatives(known, at(point))
    for unknown, shift in enumerate(1e-4 * np.eye(3)):
        above, below = (evidence.log_likelihood(known, at(point + s)) for s in (shift, -shift))
        assert_allclose(slope[..., unknown], (above - below) / 2e-4, atol=1e-5)


@pytest.mark.parametrize("directed", [False, True])
def test_new_people_are_covered_and_each_source_narrows_their_scores(directed):
    options = EVERYTHING | {"directed": directed, "reciprocity": 1.5 * directed, "missing_ties": 0}
    whole = simulate(230, FIVE, 2, seed=4, **options)
    true, edges, new = whole.truth.draw, whole.network, whole.data[30:]
    known = replace(whole, data=whole.data[:30], network=edges[edges.max(axis=1) < 30])
    fit = oracle(known, position=true.position[0, :30], sociality=true.sociality[0, :30])
    truth = fit.factor_view().thinned(1).place(true.position[:, 30:]).ravel()
    ties = edges[edges.max(axis=1) >= 30]
    widths = []
    for data, network in [(new, None), (new[["age", "group"]], ties), (new, ties)]:
        scores = fit.score(data, network, interval=0.9)
        assert np.mean((scores.lower < truth) & (truth < scores.upper)) == pytest.approx(
            0.9, abs=0.05
        )
        widths.append(scores.sd.mean())
    assert widths[2] < 0.95 * min(widths[:2])


def test_a_pair_matrix_scores_new_people_as_the_same_term_from_columns_does():
    whole = simulate(40, 0, 1, seed=11, directed=True, tie_effects={"absdiff(age)": -1})
    true, edges, age = whole.truth.draw, whole.network, whole.data.age.to_numpy()
    gaps = {"gap": pd.DataFrame(abs(age[:, None] - age))}
    by_columns = replace(whole, data=whole.data[:30], network=edges[edges.max(axis=1) < 30])
    by_matrix = replace(by_columns, tie_covariates=None, pair_covariates=gaps)
    first, second = (
        oracle(known, position=true.position[0, :30], sociality=true.sociality[0, :30]).score(
            whole.data[30:], edges, pair_covariates=known.pair_covariates
        )
        for known in (by_columns, by_matrix)
    )
    assert_allclose(first, second, atol=1e-5)


def test_an_empty_row_gets_the_prior_in_the_reported_frame():
    simulated = simulate(50, 6, 2, seed=5)
    fit = oracle(simulated, position_mean=np.array([3.0, 0.0]), position_covariance=np.diag([4, 0]))
    empty = pd.DataFrame(np.nan, ["nobody"], simulated.data.columns)
    scores = fit.score(empty, rotation="oblimin", interval=0.9)
    centre, edge = fit.factor_view("oblimin").thinned(1).place(np.array([[[3.0, 0], [5.0, 0]]]))[0]
    assert_allclose(scores["mean"], centre, atol=0.25)
    assert_allclose(scores["sd"], abs(edge - centre), atol=0.2)


def test_an_extreme_answer_is_followed_to_a_distant_mode():
    simulated = simulate(30, {"count": 1}, 1, seed=6, network=False)
    fit = oracle(simulated, loading=np.ones((1, 1)), intercept=np.zeros(1))
    scores = fit.score(pd.DataFrame({"y1": [400]}), interval=0.9)
    grid = np.linspace(-5, 15, 2001)
    weight = softmax(-(grid**2) / 2 + 400 * grid - 401 * np.logaddexp(0, grid))
    expected = fit.factor_view().thinned(1).place(np.array([[[weight @ grid]]]))
    assert scores["mean"].item() == pytest.approx(expected.item(), abs=0.08)


def test_plausible_values_average_to_the_positions_and_repeat():
    simulated = simulate(20, 6, 2, seed=7)
    fit = oracle(simulated, noise=0.3)
    assert_allclose(sum(fit.plausible_values(20)) / 20, fit.positions(), atol=1e-5)
    first, again = (fit.plausible_values(3, simulated.data[:4]) for _ in range(2))
    assert first[2].equals(again[2])
    assert not first[0].equals(first[1])
    assert first[0].shape == (4, 2)


def test_no_factors_give_a_table_with_no_columns():
    simulated = simulate(20, 4, 0, seed=8)
    assert oracle(simulated).score(simulated.data[:3]).shape == (3, 0)


def test_a_matrix_of_sent_nominations_leaves_the_way_back_unobserved():
    simulated = simulate(30, 0, 1, seed=9, directed=True, reciprocity=2)
    fit, new = oracle(simulated), pd.DataFrame(index=["new"])
    position, sociality = simulated.truth.position.F1.to_numpy(), simulated.truth.sociality
    sent = (position > 0.3).astype(int)
    grid = np.stack(np.meshgrid(*[np.linspace(-5, 5, 41)] * 3), axis=-1).reshape(-1, 3)
    own, roles = grid[:, :1], grid[:, 1:]
    precision = np.linalg.inv(fit.draws.sociality_covariance[0, 0])
    prior = -(own[:, 0] ** 2 + np.vecdot((roles + 1) @ precision, roles + 1)) / 2
    out = own * position + roles[:, :1] + sociality.receiver.to_numpy()
    back = own * position + roles[:, 1:] + sociality.sender.to_numpy()
    logit = out + np.logaddexp(0, back + 2) - np.logaddexp(0, back)
    weight = softmax(prior + (sent * logit - np.logaddexp(0, logit)).sum(axis=1))
    expected = fit.factor_view().thinned(1).place((weight @ own)[None, None])
    scores = [fit.score(new, pd.DataFrame([sent], ["new"]), seed=seed) for seed in range(10)]
    assert np.mean(scores) == pytest.approx(expected.item(), abs=0.03)


def test_uncertain_known_nodes_do_not_shrink_the_scores():
    whole = simulate(350, 0, 1, seed=10, sociality=(-1, -1))
    edges, true = whole.network, whole.truth.draw.position
    known = replace(whole, data=whole.data[:150], network=edges[edges.max(axis=1) < 150])
    # A calibrated posterior of positions that were measured with a reliability of about 2/3.
    measured = true[0, :150] + np.random.default_rng([1, 10]).normal(0, 0.5**0.5, (150, 1))
    mean = np.polyval(np.polyfit(measured[:, 0], true[0, :150, 0], 1), measured)
    fit = oracle(
        known,
        shape=(2, 50),
        noise=np.std(true[0, :150] - mean),
        position=mean,
        sociality=np.full((150, 1), -1.0),
        sociality_covariance=np.full((1, 1), 0.01),
    )
    scores = fit.score(whole.data[150:], edges[edges.max(axis=1) >= 150]).F1
    slope = np.polyfit(scores, true[0, 150:, 0], 1)[0]
    assert abs(slope) == pytest.approx(1, abs=0.12)


def test_intervals_from_sampled_fits_cover_new_people():
    study = runpy.run_path(Path(__file__).parents[3] / "benchmarks/score_and_check_calibration.py")
    design = study["DESIGNS"]["100 nodes, undirected"]
    coverage = pd.DataFrame([study["coverage"](design, seed) for seed in range(4)]).mean()
    assert_allclose(coverage, 0.9, atol=0.06)
