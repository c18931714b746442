import itertools
import re
import tracemalloc

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy import sparse

from jlsm import JLSM
from jlsm.core.limits import LIMITS
from jlsm.families.ties.terms import term_values
from jlsm.inputs.describe import describe, outline
from jlsm.inputs.reading import read_dataset

RNG = np.random.default_rng(3)
# Interleaved classes, of which "d" has no ties and "e" has one pupil.
CLASS = RNG.permutation(np.repeat(list("abcde"), [20, 18, 17, 4, 1]))
SIZE, CODE = len(CLASS), np.unique(CLASS, return_inverse=True)[1]
IDS = pd.Index(np.arange(SIZE) + 101, name="pupil")
PEOPLE = pd.DataFrame(RNG.normal(size=(SIZE, 3)), IDS, ["y1", "y2", "y3"]).assign(room=CLASS)
WITHIN = (CLASS[:, None] == CLASS) & ~np.eye(SIZE, dtype=bool)
ACROSS = CLASS[:, None] != CLASS
TRUTH = WITHIN & (RNG.random((SIZE, SIZE)) < 0.25) & (CLASS != "d")
DISTANCE = abs(np.subtract.outer(*[RNG.normal(size=SIZE)] * 2))


def edge_list(matrix, ids=IDS):
    source, target = np.nonzero(matrix)
    return pd.DataFrame({"source": ids[source], "target": ids[target]})


def long(people):
    return people.reset_index().melt(["pupil", "room"], var_name="q", value_name="a")


EDGES, LONG = edge_list(TRUTH), {"id": "pupil", "item": "q", "answer": "a"}
FORM = EDGES.assign(slot=EDGES.groupby("source").cumcount()).pivot(
    index="source", columns="slot", values="target"
)
SURVEY = PEOPLE.join(FORM.add_prefix("r"))


def read(network=EDGES, data=PEOPLE, attributes="gaussian('y*')", **options):
    defaults = {"groups": "room"} | ({} if network is None else {"ties": "directed"})
    return read_dataset(network, attributes, data, **defaults | options)


def graph():
    made = nx.DiGraph()
    made.add_nodes_from(PEOPLE.to_dict("index").items())
    made.add_edges_from(EDGES.to_numpy())
    return made


FORMS = {
    "edge list": {},
    "with its own groups": {"network": EDGES.assign(room=CLASS[EDGES.source - 101])},
    "zeros across": {"network": TRUTH * 1},
    "sparse": {"network": sparse.coo_array(TRUTH)},
    "NaN across": {"network": pd.DataFrame(np.where(ACROSS, np.nan, TRUTH), IDS, IDS)},
    "missing across": {"missing_ties": edge_list(ACROSS)},
    "ties across that are set aside": {
        "network": pd.concat([EDGES, edge_list(ACROSS)[:3]]),
        "missing_ties": edge_list(ACROSS)[:3],
    },
    "a pattern that also fits the groups": {"network": "r*", "data": SURVEY},
    "form": {"network": SURVEY.drop(columns=["y1", "y2", "y3"]).reset_index()},
    "graph": {"network": graph(), "data": None, "attributes": "gaussian('*')"},
    "long": {"data": long(PEOPLE), **LONG},
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_groups_and_ties(form):
    dataset = read(**FORMS[form])
    assert (dataset.groups.column, list(dataset.groups.labels)) == ("room", list("abcde"))
    assert_array_equal(dataset.groups.code, CODE)
    assert_array_equal(dataset.network.group, CODE)
    assert_array_equal(dataset.network.ties.toarray(), TRUTH)
    assert (dataset.network.missing.nnz, len(dataset.items)) == (0, 3)


@settings(max_examples=15)
@given(st.permutations(range(SIZE)), st.permutations([3, 20, "7a", "Zoë", "1E2"]))
def test_the_order_of_rows_and_the_names_of_groups_change_nothing(order, names):
    data = PEOPLE.assign(room=[names[code] for code in CODE]).iloc[order]
    distance = {"distance": pd.DataFrame(DISTANCE, IDS, IDS)}
    silent = IDS[CLASS == "a"][:2]
    found = read(EDGES[::-1], data, pair_covariates=distance, missing_ties=silent)
    back, unknown = np.argsort(order), WITHIN & IDS.isin(silent)[:, None]
    assert list(found.groups.labels[found.groups.code]) == list(data.room)
    assert_array_equal(found.network.ties[back][:, back].toarray(), TRUTH & ~unknown)
    assert_array_equal(found.network.missing[back][:, back].toarray(), unknown)
    values = term_values(found.network.terms[0], *back[np.array(np.nonzero(WITHIN))])
    assert_array_equal(values, DISTANCE[WITHIN])


@pytest.mark.parametrize(
    ("column", "labels", "code"),
    [
        (["1b", "1B ", " 1b", "1a", "1a", "1A"], ["1a", "1b"], [1, 1, 1, 0, 0, 0]),
        ([10.0, 10.0, 9.0, 9.0, 9.0, 2.0], [2, 9, 10], [2, 2, 1, 1, 1, 0]),
        ([7, "7", 7.0, "07", "x", "x"], [7, "x"], [0, 0, 0, 0, 1, 1]),
        (["1.1", "1.10", "1E2", "100", "1.1", "1e2"], ["100", "1.1", "1.10", "1e2"], None),
        (pd.Categorical(list("aabbcc"), list("czba")), list("cba"), [2, 2, 1, 1, 0, 0]),
        ([(1, "a")] * 3 + [(2, "a")] * 3, [(1, "a"), (2, "a")], [0, 0, 0, 1, 1, 1]),
    ],
)
def test_labels_as_people_save_them(column, labels, code):
    groups = read(None, PEOPLE[:6].assign(room=column), "y1").groups
    assert list(groups.labels) == labels
    assert code is None or list(groups.code) == code


def rooms(last):
    return PEOPLE.assign(room=[*(CODE[:-1] + 1), last])


NUMBERS = PEOPLE.groupby("room").cumcount().to_numpy()
NUMBERED = PEOPLE.reset_index(drop=True).assign(number=NUMBERS)
LOCAL = edge_list(TRUTH, NUMBERS)
ABSENT = PEOPLE.assign(**PEOPLE[["y1", "y2", "y3"]].mask(PEOPLE.room.isin(["d", "e"])))
WITH_SIZE = PEOPLE.assign(size=np.bincount(CODE)[CODE], seat=NUMBERS)
REFUSED = {
    "blank": ({"data": rooms(" ")}, "no group for 1 node: 160"),
    "declared": ({"data": rooms(99), "missing_values": [99]}, "no group.*If one of 99 is a group"),
    "undeclared": ({"data": rooms(-9)}, "'room' has -9"),
    "a mark": ({"data": rooms("n/a")}, "'n/a', which may mean that the group is unknown"),
    "one group": ({"data": PEOPLE.assign(room="a")}, "one group, 'a'"),
    "all alone": ({"groups": "y1"}, "every group has one person"),
    "unknown": ({"groups": "rooms"}, "Did you mean 'room'"),
    "index": ({"groups": "pupil"}, r"reset_index\('pupil'\)"),
    "two columns": ({"groups": ["school", "room"]}, r"data\['school'\].astype\(str\) \+"),
    "a Series": ({"groups": PEOPLE.room}, "name of one column"),
    "across": (
        {"network": pd.concat([EDGES, edge_list(ACROSS)[:4]])},
        rf"in 4 pairs, such as \(101, \d+\) in '{CLASS[0]}' and .*missing_ties",
    ),
    "ids in a column": ({"network": LOCAL, "data": NUMBERED, "id": "number"}, "repeat across"),
    "ids like row numbers": ({"network": LOCAL, "data": NUMBERED}, "'number' repeat across"),
    "ids in long data": (
        {"network": LOCAL, "data": long(PEOPLE.set_axis(NUMBERS).rename_axis("pupil")), **LONG},
        "'pupil' repeat across",
    ),
    "numbers in the edge list alone": (
        {"network": (LOCAL + 101).assign(room=CLASS[EDGES.source - 101])},
        "disagree on 'room'",
    ),
    "roster": ({"network": edge_list(WITHIN)}, "100% of the pairs.*all-edges"),
    "roster, each pair once": ({"network": edge_list(np.triu(WITHIN))}, "100% of the pairs"),
    "nothing seen": ({"missing_ties": edge_list(WITHIN)}, "Every pair"),
    "absent, beside NaN across": (
        {"network": np.where(ACROSS, np.nan, TRUTH), "data": ABSENT},
        "^4 nodes named nobody",
    ),
    "same group": ({"tie_covariates": "same(room)"}, r"same\(room\) is the same for every pair"),
    "nobody alike": ({"data": WITH_SIZE, "tie_covariates": "same(seat)"}, "same for every pair"),
    "no difference": ({"data": WITH_SIZE, "tie_covariates": "absdiff(size)"}, "same for every"),
    "both ends": (
        {"data": WITH_SIZE.eval("size = size / 7"), "tie_covariates": "sender(size) + sum(size)"},
        "follows exactly from.*within the groups of 'room'",
    ),
    "constant matrix": ({"pair_covariates": {"x": 1.0 + ACROSS}}, "x is the same for every pair"),
    "a gap within": ({"pair_covariates": {"x": np.where(TRUTH, np.nan, 1)}}, "missing or infinite"),
    "an item": ({"data": WITH_SIZE, "attributes": "y1 + size"}, "never vary.*'size'.*covariate"),
    "a covariate": ({"attributes": "y1 + covariate(room)"}, "one level for each group"),
    "a regressor": ({"traits": "t =~ 'y*'; t ~ room"}, "one level for each group"),
    "a sender": ({"tie_covariates": "sender(room)"}, "one level for each group"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_refusals_name_their_cause(case):
    options, message = REFUSED[case]
    with pytest.raises((ValueError, TypeError), match=message):
        read(**options)


@pytest.mark.parametrize("id", ["number", None])
def test_the_advice_on_repeated_ids_works(id):
    names = {"data": NUMBERED.copy() if id else PEOPLE.set_axis(NUMBERS)}
    with pytest.raises(ValueError, match="repeat across") as error:
        read(LOCAL, names["data"], id=id)
    exec(re.search("set (.*) and pass", str(error.value))[1].replace(", then ", "; "), names)
    edges = LOCAL.apply(lambda ends: CLASS[EDGES.source - 101] + "/" + ends.astype(str))
    assert_array_equal(read(edges, names["data"], id="person").network.ties.toarray(), TRUTH)


def test_facts_about_groups_are_predictors_and_a_rare_answer_is_an_item():
    data = WITH_SIZE.assign(rare=CLASS == "e", large=lambda x: np.where(x["size"] > 9, "y", "n"))
    formula, terms = "y1 + binary(rare) + covariate(large)", "sum(size) + sender(large)"
    assert len(read(EDGES, data, formula, tie_covariates=terms).network.terms) == 2
    assert len(read(EDGES, data, "y1 + size", allow="redundant").items) == 2
    assert read(edge_list(WITHIN), allow="all-edges").network.ties.nnz == WITHIN.sum()
    assert 99 in read(None, rooms(99), missing_values={"room": []}).groups.labels


def test_a_blank_triangle_in_each_group_mirrors_the_other():
    lower = np.tril(TRUTH)
    found = read(np.where(np.triu(WITHIN), np.nan, lower), ties=None).network
    assert_array_equal(found.ties.toarray(), lower | lower.T)
    assert not found.missing.nnz


@pytest.mark.parametrize(
    "matrix",
    [
        np.where(ACROSS, np.nan, DISTANCE),
        np.where(ACROSS, 999, DISTANCE),
        sparse.coo_matrix(DISTANCE * WITHIN),
        pd.DataFrame(DISTANCE, IDS, IDS).loc[CLASS != "e", CLASS != "e"][::-1],
    ],
)
def test_pair_covariates_are_read_within_groups_alone(matrix):
    (term,) = read(ties="either", pair_covariates={"x": matrix}).network.terms
    assert term.values.shape == (SIZE, 20)
    assert_array_equal(term_values(term, *np.nonzero(WITHIN)), DISTANCE[WITHIN])


def test_the_printed_model():
    dataset = read(missing_ties=IDS[CLASS == "c"])
    pairs, ties = WITHIN.sum() // 2, TRUTH[CLASS != "c"].sum()
    lines = describe(dataset).splitlines()
    assert lines[1] == f"Groups: 5 by 'room', of 1 to 20 nodes (median 17), with {pairs} pairs"
    assert f"{ties} ties, density {ties / (2 * pairs - 17 * 16):.3g} within groups" in lines[3]
    assert lines[4].endswith("and 9 more")
    assert lines[5].startswith("  No ties in 1 group: 'd'.")
    assert list(outline(dataset))[:6] == lines[:6]


def test_groups_wait_for_their_data():
    assert "No data yet" in repr(JLSM(EDGES, groups="room", ties="directed"))
    assert "No data yet" in repr(JLSM(graph(), groups="school", ties="directed"))
    assert "Groups: 5" in repr(JLSM(graph(), groups="room", ties="directed"))


def test_memory_and_the_limit_follow_the_pairs_within_groups(monkeypatch):
    size = 32_000
    data = pd.DataFrame({"room": np.arange(size) // 40, "age": np.arange(size) % 7})
    ties = sparse.diags_array(data.room.diff()[1:].eq(0).to_numpy(float), offsets=1)
    options = {"missing_ties": data.index[::20], "tie_covariates": "sum(age) + sum(room)"}
    tracemalloc.start()
    network = read(ties, data, None, pair_covariates={"next": ties}, **options).network
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < size**2 / 10
    assert network.missing.nnz == size // 20 * 39
    with pytest.raises(ValueError, match=r"32,000 nodes.*limit is 449,985,000.*pass groups="):
        read(ties, data, None, groups=None)
    monkeypatch.setitem(LIMITS, "pairs", WITHIN.sum() // 2 - 1)
    with pytest.raises(ValueError, match="in the groups of 'room' has 485 pairs"):
        read()


@pytest.mark.parametrize("form", ["edge list", "NaN across", "missing across", "graph", "long"])
def test_classes_are_refused_as_one_network(form):
    options = FORMS[form] | {"groups": None, "attributes": "y1"}
    with pytest.raises(ValueError, match=r"3 sizeable parts.*pass groups='room'.*'disconnected'"):
        read(**options)
    assert read(**options, allow="disconnected").groups is None


def test_the_column_that_matches_the_parts_best_is_named():
    means = PEOPLE.groupby("room").y1.transform("mean")
    data = pd.DataFrame({"school": CODE // 2, "mean": means, "notes": [[]] * SIZE}).join(PEOPLE)
    data.loc[IDS[CLASS == "a"][0], "room"] = "b"
    data.loc[CLASS == "d", "room"] = None
    with pytest.raises(ValueError, match="pass groups='room'"):
        read(data=data, groups=None)
    with pytest.raises(ValueError, match="Put each node's class"):
        read(data=PEOPLE.drop(columns="room"), groups=None)
    with pytest.raises(ValueError, match=r"groups of 'school' fall into 2.*column 'room'"):
        read(data=PEOPLE.assign(school=CODE // 2), groups="school")


def cliques(*sizes, links=0):
    """Dense parts, of which the first few are joined in a chain by one tie each."""
    made = nx.disjoint_union_all(nx.circulant_graph(size, [1, 2]) for size in sizes)
    made.add_edges_from(itertools.pairwise(np.cumsum([0, *sizes])[: links + 1].tolist()))
    nx.set_node_attributes(made, dict(enumerate(np.repeat(range(len(sizes)), sizes))), "room")
    return made


@pytest.mark.parametrize(
    "network",
    [
        cliques(16, 14),
        cliques(400, 20, 8),
        cliques(60, *[3] * 30, *[2] * 20),
        cliques(*[25] * 12, links=9),
        *(nx.fast_gnp_random_graph(500, degree / 500, seed=0) for degree in (0.8, 1, 1.2, 2)),
    ],
)
def test_ordinary_networks_are_not_taken_for_groups(network):
    assert read_dataset(network, None, None).network.ties.nnz > 0


@pytest.mark.parametrize("sizes", [(20, 18), (6,) * 10, (200, 30)])
def test_two_classes_or_many_teams_are(sizes):
    with pytest.raises(ValueError, match="groups='room'"):
        read_dataset(cliques(*sizes), None, None)


@pytest.mark.parametrize(
    ("name", "pairs"),
    [
        ("knecht_classes", 35_552),
        ("mcfarland_classes", 9782),
        ("addhealth_communities", 48_291_729),
    ],
)
def test_public_studies_of_many_groups(shared, name, pairs):
    edges, data = (pd.read_csv(shared / "data" / name / f"{x}.csv") for x in ("edges", "nodes"))
    edges = edges[["source", "target"]]
    network = read(edges, data, None, id="id", groups="group").network
    assert (network.pairs.count, network.ties.nnz) == (pairs, len(edges))
    with pytest.raises(ValueError, match="pass groups='group'"):
        read(edges, data, None, id="id", groups=None)
