"""Where a job keeps its tiles, in memory and then in files, and which cluster works on them."""

from __future__ import annotations

import math
import shutil
import threading
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self
from uuid import uuid4

from .errors import InputError

if TYPE_CHECKING:
    from .cluster import Cluster


class Workspace:
    """The default one keeps everything in memory. Any other is used in a `with` block.

    `memory_bytes` may be filled with tiles. `max_bytes` bounds data that cannot be tiled.
    """

    def __init__(
        self,
        parent: Path | None = None,
        memory_bytes: float = math.inf,
        max_bytes: float = math.inf,
        scheduler: str | None = None,
    ) -> None:
        self.directory = (parent or Path()) / f".unfinished-{uuid4().hex[:12]}"
        self._has_directory = parent is not None
        scheduler = (scheduler or "").strip()
        self.free_bytes, self.max_bytes = 0 if scheduler else memory_bytes, max_bytes
        self.cluster: Cluster | None = None
        self._scheduler = scheduler
        self._lock = threading.RLock()  # a finalizer can run while its own thread holds the lock

    def __enter__(self) -> Self:
        try:
            if self._has_directory:
                self.directory.mkdir(parents=True)
        except OSError as error:
            raise InputError(
                f'Cannot write in "{self.directory.parent}": {error.strerror}.'
            ) from error
        try:
            if self._scheduler:
                from .cluster import Cluster

                self.cluster = Cluster(self._scheduler)
                if self._has_directory:
                    self.cluster.check_directory(self.directory)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        try:
            if self.cluster:
                self.cluster.close()
        finally:
            # After the rename, a worker's unfinished task cannot add a file during the removal.
            with suppress(OSError):
                self.directory = self.directory.rename(f"{self.directory}-closed")
            shutil.rmtree(self.directory, ignore_errors=True)

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker's copy writes every tile to a file."""
        return Workspace, (None, 0), {"directory": self.directory}

    def reserve_memory(self, byte_count: float, is_required: bool = False) -> bool:
        """Take `byte_count` from the budget if it is free or `is_required`. Return whether so."""
        with self._lock:
            is_reserved = is_required or byte_count <= self.free_bytes
            self.free_bytes -= byte_count * is_reserved
        return is_reserved

    def release_memory(self, byte_count: float) -> None:
        self.reserve_memory(-byte_count, is_required=True)
