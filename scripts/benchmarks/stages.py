"""Split the time of the default map by what a cluster can share. Prints the seconds as JSON."""

import json
import sys
import time
from collections import Counter
from collections.abc import Callable
from typing import Any

from flood_susceptibility import api
from flood_susceptibility.core import Job
from flood_susceptibility.hydrology import fill, flow_paths, path_ends
from flood_susceptibility.training import pipeline

seconds = Counter[str]()


def time_calls(module: Any, name: str, stage: str) -> None:
    function = getattr(module, name)

    def timed_function(*arguments: Any) -> Any:
        start_time, result = time.perf_counter(), function(*arguments)
        seconds[stage] += time.perf_counter() - start_time
        return result

    setattr(module, name, timed_function)


def stream_timed_tiles(job: Job, function: Callable, items: Any, *_: int) -> Any:
    def timed_function(item: Any) -> Any:
        start_time, result = time.perf_counter(), function(item)
        seconds["Tile passes"] += time.perf_counter() - start_time
        return result

    return job.stream_results(function if job.is_local else timed_function, items)


if __name__ == "__main__":
    Job.stream_tiles = stream_timed_tiles
    time_calls(fill, "_solve_spill_levels", "Seam solves")
    time_calls(flow_paths, "_solve_inflows", "Seam solves")
    time_calls(path_ends, "_solve_seams", "Seam solves")
    time_calls(pipeline, "fit_model", "Training")
    start_time = time.perf_counter()
    api.map_susceptibility(
        "dem.tif", "floods.tif", "o.tif", memory_limit=1, job=Job(int(sys.argv[2]))
    )
    seconds["Reading, labels and writing"] = time.perf_counter() - start_time - seconds.total()
    print("\n" + json.dumps({"stages": seconds}))
