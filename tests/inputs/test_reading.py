import json

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from pandas.testing import assert_frame_equal

from jlsm.core.limits import LIMITS
from jlsm.inputs.describe import describe
from jlsm.inputs.options import Options
from jlsm.inputs.reading import node_column, read_dataset

EDGES = pd.DataFrame({"source": ["a", "a"], "target": ["b", "c"]})
DISTANCE = pd.DataFrame(abs(np.subtract.outer(*[[0.0, 1, 3, 7]] * 2)), list("abcd"), list("abcd"))


@pytest.fixture
def people():
    columns = {
        "y": [0.5, None, 1.5, 2.0],
        "smokes": ["no", "Yes", "no", "99"],
        "mood": [1, 2, 3, 3],
        "age": [12, 13, 15, 12],
        "town": ["rome", "bern", "oslo", "Bern"],
    }
    return pd.DataFrame(columns, index=list("abcd"))


def test_the_printed_model(people):
    formula = "y ~ binary(smokes) + ordinal(mood, levels=[1, 2, 3, 4]) + covariate(age, town)"
    dataset = read_dataset(EDGES, formula, people, missing_values=[99], tie_covariates="sum(age)")
    assert describe(dataset).splitlines()[:9] == [
        "Nodes: 4",
        "Network: undirected",
        "  2 ties, density 0.333, 1 isolate, 0 unobserved pairs",
        "  Tie covariates: sum(age)",
        "Items: 3 (1 gaussian, 1 binary, 1 ordinal), 10 answers, 2 missing",
        "  y       gaussian  1 missing  from 0.5 to 2",
        "  smokes  binary    1 missing  'Yes' counts as 1, 'no' as 0",
        "  mood    ordinal   0 missing  1 < 2 < 3 < 4 (nobody chose 4)",
        "Covariates: age, town (levels 'oslo', 'rome' against 'bern')",
    ]


def test_many_items_print_in_few_lines():
    data = pd.DataFrame(np.tile([[0], [1]], 500)).add_prefix("q")
    lines = describe(read_dataset(None, "binary('q*')", data)).splitlines()
    assert lines[3:] == ["  q0, ..., q499 (500 items)  binary  0 missing  0, 1"]


def test_the_callers_objects_are_neither_changed_nor_shared(people):
    before, distance = people.copy(), DISTANCE.to_numpy() + np.eye(4)
    options = {"missing_values": [99], "pair_covariates": {"km": distance}}
    dataset = read_dataset(EDGES, "y ~ binary(smokes)", people, **options)
    assert_frame_equal(people, before)
    assert distance[0, 0] == 1
    people.loc["a", "y"] = 7.0
    assert dataset.answers.value[0] == dataset.table.loc["a", "y"] == 0.5


def test_reading_survives_json():
    data = pd.DataFrame([[5, 1], [6, 2], [7, 99]])
    codes = {np.int64(1): np.array([99])}
    reading = read_dataset(None, "1", data, id=np.int64(0), missing_values=codes).reading
    assert json.loads(json.dumps(reading)) == reading


def test_covariates_are_numbers_or_indicators(people):
    found = {
        covariate.label: covariate.values.tolist()
        for formula in ("y ~ covariate(age, town)", "y ~ covariate(mood, levels=[3, 2, 1])")
        for covariate in read_dataset(None, formula, people).covariates
    }
    assert found == {
        "age": [12, 13, 15, 12],
        "town[oslo]": [0, 0, 1, 0],
        "town[rome]": [1, 0, 0, 0],
        "mood[2]": [0, 1, 0, 0],
        "mood[1]": [1, 0, 0, 0],
    }


def test_tie_covariates_follow_the_nodes(people):
    shuffled = DISTANCE.loc[list("dbca"), list("cadb")]
    options = {"tie_covariates": "same(town) + absdiff(age)", "pair_covariates": {"km": shuffled}}
    same, absdiff, km = read_dataset(EDGES, None, people, **options).network.terms
    assert (same.label, same.values.tolist()) == ("same(town)", [2, 0, 1, 0])
    assert (absdiff.kind, absdiff.values.tolist()) == ("absdiff", [12, 13, 15, 12])
    assert_array_equal(km.values, DISTANCE)


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("age ~ covariate(y)", {}, "'y' is missing for 1 node: 'b'"),
        ("y ~ covariate(smokes)", {}, "mixes numbers with"),
        ("y ~ covariate(smokes)", {"missing_values": [99]}, "missing for 1 node: 'd'"),
        ("y ~ covariate(one)", {}, r"covariate\(one\) is constant"),
        ("y ~ covariate(mood, levels=[1, 2, 3, 4])", {}, "Nobody has level 4"),
        ("y", {"missing_values": {"smoks": [99]}}, "missing_values.*Did you mean 'smokes'"),
        (None, {"tie_covariates": "absdiff(y)"}, "'y' is missing for 1 node"),
        (None, {"tie_covariates": "absdiff(town)"}, "'town' must hold numbers"),
        (None, {"tie_covariates": "same(one)"}, "constant"),
        (None, {"tie_covariates": "same(name)"}, "always 0"),
        (None, {"tie_covariates": "sum(age) + sum(age)"}, "more than once"),
        (None, {"pair_covariates": {"km": np.triu(DISTANCE)}}, "not symmetric"),
        (None, {"pair_covariates": {"km": DISTANCE.replace(7, np.nan)}}, r"\('a', 'd'\)"),
        (None, {"pair_covariates": {"km": DISTANCE.iloc[:3, :3]}}, "not in pair_cov.*'d'"),
        (None, {"pair_covariates": {"km": np.eye(3)}}, "3 rows, but there are 4"),
        (None, {"pair_covariates": {"km": DISTANCE.replace(7, -999)}}, "'km' has -999, far"),
        (None, {"pair_covariates": {"km": DISTANCE}, "missing_values": [7]}, "7, which means no"),
        (None, {"pair_covariates": {"reciprocity": DISTANCE}, "ties": "directed"}, "Rename it"),
        (None, {"tie_covariates": "absdiff(lived)"}, "'lived' holds dates or durations"),
        ("y ~ covariate(age, mood, months)", {}, "'months' follows exactly from 'age', so"),
        (
            None,
            {"tie_covariates": "same(girl) + sum(age) + absdiff(girl)"},
            r"from 'same\(girl\)', so",
        ),
    ],
)
def test_unusable_covariates_are_refused(people, formula, options, message):
    lived = pd.to_timedelta([900, 1200, 30, 7], "D")
    people = people.assign(one=1, name=list("wxyz"), lived=lived, months=12 * people.age + 6)
    with pytest.raises(ValueError, match=message):
        read_dataset(EDGES, formula, people.assign(girl=[0, 1, 1, 0]), **options)


@pytest.mark.parametrize("as_text", [False, True])
def test_only_a_few_dates_are_categories(as_text):
    dates = pd.Series(pd.date_range("2020-01-25", periods=11).repeat(3))
    data = pd.DataFrame(
        {"y": range(33), "day": dates.dt.strftime("%d/%m/%Y") if as_text else dates}
    )
    assert len(read_dataset(None, "y ~ covariate(day)", data[:9]).covariates) == 2
    with pytest.raises(ValueError, match="'day' holds dates"):
        read_dataset(None, "y ~ covariate(day)", data)


def test_a_pair_matrix_may_declare_that_it_has_no_codes(people):
    options = {"pair_covariates": {"km": DISTANCE.replace(7, 999)}, "missing_values": {"km": []}}
    assert read_dataset(EDGES, None, people, **options).network.terms[0].values.max() == 999


def test_covariates_that_differ_in_one_late_pair_are_not_collinear(people, monkeypatch):
    monkeypatch.setattr("jlsm.core.blocks.BLOCK_ENTRIES", 1)
    matrices = {"km": DISTANCE + 1e9, "road": DISTANCE.replace(4, 4.1)}
    assert len(read_dataset(EDGES, None, people, pair_covariates=matrices).network.terms) == 2


def test_a_graphs_node_attributes_serve_as_data():
    graph = nx.karate_club_graph()
    dataset = read_dataset(graph, "binary(club)", None)
    assert dataset.items[0].levels == ("Mr. Hi", "Officer")
    assert node_column(dataset, "club").to_dict() == dict(graph.nodes(data="club"))


def test_whether_data_is_still_needed():
    graph = nx.karate_club_graph()
    assert not Options(EDGES, None).needs_data()
    assert not Options(graph, "binary(club)").needs_data()
    assert Options(graph, "age").needs_data()
    assert Options(EDGES, None, tie_covariates="same(sex)").needs_data()
    for network in (None, EDGES, nx.path_graph(3)):
        with pytest.raises(ValueError, match="needs data"):
            read_dataset(network, "age", None)


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        (None, {}, "nothing to model"),
        ("y ~ x", {}, "ambiguous"),
        ("y", {"ties": "either"}, "ties needs a network"),
        ("y", {"item": "item"}, "needs id=, item= and answer="),
    ],
)
def test_errors_that_need_no_data(formula, options, message):
    with pytest.raises(ValueError, match=message):
        Options(None, formula, **options)


@pytest.mark.parametrize("unit", ["people", "items", "pairs"])
def test_limits(monkeypatch, people, unit):
    monkeypatch.setitem(LIMITS, unit, 1)
    with pytest.raises(ValueError, match=f"{unit}, and the limit is 1"):
        read_dataset(EDGES, "y + age", people)


PUBLIC = {
    "bfi": "ordinal('[aceno][1-5]') + covariate(gender, age)",
    "cora": "nominal(topic) + binary('w*')",
    "facebook_0": "binary('f*')",
    "facebook_107": "binary('f*')",
    "facebook_414": "binary('f*')",
    "french_elite": "binary('*')",
    "glasgow": "age + money ~ binary(sex, 'music*') + ordinal(alcohol, tobacco, cannabis, 'lei*')",
    "knecht": "age ~ binary(sex, ethnicity) + nominal(religion) + ordinal('*_w?')",
    "lazega": "age ~ count(years_with_firm) + nominal(office, law_school) + binary(status)",
    "lsat7": "binary('*')",
    "science": "ordinal('*')",
    "twitch_engb": "days ~ count(views) + binary(mature, partner, 'f*')",
}


@pytest.mark.parametrize("id_column", ["id", None])
@pytest.mark.parametrize("name", PUBLIC)
def test_public_datasets_are_read_straight_from_their_files(shared, name, id_column):
    folder = shared / "data" / name
    data = pd.read_csv(folder / "nodes.csv")
    edges = pd.read_csv(folder / "edges.csv") if (folder / "edges.csv").exists() else None
    rule = "directed" if name in ("glasgow", "knecht", "lazega") else None
    dataset = read_dataset(edges, PUBLIC[name], data, id=id_column, ties=rule)
    assert_array_equal(
        np.diff(dataset.answers.start), data[[i.name for i in dataset.items]].count()
    )
    if edges is not None:
        place = pd.Index(data["id"]).get_indexer
        assert dataset.network.ties[place(edges["source"]), place(edges["target"])].all()
        assert dataset.network.ties.nnz == len(edges) * (1 if rule else 2)
