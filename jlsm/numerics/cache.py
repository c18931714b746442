"""Where machine code is kept. Whatever goes wrong here costs a compile and nothing else."""

import hashlib
import inspect
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
import numpy as np
import platformdirs
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps

from jlsm.files import replacing

_PACKAGE = Path(__file__).parents[1]
_COMPILED = (
    "numerics",
    "families",
    "sampler/state",
    "sampler/density",
    "sampler/moves",
    "sampler/gibbs",
    "posterior/kernels",
)


def sources(package: Path = _PACKAGE) -> list[Path]:
    """The files that compiled code can depend on."""
    found = [path for name in _COMPILED for path in sorted((package / name).rglob("*.py"))]
    return [*found, package / "core" / "limits.py"]


def folder(package: Path = _PACKAGE) -> Path:
    """A folder for this very source, as numba misses edits to a kernel's callees."""
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sources(package)))
    root = numba.config.CACHE_DIR or platformdirs.user_cache_dir("jlsm")
    return Path(root, digest.hexdigest()[:16])


FOLDER = folder()


class Cache(NullCache):
    """One file a signature, with a checksum.

    numba's own cache runs damaged code, and its index can pair a signature with the code of
    another when two processes write at once.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        with suppress(OSError):
            stored = self._path(signature, context).read_bytes()
            checksum, code = stored[:32], stored[32:]
            if hashlib.sha256(code).digest() == checksum:
                return CompileResult._rebuild(context, *pickle.loads(code))
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        # Addresses and enclosed values hold in this process alone.
        if result.library.has_dynamic_globals or self.function.__closure__:
            return
        code = dumps(result._reduce())
        with suppress(OSError):
            FOLDER.mkdir(parents=True, exist_ok=True)
            with replacing(self._path(signature, result.target_context)) as stream:
                stream.write(hashlib.sha256(code).digest() + code)

    def _path(self, signature: Any, context: Any) -> Path:
        function = self.function
        tools = (sys.version, numba.__version__, np.__version__, context.codegen().magic_tuple())
        key = repr(
            (
                function.__module__,
                numba.config.BOUNDSCHECK,
                inspect.getsource(function),
                signature,
                tools,
            )
        )
        return FOLDER / f"{function.__name__}-{hashlib.sha256(key.encode()).hexdigest()[:24]}"
