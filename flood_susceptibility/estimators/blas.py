"""Limits BLAS to one thread during fitting.

The rounding of a BLAS product depends on the thread count, and the solvers amplify it. Fits are
therefore parallel only through their `Job`, over chunks that do not depend on the thread count.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import fields
from functools import cache
from typing import Self

from threadpoolctl import ThreadpoolController

from ..core import Job
from ..core.executor import Item, Result

_lock, _active_tokens, _original_counts = threading.Lock(), set[object](), list[int]()


@cache
def _get_controller() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


def _set_thread_counts(counts: Sequence[int]) -> None:
    for library, count in zip(_get_controller().lib_controllers, counts, strict=True):
        # From threadpoolctl 3.8, OpenBLAS ignores every thread but the first that sets its limit.
        release_control = getattr(library, "clear_controlling_thread", lambda force: None)
        release_control(force=True)
        library.set_num_threads(count)
        release_control(force=True)


@contextmanager
def limit_blas_threads() -> Iterator[None]:
    """Limit BLAS to one thread. Nested and concurrent use is safe.

    Every context sets the limit on entry, because MKL's is thread-local. Only the last context to
    exit restores the original, because OpenBLAS's is process-wide.
    """
    token = object()
    with _lock:
        if not _active_tokens:
            _original_counts[:] = [lib.num_threads for lib in _get_controller().lib_controllers]
        _set_thread_counts([1] * len(_original_counts))
        _active_tokens.add(token)
    try:
        yield
    finally:
        with _lock:
            _active_tokens.remove(token)
            if not _active_tokens:
                _set_thread_counts(_original_counts)


class SerialBlasJob(Job):
    """A job whose worker threads also run under `limit_blas_threads`."""

    @classmethod
    def from_job(cls, job: Job) -> Self:
        return cls(**{field.name: getattr(job, field.name) for field in fields(job)})

    def stream_results(
        self, function: Callable[[Item], Result], items: Sequence[Item]
    ) -> Iterator[Result]:
        return super().stream_results(limit_blas_threads()(function), items)
