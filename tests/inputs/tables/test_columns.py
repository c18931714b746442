import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from jlsm.inputs.describe import describe
from jlsm.inputs.reading import read_dataset

NAN = np.nan


def read(formula, values, dtype=None, **options):
    """The coded column x, with NaN for no answer, and its levels."""
    data = pd.DataFrame({"x": pd.Series(values, dtype=dtype)})
    dataset = read_dataset(None, formula, data, **options)
    coded = np.full(len(data), NAN)
    coded[dataset.answers.node] = dataset.answers.value
    return coded, dataset.items[0].levels


@pytest.mark.parametrize(
    ("values", "levels"),
    [
        ([0, 1, 1, 0], (0, 1)),
        ([1.0, 2.0, 2.0, 1.0], (1, 2)),
        ([-1, 1, 1, -1], (-1, 1)),
        (["9", "10", " 10", "9.0"], (9, 10)),
        ([False, True, True, False], (False, True)),
        (["FALSE", " true", True, "False "], (False, True)),
        (["no", "yes", " YES ", "no\u00a0"], ("no", "yes")),
        (["０", "１", 1, "0"], (0, 1)),
        (["nein", "ja", "ja", "nein"], ("nein", "ja")),
        (["female", "Male", "Male", "female"], ("female", "Male")),
        (pd.Categorical(["no", "yes", "yes", "no"], ["yes", "no"]), ("no", "yes")),
        (pd.Categorical(["low", "high", "high", "low"], ["low", "mid", "high"]), ("low", "high")),
    ],
)
def test_binary_codings(values, levels):
    coded, found = read("binary(x)", values)
    assert_array_equal(coded, [0, 1, 1, 0])
    assert found == levels
    assert list(map(type, found)) == list(map(type, levels))


def test_declared_levels_decide_which_counts_as_one():
    coded, levels = read("binary(x, levels=['yes', 'no'])", ["Yes", "no"])
    assert_array_equal(coded, [0, 1])
    assert levels == ("yes", "no")


@pytest.mark.parametrize(
    ("values", "levels"),
    [
        ([2, 0, 1], (0, 1, 2)),
        ([3, 1, 2], (1, 2, 3)),
        ([0, -2, -1], (-2, -1, 0)),
        ([9, 1, 4], (1, 4, 9)),
        ([2.0, 1.0, 1.5], (1, 1.5, 2)),
        (["10", "2", "9"], (2, 9, 10)),
        (pd.Categorical(["10", "2", "9"]), (2, 9, 10)),
        (pd.Categorical(["hi", "lo", "mid"], ["lo", "mid", "hi"], True), ("lo", "mid", "hi")),
        (pd.cut([25, 5, 15], [0, 10, 20, 30]), ("(0, 10]", "(10, 20]", "(20, 30]")),
    ],
)
def test_ordinal_codings(values, levels):
    coded, found = read("ordinal(x)", values)
    assert_array_equal(coded, [2, 0, 1])
    assert found == levels


@pytest.mark.parametrize(
    ("formula", "values"),
    [
        ("ordinal(x, levels=['a', 'b', 'c'])", ["C ", "a"]),
        ("ordinal(x)", pd.Categorical(["c", "a"], ["a", "b", "c"], ordered=True)),
    ],
)
def test_declared_levels_that_nobody_chose_are_kept(formula, values):
    coded, levels = read(formula, values)
    assert_array_equal(coded, [2, 0])
    assert levels == ("a", "b", "c")


def test_declared_levels_may_differ_in_case_alone():
    assert_array_equal(
        read("nominal(x, levels=['aa', 'Aa', 'AA'])", ["AA", "aa", "Aa"])[0], [2, 0, 1]
    )


def test_nominal_levels_do_not_depend_on_the_rows():
    values = ["rome", "Oslo", "bern", "oslo ", "Oslo", "Ｏｓｌｏ", "Oslo."]
    forward, backward = read("nominal(x)", values), read("nominal(x)", values[::-1])
    assert forward[1] == backward[1] == ("bern", "Oslo", "rome")
    assert_array_equal(forward[0], backward[0][::-1])


@pytest.mark.parametrize("family", ["gaussian", "count", "binary", "ordinal", "nominal"])
@pytest.mark.parametrize(
    ("values", "dtype"),
    [
        ([0, NAN, 1], "float32"),
        ([0, None, 1], object),
        ([0, pd.NA, 1], object),
        ([0, None, 1], "Int64"),
        ([0, None, 1], "Float64"),
        ([False, None, True], "boolean"),
        (["0", "", "1"], object),
        (["0", "  ", "1"], "string"),
        (["0", None, "1"], "category"),
        ([0, None, 1], "int64[pyarrow]"),
        ([0, NAN, 1], "double[pyarrow]"),
        ([False, None, True], "bool[pyarrow]"),
        (["0", " ", "1"], "string[pyarrow]"),
    ],
)
def test_every_kind_of_blank_is_missing(family, values, dtype):
    assert_array_equal(read(f"{family}(x)", values, dtype)[0], [0, NAN, 1])
    coded = read(f"{family}(x)", values, dtype, missing_values=[99, "refused"])[0]
    assert_array_equal(coded, [0, NAN, 1])


@pytest.mark.parametrize("family", ["gaussian", "ordinal", "nominal"])
@pytest.mark.parametrize("code", [99, 999, -9, -99, 98])
def test_an_undeclared_code_is_refused_and_a_declared_one_is_missing(family, code):
    values = [1, 2, 3, 4, 5, code]
    with pytest.raises(ValueError, match=rf"'x' has {code}, far .*missing_values=\[{code}\]"):
        read(f"{family}(x)", values)
    for declared in ([code], [str(code)], code, {"x": [code]}, {"x": code}):
        coded = read(f"{family}(x)", values, missing_values=declared)[0]
        assert_array_equal(np.isnan(coded), [0, 0, 0, 0, 0, 1])


@pytest.mark.parametrize("code", [9, -1])
def test_a_code_just_off_a_short_scale_is_refused(code):
    with pytest.raises(ValueError, match=rf"missing_values=\[{code}\]"):
        read("ordinal(x)", [1, 2, 3, 4, 5, code])


def test_a_second_code_is_noticed_after_the_first_is_declared():
    with pytest.raises(ValueError, match=r"missing_values=\[999\]"):
        read("count(x)", [0, 2, 3, 99, 999], missing_values={"x": [99]})


@pytest.mark.parametrize(
    ("formula", "values", "options"),
    [
        ("x", [40, 75, 99], {}),
        ("x", [-9, -4, 0, 6], {}),
        ("x", [0.5, 1.5, 1e9], {}),
        ("x", [1, 2, 99], {"missing_values": {"x": []}}),
        ("ordinal(x, levels=[1, 2, 99])", [1, 2, 99], {}),
        ("ordinal(x)", [-1, 0, 1, 2], {}),
        ("ordinal(x)", [1, 3, 5, 7, 9], {}),
    ],
)
def test_real_values_are_not_taken_for_codes(formula, values, options):
    assert not np.isnan(read(formula, values, **options)[0]).any()


def test_a_code_is_no_level_of_a_categorical():
    values = pd.Categorical(["lo", "hi", "Refused"], ["lo", "hi", "Refused"], ordered=True)
    assert read("ordinal(x)", values, missing_values=["refused"])[1] == ("lo", "hi")


@pytest.mark.parametrize(
    ("formula", "values", "message"),
    [
        ("binary(x)", ["yes", "no", "maybe"], "'x' is binary, but has 3 .*'maybe', 'no', 'yes'"),
        ("binary(x)", [0, 1, 99], "0, 1, 99.*missing_values"),
        ("binary(x)", ["yes", " NA"], "'NA', which may mean no answer"),
        ("binary(x, levels=[1, 2, 3])", [1, 2], "needs two values"),
        ("ordinal(x)", ["often", "never"], "'x'.*no order.*levels="),
        ("ordinal(x)", pd.Categorical(["often", "never"]), "no order"),
        ("ordinal(x, levels=[1, 2])", [1, 2, 3], "has 3, but its levels are 1, 2"),
        ("ordinal(x, levels=[1, 1])", [1, 1], "repeat a value"),
        ("ordinal(x)", np.linspace(0.1, 1.9, 15), "looks continuous.*gaussian"),
        ("ordinal(x)", range(50), "looks continuous"),
        ("ordinal(x)", ["1,5", "2"], "decimal=','"),
        ("ordinal(x)", [1, 2, np.inf], "infinite"),
        ("nominal(x)", [f"v{i}" for i in range(101)] * 2, "101 levels, and the limit is 100"),
        ("nominal(x)", [f"${i},500" for i in range(30)], "30 values.*one person"),
        ("x", ["1,5", "2,25"], "'x' has numbers with a comma.*decimal=','"),
        ("x", [1.0, -np.inf], "'x' has infinite values"),
        ("x", ["1", "n/a", "2"], "must hold numbers, but has 'n/a'.*missing_values"),
        ("x", pd.to_datetime(["2020-01-01", "2021-01-01"]), "holds dates"),
        ("gaussian(x, levels=[1, 2])", [1, 2], "Remove levels="),
        ("count(x)", [1, 2.5, -1], "must hold counts.*-1, 2.5"),
        ("x", [3, 3, None], "constant: 'x'"),
        ("binary(x)", [1, 1], r"constant: 'x'.*levels=\[0, 1\]"),
        ("ordinal(x)", [None, ""], "empty: 'x'"),
    ],
)
def test_unclear_columns_are_refused(formula, values, message):
    with pytest.raises(ValueError, match=message):
        read(formula, values)


def test_cells_with_lists_are_refused():
    with pytest.raises(TypeError, match="'x' holds lists"):
        read("nominal(x)", [[1], [2]])


def test_all_uninformative_columns_are_named_and_the_way_out_works():
    data = pd.DataFrame({"a": [0, 0], "b": [0, 1], "c": [1, 1], "d": [NAN, NAN]})
    with pytest.raises(ValueError, match=r"empty: 'd'.*constant: 'a', 'c'.*nunique"):
        read_dataset(None, "binary('*')", data)
    assert len(read_dataset(None, "binary('*')", data.loc[:, data.nunique() > 1]).items) == 1
    declared = read_dataset(None, "binary(a, c, levels=[0, 1])", data)
    assert_array_equal(declared.answers.value, [0, 0, 1, 1])


def test_twins_a_single_one_silent_people_and_more_items_than_people_are_read():
    data = pd.DataFrame({name: [0, 0, 1, NAN] for name in "abcdef"})
    dataset = read_dataset(None, "binary('*')", data)
    assert (len(dataset.nodes), len(dataset.items)) == (4, 6)
    assert_array_equal(dataset.answers.value, [0, 0, 1] * 6)
    assert "1 node with no answers" in describe(dataset)
