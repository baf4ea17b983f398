"""The benchmark's parts on memory limits, a billion cells, clusters and awkward terrain."""

import hashlib
import shutil
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from environments import SCRIPTS, get_environ, resolve_command
from flood_susceptibility.core.cluster import WORKER_VARIABLES
from flood_susceptibility.io.raster.reader import Raster

from . import cases, inputs
from .measure import (
    Rows,
    format_row,
    get_checkout_environ,
    measure_cli,
    measure_command,
    measure_plugin,
)

SCHEDULER = "tcp://127.0.0.1:18786"
MAP_COLUMNS = ["Seconds", "Microseconds a cell", "Peak GB", "Disk bytes a cell", "Map's hash"]


def _hash_raster(path: Path) -> str:
    digest = hashlib.sha256()
    with Raster(path) as raster:
        for window in raster.make_windows():
            digest.update(raster.read_window([1], window).tobytes())
    path.unlink()
    return digest.hexdigest()[:8]


def _measure_map(cwd: Path, arguments: str) -> list[str]:
    """Return MAP_COLUMNS. Disk use is the peak of the whole disk's, with the output."""
    free_counts, is_done = [shutil.disk_usage(cwd).free], threading.Event()

    def poll_disk() -> None:
        while not is_done.wait(0.5):
            free_counts.append(shutil.disk_usage(cwd).free)

    threading.Thread(target=poll_disk, daemon=True).start()
    command = cases.format_command("mapsusceptibility").replace("o.tif", "map.tif")
    run = measure_cli(f"{command} {arguments}", cwd)
    is_done.set()
    with Raster(cwd / "dem.tif") as dem:
        cell_count = dem.grid.cell_count
    return [
        f"{run['seconds']:,.0f}",
        f"{1e6 * run['seconds'] / cell_count:.2f}",
        f"{run['gb']:.2f}",
        f"{(free_counts[0] - min(free_counts)) / cell_count:.0f}",
        _hash_raster(cwd / "map.tif"),
    ]


def measure_memory_limits(areas: inputs.StudyAreas) -> Rows:
    yield ["MEMORY_LIMIT", *MAP_COLUMNS]
    for limit in ("1", "16"):
        yield [limit, *_measure_map(areas.prepare_floods("huge"), f"MEMORY_LIMIT={limit}")]


def measure_billion_cells(areas: inputs.StudyAreas) -> Rows:
    yield ["MEMORY_LIMIT", *MAP_COLUMNS]
    yield ["Default", *_measure_map(areas.prepare_billion_cells(), "")]


def measure_stages(areas: inputs.StudyAreas) -> Rows:
    yield ["Stage", "Seconds on one thread"]
    run = measure_plugin("", areas.prepare_floods("huge"), 1, module="stages")
    yield from ([stage, f"{seconds:.1f}"] for stage, seconds in run["stages"].items())


def compare_overflow(areas: inputs.StudyAreas) -> Rows:
    yield ["Job", "Ours", "Peer", "Peer's", "Ratio"]
    cwd, directory = areas.prepare_dem("huge"), SCRIPTS / "benchmarks"
    variables = get_environ(directory / "overflow-environment.yml")
    peer = measure_command(["python", directory / "overflow_peer.py"], variables, cwd)
    plugin = measure_plugin(cases.LIMITED_DRAINAGE, cwd)
    yield format_row(cases.LIMITED_DRAINAGE, plugin, "overflow-hydro", peer)


@contextmanager
def _start_dask(*arguments: Any) -> Iterator[None]:
    variables = get_checkout_environ() | dict(pair.split("=") for pair in WORKER_VARIABLES.split())
    command = resolve_command(["dask", *arguments, "--no-dashboard", "--host=127.0.0.1"], variables)
    with subprocess.Popen(command, env=variables, stderr=subprocess.DEVNULL) as process:
        try:
            time.sleep(5)
            yield
        finally:
            process.terminate()


def measure_cluster(areas: inputs.StudyAreas) -> Rows:
    yield ["Workers", *MAP_COLUMNS]
    cwd = areas.prepare_floods("huge")
    with ExitStack() as stack:
        stack.enter_context(_start_dask("scheduler", f"--port={SCHEDULER.rpartition(':')[2]}"))
        for worker_count in ("1", "2"):
            stack.enter_context(_start_dask("worker", SCHEDULER, "--nthreads=1"))
            yield [worker_count, *_measure_map(cwd, f"SCHEDULER={SCHEDULER}")]


def measure_terrain_shapes(areas: inputs.StudyAreas) -> Rows:
    yield ["Terrain", "drainage", "screendem"]
    cwd = areas.prepare_terrain_shapes()
    for shape in cases.TERRAIN_SHAPES:
        runs = (measure_plugin(f"{name}, {shape}", cwd) for name in ("drainage", "screen_dem"))
        yield [shape, *(f"{run['seconds']:.2f}" for run in runs)]
