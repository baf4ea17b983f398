"""The job: progress reporting, combined with the executor and the store of its tiles."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any

from .executor import Item, Result, count_usable_cores, map_on_threads
from .progress import Progress
from .workspace import Workspace

if TYPE_CHECKING:
    from numpy.typing import NDArray


@dataclass(frozen=True)
class Provenance:
    """How a job was started, for the record in its report."""

    host: str = ""
    command: str = ""
    parameters: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Job(Progress):
    """How a function runs and reports. `Job()` is silent and uses every core.

    Parameters
    ----------
    threads : int
        The number of worker threads. Results do not depend on it.
    log, warn : callable
        Receive each message and each warning, as a string.
    on_progress : callable
        Receives the completed fraction, from 0 to 1.
    is_cancelled : callable
        Polled during the work. If it returns true, `CancelledError` is raised.
    """

    threads: int = field(default_factory=count_usable_cores)
    provenance: Provenance = field(default_factory=Provenance, kw_only=True)
    workspace: Workspace = field(default_factory=Workspace, kw_only=True, repr=False)
    is_local: bool = field(default=False, kw_only=True, repr=False)

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker's copy is silent and serial: the callbacks belong to this process."""
        return partial(Job, 1, workspace=self.workspace), ()

    def make_serial(self) -> Job:
        """Return a copy for work that already runs on a worker thread."""
        return replace(self.disable_progress(), threads=1)

    def make_local(self) -> Job:
        """Return a copy for work that needs this process's data, or is too light for a cluster."""
        return replace(self, is_local=True)

    def map_items(self, function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        return list(self.stream_results(function, items))

    def fill_array(
        self, target: NDArray, function: Callable[[Any], NDArray], indices: Sequence[Any]
    ) -> NDArray:
        """Set `target[index]` to `function(index)` for each index, and return `target`."""
        self.map_items(lambda index: target.__setitem__(index, function(index)), indices)
        return target

    def stream_results(
        self, function: Callable[[Item], Result], items: Sequence[Item]
    ) -> Iterator[Result]:
        """Yield results in order, and report progress.

        Iterate over it directly, without a variable: an error must finalize it at once, so that
        its workers stop before their inputs are closed.
        """
        self.raise_if_cancelled()
        for index, result in enumerate(map_on_threads(function, items, self.threads)):
            self.report_progress((index + 1) / len(items))
            yield result

    def stream_tiles(
        self, function: Callable[[Item], Result], items: Sequence[Item], max_batch_size: int = 1
    ) -> Iterator[Result]:
        """Do as `stream_results`, on the workspace's cluster if it has one."""
        cluster = self.workspace.cluster
        if cluster is None or self.is_local or len(items) <= 1:
            yield from self.stream_results(function, items)
            return
        results = cluster.stream_results(function, items, max_batch_size, self.raise_if_cancelled)
        for index, result in enumerate(results):
            self.report_progress((index + 1) / len(items))
            yield result


SILENT = Job()
