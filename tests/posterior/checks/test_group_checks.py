from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot

from jlsm.posterior.checks.network_statistics import NetworkStatistics
from tests.posterior.grouped import classes, shuffled
from tests.posterior.oracle import FIVE, oracle


def test_statistics_within_groups_match_networkx():
    simulated = classes([9, 1, 140, 70, 30], 0, directed=True, reciprocity=2, sociality=(-3, -1))
    dataset = shuffled(simulated).dataset
    statistics = NetworkStatistics(dataset.network)
    overall, by_group = statistics(dataset.network.ties)
    graph = nx.from_scipy_sparse_array(dataset.network.ties, create_using=nx.DiGraph)
    lengths = np.bincount([d for _, row in nx.shortest_path_length(graph) for d in row.values()])
    for length in range(1, 7):
        share = lengths[length] / (72 + 140 * 139 + 70 * 69 + 870)
        assert overall["geodesics", str(length)] == pytest.approx(share)
    assert np.isnan(statistics.steps[:, 1]).all()
    for group in (2, 3, 4):
        part = graph.subgraph(dataset.pairs.members_of(group))
        ties = nx.to_numpy_array(part)
        paths = ties @ ties * (1 - np.eye(len(ties)))
        closed = (paths * ties).sum() / max(1, paths.sum())
        spreads = ties.sum(axis=1).std(), ties.sum(axis=0).std()
        expected = [nx.density(part), *spreads, nx.reciprocity(part), closed]
        assert by_group[:, group] == pytest.approx(expected)


@pytest.fixture(scope="module")
def school():
    sizes = [1, 2, 3, 4] * 3 + [24] * 8
    return classes(sizes, FIVE, directed=True, intraclass=0.2, missing_answers=0.1)


def test_odd_classes_are_named_among_tiny_ones(school):
    ties, room = school.network, school.data.classroom
    mutual = ties[room[ties.source].to_numpy() == 14].query("source < target")
    returned = mutual.set_axis(["target", "source"], axis=1)
    ties = pd.concat([ties[room[ties.source].to_numpy() != 14], mutual, returned])
    data = school.data.assign(y1=school.data.y1 + 2 * (room == 17))
    fit = oracle(replace(school, network=ties, data=data))
    # At the least number, 240, one freak count in a replicate of a tiny class can prevent a flag.
    checks = fit.check(replicates=480)
    named = checks.flagged.dropna(subset="group")
    assert set(named.group) == {14, 17}
    assert {"classroom 14: ties returned", "classroom 17: y1"} <= set(named.statistic)
    assert "Groups that fit badly" in repr(checks)
    figure = fit.plot_checks(checks)
    labels = {label.get_text() for ax in figure.axes for label in ax.get_yticklabels()}
    pyplot.close(figure)
    assert "classroom 17: y1" in labels
    with pytest.raises(ValueError, match=r"replicates.* 240"):
        fit.check(replicates=200)


def test_true_classes_pass_and_too_many_are_cut_with_a_note(school, monkeypatch):
    monkeypatch.setattr("jlsm.posterior.checks.group_statistics._MOST_STATISTICS", 100)
    checks = shuffled(school).check(replicates=240)
    assert checks.table.dropna(subset="group").z.abs().max() < 4.5
    assert set(checks.table.query("check == 'answers by group'").group) >= set(range(12, 20))
    assert "largest of 20 groups are in 'answers by group'" in repr(checks)


def test_friends_are_not_alike_for_sharing_a_class():
    fit = oracle(classes([20] * 10, 0, 0, traits={"a": {"intraclass": 0.7}}))
    likeness = fit.check().table.query("check == 'likeness of friends'")
    assert likeness.observed.abs().max() < 0.2


def test_clustered_people_get_no_index_that_takes_them_as_independent():
    fit = oracle(classes([10] * 20, 4, network=False, intraclass=0.3))
    with pytest.warns(UserWarning, match="RMSEA and CFI are left out.*'classroom'"):
        assert list(fit.fit_indices().index) == ["SRMR"]
