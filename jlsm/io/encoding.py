"""Turn a fit's contents into JSON and numeric arrays, and back, without pickle.

Each value that JSON lacks becomes ``{tag: parts}``. Reading builds only the types listed here
and the records of the schema.
"""

import datetime
import decimal
import json
import re
import uuid
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from jlsm.io.archive import Arrays, require_known
from jlsm.io.schema import RECORDS, current

_objects = partial(np.fromiter, dtype=object)


def _dtype_name(dtype: Any) -> str:
    """A name that pandas reads back as the same dtype, or "object" if it has none."""
    if isinstance(dtype, pd.StringDtype) and dtype.name == "string":
        return f"string[{dtype.storage}]"
    # Arrow's own strings would be read as pandas' strings under their usual name.
    name = str(dtype).replace("string[pyarrow]", "utf8[pyarrow]").replace("large_utf8", "large_str")
    try:
        pd.api.types.pandas_dtype(name)
    except TypeError, ValueError, NotImplementedError:
        return "object"
    return name


class _Column(NamedTuple):
    """The user's own values, which can be of any type."""

    labelled: pd.Series | pd.Index


def _cells(values: np.ndarray) -> list:
    """An array in a cell becomes a list, or each would be a variable of the file."""
    return [[x.tolist() if isinstance(x, np.ndarray) else x for x in values.tolist()]]


def _factorised(values: Any) -> list:
    codes, distinct = values.factorize()
    return [codes, list(distinct), _dtype_name(values.dtype)]


def _table(index: pd.Index, names: pd.Index, columns: list) -> pd.DataFrame:
    series = {number: pd.Series(part, dtype=part.dtype) for number, part in enumerate(columns)}
    table = pd.DataFrame(series, index=range(len(index)))
    return table.set_axis(index, axis=0).set_axis(names, axis=1)


def _extension(codes: np.ndarray, distinct: list, dtype: str) -> Any:
    zones = {str(x.tz) if isinstance(x, pd.Timestamp) and x.tz else None for x in distinct}
    if zones and None not in zones and "pyarrow" not in dtype:
        # The zone in a dtype's name may be missing or wrong; the moments have theirs.
        values = pd.array(distinct, dtype=None if len(zones) == 1 else object)
    else:
        values = pd.array(distinct, dtype=dtype)
    return values.take(codes, allow_fill=True)


def _timestamp(text: str, zone: str | None, unit: Any) -> pd.Timestamp:
    """The moment in the zone that ``str(tz)`` names, or else at its own offset from UTC."""
    # pandas cannot read the seconds that offsets had before standard time.
    has_seconds = re.search(r"[+-]\d\d:\d\d:\d\d", text)
    moment = pd.Timestamp(datetime.datetime.fromisoformat(text) if has_seconds else text)
    moment = moment.as_unit(unit)
    if zone:
        with suppress(LookupError, ValueError, OSError):
            named = moment.tz_convert(re.sub(r"tzfile\('(?:.*zoneinfo/)?(.*)'\)", r"\1", zone))
            if named.utcoffset() == moment.utcoffset():
                return named
    return moment


# tag: (type, its parts, how to build it from them). A subclass comes before its parent.
_TYPES: dict[str, tuple[Any, Callable[[Any], list], Callable[..., Any]]] = {
    "tuple": (tuple, list, lambda *parts: parts),
    "dict": (dict, lambda x: [[*pair] for pair in x.items()], lambda *pairs: dict(pairs)),
    "NA": (type(pd.NA), lambda x: [], lambda: pd.NA),
    "NaT": (type(pd.NaT), lambda x: [], lambda: pd.NaT),
    "bytes": (bytes, lambda x: [x.hex()], bytes.fromhex),
    "decimal": (decimal.Decimal, lambda x: [str(x)], decimal.Decimal),
    "uuid": (uuid.UUID, lambda x: [str(x)], uuid.UUID),
    "timestamp": (pd.Timestamp, lambda x: [x.isoformat(), x.tz and str(x.tz), x.unit], _timestamp),
    "timedelta": (datetime.timedelta, lambda x: [pd.Timedelta(x).value], pd.Timedelta),
    "datetime": (datetime.datetime, lambda x: [x.isoformat()], datetime.datetime.fromisoformat),
    "date": (datetime.date, lambda x: [x.isoformat()], datetime.date.fromisoformat),
    "time": (datetime.time, lambda x: [x.isoformat()], datetime.time.fromisoformat),
    "period": (pd.Period, lambda x: [x.ordinal, x.freqstr], lambda n, f: pd.Period(None, f, n)),
    "interval": (pd.Interval, lambda x: [x.left, x.right, x.closed], pd.Interval),
    "objects": (np.ndarray, _cells, _objects),
    "sparse": (
        sparse.csr_array,
        lambda x: [x.data, x.indices, x.indptr, x.shape],
        lambda *parts: sparse.csr_array(parts[:3], shape=parts[3]),
    ),
    "categorical": (
        pd.Categorical,
        lambda x: [x.codes, x.categories, x.ordered],
        pd.Categorical.from_codes,
    ),
    "extension": (pd.api.extensions.ExtensionArray, _factorised, _extension),
    "range": (
        pd.RangeIndex,
        lambda x: [x.start, x.stop, x.step, x.name],
        lambda *parts: pd.RangeIndex(*parts[:3], name=parts[3]),
    ),
    "multiindex": (
        pd.MultiIndex,
        lambda x: [x.get_level_values(level) for level in range(x.nlevels)],
        lambda *levels: pd.MultiIndex.from_arrays(levels),
    ),
    "index": (
        pd.Index,
        lambda x: [_Column(x), x.name],
        lambda values, name: pd.Index(values, dtype=values.dtype, name=name, tupleize_cols=False),
    ),
    "table": (
        pd.DataFrame,
        lambda x: [x.index, x.columns, [_Column(column) for _, column in x.items()]],
        _table,
    ),
}


def encode(value: Any, arrays: Arrays, name: str = "data/values") -> Any:
    """The JSON form of ``value``. Its numeric arrays are added to ``arrays`` and referred to."""
    if isinstance(value, np.generic) and value.dtype.kind in "biufU":
        value = value.item()
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, list):
        return [encode(part, arrays, name) for part in value]
    if isinstance(value, _Column):
        return _encode_column(value.labelled, arrays, name)
    if isinstance(value, np.ndarray) and value.dtype.kind in "biufmM" and value.itemsize <= 8:
        key = f"{name}_{len(arrays)}" if name in arrays else name
        arrays[key] = value
        return {"array": key}
    for tag, (record, entries) in RECORDS.items():
        if type(value) is record:
            parts = {x: getattr(value, x) for x in entries.split()}
            return {tag: {x: encode(part, arrays, f"data/{tag}.{x}") for x, part in parts.items()}}
    for tag, (kind, take_apart, _) in _TYPES.items():
        if isinstance(value, kind):
            return {tag: encode(take_apart(value), arrays, name)}
    # An odd object in an unmodelled column is no reason to lose a fit.
    warnings.warn(f"Values of type {type(value).__name__} are saved as text.", stacklevel=1)
    return str(value)


def _encode_column(column: pd.Series | pd.Index, arrays: Arrays, name: str) -> Any:
    """The first form that reads back: with its dtype, as plain objects, or as text."""
    values: Any = column.to_numpy() if isinstance(column.dtype, np.dtype) else column.array
    for convert in (lambda x: x, lambda x: _objects(list(x))):
        # Other libraries' types fail in ways of their own.
        with suppress(Exception):
            encoded = encode(convert(values), arrays, name)
            pd.Series(decode(json.loads(json.dumps(encoded)), arrays))
            return encoded
    warnings.warn(f"A column of dtype {values.dtype} is saved as text.", stacklevel=1)
    return {"objects": [[_text(values, row) for row in range(len(values))]]}


def _text(values: Any, row: int) -> str | None:
    with suppress(Exception):
        return str(values[row])
    return None


def decode(value: Any, arrays: Arrays, **rest: Any) -> Any:
    """The inverse of ``encode``. ``rest`` has a record's entries that are kept elsewhere."""
    if isinstance(value, list):
        return [decode(part, arrays) for part in value]
    if not isinstance(value, dict):
        return value
    ((tag, parts),) = value.items()
    if tag == "array":
        return arrays[parts]
    if tag in RECORDS:
        (record, entries), parts = RECORDS[tag], current(tag, parts)
        require_known(parts, entries.split())
        return record(**{name: decode(part, arrays) for name, part in parts.items()}, **rest)
    require_known([tag], _TYPES)
    return _TYPES[tag][2](*decode(parts, arrays))
