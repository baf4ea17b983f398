"""Repeated runs leak no memory, file descriptors or threads."""

import gc
import os
from pathlib import Path

import numpy as np

from builders import (
    linux_only,
    make_random_dem,
    write_raster,
)


@linux_only
def test_map_susceptibility_over_thirty_runs_leaks_no_memory_files_or_threads(processing):
    elevation = make_random_dem((120, 150))
    inputs = {
        "DEM": write_raster("d.tif", elevation),
        "FLOODS": write_raster("f.tif", (elevation < 215).astype("u1")),
    }

    def measure_usage():
        gc.collect()
        pages = int(Path("/proc/self/statm").read_text().split()[1])
        return np.array(
            [
                pages * 4096 / 1e6,
                len(os.listdir("/proc/self/fd")),
                len(os.listdir("/proc/self/task")),
            ]
        )

    history = []
    for _ in range(30):
        outputs = dict.fromkeys(["OUTPUT", "OUTPUT_ZONES"], "TEMPORARY_OUTPUT")
        processing.run(
            "floodsusceptibility:mapsusceptibility", {**inputs, **outputs, "COUNT": 100, "FOLDS": 0}
        )
        history.append(measure_usage())
    megabytes, files, threads = np.min(history[-5:], axis=0) - np.max(history[3:10], axis=0)
    assert megabytes < 20 and files <= 0 and threads <= 0
