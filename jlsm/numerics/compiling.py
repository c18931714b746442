"""How kernels are compiled."""

from collections.abc import Callable
from typing import Any

import numba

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


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that only kernels call. It cannot allocate, so counts no references."""
    return numba.njit(no_cpython_wrapper=True, _nrt=False, **_OPTIONS)(function)


def inlined(function: Callable[..., Any]) -> Any:
    """Compile a small kernel that melts into its callers."""
    return numba.njit(no_cpython_wrapper=True, _nrt=False, forceinline=True, **_OPTIONS)(function)
