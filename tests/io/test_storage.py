import datetime
import decimal
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from jlsm import Fit, load
from jlsm.core.dataset import Item
from jlsm.core.priors import Priors
from jlsm.core.specification import Specification
from jlsm.io.archive import read_arrays, write_arrays
from jlsm.io.encoding import decode, encode
from jlsm.io.schema import axes_of
from tests.posterior.synthetic import MIXED, synthetic

NODES = {
    "integer": pd.Index([7, 3, 2**60, -1, 0, 11], name="id"),
    "text": pd.Index(["007", "7", "a/b", "", "nan", "<b>"]),
    "non-Latin": pd.Index(["李", "Ольга", "Zoë", "محمد", "🙂", "µ"], name="名前"),
    "mixed": pd.Index([1, "1", 2.5, ("a", 2), "李", datetime.date(2020, 1, 2)], dtype=object),
    "categorical": pd.CategoricalIndex(list("fedcba")),
}
ITEMS = (Item(3, "gaussian"), Item("饮酒/周", "binary", (False, True)), *MIXED[2:])


def outputs(fit):
    return [
        fit.dimension_probabilities.to_frame(),
        fit.diagnostics(),
        fit.positions("oblimin", interval=0.9),
        fit.socialities(),
        fit.loadings("promax", standardized=True),
        fit.thresholds(interval=0.9),
        fit.tie_effects(),
        fit.factors(),
        fit.factor_correlations(),
        fit.communalities(interval=0.9),
        fit.reliability(),
        fit.item_parameters(),
        fit.information(by="item"),
        fit.covariate_effects([3, "mood", "music"]),
        fit.trait_shifts([3, "mood", "music"]),
    ]


@pytest.mark.parametrize("labels", NODES)
def test_a_loaded_fit_gives_the_same_output(labels, tmp_path):
    fit, _ = synthetic(
        ITEMS, nodes=NODES[labels], directed=True, covariates=True, counts=[2, 2, 3], shape=(2, 12)
    )
    fit.save(tmp_path / "fit.nc")
    loaded = load(tmp_path / "fit.nc")
    for found, expected in zip(outputs(loaded), outputs(fit), strict=True):
        pd.testing.assert_frame_equal(found, expected, check_exact=True)
    assert str(loaded.summary()) == str(fit.summary())
    found, expected = (each.to_inference_data(True, True) for each in (loaded, fit))
    for group in ("posterior", "log_likelihood", "posterior_predictive", "observed_data"):
        xr.testing.assert_identical(found[group], expected[group])


def test_run_priors_and_reading_come_back(tmp_path):
    fit, _ = synthetic(dimension=0)
    reading = {"missing_values": {3: [99, "n/a"], "tuple": (1,)}, "id": None}
    fit = Fit(
        replace(fit.dataset, reading=reading), Specification(0, Priors.paper()), fit.draws, fit.run
    )
    fit.save(tmp_path / "fit.nc")
    loaded = load(str(tmp_path / "fit.nc"))
    assert (loaded.priors, loaded.dataset.reading) == (Priors.paper(), reading)
    assert loaded.dataset.items == fit.dataset.items
    assert loaded.run.seed == 2**100
    np.testing.assert_equal(vars(loaded.run), vars(fit.run))
    np.testing.assert_equal(vars(loaded.draws), vars(fit.draws))


def round_trip(value, path):
    arrays = {}
    write_arrays(
        path, "test", {"value": encode(value, arrays)}, arrays, lambda name: axes_of(arrays, name)
    )
    _, header, arrays = read_arrays(path, "test")
    return decode(header["value"], arrays)


@pytest.mark.parametrize(
    "index",
    [
        pd.RangeIndex(2, 8, 2, name="row"),
        pd.MultiIndex.from_arrays([["a", "a", "b"], [1, 2, 1]], names=["school", None]),
        pd.Index([1, 1, None], dtype="Int64"),
        pd.Index(["a", "b", "c"], dtype=object),
    ],
)
def test_a_table_keeps_its_values_and_dtypes(index, tmp_path):
    import pyarrow as pa

    days = pd.to_datetime(["2021-01-01", None, "2021-07-01"])
    columns = {
        "float": np.array([1.5, np.nan, np.inf], np.float32),
        "bool": [True, False, True],
        "text": ["a", None, "李"],
        "ordered": pd.Categorical(["often", None, "never"], ["never", "x", "often"], ordered=True),
        "bands": pd.cut([1, 5, 9], 2),
        "nothing": pd.array([None] * 3, dtype="Int8"),
        "days": days,
        "zoned": days.tz_localize("Europe/Paris"),
        "months": days.to_period("M"),
        "waits": days - days[0],
        7: pd.array([2**62 + 1, None, 3], dtype="Int64"),
    }
    for dtype in ("boolean", "Float32", "bool[pyarrow]", "int16[pyarrow]", "double[pyarrow]"):
        columns[dtype] = pd.array([True, None, False], dtype="boolean").astype(dtype)
    texts = ["string[python]", "string", *map(pd.ArrowDtype, (pa.string(), pa.large_string()))]
    for number, dtype in enumerate(texts):
        columns[f"text {number}"] = pd.array(["a", None, ""], dtype=dtype)
    table = pd.DataFrame(columns)
    table["objects"] = pd.Series([decimal.Decimal("1.10"), pd.NA, [1, "a"]], dtype=object)
    table["object text"] = pd.Series(["a", "b", None], dtype=object)
    table = table.set_axis(index)
    pd.testing.assert_frame_equal(round_trip(table, tmp_path / "t.nc"), table, check_exact=True)


def test_an_unknown_object_is_saved_as_text_with_a_warning(tmp_path):
    with pytest.warns(UserWarning, match="type range are saved as text"):
        assert round_trip([range(3)], tmp_path / "t.nc") == ["range(0, 3)"]
