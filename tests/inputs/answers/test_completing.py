import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from jlsm.inputs.answers.completing import fill_table
from jlsm.inputs.reading import read_dataset

LEVELS = pd.CategoricalDtype(["lo", "mid", "hi"], ordered=True)


@pytest.mark.parametrize(
    ("formula", "values", "dtype", "drawn", "expected", "new_dtype"),
    [
        ("x", [1, 2, None], "float32", 0.25, 0.25, None),
        ("x", [1, 2, 99], "int64", 0.25, 0.25, "float64"),
        ("x", [1, 2, None], "Int64", 0.25, 0.25, "Float64"),
        ("x", [1, 2, None], "double[pyarrow]", 0.25, 0.25, None),
        ("x", ["1", "2", ""], "string", 0.25, "0.25", None),
        ("count(x)", [1, 2, 99], "int8", 3, 3, None),
        ("count(x)", [1, 2, 99], "int8", 300, 300, "float64"),
        ("count(x)", [1, 2, None], "int64[pyarrow]", 3, 3, None),
        ("binary(x)", [1, 2, None], "Int8", 1, 2, None),
        ("binary(x)", [True, False, None], "boolean", 1, True, None),
        ("binary(x)", [True, False, None], "bool[pyarrow]", 0, False, None),
        ("binary(x)", [True, False, None], object, 1, True, None),
        ("binary(x)", ["No", "YES", " "], "str", 1, "YES", None),
        ("ordinal(x)", ["01", "02", "99"], object, 1, "02", None),
        ("ordinal(x, levels=[1, 2, 3])", ["1", "2", None], "string[pyarrow]", 2, "3", None),
        ("ordinal(x)", ["lo", "hi", None], LEVELS, 1, "mid", None),
        ("nominal(x)", ["a", "b", "99"], pd.CategoricalDtype(["a", "b", "99"]), 1, "b", None),
    ],
)
def test_cells_are_filled_in_the_columns_own_terms(
    formula, values, dtype, drawn, expected, new_dtype
):
    def table(values, dtype):
        return pd.DataFrame({"x": pd.Series(values, dtype=dtype), "other": 99}).set_axis([7, 5, 6])

    dataset = read_dataset(None, formula, table(values, dtype), missing_values=[99])
    filled = fill_table(dataset, np.array([2]), np.array([0]), np.array([float(drawn)]))
    assert_frame_equal(filled, table([*values[:2], expected], new_dtype or dtype))
    assert_frame_equal(dataset.table, table(values, dtype))


def test_a_categorical_gains_a_declared_level_and_keeps_its_intervals():
    data = pd.DataFrame(
        {"x": pd.Categorical(["a", "b", None]), "band": pd.cut([1, np.nan, 7], [0, 5, 9])}
    )
    dataset = read_dataset(None, "nominal(x, levels=['a', 'b', 'c']) + ordinal(band)", data)
    filled = fill_table(dataset, np.array([2, 1]), np.array([0, 1]), np.array([2.0, 1.0]))
    assert filled["x"].tolist() == ["a", "b", "c"]
    assert filled["band"].equals(pd.Series(pd.cut([1, 7, 7], [0, 5, 9])))


def test_a_long_table_gains_rows():
    columns = ["person", "item", "answer", "age", "topic", "seconds"]
    rows = [
        ("a", "q1", 1, 12, "sums", 3.0),
        ("b", "q1", 0, 13, "sums", 4.0),
        ("c", "q1", 99, 14, "sums", 5.0),
        ("b", "q2", 0, 13, "words", 6.0),
        ("c", "q2", 1, 14, "words", 7.0),
    ]
    options = {"id": "person", "item": "item", "answer": "answer", "missing_values": [99]}
    dataset = read_dataset(None, "binary(q2, q1)", pd.DataFrame(rows, columns=columns), **options)
    filled = fill_table(dataset, np.array([0, 2]), np.array([0, 1]), np.array([1.0, 0.0]))
    rows[2] = ("c", "q1", 0, 14, "sums", 5.0)
    expected = pd.DataFrame([*rows, ("a", "q2", 1, 12, "words", np.nan)], columns=columns)
    assert_frame_equal(filled, expected)
