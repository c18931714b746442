"""Networks whose columns, ids or gaps change what they mean. All data are simulated."""

import itertools

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import jlsm
from jlsm.inputs.newcomers import read_newcomers
from jlsm.inputs.reading import read_dataset

SIZE = 40
IDS = np.arange(1, SIZE + 1)
RNG = np.random.default_rng(5)
PEOPLE = pd.DataFrame(RNG.normal(size=(SIZE, 3)), pd.Index(IDS, name="pupil"), ["y1", "y2", "y3"])
SLOTS = ["closest", "next", "last"]


def filled_form(rng, ids, slots=SLOTS):
    rows = [rng.choice(ids[ids != own], len(slots), replace=False) for own in ids]
    form = pd.DataFrame(rows, pd.Index(ids, name="pupil"), slots)
    return form.where(np.arange(len(slots)) < rng.integers(1, len(slots) + 2, (len(ids), 1)))


def as_edges(form):
    long = form.melt(ignore_index=False).dropna()
    return pd.DataFrame({"source": long.index, "target": long["value"].to_numpy()})


FORM = filled_form(RNG, IDS)
NUMBERED = FORM.set_axis(["pal1", "pal2", "pal3"], axis=1)
SURVEY = PEOPLE.join(NUMBERED)
EDGES = as_edges(FORM).astype(int)
ROSTER = pd.DataFrame(itertools.permutations(IDS, 2), columns=["source", "target"])
TIED = pd.MultiIndex.from_frame(ROSTER).isin(pd.MultiIndex.from_frame(EDGES))
TRUTH = np.zeros((SIZE, SIZE), dtype=bool)
TRUTH[EDGES.source - 1, EDGES.target - 1] = True


def read(network, data=PEOPLE, attributes="gaussian('y*')", **options):
    return read_dataset(network, attributes, data, **{"ties": "directed"} | options)


def ties(*arguments, **options):
    return read(*arguments, **options).network.ties.toarray()


def cycle(*values):
    return np.resize(values, len(EDGES))


def graph(edges):
    return nx.from_pandas_edgelist(edges, edge_attr=True, create_using=nx.MultiDiGraph)


SAME_CLASS = (ROSTER.source - 1) // 10 == (ROSTER.target - 1) // 10
DOUBTFUL = {
    "two words": (ROSTER.assign(x=np.where(TIED, "kyllä", "ei")), "nearly all pairs"),
    "ticks": (ROSTER.assign(x=np.where(TIED, "x", None)), "nearly all pairs"),
    "weights 1 and 2": (ROSTER.assign(weight=1 + TIED), "nearly all pairs"),
    "each pair once": (ROSTER.assign(x=3 + TIED).query("source < target"), "nearly all pairs"),
    "within classes": (ROSTER.assign(x=3 + TIED)[SAME_CLASS], "nearly all pairs"),
    "some absent": (ROSTER.assign(x=3 + TIED).query("source > 12"), "nearly all pairs"),
    "ratings": (ROSTER.assign(x=1 + ROSTER.index % 5), "nearly all pairs"),
    "zeros": (EDGES.assign(x=cycle(0, 1)), "zeros or noes"),
    "noes": (EDGES.assign(x=cycle("Y", "N ")), "zeros or noes"),
    "ones and NaN": (EDGES.assign(x=cycle(1, np.nan)), "blanks or codes"),
    "ones and tens": (EDGES.assign(x=cycle(1, 1, 10)), "blanks or codes"),
    "NaN weights": (EDGES.assign(weight=cycle(1, np.nan)), "pass that matrix"),
    "signs": (EDGES.assign(weight=2, x=cycle(1, -2)), "negative"),
    "signs as text": (EDGES.assign(x=cycle("+", "-")), "negative"),
    "waves": (pd.concat([EDGES.assign(x="May"), EDGES[:9].assign(x="June")]), "stacked"),
    "torn": (pd.concat([EDGES.assign(weight=1), EDGES[:1].assign(weight=0)]), "both as a tie"),
}


@pytest.mark.parametrize("kind", DOUBTFUL)
def test_columns_that_may_unmake_ties_are_refused_with_a_way_to_insist(kind):
    edges, message = DOUBTFUL[kind]
    with pytest.raises(ValueError, match=rf"{message}.*network\[\['source', 'target'\]\]"):
        read(edges)
    with pytest.raises(ValueError, match=f"{message}.*allow='all-edges'"):
        read(graph(edges))
    insisted = ties(graph(edges), allow=["all-edges", "disconnected"])
    assert_array_equal(insisted, ties(edges[["source", "target"]], allow="disconnected"))


ORDINARY = {
    "two strengths": EDGES.assign(weight=cycle(1, 2)),
    "counts": EDGES.assign(weight=cycle(*range(1, 12))),
    "counts with a thin tail": EDGES.assign(weight=[*cycle(1, 1, 2, 3, 5)[2:], 9, 10]),
    "where they met": EDGES.assign(met=cycle("school", "home")),
    "a friend named twice": pd.concat([EDGES, EDGES[:2]]).pipe(
        lambda edges: edges.assign(slot=edges.groupby("source").cumcount() + 1)
    ),
    "messages": pd.concat([EDGES] * 3).assign(at=pd.date_range("2020", periods=3 * len(EDGES))),
    "lists": EDGES.assign(topics=[["a"]] * len(EDGES)),
    "a roster with values": ROSTER.assign(value=TIED * 1, side=ROSTER.index % 2),
}


@pytest.mark.parametrize("kind", ORDINARY)
def test_ordinary_columns_are_accepted(kind):
    edges = ORDINARY[kind]
    for network in (edges, edges.rename(columns={"source": "a", "target": "b"}), graph(edges)):
        assert_array_equal(ties(network), TRUTH)


def test_codes_among_weights_are_refused_until_declared():
    edges = EDGES.assign(weight=cycle(1, 2, 9, 10))
    with pytest.raises(ValueError, match=r"'weight': \[9, 10\] if they are codes"):
        read(edges)
    assert_array_equal(ties(edges, missing_values={"weight": []}), TRUTH)
    for codes in ([9, 10], {"weight": [9, 10]}):
        network = read(edges, missing_values=codes).network
        assert_array_equal(network.ties.toarray(), ties(edges.query("weight < 9")))
        assert_array_equal((network.missing + network.ties).toarray(), TRUTH)


def test_a_code_for_the_answers_does_not_hide_real_counts():
    with pytest.raises(ValueError, match="may be weights or codes"):
        read(ORDINARY["counts"], missing_values=[9])


@pytest.mark.parametrize("order", ["wab", "awb", "swab", "rab"])
def test_other_columns_are_not_taken_for_the_ends(order):
    columns = {"a": EDGES.source, "b": EDGES.target, "w": 2, "s": cycle(1, 2), "r": EDGES.index + 1}
    with pytest.raises(ValueError, match="source and target"):
        read(pd.DataFrame(columns)[list(order)])


@pytest.mark.parametrize("last", [SIZE, SIZE - 1], ids=["no isolate", "the last is an isolate"])
def test_ids_from_one_are_not_matched_to_row_numbers(last):
    edges, rows = EDGES[(last >= EDGES).all(axis=1)], PEOPLE.reset_index(drop=True)
    for network, data in [
        (edges, rows),
        (nx.DiGraph(edges.to_numpy().tolist()), rows.iloc[::-1]),
        ("pal*", SURVEY.mask(last < SURVEY).reset_index(drop=True)),
    ]:
        with pytest.raises(ValueError, match=r"data.set_axis\(data.index \+ 1\)"):
            read(network, data)
    assert_array_equal(ties(edges, rows.set_axis(rows.index + 1)), ties(edges))


def test_ids_from_zero():
    rows, edges = PEOPLE.reset_index(drop=True), EDGES - 1
    assert_array_equal(ties(edges, rows), TRUTH)
    without_first = edges[(edges > 0).all(axis=1)]
    for data in (rows.rename_axis("node"), rows.assign(id=rows.index)):
        assert_array_equal(ties(without_first, data)[1:, 1:], TRUTH[1:, 1:])
    with pytest.raises(ValueError, match="add 1 to the network's ids"):
        read(edges)


@pytest.mark.parametrize("diagonal", [0, np.nan])
def test_a_matrix_of_ones_and_blanks_is_refused(diagonal):
    cells = np.where(TRUTH, 1, np.nan)
    np.fill_diagonal(cells, diagonal)
    for network in (cells, pd.DataFrame(cells, IDS, IDS)):
        with pytest.raises(ValueError, match=r"fillna\(0\)"):
            read(network)


MEMBERS = [(person, (person + step) % 7) for person in range(30) for step in (0, 1, 3)]


@pytest.mark.parametrize(
    "network",
    [
        pd.DataFrame([(f"p{i}", f"c{j}") for i, j in MEMBERS]),
        pd.DataFrame(MEMBERS, columns=["person", "club"]),
        nx.Graph([(i, f"c{j}") for i, j in MEMBERS]),
        nx.to_numpy_array(nx.Graph([(i, f"c{j}") for i, j in MEMBERS])),
    ],
    ids=["names", "two numberings", "graph", "matrix"],
)
def test_two_modes_are_refused_unless_allowed(network):
    with pytest.raises(ValueError, match=r"two kinds of node.*allow='two-mode'"):
        read(network, None, None, ties="either")
    assert ties(network, None, None, ties="either", allow="two-mode").any()


def test_a_tree_has_one_mode():
    assert ties(nx.balanced_tree(3, 3), None, None, ties=None).sum() == 2 * 39


def test_absent_people_are_not_counted_as_naming_nobody():
    data, edges = PEOPLE.drop([4, 9]).reindex(PEOPLE.index), EDGES.query("source not in (4, 6)")
    for network in (edges, ties(edges), FORM.drop([4, 6])):
        with pytest.raises(ValueError, match=r"missing_ties=\[4\].*missing_ties=\[\]"):
            read(network, data)
        assert read(network, data, missing_ties=[]).network.missing.nnz == 0
        assert read(network, data, missing_ties=[4]).network.missing.nnz == SIZE - 1


@pytest.mark.parametrize(
    ("network", "data", "options"),
    [
        ("pal*", SURVEY, {}),
        ("pal*", SURVEY, {"attributes": "gaussian('*')"}),
        ("pal*", SURVEY.rename_axis("ID").reset_index(), {}),
        ("pal?", SURVEY.reset_index(), {"id": "pupil"}),
        ("pal*", SURVEY.fillna(-1), {"missing_values": [-1]}),
        (
            "pal*",
            SURVEY.reset_index().melt(["pupil", *NUMBERED]),
            {"id": "pupil", "item": "variable", "answer": "value"},
        ),
        (SLOTS, PEOPLE.join(FORM), {}),
        (FORM, PEOPLE, {}),
        (pd.DataFrame(np.sort(FORM), FORM.index, SLOTS), PEOPLE, {}),
        (FORM.rename_axis(None), PEOPLE, {}),
        (FORM.reset_index(), PEOPLE, {}),
        (FORM.reset_index().set_index("pupil", drop=False), PEOPLE, {}),
        (FORM.reset_index().astype("Int64").astype("string"), PEOPLE, {}),
        (FORM.fillna(0), PEOPLE, {"missing_values": dict.fromkeys(SLOTS, 0)}),
        (NUMBERED.reset_index()[::-1], PEOPLE, {}),
        (SURVEY.reset_index()[list(NUMBERED)], SURVEY.reset_index(), {"id": "pupil"}),
    ],
)
def test_nomination_columns_give_the_ties(network, data, options):
    dataset = read(network, data, **options)
    assert_array_equal(dataset.network.ties.toarray(), TRUTH)
    assert [item.name for item in dataset.items] == list(PEOPLE)


@pytest.mark.parametrize(
    ("network", "data", "options", "message"),
    [
        ("pals*", SURVEY, {}, "matches no column"),
        ("pal*", SURVEY.assign(palate=IDS % 5 + 1), {}, "but 'palate'.*ids"),
        ("*l?", SURVEY.join(NUMBERED.add_prefix("no")), {}, "two series"),
        ("pal*", SURVEY.fillna(99), {}, "name 99 more than once"),
        ("pal*", SURVEY.fillna({"pal3": 99}), {}, "99.*code for nobody"),
        ("pal*", SURVEY, {"missing_values": [EDGES.target[0]]}, "and among the ids"),
        ("pal*", SURVEY.replace({"pal1": EDGES.target[0]}, -9).assign(pal2=-9, pal3=-9),
         {"missing_values": [-9]}, "missing_ties"),
        ("pal*", SURVEY, {"ties": None}, "ties='either'"),
        (FORM.assign(age=12 + IDS % 3), PEOPLE, {}, "one column a nomination"),
        (FORM.reset_index(drop=True) + 500, None, {}, "one column a nomination"),
        (NUMBERED.join(NUMBERED.add_prefix("no")), PEOPLE, {}, "one column a nomination"),
    ],
)  # fmt: skip
def test_unclear_nomination_columns_are_refused(network, data, options, message):
    with pytest.raises(ValueError, match=message):
        read(network, data, **options)


@given(st.integers(0, 2**32 - 1), st.integers(8, 80), st.integers(2, 5), st.booleans())
def test_a_form_is_read_rightly_or_refused(seed, size, slots, text):
    rng = np.random.default_rng(seed)
    ids = rng.permutation(200)[:size] + 1
    ids = np.array([f"p{i}" for i in ids], dtype=object) if text else ids
    form, data = filled_form(rng, ids, list("abcde"[:slots])), pd.DataFrame(index=ids)
    for network in (form, form.reset_index()):
        try:
            found = ties(network, data, None).tolist()
        except ValueError as error:
            found = str(error)
        if isinstance(found, str):
            assert "one column a nomination" in found
            assert size < 30
        else:
            assert found == ties(as_edges(form), data, None).tolist()


def test_the_table_with_the_nominations_may_come_at_fit():
    model = jlsm.JLSM("pal*", ties="directed")
    assert_array_equal(model._with(SURVEY).dataset.network.ties.toarray(), TRUTH)
    with pytest.raises(ValueError, match="no data"):
        model.fit()


def test_new_people_are_scored_from_their_own_nominations():
    new = pd.DataFrame({"pal1": [3, 71], "pal2": [5, 8], "pal3": np.nan}, [71, 72])
    new = new.assign(y1=0.1, y2=0.2, y3=0.3)
    for network in ("pal*", new[list(NUMBERED)].reset_index()):
        scored = read_newcomers(read("pal*", SURVEY), new, network)
        assert_array_equal(scored.ties[0].sent, [np.isin(IDS, [3, 5]), IDS == 8])
        assert np.isnan(scored.ties[0].received).all()
    with pytest.raises(ValueError, match="both directions"):
        read_newcomers(read("pal*", SURVEY, ties="either"), new, "pal*")


def test_simulated_people_without_answers_or_ties_are_not_absent():
    survey = jlsm.simulate(nodes=30, items=3, dimension=1, seed=1)
    first = survey.data.index[0]
    network = survey.network[(survey.network != first).all(axis=1)]
    data = survey.data.drop(first).reindex(survey.data.index)
    assert survey.model(network=network, data=data).dataset.network.missing.nnz == 0


@pytest.mark.parametrize("labels", [("ja", "nein"), ("Like", "Dislike"), ("positive", "negative")])
def test_words_that_mark_some_listed_pairs_as_no_tie(labels):
    listed = pd.concat([EDGES.assign(said=labels[0]), ROSTER[~TIED][::20].assign(said=labels[1])])
    with pytest.raises(ValueError, match="'said'"):
        read(listed)
    assert_array_equal(ties(listed[listed.said == labels[0]]), TRUTH)


def test_kinds_of_tie_are_all_ties():
    assert_array_equal(
        ties(EDGES.assign(kind=np.resize(["formal", "informal"], len(EDGES)))), TRUTH
    )


def test_two_full_nomination_columns_without_ids():
    form = pd.DataFrame(np.random.default_rng(2).choice(IDS, (SIZE, 2)), columns=["pal1", "pal2"])
    with pytest.raises(ValueError, match="nominators' ids"):
        read(form)
    clean = ties(as_edges(form.set_axis(IDS)))
    assert_array_equal(ties(form.set_axis(PEOPLE.index).reset_index()), clean)
    assert ties(form.set_axis(["source", "target"], axis=1)).any()


@pytest.mark.parametrize("size", [16, 20, 24])
def test_counts_that_pass_for_ids_in_a_small_group(size):
    rng = np.random.default_rng(size)
    listed = ROSTER[(size >= ROSTER).all(axis=1)].sample(4 * size, random_state=rng)
    named = listed.set_axis(["von", "nach"], axis=1).assign(mal=rng.integers(1, 13, len(listed)))
    assert_array_equal(ties(named, PEOPLE[:size]), ties(listed, PEOPLE[:size]))
    with pytest.raises(ValueError, match="source and target"):
        read(named[["mal", "von", "nach"]], PEOPLE[:size])
