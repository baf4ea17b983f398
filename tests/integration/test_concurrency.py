"""Workflows on short-lived and concurrent threads."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
from osgeo import gdal

from builders import (
    make_random_dem,
    read_raster,
    run_in_subprocess,
    write_raster,
)
from flood_susceptibility import api

# Each new thread first allocates the memory that finished threads freed, to detect stray writes.
FREED_MEMORY_MONITOR = """
import atexit, threading
original_run, buffers = threading.Thread.run, []
def allocate_and_run(thread):
    buffers.extend(bytearray(b"x" * 519) for _ in range(1000))
    original_run(thread)
threading.Thread.run = allocate_and_run
atexit.register(lambda: print("intact" if set(b"".join(buffers)) == set(b"x") else "damaged"))
"""


def test_jobs_on_short_lived_threads_leave_memory_intact():
    """QGIS tasks run on such threads, where GDAL 3.10.0 to 3.10.2 crashed."""
    elevation = make_random_dem((30, 40))
    (
        write_raster("d.tif", elevation),
        write_raster("f.tif", (elevation < np.median(elevation)).astype("u1")),
    )
    code = """
scores = []
def evaluate_map():
    result = api.evaluate_map("d.tif", api.FloodInputs("f.tif"), low_is_prone=True)
    scores.append(result.scores["auc"])
for count in [1, 2, 3] * 5:
    threads = [threading.Thread(target=evaluate_map) for _ in range(count)]
    [thread.start() for thread in threads], [thread.join() for thread in threads]
print(scores.count(1))
"""
    process = run_in_subprocess(FREED_MEMORY_MONITOR + code)
    assert (process.returncode, process.stdout.split()) == (0, ["30", "intact"]), process.stderr


def test_warped_vrt_on_any_thread_gives_same_cells():
    """Its open handles, each with a transformation, pass from one step's threads to the next's."""
    gdal.Warp("d.vrt", write_raster("d.tif", make_random_dem((40, 40))), dstSRS="EPSG:4326").Close()
    code = """
from flood_susceptibility.io.raster.reader import Raster
with Raster("d.vrt") as dem:
    read_cells = lambda _: dem.read_window([1], dem.grid.full_window).tobytes()
    batches = (api.Job(threads=4).map_items(read_cells, range(8)) for _ in range(50))
    print(len({cells for batch in batches for cells in batch}))
"""
    process = run_in_subprocess(FREED_MEMORY_MONITOR + code)
    assert (process.returncode, process.stdout.split()) == (0, ["1", "intact"]), process.stderr


def test_map_susceptibility_in_concurrent_jobs_matches_serial_results(sample):
    def compute_map(method, name):
        api.map_susceptibility(sample.dem, sample.inputs, name, method=method, count=300, folds=2)
        return read_raster(name)

    methods = ["Random forest", "Laplacian SVM"]
    with ThreadPoolExecutor(2) as pool:
        concurrent_results = list(pool.map(compute_map, methods, ["a.tif", "b.tif"]))
    for method, actual in zip(methods, concurrent_results, strict=True):
        np.testing.assert_allclose(actual, compute_map(method, "c.tif"), atol=1e-5)
