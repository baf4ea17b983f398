"""Split work into chunks, and run it on a persistent thread pool."""

from __future__ import annotations

import os
import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from concurrent.futures import Future, ThreadPoolExecutor

Item = TypeVar("Item")
Result = TypeVar("Result")
# Workers never exit, because GDAL's open files can point into the thread that last read them.
# The key is the process id, since a fork has none of its parent's threads, and the pool's size.
_idle_pools: dict[tuple[int, int], list[ThreadPoolExecutor]] = {}


def count_usable_cores() -> int:
    """Count the cores in the CPU affinity mask, which a cluster's scheduler may restrict."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def make_slices(start: int, stop: int, length: int) -> list[slice]:
    return [slice(offset, min(offset + length, stop)) for offset in range(start, stop, length)]


def map_on_threads(
    function: Callable[[Item], Result], items: Sequence[Item], thread_count: int
) -> Iterator[Result]:
    """Yield results in order, computed only a few items ahead so that memory stays bounded."""
    if thread_count <= 1 or len(items) <= 1:
        yield from map(function, items)
        return
    yield from prefetch_results(function, items, thread_count, 2 * thread_count)


def prefetch_results(
    function: Callable[[Item], Result], items: Sequence[Item], thread_count: int, lookahead: int
) -> Iterator[Result]:
    """Yield results in order, while worker threads compute the next `lookahead` ones."""
    from concurrent.futures import ThreadPoolExecutor, wait  # slow to import at QGIS's start

    idle_pools = _idle_pools.setdefault((os.getpid(), thread_count), [])
    try:
        pool = idle_pools.pop()
    except IndexError:
        pool = ThreadPoolExecutor(thread_count)
    pending: deque[Future[Result]] = deque()

    def take_oldest_result() -> Result:
        wait([pending[0]])  # still queued, so that it is awaited after a Ctrl+C too
        return pending.popleft().result()

    try:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > lookahead:
                yield take_oldest_result()
        while pending:
            yield take_oldest_result()
    finally:
        wait([future for future in pending if not future.cancel()])
        idle_pools.append(pool)
