"""Threads that share one chain's pass over the pairs."""

import ctypes
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

from jlsm.numerics.compiling import entry
from jlsm.sampler.density.log_posterior import run_stripe
from jlsm.sampler.density.workspace import Workspace
from jlsm.sampler.state.problem import Target

_CALLBACK = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_int64, ctypes.c_int64)


@entry
def _stripe(target: Target, work: Workspace, factors: int, value: bool, stripe: int) -> float:
    if value:
        return run_stripe(target, work, factors, work.for_value, work.proposal, stripe)
    return run_stripe(target, work, factors, work.for_gradient, work.rounded, stripe)


@contextmanager
def with_crew(target: Target, work: Workspace, threads: int) -> Iterator[Workspace]:
    """The workspace with a crew, if threads would help.

    numba's own parallel loops cannot be entered by several chains at once, so the kernel calls
    back into a Python thread pool.
    """
    if threads < 2 or work.stripes < 2:
        yield work
        return
    failures: list[BaseException] = []

    def run(factors: int, for_value: int) -> float:
        stripe = partial(_stripe, target, work, factors, bool(for_value))
        try:
            value = 0.0
            # One by one, as the kernel adds them: Python's sum() would round differently.
            for part in pool.map(stripe, range(work.stripes)):
                value += part
            return value
        except BaseException as failure:
            # An exception cannot pass through compiled code.
            failures.append(failure)
            return float("nan")

    callback = _CALLBACK(run)
    with ThreadPoolExecutor(min(threads, work.stripes)) as pool:
        yield work._replace(crew=ctypes.cast(callback, ctypes.c_void_p).value or 0)
    if failures:
        raise failures[0]
