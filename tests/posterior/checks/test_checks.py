import runpy
from pathlib import Path

import joblib
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from jlsm.core.dataset import Network
from jlsm.posterior.checks.network_statistics import NetworkStatistics
from jlsm.posterior.checks.paths import count_geodesics, shared_partners
from jlsm.posterior.checks.result import Checks
from jlsm.simulation import simulate
from tests.posterior.oracle import EVERYTHING, FIVE, dataset_of, oracle


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("density", [0, 0.015, 0.3])
def test_network_statistics_match_networkx(directed, density, monkeypatch):
    monkeypatch.setattr("jlsm.core.blocks.BLOCK_ENTRIES", 500)
    graph = nx.gnp_random_graph(150, density, seed=1, directed=directed)
    matrix = nx.to_numpy_array(graph)
    ties = sparse.csr_array(matrix > 0)
    lengths = [d for _, row in nx.shortest_path_length(graph) for d in row.values()]
    near = np.bincount(lengths, minlength=7)[1:7]
    assert list(count_geodesics(ties, np.arange(150))) == list(near)
    assert list(shared_partners(ties, ties, np.arange(150))) == list((matrix @ matrix)[matrix > 0])
    values, _ = NetworkStatistics(Network(ties, ties > ties, directed))(ties)
    assert values["geodesics", "> 6 or no path"] == pytest.approx(1 - near.sum() / (150 * 149))
    if not directed:
        assert values["transitivity", "share of two-paths closed"] == nx.transitivity(graph)
    elif density:
        assert values["reciprocity", "share of ties returned"] == nx.reciprocity(graph)


@pytest.mark.bounds
def test_paths_are_counted_among_more_nodes_than_one_set_of_bits_holds():
    ties = sparse.csr_array(np.random.default_rng(1).random((1100, 1100)) < 0.005)
    ties = ties > sparse.eye_array(1100, dtype=bool)
    lengths = sparse.csgraph.shortest_path(ties, unweighted=True)
    expected = [(lengths == length).sum() for length in range(1, 7)]
    assert list(count_geodesics(ties, np.arange(1100))) == expected
    two_paths = ties.astype(int) @ ties.astype(int)
    assert list(shared_partners(ties, two_paths, np.arange(1100))) == list(two_paths.data)


def test_checks_do_not_depend_on_the_number_of_threads(monkeypatch):
    monkeypatch.setattr("jlsm.core.blocks.BLOCK_ENTRIES", 10_000)
    monkeypatch.setattr("joblib.cpu_count", lambda: 3)
    fit, results = oracle(simulate(30, 3, 2, seed=1)), []
    for threads in (1, 3):
        with joblib.parallel_config(n_jobs=threads):
            results.append(fit.check(replicates=200))
    pd.testing.assert_frame_equal(results[0].table, results[1].table, check_exact=True)
    # No block repeats another's random numbers.
    assert len(np.unique(results[0].replicated, axis=0)) == 200


def test_people_who_gave_no_nominations_do_not_lower_the_statistics():
    absent = np.arange(10)[:, None] < np.full(10, 4)
    ties, missing = (sparse.csr_array(rows & ~np.eye(10, dtype=bool)) for rows in (~absent, absent))
    values = pd.Series(NetworkStatistics(Network(ties, missing, True))(ties)[0]).droplevel(0)
    assert (values["mean degree"], values["sd of out-degree"]) == (9, 0)
    assert values["share of ties returned"] == values["share of two-paths closed"] == 1


def test_flags_hold_their_level_over_many_skewed_statistics():
    rng = np.random.default_rng(1)
    labels = pd.DataFrame({"check": np.repeat(["a", "b", "c"], [1, 20, 100]), "statistic": ""})
    alarms = 0
    for _ in range(400):
        values = rng.poisson(np.geomspace(200, 0.01, 121), (201, 121)).astype(float)
        alarms += not Checks(labels, values[0], values[1:]).passed
    assert 0 < alarms / 400 < 0.075


def test_true_parameters_are_rarely_flagged():
    results = [oracle(simulate(40, FIVE, 2, seed=s, **EVERYTHING)).check() for s in range(8)]
    assert sum(not result.passed for result in results) <= 2
    assert len(results[0].summary) == 10
    assert results[0].replicated.shape == (400, len(results[0].table))
    spread = pd.concat([result.table for result in results]).query("lower < upper").z.std()
    assert spread == pytest.approx(1, abs=0.2)


def test_unobserved_pairs_are_left_out_of_the_replicates():
    simulated = simulate(60, 0, 2, seed=2, missing_ties=0.5)
    degree = oracle(simulated).check().table.set_index("statistic").loc["mean degree"]
    assert degree.observed == 2 * len(simulated.network) / 60
    assert degree.expected == pytest.approx(degree.observed, rel=0.1)


@pytest.mark.parametrize(
    ("column", "spoil", "check", "statistic"),
    [
        ("y1", lambda data, eta: eta.y1 + data.y2 - eta.y2, "residual dependence", "y1, y2"),
        ("y1", lambda data, eta: data.y1 + (eta.y1 - eta.y1.mean()).abs() * 3, "item fit", "y1"),
        (
            "y8",
            lambda data, eta: data.y8 * (data.index % 3 == 0),
            "category frequencies",
            "y8: ≤ 0",
        ),
    ],
)
def test_each_fault_in_the_answers_is_named(column, spoil, check, statistic):
    simulated = simulate(400, FIVE, 2, seed=3, network=False)
    truth = simulated.truth
    eta = truth.position @ truth.loading.T + truth.intercept
    data = simulated.data.assign(**{column: spoil(simulated.data, eta)})
    result = oracle(simulated, dataset=dataset_of(simulated, data=data)).check()
    assert result.summary.worst[check] == statistic
    assert result.summary.flagged[check]
    assert check in repr(result).splitlines()[0]


def test_a_missing_factor_shows_in_the_residuals_and_in_friends_answers():
    simulated = simulate(100, 6, 2, seed=4)
    flagged = oracle(simulated, position=simulated.truth.draw.position[0] * [1, 0]).check().flagged
    assert {"residual factor", "likeness of friends"} <= set(flagged.check)


def test_cliques_that_the_model_lacks_show_in_the_ties():
    simulated = simulate(100, 0, 0, seed=4, sociality=(-1.5, -1.5), tie_effects={"same(g)": 3})
    density = len(simulated.network) / 4950
    level = np.full((100, 1), np.log(density / (1 - density)) / 2)
    flagged = oracle(simulated, tie_effect=np.zeros(1), sociality=level).check().flagged
    assert {"transitivity", "shared partners"} <= set(flagged.check)
    assert "mean degree" not in set(flagged.statistic)


def test_too_many_items_are_cut_with_a_note_and_labels_are_escaped(monkeypatch):
    monkeypatch.setattr("jlsm.posterior.checks.replication._MOST_ITEMS", 2)
    simulated = simulate(30, 3, 1, seed=5, network=False)
    data = simulated.data.rename(columns={"y2": "<b>"}).assign(y1=lambda d: d.y1[1:])
    fit = oracle(simulated, dataset=dataset_of(simulated, data=data, attributes="y1 + `<b>` + y3"))
    result = fit.check()
    assert set(result.table.item) == {"<b>", "y3", ""}
    assert "2 most answered of 3" in repr(result)
    assert "<b>" not in result._repr_html_()
    assert set(fit.check(items=["y1"]).table.item) == {"y1"}
    assert result.table.equals(fit.check().table)


def test_sampled_fits_are_flagged_for_their_faults_alone():
    study = runpy.run_path(Path(__file__).parents[3] / "benchmarks/score_and_check_calibration.py")
    checks = study["checks"](study["DESIGNS"]["200 nodes, directed, covariates"], seed=0)
    assert checks["true model"].passed
    assert checks["one factor too few"].summary.flagged["residual factor"]
    assert checks["one too few, ties alone"].summary.flagged["transitivity"]
    assert "y1, y2" in set(checks["dependent pair"].flagged.statistic)
