"""Immutable arrays in a workspace, one for each tile, and the passes that compute them."""

import weakref
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np
from numpy.typing import NDArray

from .job import Job
from .tiling import Window, get_origin
from .workspace import Workspace

_MAX_BATCH_SIZE = 16  # tiles in one task of a cluster


class Block:
    """An array in memory within the workspace's budget, and else in a file of its own."""

    __slots__ = ("__weakref__", "_dtype", "_path", "_shape", "_values")

    def __init__(self, values: NDArray, workspace: Workspace) -> None:
        self._dtype, self._shape, self._path = values.dtype, values.shape, ""
        self._values: NDArray | None = None
        if values.size <= 1 or workspace.reserve_memory(values.nbytes):
            self._values = values.copy()  # a view would keep a larger array alive
        else:
            # A new name each time, so that a repeated task never changes a file in use.
            self._path = str(workspace.directory / uuid4().hex)
            try:
                Path(self._path).write_bytes(np.ascontiguousarray(values).data)
            except OSError as error:
                raise OSError(
                    f'Writing a working file in "{workspace.directory.parent}" failed: '
                    f"{error.strerror}. Free some space, or choose another WORK_DIRECTORY."
                ) from error

    def load_values(self) -> NDArray:
        """Return the array, which must not be modified. A file is mapped, and read as indexed."""
        if self._values is not None:
            return self._values
        return np.asarray(np.memmap(self._path, self._dtype, "r", shape=self._shape))

    def release_with_last_reference(self, workspace: Workspace) -> None:
        """Make this object, and not a worker's copy of it, the owner of the memory or file."""
        if self._values is None:
            weakref.finalize(self, Path(self._path).unlink, missing_ok=True).atexit = False
        elif self._values.size > 1:
            weakref.finalize(self, workspace.release_memory, self._values.nbytes).atexit = False


class TileTables:
    """An array of any shape for each of some tiles."""

    def __init__(self, job: Job) -> None:
        self.job = job.disable_progress().make_local()
        self.blocks: dict[tuple[int, int], Any] = {}  # by the tile's first row and column

    def get_table(self, tile: Window) -> NDArray | None:
        block = self.blocks.get(get_origin(tile))
        return block and block.load_values()

    def pack_blocks(self, window: Window, values: NDArray) -> dict[tuple[int, int], Any]:
        return {get_origin(window): Block(values, self.job.workspace)}

    def commit_blocks(self, blocks: dict[tuple[int, int], Any]) -> None:
        for origin, block in blocks.items():
            if block is None:
                self.blocks.pop(origin, None)
            else:
                block.release_with_last_reference(self.job.workspace)
                self.blocks[origin] = block


def run_pass(
    function: Callable[[Window], Sequence[Any] | None],
    windows: Sequence[Window],
    job: Job,
    *targets: TileTables,
) -> list[Any]:
    """Store what `function` computes for each window in `targets`, and return the summaries.

    `function` returns an array or None for each target and then any summary, or else None. The
    targets change only after the pass, so `function` may read their earlier values. It may run
    twice, and in another process, so it must have no side effects.
    """

    def process_window(window: Window) -> tuple[list[dict], Any]:
        if (results := function(window)) is None:
            return [], None
        blocks = [
            {} if values is None else target.pack_blocks(window, values)
            for target, values in zip(targets, results, strict=False)
        ]
        return blocks, results[-1] if len(results) > len(targets) else None

    outcomes = list(job.stream_tiles(process_window, windows, _MAX_BATCH_SIZE))
    for blocks_by_target, _ in outcomes:
        for target, blocks in zip(targets, blocks_by_target, strict=False):
            target.commit_blocks(blocks)
    return [summary for _, summary in outcomes]
