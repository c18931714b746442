"""Write and read a header with named arrays as one versioned netCDF file."""

import io
import json
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from jlsm.files import replacing

FORMAT = 1
_SIGNATURE = b"\x89HDF\r\n\x1a\n"


def write_arrays(
    path: str | os.PathLike, kind: str, header: dict[str, Any], arrays: dict[str, np.ndarray]
) -> None:
    """Write a JSON-able header and arrays of numbers, booleans or times, atomically.

    ``kind`` says what the file is, in a word that error messages can use.
    """
    import h5netcdf

    # HDF5 crashes the interpreter when one of its writes fails, so it never meets the disk.
    image = io.BytesIO()
    with h5netcdf.File(image, "w") as file:
        file.attrs["jlsm_kind"] = kind
        file.attrs["jlsm_format"] = FORMAT
        contents = {
            name: _write(file, f"{name.replace('/', '.')}.{number}", np.asarray(array))
            for number, (name, array) in enumerate(arrays.items())
        }
        text = json.dumps({"header": header, "contents": contents}).encode()
        entry = _write(file, "header", np.frombuffer(text, dtype=np.uint8))
        file.attrs["jlsm_header"] = json.dumps(entry)
    with replacing(path) as stream:
        stream.write(image.getbuffer())


def read_arrays(path: str | os.PathLike, kind: str) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """The header and the arrays of a file from ``write_arrays``."""
    import h5netcdf

    foreign = f"{path} is not a jlsm {kind}. Only files that jlsm saved can be opened."
    with Path(path).expanduser().open("rb") as stream:
        if not _SIGNATURE.startswith(stream.read(len(_SIGNATURE))):
            raise ValueError(foreign)
        with refusing_damage(path), h5netcdf.File(stream, "r") as file:
            found, version = file.attrs.get("jlsm_kind"), file.attrs.get("jlsm_format")
            if found == kind and version <= FORMAT:
                text = json.loads(_read(file, json.loads(file.attrs["jlsm_header"])).tobytes())
                contents = text["contents"].items()
                return text["header"], {name: _read(file, entry) for name, entry in contents}
    if found is None:
        raise ValueError(foreign)
    if found != kind:
        raise ValueError(f"{path} is a jlsm {found}, not a {kind}.")
    raise ValueError(
        f"{path} is in format {version}, from a newer jlsm; this one reads up to format {FORMAT}. "
        "Upgrade jlsm to open it."
    )


@contextmanager
def refusing_damage(path: str | os.PathLike) -> Iterator[None]:
    """Turn the many ways in which a broken file fails to parse into one clear error."""
    try:
        yield
    except (OSError, LookupError, RuntimeError, TypeError, ValueError, AttributeError) as error:
        raise ValueError(
            f"{path} is cut off or damaged ({error}). Copy it again, or use an earlier file."
        ) from error


def _write(file: Any, variable: str, array: np.ndarray) -> dict[str, Any]:
    entry = {"variable": variable, "dtype": array.dtype.str, "shape": array.shape}
    # netCDF has no booleans, times or empty dimensions; the entry restores them.
    if array.dtype.kind not in "iuf" or array.dtype == np.float16:
        array = array.view(f"i{array.itemsize}")
    array = np.ascontiguousarray(array)
    if array.size:
        axes = {f"{variable}.axis{axis}": size for axis, size in enumerate(array.shape)}
        file.dimensions.update(axes)
        file.create_variable(variable, tuple(axes), data=array)
    return {**entry, "checksum": zlib.crc32(array.ravel().data)}


def _read(file: Any, entry: dict[str, Any]) -> np.ndarray:
    if 0 in entry["shape"]:
        return np.empty(entry["shape"], entry["dtype"])
    array = file.variables[entry["variable"]][...]
    if zlib.crc32(array) != entry["checksum"]:
        raise ValueError(f"the checksum of {entry['variable']} does not match")
    return array.view(entry["dtype"]).reshape(entry["shape"])
