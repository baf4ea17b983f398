"""Divide a job's memory, and reject a job that cannot fit in it or on the disk."""

import math
import re
import shutil
import tempfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from osgeo import gdal

from ..core import InputError, Job, validate_range
from ..core.workspace import Workspace
from .sources import Layer, PathLike

MAX_ITEM_COUNT = 2_000_000_000  # in one array in memory
_DEFAULT_LIMIT = 3e9  # more gains little, because the system caches the files of tiles
# For QGIS, the libraries and the training samples; and for one thread's working arrays.
_BASE_BYTES, _THREAD_BYTES = 550e6, 160e6
_MAX_THREAD_FRACTION = 0.75  # of the memory above _BASE_BYTES; the rest holds tiles
_MEMINFO = Path("/proc/meminfo")


def attach_workspace(
    job: Job,
    output: PathLike | None,
    memory_limit: float | None = None,
    work_directory: PathLike | None = None,
    scheduler: str | None = None,
) -> Job:
    """Return `job` with the threads and the workspace that `memory_limit`, in GB, allows.

    The files of tiles go to `work_directory`, or else beside `output`.
    """
    max_bytes = math.inf
    if memory_limit is not None:
        max_bytes = limit = 1e9 * validate_range(0.001, 1e6, memory_limit, "MEMORY_LIMIT (GB)")
        if limit < (minimum := _BASE_BYTES + _THREAD_BYTES):
            job.warn(
                f"MEMORY_LIMIT is {memory_limit:g} GB, but the job needs {minimum / 1e9:.1f} GB."
            )
    else:
        all_thread_bytes = _BASE_BYTES + (job.threads + 1) * _THREAD_BYTES / _MAX_THREAD_FRACTION
        limit = min(max(_DEFAULT_LIMIT, all_thread_bytes), _measure_free_memory(0.5) / 2)
    thread_limit = int(_MAX_THREAD_FRACTION * (limit - _BASE_BYTES) / _THREAD_BYTES)
    threads = max(min(job.threads, thread_limit), 1)
    parent = Path(output).resolve().parent if output else Path(tempfile.gettempdir())
    workspace = Workspace(
        Path(work_directory).expanduser().resolve() if work_directory else parent,
        limit - _BASE_BYTES - threads * _THREAD_BYTES,
        max_bytes,
        scheduler,
    )
    return replace(job, threads=threads, workspace=workspace)


def _measure_free_memory(assumed_fraction: float) -> float:
    """Return bytes. Only Linux says how many are available; elsewhere take the fraction."""
    total = gdal.GetUsablePhysicalRAM() or 2 * _DEFAULT_LIMIT
    match = _MEMINFO.exists() and re.search(r"MemAvailable:\s*(\d+)", _MEMINFO.read_text())
    return min(total, 1024 * int(match[1])) if match else assumed_fraction * total


def check_row_count(layer: Layer, row_count: int, bytes_per_row: int, remedy: str) -> None:
    if row_count > _get_max_count(bytes_per_row):
        raise layer.make_error(f"{_describe_excess(row_count, 'rows', bytes_per_row)} {remedy}")


def _get_max_count(item_size: int) -> int:
    available = gdal.GetUsablePhysicalRAM()  # respects container and address-space limits
    capacity = available // item_size if available and item_size else MAX_ITEM_COUNT
    return min(MAX_ITEM_COUNT, capacity)


def _describe_excess(count: int, noun: str, item_size: int) -> str:
    return (
        f"is too large: its {count:,} {noun} need about {count * item_size / 1e9:,.1f} GB of "
        f"memory, and the limit here is {_get_max_count(item_size):,} {noun} "
        f"({gdal.GetUsablePhysicalRAM() / 1e9:,.1f} GB)."
    )


def check_untiled_memory(subject: str, byte_count: float, remedy: str, job: Job) -> None:
    """Raise if data that is held whole exceeds MEMORY_LIMIT, or else the free memory."""
    free, allowed = _measure_free_memory(1), job.workspace.max_bytes
    if byte_count > (limit := min(free, max(allowed - _BASE_BYTES, _THREAD_BYTES))):
        source = "free memory is" if limit == free else "MEMORY_LIMIT leaves"
        raise InputError(
            f"{subject} would take about {byte_count / 1e9:,.1f} GB of memory, and "
            f"{source} {limit / 1e9:,.1f} GB. {remedy}"
        )


def check_disk_space(byte_counts: Mapping[Path, float]) -> None:
    """Raise unless each disk has the space. The keys are hidden subdirectories of the user's."""
    devices = {directory: directory.stat().st_dev for directory in byte_counts}
    for directory, device in devices.items():
        byte_count = sum(count for key, count in byte_counts.items() if devices[key] == device)
        if byte_count > (free_count := shutil.disk_usage(directory).free):
            raise InputError(
                f"The job needs {byte_count / 1e9:,.2f} GB of free disk space in "
                f'"{directory.parent}", which has {free_count / 1e9:,.2f} GB. Free some space, '
                "put the outputs or WORK_DIRECTORY on another disk, or clip the input."
            )
