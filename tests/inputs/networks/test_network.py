import io
import itertools
import tracemalloc

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy import sparse

from jlsm.inputs.describe import describe
from jlsm.inputs.networks.pair_lists import read_pairs
from jlsm.inputs.reading import read_dataset

IDS = [7, 8, 9, 10, 11]
PAIRS = [(7, 8), (7, 9), (9, 10)]
PEOPLE = pd.DataFrame({"y": [0.5, 1.5, 0.1, 2.2, 0.9]}, index=IDS)


def edges(pairs, **columns):
    return pd.DataFrame(pairs, columns=["source", "target"]).assign(**columns)


def matrix(pairs, symmetric=True):
    frame = pd.DataFrame(0.0, IDS, IDS)
    for source, target in pairs:
        frame.loc[source, target] = 1
    return np.maximum(frame, frame.T) if symmetric else frame


def csv(text, **options):
    return pd.read_csv(io.StringIO(text), **options)


def changed(frame, row, column, value):
    frame = frame.astype(object if isinstance(value, str) else float)
    frame.loc[row, column] = value
    return frame


def read(network, data=PEOPLE, **options):
    return read_dataset(network, None, data, **options)


def listed(dataset, part="ties"):
    source, target = getattr(dataset.network, part).nonzero()
    keep = dataset.network.directed | (source < target)
    return sorted(zip(dataset.nodes[source[keep]], dataset.nodes[target[keep]], strict=True))


FULL = matrix(PAIRS)
SAME_NETWORK = {
    "once": edges(PAIRS),
    "both ways": edges(PAIRS + [pair[::-1] for pair in PAIRS]),
    "repeats and loops": edges([*PAIRS, (7, 8), (11, 11)]),
    "floats": edges(PAIRS).astype(float),
    "text": edges([("7", "8 "), (" 7", "9.0"), ("009", 10)]),
    "arrow": edges(PAIRS).astype("int64[pyarrow]"),
    "categorical": edges(PAIRS).astype("category"),
    "empty rows": csv("source,target\n7,8\n,\n7,9\n9,10\n , \n"),
    "no target": csv("source,target\n7,8\n7,9\n9,10\n11,\n"),
    "other names": pd.DataFrame(PAIRS, columns=["a", "b"]),
    "no names": pd.DataFrame(PAIRS),
    "no names, weights": pd.DataFrame([(*pair, 2) for pair in PAIRS]),
    "reordered": edges(PAIRS, wave=1)[["wave", "target", "source"]].rename(columns=str.upper),
    "saved index": csv(pd.DataFrame(PAIRS, columns=["a", "b"]).to_csv()),
    "weights": edges([*PAIRS, (8, 11)], Weight=[1, 2, 0.5, 0]),
    "labelled": FULL,
    "bool": FULL.astype(bool),
    "columns reordered": FULL[IDS[::-1]],
    "rows reordered": FULL.iloc[::-1],
    "columns as text": csv(FULL.to_csv(), index_col=0),
    "cells as text": FULL.astype(int).astype(str),
    "labels in a column": csv(FULL.to_csv()),
    "labels in a named column": csv(FULL.rename_axis("pupil").to_csv()),
    "no row labels": csv(FULL.to_csv(index=False)),
    "an empty row": csv(FULL.to_csv() + ",,,,,\n", index_col=0),
    "NaN diagonal": FULL.mask(np.eye(5, dtype=bool)),
    "dash diagonal": changed(FULL, 8, 8, "-"),
    "upper triangle": FULL.mask(np.tri(5, dtype=bool)),
    "lower triangle": FULL.mask(np.tri(5, dtype=bool).T)[IDS[::-1]],
    "array": FULL.to_numpy() + 9 * np.eye(5),
    "sparse array": sparse.coo_array(FULL.to_numpy()),
    "sparse matrix": sparse.lil_matrix(FULL.to_numpy(dtype=bool)),
    "graph": nx.Graph(PAIRS),
    "multigraph": nx.MultiGraph([*PAIRS, (8, 7), (10, 11, {"weight": 0})]),
}


@pytest.mark.parametrize("form", SAME_NETWORK)
def test_every_form_gives_the_same_network(form):
    dataset = read(SAME_NETWORK[form])
    assert list(dataset.nodes) == IDS
    assert_array_equal(dataset.network.ties.toarray(), FULL)
    assert dataset.network.missing.nnz == 0


@pytest.mark.parametrize(
    ("form", "note"),
    [
        ("weights", "Weights (up to 2) are not used"),
        ("weights", "weight of 0 is read as no tie"),
        ("once", "kept as isolates: 11"),
        ("repeats and loops", "to itself are left out (1)"),
        ("repeats and loops", "count once (1 repeat)"),
        ("reordered", "not used: 'WAVE'"),
    ],
)
def test_the_printed_model_says_what_was_done(form, note):
    assert note in describe(read(SAME_NETWORK[form]))


@pytest.mark.parametrize(
    ("network", "message"),
    [
        (edges([*PAIRS, (8, 7)]), r"both ways and others one way.*\(7, 9\).*ties='either'"),
        (edges([(7, 8), (8, 7)], weight=[1, 0]), "ties='either'"),
        (matrix(PAIRS, symmetric=False), "not symmetric .if only one triangle"),
        (changed(FULL, 7, 11, np.nan), r"not symmetric.*\(7, 11\)"),
        (nx.DiGraph([(7, 8), (8, 7)]), "graph is directed"),
        (changed(FULL, 7, 11, 9), "network has 9.*NaN"),
        (FULL.to_numpy() * 10, "network has 10"),
        (changed(FULL, 7, 11, "x"), "must hold finite numbers, but has 'x'"),
        (FULL.rename(columns="X{}".format), "rows and columns have different ids"),
        (FULL.iloc[:3], "Only in columns: 10, 11"),
        (FULL.iloc[:4, :4], "matrix lacks: 11.*missing_ties"),
        (FULL.rename(index={8: 7}, columns={8: 7}), "duplicated or blank ids: 7"),
        (pd.DataFrame(FULL.to_numpy()), r"share almost no ids.*to_numpy"),
        (np.zeros((4, 4)), "4 rows and data has 5"),
        (np.array(PAIRS), "square matrix.*source and target"),
        (edges([*PAIRS, (7, 12)]), "1 node.*no row.*12"),
        (edges([("a", "b")]), "share almost no ids"),
        (edges([(None, 8)]), "target but no source"),
        (edges([(2.0**60, 8)]), "lost digits"),
        (edges(PAIRS, weight=[1, None, 1]), r"blank or negative for \(7, 9\)"),
        (edges(PAIRS, weight=[1, -1, 1]), "blank or negative"),
        (edges(PAIRS, weight=["a", "b", "c"]), "must hold finite numbers"),
        (edges(PAIRS, friend=[1, 0, 1]), "'friend'.*call it weight"),
        (edges(PAIRS).set_axis(["target", "origin"], axis=1), "Call them source and target"),
        (csv("7,8\n7,9\n9,10"), "header=None"),
        (csv("id,friend1,friend2\n7,8,9\n9,10,"), "Not every nomination is returned"),
        (csv("source;target\n7;8"), "Check sep="),
        (np.broadcast_to(True, (30_001, 30_001)), "the limit is 449,985,000.*groups="),
    ],
)
def test_unclear_networks_are_refused(network, message):
    with pytest.raises(ValueError, match=message):
        read(network)


def test_a_file_name_is_no_network():
    with pytest.raises(TypeError, match="read_csv"):
        read("edges.csv")


@pytest.mark.parametrize(
    "pairs",
    [[], list(itertools.combinations(IDS, 2)), [(7, 8), (9, 10)], [(7, k) for k in IDS[1:]]],
    ids=["none", "all", "components", "star"],
)
def test_extreme_networks(pairs):
    for network in (edges(pairs), matrix(pairs)):
        assert listed(read(network)) == pairs


@pytest.mark.parametrize(
    ("data", "options"),
    [
        (PEOPLE.rename_axis("pupil").reset_index(), {"id": "pupil"}),
        (PEOPLE.rename_axis("pupil"), {"id": "pupil"}),
        (PEOPLE.rename_axis("ID").reset_index(), {}),
        (csv("id,y\n7,1\n,\n8,2\n9,3\n10,4\n11,5\n"), {}),
        (PEOPLE.set_axis(["7 ", 8.0, "9", "10.0", 11]), {}),
    ],
)
def test_ids_in_a_column_or_of_other_types(data, options):
    dataset = read(edges(PAIRS), data, **options)
    assert_array_equal(dataset.network.ties.toarray(), FULL)
    assert len(dataset.table) == 5


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (pd.DataFrame({"id": [1, 2, 3, 4]}), {}, "match both.*id='id'"),
        (pd.DataFrame({"id": [0, 1, 3, 4]}), {}, "match both.*id='id'"),
        (pd.DataFrame({"id": [1, 2, 3, "Total"]}), {"id": "id"}, "spreadsheet's summary"),
        (pd.DataFrame({"pupil": [1, 2, 3]}), {}, "Pass id='pupil'"),
        (pd.DataFrame({"id": [1, 2, "2 ", 3]}), {"id": "id"}, "duplicated ids in column 'id': 2"),
        (pd.DataFrame({"id": [1, None], "y": 1}), {"id": "id"}, "no id in column 'id': rows 1"),
        (pd.DataFrame({"pupil": [1, 2, 3]}), {"id": "pupl"}, "Did you mean 'pupil'"),
    ],
)
def test_unclear_ids_are_refused(data, options, message):
    with pytest.raises(ValueError, match=message):
        read(edges([(1, 2), (2, 3)]), data, **options)


def test_case_matters_only_where_it_tells_ids_apart():
    data = pd.DataFrame(index=["a", "A", "Bo", "1.1", "1.10"])
    dataset = read(edges([("A", "bo"), ("a", "1.10")]), data)
    assert listed(dataset) == [("A", "Bo"), ("a", "1.10")]
    with pytest.raises(ValueError, match="differ only in case"):
        read(edges([("ann", "bo"), ("Ann", "cy")]), None)


def test_without_data_nodes_come_from_the_network():
    assert list(read(edges([("10", "9"), ("2", "9")]), None).nodes) == ["2", "9", "10"]
    assert list(read(FULL.iloc[::-1], None).nodes) == IDS[::-1]
    assert list(read(FULL.to_numpy(), None).nodes) == list(range(5))
    grid = read(nx.grid_2d_graph(2, 2), None, missing_ties=[(0, 0)])
    assert listed(grid) == [((0, 1), (1, 1)), ((1, 0), (1, 1))]


@pytest.mark.parametrize(
    "missing", [edges([(8, 7), (10, 11)]), [(8, 7), ("10", 11.0)], np.array([[7, 8], [11, 10]])]
)
def test_missing_pairs_overrule_listed_ties(missing):
    dataset = read(edges(PAIRS), missing_ties=missing)
    assert listed(dataset) == [(7, 9), (9, 10)]
    assert listed(dataset, "missing") == [(7, 8), (10, 11)]
    assert "set aside (1)" in describe(dataset)


@pytest.mark.parametrize("rule", ["either", "both", "directed"])
def test_a_listed_node_is_a_row_of_nan(rule):
    nominations = [(7, 8), (8, 7), (7, 11), (9, 10)]
    by_list = read(edges(nominations), ties=rule, missing_ties=[11])
    by_nan = read(changed(matrix(nominations, symmetric=False), 11, IDS, np.nan), ties=rule)
    own = [(11, k) if rule == "directed" else (k, 11) for k in IDS[:4]]
    assert listed(by_list, "missing") == listed(by_nan, "missing") == own
    assert listed(by_list) == listed(by_nan)
    assert ((7, 11) in listed(by_list)) == (rule == "directed")


def test_a_node_that_the_matrix_lacks_may_be_declared_missing():
    for rule in (None, "directed"):
        dataset = read(FULL.iloc[:4, :4], missing_ties=[11], ties=rule)
        assert dataset.network.missing.nnz == 8


@pytest.mark.parametrize(
    ("network", "options", "message"),
    [
        (edges(PAIRS), {"ties": "both"}, "leaves no ties"),
        (edges(PAIRS), {"ties": "mutual"}, "not a rule"),
        (nx.Graph(PAIRS), {"ties": "directed"}, "graph is undirected"),
        (edges(PAIRS), {"missing_ties": [12]}, "missing_ties names ids that are not.*12"),
        (edges(PAIRS), {"missing_ties": FULL > 0}, "looks like a matrix"),
        (edges(PAIRS), {"missing_ties": IDS}, "Every pair"),
    ],
)
def test_unclear_options_are_refused(network, options, message):
    with pytest.raises(ValueError, match=message):
        read(network, **options)


def test_pairs_keep_their_order_and_direction():
    dataset, pairs = read(FULL), [(11, "7"), (8, 9), (8, 9)]
    for form in (pairs, edges(pairs), pd.MultiIndex.from_tuples(pairs), iter(pairs)):
        assert_array_equal(read_pairs(dataset, form), [[4, 1, 1], [0, 2, 2]])
    for wrong, message in [
        ([(7, 7)], "itself"),
        ([(7, 1)], "not in the model: 1"),
        ([7, 8], "pairs of ids"),
    ]:
        with pytest.raises(ValueError, match=message):
            read_pairs(dataset, wrong)


def test_an_edge_list_needs_no_dense_matrix():
    size = 20_000
    ring = edges(np.column_stack([np.arange(size), np.roll(np.arange(size), 1)]))
    tracemalloc.start()
    dataset = read(ring, None, missing_ties=[0])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert dataset.network.ties.nnz == 2 * (size - 2)
    assert peak < size**2 / 10


@given(
    st.integers(3, 7),
    st.integers(0, 2**32 - 1),
    st.sampled_from(["either", "both", "directed"]),
    st.sampled_from([int, float, str, " {} ".format]),
)
def test_all_forms_agree_with_the_rule_applied_by_hand(size, seed, rule, spell):
    rng = np.random.default_rng(seed)
    named, unknown = (rng.random((size, size)) < share for share in (0.4, 0.1))
    named[[0, 1], [1, 0]], unknown[[0, 1], [1, 0]] = True, False
    np.fill_diagonal(unknown, False)
    missing = unknown if rule == "directed" else unknown | unknown.T
    ties = {"either": named | named.T, "both": named & named.T, "directed": named}[rule]
    ties = ties & ~missing & ~np.eye(size, dtype=bool)

    ids = rng.permutation(12)[:size]
    spelt = np.array([spell(label) for label in ids], dtype=object)
    cells = np.where(unknown, np.nan, named)
    labelled = pd.DataFrame(cells, ids, spelt).iloc[rng.permutation(size), rng.permutation(size)]
    pairs = spelt[rng.permutation(np.argwhere(named))]
    hidden = edges(ids[np.argwhere(unknown)])
    for network, missing_ties in [
        (cells, None),
        (sparse.csr_array(cells), None),
        (np.ma.masked_array(named, unknown), None),
        (labelled, None),
        (edges(pairs), hidden),
        (nx.MultiDiGraph(list(map(tuple, pairs))), hidden),
    ]:
        dataset = read(network, pd.DataFrame(index=ids), ties=rule, missing_ties=missing_ties)
        assert_array_equal(dataset.network.ties.toarray(), ties)
        assert_array_equal(dataset.network.missing.toarray(), missing)


@pytest.mark.parametrize(
    ("columns", "forwards"),
    [
        (["target_id", "source_id"], False),
        (["Recipient", "Sender"], False),
        (["friend", "egoID"], False),
        (["from_id", "to_id"], True),
        (["pupil", "friend"], True),
        (["friend_a", "friend_b"], True),
        (["town", "category"], True),
    ],
)
def test_column_names_give_the_direction(columns, forwards):
    edges = pd.DataFrame([("a", "b"), ("a", "c")], columns=columns)
    ties = read_dataset(edges, None, None, ties="directed").network.ties
    assert (ties[0, 1], ties[1, 0]) == (forwards, not forwards)


@pytest.mark.parametrize("columns", [["friend", "pupil"], ["name", "sender_id"]])
def test_columns_that_may_run_backwards_are_refused(columns):
    edges = pd.DataFrame([("a", "b"), ("a", "c")], columns=columns)
    with pytest.raises(ValueError, match="Call them source and target"):
        read_dataset(edges, None, None, ties="directed")
    assert read_dataset(edges, None, None).network.ties.nnz == 4
