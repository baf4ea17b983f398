"""Run tile functions on an existing dask.distributed cluster."""

import os
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from .errors import InputError
from .executor import Item, Result, make_slices
from .resources import read_version

_CONNECT_TIMEOUT_S, _NO_WORKER_TIMEOUT_S, _POLL_INTERVAL_S = 5, 60, 0.2
_TASKS_PER_THREAD = 3  # submitted ahead, so that no worker waits for the client
WORKER_VARIABLES = "MALLOC_TRIM_THRESHOLD_=268435456 MALLOC_MMAP_THRESHOLD_=33554432"
_PROBE_NAME = "probe"


class Cluster:
    """A connection to a scheduler whose workers run this version of the package."""

    def __init__(self, address: str) -> None:
        try:
            from distributed import Client
        except ImportError as error:
            raise InputError(
                'SCHEDULER needs the Python package "distributed" (Dask), in the version that the '
                "cluster runs. Install it, or leave SCHEDULER empty."
            ) from error
        self._name = f'SCHEDULER "{address}"'
        try:
            _ = urlsplit(
                address if "//" in address else f"//{address}"
            ).port  # Dask skips this check
            self._client = Client(address, timeout=_CONNECT_TIMEOUT_S, set_as_default=False)
        except (OSError, TypeError, ValueError) as error:
            raise InputError(
                f"{self._name} cannot be reached: {error}. Give the address that the Dask "
                "scheduler prints when it starts, such as tcp://127.0.0.1:8786. TLS needs Dask's "
                "own configuration."
            ) from error
        try:
            self._check_workers()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._client.close()

    def _check_workers(self) -> None:
        self._thread_count = sum(self._client.nthreads().values())
        if self._thread_count == 0:
            raise InputError(f"{self._name} has no workers. Start some with: dask worker ADDRESS")
        try:
            versions = self._client.run(read_version)
        except ImportError as error:
            raise InputError(
                f"A worker of {self._name} cannot load flood_susceptibility {read_version()} "
                f"({error}). Install that version's wheel and GDAL on every worker."
            ) from error
        for worker, version in versions.items():
            if version != read_version():
                raise InputError(
                    f"The worker {worker} has flood_susceptibility {version}, but this is "
                    f"{read_version()}. Install the same version on every worker."
                )

    def has_eager_trimming(self) -> bool:
        """Return whether a worker returns freed memory at once, which makes NumPy slow."""
        thresholds = self._client.run(_get_trim_threshold).values()
        return any(value.isdecimal() and int(value) < 1 << 24 for value in thresholds)

    def check_directory(self, directory: Path) -> None:
        (probe := directory / _PROBE_NAME).touch()
        if worker := self._find_worker_without_access(probe, os.R_OK | os.W_OK):
            raise InputError(
                f'The worker {worker} cannot read and write "{directory.parent}". Choose a '
                "WORK_DIRECTORY that has the same path here and on every worker."
            )

    def check_file(self, path: Path) -> None:
        if worker := self._find_worker_without_access(path, os.R_OK):
            raise InputError(
                f'The worker {worker} cannot read "{path}". Put it in a directory that has the '
                "same path here and on every worker."
            )

    def _find_worker_without_access(self, path: Path, mode: int) -> str | None:
        results = self._client.run(_has_access, str(path), mode)
        return next((worker for worker, has_access in results.items() if not has_access), None)

    def stream_results(
        self,
        function: Callable[[Item], Result],
        items: Sequence[Item],
        max_batch_size: int,
        raise_if_cancelled: Callable[[], None],
    ) -> Iterator[Result]:
        """Yield results in order. Dask repeats the tasks of a worker that it loses."""
        import dask

        lookahead = _TASKS_PER_THREAD * self._thread_count
        batch_size = min(max_batch_size, len(items) // (2 * lookahead) + 1)
        # A task rather than scattered data, so that the scheduler can restore it.
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}):
            shared_function = self._client.submit(_return_argument, function, pure=False)
        pending: deque[Any] = deque()
        try:
            for batch in make_slices(0, len(items), batch_size):
                task = _map_batch, shared_function, list(items[batch])
                pending.append(self._client.submit(*task, pure=False))
                if len(pending) > lookahead:
                    yield from self._wait_for_result(pending.popleft(), raise_if_cancelled)
            while pending:
                yield from self._wait_for_result(pending.popleft(), raise_if_cancelled)
        finally:
            pending.clear()  # the scheduler drops a task once its future is released

    def _wait_for_result(self, future: Any, raise_if_cancelled: Callable[[], None]) -> Any:
        from concurrent.futures import CancelledError

        from distributed import KilledWorker

        deadline = time.monotonic() + _NO_WORKER_TIMEOUT_S
        try:
            while not future.done():
                raise_if_cancelled()
                with suppress(TimeoutError):
                    future.exception(_POLL_INTERVAL_S)  # waits, without the result
                if time.monotonic() > deadline:
                    if not self._client.nthreads():
                        raise OSError(f"{self._name} has lost all its workers.")
                    deadline = time.monotonic() + _NO_WORKER_TIMEOUT_S
            return future.result()
        except (CancelledError, KilledWorker) as error:
            raise OSError(f"{self._name} could not finish a task: {error}") from error


def _get_trim_threshold() -> str:
    return os.environ.get("MALLOC_TRIM_THRESHOLD_", "") if sys.platform == "linux" else ""


def _has_access(path: str, mode: int) -> bool:
    return os.access(path, mode)


def _return_argument(value: Item) -> Item:
    return value


def _map_batch(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    return [*map(function, items)]
