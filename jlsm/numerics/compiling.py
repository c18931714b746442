"""How kernels are compiled."""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numba
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler

from jlsm.numerics.cache import Cache

CHECKS_BOUNDS = bool(numba.config.BOUNDSCHECK)
# NaN marks missing answers and failed proposals, so the flags that assume it away stay off.
_OPTIONS = {"error_model": "numpy", "fastmath": {"contract"}, "no_cfunc_wrapper": True}


def _cached(function: Callable[..., Any], **options: Any) -> Any:
    compiled = numba.njit(nogil=True, **options)(function)
    compiled._cache = Cache(function)
    return compiled


def entry(function: Callable[..., Any]) -> Any:
    """Compile a function that Python calls, and keep the result on disk."""
    return _cached(function, **_OPTIONS)


def addressable(function: Callable[..., Any]) -> Any:
    """Compile a function that other kernels call by its address, and keep the result on disk."""
    wrappers = {"no_cfunc_wrapper": False, "no_cpython_wrapper": True}
    return _cached(function, **_OPTIONS | wrappers, _nrt=False)


class _LinkedOnly(JITCodeLibrary):
    """Code that is only ever a part of its callers, so needs no machine code of its own.

    numba would optimise and assemble it once for itself, and again for each caller above it.
    """

    codegen = SimpleNamespace(set_env=lambda name, environment: None)

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _Linking(Compiler):
    def compile_extra(self, function: Callable[..., Any]) -> Any:
        self.state.library = _LinkedOnly(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)


def kernel(function: Callable[..., Any], **options: Any) -> Any:
    """Compile a function that only kernels call. It cannot allocate, so counts no references."""
    options |= {"no_cpython_wrapper": True, "_nrt": False, "pipeline_class": _Linking}
    return numba.njit(**_OPTIONS, **options)(function)


def inlined(function: Callable[..., Any]) -> Any:
    """Compile a small kernel that melts into its callers."""
    return kernel(function, forceinline=True)
