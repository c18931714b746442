import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from jlsm.inputs.answers.ratings import locate_cells, read_ratings
from jlsm.inputs.reading import node_column, read_dataset

WIDE = pd.DataFrame(
    {
        "person": ["d", "b", "c", "a"],
        "age": [12, 15, 13, 12],
        "y": [0.5, None, 1.5, None],
        "q2": ["no", "yes", "yes", None],
        "q1": [1, 0, 99, None],
        "mood": [3, 1, 2, None],
    }
)
LONG = WIDE.melt(["person", "age"], var_name="item", value_name="answer")
EDGES = pd.DataFrame({"source": ["a", "b"], "target": ["c", "c"]})
FORMULA = "y ~ ordinal(mood) + binary('q*') + covariate(age)"
OPTIONS = {"id": "person", "missing_values": [99], "tie_covariates": "absdiff(age)"}


def read_long(data, formula=FORMULA, network=EDGES, **options):
    return read_dataset(network, formula, data, item="item", answer="answer", **OPTIONS | options)


@pytest.mark.parametrize(
    ("data", "options"),
    [
        (LONG, {}),
        (LONG, {"missing_values": {"answer": [99]}}),
        (LONG, {"missing_values": {"q1": [99]}}),
        (LONG.astype("string"), {}),
        (LONG.astype({"person": "category", "item": "category"}), {}),
        (LONG.assign(age=LONG["age"].where(LONG["item"] == "q1")), {}),
        (LONG.iloc[[0, 1, 2, 3, 14, 6, 4, 9, 12, 8, 13, 5]], {}),
    ],
)
def test_wide_and_long_give_the_same_arrays(data, options):
    wide, long = read_dataset(EDGES, FORMULA, WIDE, **OPTIONS), read_long(data, **options)
    assert list(long.nodes) == list(wide.nodes)
    assert long.items == wide.items
    for part in ("start", "node", "value"):
        assert_array_equal(getattr(long.answers, part), getattr(wide.answers, part), strict=True)
    assert_array_equal(long.covariates[0].values, wide.covariates[0].values)
    assert_array_equal(long.network.terms[0].values, wide.network.terms[0].values)
    assert_array_equal(long.network.ties.toarray(), wide.network.ties.toarray())


def test_a_row_with_only_an_id_brings_a_person_in():
    data = pd.concat([LONG.dropna(), pd.DataFrame({"person": ["a"], "age": [12]})])
    assert node_column(read_long(data), "age").to_dict() == {"d": 12, "c": 13, "b": 15, "a": 12}


def test_items_left_out_are_noted():
    assert "left out: 'q2', 'q1', 'mood'" in read_long(LONG, "y").notes[0]


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (pd.concat([LONG, LONG.iloc[[5]]]), {}, r"repeats 1 .*\('b', 'q2'\)"),
        (LONG.assign(age=range(16)), {}, "'age'.*one value.*'d'"),
        (LONG.replace({"item": {"y": None}}), {}, "an answer but no 'item' in rows 0, 2"),
        (LONG.replace({"item": {"q2": "Q1"}}), {}, "differ only in case"),
        (LONG, {"formula": "ordinal(mod)"}, "no such 'item' value. Did you mean 'mood'"),
        (LONG, {"network": np.zeros((4, 4))}, "matrix needs labels"),
        (LONG, {"pair_covariates": {"km": np.zeros((4, 4))}}, "need labels"),
        (LONG.dropna(), {}, "no row in data: 'a'"),
    ],
)
def test_unclear_long_tables_are_refused(data, options, message):
    with pytest.raises(ValueError, match=message):
        read_long(data, **options)


RATINGS = pd.DataFrame(
    {"user": [5, 3, 3, 5, 8], "film": [20, 10, 20, 30, 10], "stars": [4, 2.5, 4, None, 1]}
)


def test_ratings_allow_constant_and_unrated_items():
    dataset = read_ratings(RATINGS, "user", "film", "stars")
    assert list(dataset.nodes) == [5, 3, 8]
    assert [item.name for item in dataset.items] == [20, 10, 30]
    assert_array_equal(dataset.answers.start, [0, 2, 4, 4])
    assert_array_equal(dataset.answers.node, [0, 1, 1, 2])
    assert_array_equal(dataset.answers.value, [4, 4, 2.5, 1])


def test_cells_are_found_by_the_same_id_rules():
    dataset = read_ratings(RATINGS, "user", "film", "stars")
    cells = pd.DataFrame({"user": ["8 ", "4", "5"], "film": [20.0, 10.0, 11.0]})
    assert_array_equal(locate_cells(dataset, cells), [[2, -1, 0], [0, 1, -1]])
    with pytest.raises(ValueError, match="'film' is blank in rows 1"):
        locate_cells(dataset, cells.replace(10, np.nan))


@pytest.mark.parametrize(
    ("data", "column", "message"),
    [
        (pd.concat([RATINGS, RATINGS[:1]]), "film", r"\(user, film\) pairs, such as \(5, 20\)"),
        (RATINGS.fillna(99), "film", "99, far outside.*NaN"),
        (RATINGS.assign(stars=1), "film", "constant"),
        (RATINGS, "flim", "column names 'flim'.*Did you mean 'film'"),
        (RATINGS, "user", "three different columns"),
    ],
)
def test_unclear_ratings_are_refused(data, column, message):
    with pytest.raises(ValueError, match=message):
        read_ratings(data, "user", column, "stars")
