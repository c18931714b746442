"""Write and read a header with named arrays as one versioned netCDF file."""

import io
import json
import os
import zlib
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from jlsm.files import replacing

FORMAT = 2
_SIGNATURE = b"\x89HDF\r\n\x1a\n"
Arrays = dict[str, np.ndarray]


def write_arrays(
    path: str | os.PathLike, kind: str, header: dict, arrays: Arrays, axes: Callable[[str], tuple]
) -> None:
    """Write atomically. Arrays are named "group/name", and ``axes`` may name each one's axes."""
    import h5netcdf

    # HDF5 crashes the interpreter when one of its writes fails, so it never meets the disk.
    image = io.BytesIO()
    with h5netcdf.File(image, "w") as file:
        file.attrs["jlsm_kind"] = kind
        file.attrs["jlsm_format"] = FORMAT
        contents = {name: _write(file, name, array, axes(name)) for name, array in arrays.items()}
        text = json.dumps({"header": header, "contents": contents}).encode()
        entry = _write(file, "header", np.frombuffer(text, dtype=np.uint8), ())
        file.attrs["jlsm_header"] = json.dumps(entry)
    with replacing(path) as stream:
        stream.write(image.getbuffer())


def read_arrays(path: str | os.PathLike, kind: str) -> tuple[int, dict[str, Any], Arrays]:
    """The format, the header and the arrays of a file from ``write_arrays``."""
    import h5netcdf

    foreign = f"{path} is not a jlsm {kind}. Only files that jlsm saved can be opened."
    with Path(path).expanduser().open("rb") as stream:
        if not _SIGNATURE.startswith(stream.read(len(_SIGNATURE))):
            raise ValueError(foreign)
        with refusing_damage(path), h5netcdf.File(stream, "r") as file:
            found, version = file.attrs.get("jlsm_kind"), file.attrs.get("jlsm_format")
            if found == kind:
                require_known([f"format {version}"], [f"format {n + 1}" for n in range(FORMAT)])
                text = json.loads(_read(file, json.loads(file.attrs["jlsm_header"])).tobytes())
                arrays = {name: _read(file, entry) for name, entry in text["contents"].items()}
                return version, text["header"], arrays
    raise ValueError(f"{path} is a jlsm {found}, not a {kind}." if found else foreign)


class _UnknownError(Exception):
    """The file has a part that this release has no name for."""


def require_known(names: Iterable[str], known: Container[str]) -> None:
    if unknown := [name for name in names if name not in known]:
        raise _UnknownError(", ".join(unknown))


@contextmanager
def refusing_damage(path: str | os.PathLike) -> Iterator[None]:
    """Turn the many ways in which a broken file fails to parse into one clear error."""
    try:
        yield
    except _UnknownError as error:
        raise ValueError(f"{path} holds {error}, from a newer jlsm: upgrade jlsm.") from None
    except (OSError, LookupError, RuntimeError, TypeError, ValueError, AttributeError) as error:
        raise ValueError(
            f"{path} is cut off or damaged ({error}). Copy it again, or use an earlier file."
        ) from error


def _write(file: Any, variable: str, array: np.ndarray, axes: tuple) -> dict[str, Any]:
    entry = {"variable": variable, "dtype": array.dtype.str, "shape": array.shape}
    # netCDF has no booleans, times or empty dimensions; the entry restores them.
    if array.dtype.kind not in "iuf" or array.dtype == np.float16:
        array = array.view(f"i{array.itemsize}")
    array = np.ascontiguousarray(array)
    if array.size:
        folder, _, name = variable.rpartition("/")
        group = (file[folder] if folder in file else file.create_group(folder)) if folder else file
        axes = axes or tuple(f"{name}.axis{axis}" for axis in range(array.ndim))
        sizes = zip(axes, array.shape, strict=True)
        group.dimensions.update({axis: n for axis, n in sizes if axis not in group.dimensions})
        group.create_variable(name, axes, data=array)
    return {**entry, "checksum": zlib.crc32(array.ravel().data)}


def _read(file: Any, entry: dict[str, Any]) -> np.ndarray:
    if 0 in entry["shape"]:
        return np.empty(entry["shape"], entry["dtype"])
    array = file[entry["variable"]][...]
    if zlib.crc32(array) != entry["checksum"]:
        raise ValueError(f"the checksum of {entry['variable']} does not match")
    return array.view(entry["dtype"]).reshape(entry["shape"])
