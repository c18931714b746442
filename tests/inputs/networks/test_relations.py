"""Dicts of relations, ratings, counts and caps, as people give them."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse

import jlsm
from jlsm.inputs.describe import describe
from jlsm.inputs.reading import read_dataset

IDS = list("abcdef")
PEOPLE = pd.DataFrame({"age": [1, 2, 4, 3, 6, 9], "room": list("xxxyyy")}, index=IDS)


def edges(*rows):
    return pd.DataFrame(map(list, rows), columns=["source", "target", "weight"][: len(rows[0])])


FRIENDS, DISLIKES = edges("ab", "ba", "bc", "de", "ef"), edges("ac", "fd")
RATINGS = edges(("a", "b", 2), ("b", "a", -1), ("c", "a", 1), ("d", "e", 2))
COUNTS = RATINGS.assign(weight=[2, 5, 1, 3])


def read(network, data=PEOPLE, **options):
    return read_dataset(network, None, data, **{"ties": "directed"} | options)


def test_each_relation_takes_its_own_arguments():
    dataset = read(
        {"friend": FRIENDS, "dislike": DISLIKES, "rated": RATINGS},
        ties={"friend": "directed", "dislike": "either", "rated": "directed"},
        tie_family={"rated": "ordinal"},
        max_nominations={"friend": 2},
        missing_ties={"friend": ["c"]},
        absent={"rated": ["f"]},
        tie_covariates="absdiff(age) + sender(age)",
    )
    friend, dislike, rated = dataset.relations
    assert [(x.name, x.directed, x.cap, len(x.terms)) for x in dataset.relations] == [
        ("friend", True, 2, 2),
        ("dislike", False, None, 1),
        ("rated", True, None, 2),
    ]
    assert (friend.missing.nnz, dislike.missing.nnz, rated.missing.nnz) == (5, 0, 10)
    assert (rated.levels, rated.ties.nnz, dislike.ties.nnz) == ((-1, 0, 1, 2), 3, 4)
    assert "Network 'dislike': undirected, a tie when either" in describe(dataset)
    assert "Ratings -1 < 0 < 1 < 2. A tie is a rating above 0" in describe(dataset)
    with pytest.raises(ValueError, match="several networks"):
        _ = dataset.network


def test_stacked_waves_are_refused_with_a_call_that_reads_them():
    stacked = pd.concat([FRIENDS.assign(wave=1), FRIENDS[1:].assign(wave=2)])
    with pytest.raises(ValueError, match=r"network=dict\(list\(edges.groupby\('wave'\)\)\)"):
        read(stacked)
    waves = read(dict(list(stacked.groupby("wave")))).relations
    assert [(x.name, x.ties.nnz) for x in waves] == [(1, 5), (2, 4)]


def test_relations_without_data_have_the_nodes_of_all():
    assert read({"a": DISLIKES, "b": edges("ab", "be")}, None).nodes.tolist() == list("abcdef")


def test_relations_may_stand_in_the_columns_of_data():
    data = PEOPLE.assign(friend1=list("baaedd"), friend2=[*"cc", *[None] * 4], foe1=list("fedcba"))
    dataset = read({"friend": "friend*", "foe": ["foe1"]}, data)
    assert [x.ties.nnz for x in dataset.relations] == [8, 6]


def test_one_relation_may_fall_into_parts_that_another_joins():
    ring = nx.to_pandas_edgelist(nx.circulant_graph(120, [1, 2]))
    parts = ring[ring["source"] // 30 == ring["target"] // 30]
    assert len(read({"parts": parts, "ring": ring}, None, ties=None).relations) == 2
    with pytest.raises(ValueError, match="falls into 4 sizeable parts"):
        read({"parts": parts, "again": parts}, None, ties=None)


@given(arrays(float, (6, 6), elements=st.sampled_from([0, 0, 0, -1, 1, 2, np.nan])), st.randoms())
def test_every_form_of_ratings_is_read_alike(cells, random):
    cells[0, 1:4], cells[range(6), range(6)] = (2, 1, 0), 0
    labelled, order = pd.DataFrame(cells, IDS, IDS), random.sample(IDS, 6)
    listed = (
        labelled.loc[order].stack().rename_axis(["source", "target"]).reset_index(name="rating")
    )
    graph = nx.from_pandas_edgelist(listed, edge_attr=True, create_using=nx.DiGraph)
    forms = [cells, sparse.csr_array(cells), labelled.loc[order, order[::-1]], listed, graph]
    for form in [*forms, listed[listed["rating"] != 0].astype({"rating": "string"})]:
        network = read(form, tie_family="ordinal", allow=["unlisted", "two-mode"]).network
        np.testing.assert_array_equal(network.values.toarray(), np.nan_to_num(cells))
        np.testing.assert_array_equal(network.missing.toarray(), np.isnan(cells))


@pytest.mark.parametrize(("rule", "values"), [("either", [5, 1, 3]), ("both", [2, 0, 0])])
def test_a_rule_takes_the_larger_or_the_smaller_count(rule, values):
    found = read(COUNTS, ties=rule, tie_family="count").network.values
    assert found[[0, 0, 3], [1, 2, 4]].tolist() == found[[1, 2, 4], [0, 0, 3]].tolist() == values


@pytest.mark.parametrize("rule", [None, "either", "both"])
def test_one_triangle_of_counts_mirrors_the_other(rule):
    full = np.add.outer(range(6), range(6)) % 4 * (1 - np.eye(6))
    half = np.where(np.tri(6), full, np.nan)
    for cells in (full, half):
        found = read(cells, ties=rule, tie_family="count").network
        np.testing.assert_array_equal(found.values.toarray(), full)
        assert not found.missing.nnz


def test_a_tie_is_a_rating_above_the_median_where_everyone_is_rated():
    network = read(np.add.outer(range(6), range(6)) % 5 + 1, tie_family="ordinal").network
    assert (network.levels, network.floor, network.ties.nnz) == ((1, 2, 3, 4, 5), 3, 12)


def test_a_roster_with_gaps_says_how_to_declare_them():
    roster = edges(*((a, b, (ord(a) + 2 * ord(b)) % 3) for a in "abcd" for b in "abcde" if a != b))
    with pytest.raises(ValueError, match=r"absent=\['f'\] and missing_ties=\['e'\]"):
        read(roster, tie_family="ordinal")
    with pytest.raises(ValueError, match=r"leaves out 9 pairs"):
        read(roster, tie_family="ordinal", missing_ties=["e"])
    found = read(roster, tie_family="ordinal", absent=["f"], missing_ties=["e"]).network
    assert found.missing.nnz == 14


def test_a_declared_code_is_unobserved():
    coded = RATINGS.assign(weight=[2, -1, 1, -99])
    network = read(coded, tie_family="ordinal", missing_values={"weight": [-99]}).network
    assert (network.levels, network.missing.nnz) == ((-1, 0, 1, 2), 1)


ROSTER = edges(*((a, b, (ord(a) + 2 * ord(b)) % 5 + 1) for a in IDS for b in IDS if a != b))


def test_a_roster_that_is_joined_by_a_rule_needs_both_ways():
    with pytest.raises(ValueError, match=r"missing_ties=\['c'\]"):
        read(ROSTER.query("source != 'c'"), tie_family="ordinal", ties="both")
    once = read(ROSTER.query("source < target"), tie_family="ordinal", ties=None)
    assert (once.network.levels, once.notes) == ((1, 2, 3, 4, 5), ())


def test_rated_classes_need_their_groups_and_may_be_blank_between():
    classes = pd.concat([ROSTER, ROSTER.replace(dict(zip(IDS, "uvwxyz", strict=True)))])
    with pytest.raises(ValueError, match="pass groups="):
        read(classes, None, tie_family="ordinal")
    data = pd.DataFrame({"room": [1] * 6 + [2] * 6}, [*IDS, *"uvwxyz"])
    matrix = classes.pivot(index="source", columns="target", values="weight")
    dataset = read(matrix, data, tie_family="ordinal", groups="room")
    assert (dataset.network.levels, dataset.notes) == ((1, 2, 3, 4, 5), ())


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_zero_may_be_a_matrixs_code_for_unknown(form):
    cells = form(np.add.outer(range(6), range(6)) % 4)
    network = read(cells, tie_family="ordinal", missing_values={"network": [0]}).network
    assert (network.levels, network.missing.nnz) == ((1, 2, 3), 6)


def test_a_code_may_be_one_relations_alone():
    nine = ROSTER.assign(weight=[9, *ROSTER["weight"][1:]])
    both = {"rated": nine, "met": nine}, PEOPLE
    families = {"rated": "ordinal", "met": "count"}
    with pytest.raises(ValueError, match=r"'rated': \[9\] if they are codes"):
        read(*both, tie_family=families)
    rated, met = read(*both, tie_family=families, missing_values={"rated": [9]}).relations
    assert (rated.missing.nnz, met.missing.nnz, met.values.max()) == (1, 0, 9)


def test_raters_rate_whichever_column_comes_first():
    renamed = RATINGS.set_axis(["rater", "ratee", "rating"], axis=1)[["ratee", "rater", "rating"]]
    assert read(renamed, tie_family="ordinal").network.values[0, 1] == 2


def test_keys_are_taken_as_groupby_gives_them():
    stacked = pd.concat([FRIENDS.assign(wave=1.0), DISLIKES.assign(wave=2.0)])
    waves = read(dict(list(stacked.groupby(["wave"]))), max_nominations={2: 1}).relations
    assert [(repr(x.name), x.cap) for x in waves] == [("1", None), ("2", 1)]
    with pytest.raises(ValueError, match="its 'wave' names them"):
        read({1: FRIENDS, 2: DISLIKES}, missing_ties=stacked)


def test_a_matrix_without_labels_needs_data_beside_other_ids():
    with pytest.raises(ValueError, match="nothing says who its rows are"):
        read({"a": FRIENDS, "b": np.eye(6, k=1)}, None)


ORDINAL, COUNT = {"tie_family": "ordinal"}, {"tie_family": "count"}
BOTH = {"friend": FRIENDS, "dislike": DISLIKES}
REFUSED = [
    ({}, {}, "needs a distinct text"),
    ({1: FRIENDS, "1": DISLIKES}, {}, "needs a distinct text"),
    (dict.fromkeys(range(13), FRIENDS), {}, "13 relations, and the limit is 12"),
    (BOTH, {"max_nominations": {"friends": 2}}, "'friends', but the relations are"),
    (BOTH | {"x": edges("az", "ab", "bc")}, {}, "In the relation 'x': The network has 1 node"),
    (BOTH | {"x": None}, {}, "In the relation 'x': The network is None"),
    (FRIENDS, {"tie_family": {"friend": "count"}}, "only if there is a dict of relations"),
    (FRIENDS, {"tie_family": "ordinl"}, "Did you mean"),
    (FRIENDS, COUNT, "column called weight or count"),
    (FRIENDS, {"absent": ["a"]}, "absent lists 'a', who have ties"),
    (FRIENDS, {"absent": PEOPLE["age"] > 8}, "not True and False"),
    (RATINGS, {}, "tie_family='ordinal'"),
    (RATINGS.rename(columns={"weight": "sign"}), {}, "give likes and dislikes apart"),
    (np.add.outer(range(6), range(6)), {}, "tie_family='ordinal' or 'count'"),
    (RATINGS, COUNT, "has the count -1"),
    (RATINGS, ORDINAL | {"ties": "either"}, "cannot join negative ratings"),
    (COUNTS[:2], COUNT | {"ties": None}, "two directions of a pair differ"),
    (RATINGS.assign(weight=-1), ORDINAL, "one above 0"),
    (RATINGS.assign(weight=[1.5, 1, 2, 1]), ORDINAL, "whole numbers"),
    (RATINGS.assign(weight=list("abab")), ORDINAL, "must hold numbers"),
    (RATINGS.assign(weight=[1, 2, 99, 1]), ORDINAL, "99, which may be weights or codes"),
    (RATINGS.assign(weight=[1, 2, -99, 1]), ORDINAL, "-99, which may be weights or codes"),
    (RATINGS.assign(weight=[1, 2, 10_001, 1]), COUNT, "the limit is 10,000"),
    (pd.concat([COUNTS, COUNTS[:1]]), COUNT, "more than once"),
    (np.where(np.eye(6, k=1), 3, np.nan), COUNT, "mostly blank"),
    ("room", COUNT, "Columns of nominations have no counts"),
    (FRIENDS, {"max_nominations": 1}, "1 node named more, up to 2: 'b'"),
    (edges("ab", "bc", "az"), {"max_nominations": 2}, "Do not remove them"),
    (edges(("a", "b", 2), ("Total", None, 2)), COUNT, "a count but no target in rows 1"),
    (FRIENDS, {"max_nominations": True}, "number of names"),
    (ROSTER.replace({5: 8}), ORDINAL, "has 8, which may be"),
    (ROSTER.replace({5: -9}), ORDINAL, "has -9, which may be"),
    (COUNTS.assign(weight=[700, 999, 999, 2]), COUNT, "has 999, which may be"),
    (BOTH, {"ties": None}, r"In the relation 'friend'.* ties=\{'friend': 'directed'\}"),
    (FRIENDS, {"max_nominations": 0}, "max_nominations must be"),
    (FRIENDS, {"max_nominations": 2, "ties": "either"}, "needs ties='directed'"),
    (COUNTS, COUNT | {"max_nominations": 2}, "cannot go with tie_family='count'"),
    (FRIENDS, {"max_nominations": 2, "missing_ties": [("a", "c")]}, "nominations in part"),
    (
        edges("ab", "ad", "bc"),
        {"max_nominations": 2, "groups": "room", "missing_ties": [("a", "d")]},
        "nominations in part",
    ),
]


@pytest.mark.parametrize(("network", "options", "message"), REFUSED, ids=[x[2] for x in REFUSED])
def test_what_cannot_be_modelled_is_refused_by_name(network, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        read(network, **options)


def sending(seed, **options):
    effects = {"tie_effects": {"sender(age)": 0.3}, "sociality": (-2.4, -1.2)}
    return jlsm.simulate(100, 0, 1, directed=True, seed=seed, **effects | options)


def test_a_binding_cap_is_asked_for_where_effects_on_sending_are_reported():
    capped, usual = sending(1, max_nominations=5), {"allow": None, "max_nominations": None}
    with pytest.raises(ValueError, match="Pass max_nominations=5"):
        capped.model(**usual)
    assert capped.model(**usual, tie_covariates="receiver(age)").dataset.network.cap is None
    assert capped.model(max_nominations=None, allow="uncapped").dataset.network.cap is None


@pytest.mark.parametrize("limits", [(-3.2, -2.8), (-2.4, -1.2), (1.5, 2.5)])
def test_no_cap_is_seen_where_there_is_none(limits):
    allowed = ["two-mode", "disconnected"]
    for seed in range(15):
        assert sending(seed, sociality=limits).model(allow=allowed).dataset.network.directed
