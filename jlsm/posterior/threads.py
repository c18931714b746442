"""Share blocks of work among the cores. numpy and the kernels release the interpreter's lock."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

import joblib

# Each holds a block in memory, and more would mostly wait for the lock.
_MOST_THREADS = 8


def in_threads[Task, Result](
    function: Callable[[Task], Result], tasks: Iterable[Task]
) -> Iterator[Result]:
    """As ``map``, on the cores that ``joblib.parallel_config`` allows: by default, all.

    Only a few tasks are taken ahead, so memory stays bounded and Ctrl-C soon stops the work.
    """
    allowed = joblib.effective_n_jobs(joblib.parallel.get_active_backend()[1] or -1)
    threads = min(allowed, joblib.cpu_count(), _MOST_THREADS)
    waiting: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for task in tasks:
            waiting.append(pool.submit(function, task))
            if len(waiting) > threads:
                yield waiting.popleft().result()
        yield from (future.result() for future in waiting)
