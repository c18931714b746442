"""No column that the model leaves out may cost a fit."""

import datetime as dt
import decimal
import fractions
import warnings

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from dateutil import tz

import jlsm
from jlsm.io.encoding import decode
from tests.io.test_storage import round_trip
from tests.test_model import SHORT, SIMULATED, assert_same_draws

ZONES = {
    "offset": tz.tzoffset(None, 7200),
    "utc": tz.tzutc(),
    "local": tz.tzlocal(),
    "file": tz.gettz("Europe/Paris"),
    "abbreviation": dt.timezone(dt.timedelta(hours=2), "CEST"),
    "another zone's name": dt.timezone(dt.timedelta(hours=2), "EST"),
}


class Unprintable:
    def __str__(self):
        raise RuntimeError


def moments(zone):
    return pd.Series([dt.datetime(2024, month, 1, 10, tzinfo=zone) for month in (1, 6)] + [None])


def arrow(values, kind=None):
    return pd.Series(pd.arrays.ArrowExtensionArray(pa.array(values, kind)))


def odd_columns():
    loop = []
    loop.append(loop)
    cells = {
        "loop": loop,
        "unprintable": Unprintable(),
        "array": np.arange(3),
        "matrix": np.array([["a"], ["b"]]),
        "set": {1},
        "dict": {(1, 2): [3]},
        "huge": 10**5000,
        "fraction": fractions.Fraction(1, 3),
        "ages": dt.timedelta.max,
        "table": pd.DataFrame({"a": [1]}),
        "surrogate": "\ud800",
        "signalling": decimal.Decimal("sNaN"),
    }
    return {
        **{name: pd.Series([cell, cell, None], dtype=object) for name, cell in cells.items()},
        **{name: moments(zone) for name, zone in ZONES.items()},
        "list": arrow([[1, 2], [], None]),
        "struct": arrow([{"a": 1}, {"a": 2}, None]),
        "map": arrow([[("a", 1)], [], None], pa.map_(pa.string(), pa.int8())),
        "dictionary": arrow(["a", "b", None], pa.dictionary(pa.int8(), pa.string())),
        "null": arrow([None] * 3),
        "arrow time": arrow([0, 1, None], pa.timestamp("s", "+02:00")),
        "far date": arrow([2**30, 1, None], pa.date32()),
        "complex": pd.Series([1j, 2, 3]),
        "long": pd.Series(np.ones(3, np.longdouble)),
        "half": pd.Series(np.ones(3, np.float16)),
        "bytes": pd.Series(np.array([b"a", b"b", b""])),
        "sparse": pd.Series(pd.arrays.SparseArray([0, 1, 0])),
        "zoned levels": moments(ZONES["offset"]).astype("category"),
        "spans": pd.Series(pd.interval_range(moments(ZONES["offset"])[0], periods=3)),
    }


@pytest.mark.filterwarnings("ignore:.*saved as text")
@pytest.mark.parametrize("ids", ["index", "named", "inferred"])
def test_odd_columns_are_read_checkpointed_saved_and_loaded(ids, tmp_path):
    data, rows = SIMULATED.data.copy(), np.arange(len(SIMULATED.data)) % 3
    for name, column in odd_columns().items():
        data[name] = column.iloc[rows].set_axis(data.index)
    options = {"id": "id"} if ids == "named" else {}
    if ids != "index":
        data = data.rename_axis("id").reset_index()
    if ids == "named":
        data = data.drop(columns="half").reindex(range(len(data) + 1))  # An empty last row.
        data = data.set_axis(pd.Index(data["offset"]).rename("when"))
    model = jlsm.JLSM(SIMULATED.network, SIMULATED.attributes, data, **options)
    fit = model.fit(**SHORT, n_jobs=1, checkpoint=tmp_path / "run.nc")
    fit.save(tmp_path / "fit.nc")
    loaded = jlsm.load(tmp_path / "fit.nc")
    assert_same_draws(loaded, SIMULATED.model().fit(**SHORT, n_jobs=1))
    assert list(loaded.dataset.table) == list(data)
    assert loaded.dataset.table["list"].iloc[0] == [1, 2]
    assert loaded.dataset.table["struct"].iloc[1] == {"a": 2}


def test_a_time_before_standard_time_comes_back(tmp_path):
    table = pd.DataFrame({"born": [pd.Timestamp("1890-01-01", tz="Europe/Paris")]})
    pd.testing.assert_frame_equal(round_trip(table, tmp_path / "t.nc"), table)


def clock(column):
    return [moment.isoformat() for moment in column]


@pytest.mark.parametrize("zone", ZONES)
@pytest.mark.parametrize("dtype", [None, object, "category"])
def test_times_keep_their_clock_and_offset(zone, dtype, tmp_path):
    times = moments(ZONES[zone]).dropna()
    table = pd.DataFrame({"when": times.astype(dtype or times.dtype)}).set_axis(pd.Index(times))
    with warnings.catch_warnings(action="error"):
        found = round_trip(table, tmp_path / "t.nc")
    assert clock(found["when"]) == clock(found.index) == clock(times)


@pytest.mark.parametrize(
    ("zone", "dtype"),
    [
        ("tzoffset(None, 7200)", "object"),
        ("tzfile('/usr/share/zoneinfo/Europe/Paris')", "object"),
        ("tzwin('W. Europe Standard Time')", "object"),
        ("pytz.FixedOffset(120)", "object"),
        ("CEST", "object"),
        ("tzlocal()", "datetime64[us, tzlocal()]"),
        ("EST", "datetime64[us, EST]"),
    ],
)
def test_zones_as_release_0_2_wrote_them_open(zone, dtype):
    moment = {"timestamp": ["2024-06-01T10:00:00+02:00", zone, "us"]}
    column = decode({"extension": [{"array": "x"}, [moment], dtype]}, {"x": np.array([0, -1])})
    assert clock(column) == ["2024-06-01T10:00:00+02:00", "NaT"]
    assert isinstance(column.dtype, pd.DatetimeTZDtype)
