"""Arrival times of a wavefront that crosses each flat from the cells that drain it.

The front runs within large windows, which repeat until none improves on its neighbours' times. The
result is the unique shortest-path solution, whatever the windows are.
"""

import heapq
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from ..core import Job
from ..core.blocks import run_pass
from ..core.tiled_array import TiledArray
from ..core.tiling import Shape, Window, expand_window, get_shape, make_tiles
from .d8 import D8_OFFSETS, INTERIOR, compute_index_offsets, crop_margin, pad_tile

# A cell's cost is its crossing time in these bits, 0 unless it is flat, plus the two flags.
DELAY_BITS, BESIDE_EXIT, ON_BOUNDARY = np.uint8(63), np.uint8(64), np.uint8(128)
# Fronts from the DEM's boundary start so late that they only reach flats without another exit.
LATE_START = np.int32(1 << 30)
_UNREACHED = np.iinfo(np.int32).max
_WINDOW_TILE_COUNTS = 4, 4  # a step of the front has a fixed cost, which a large window spreads
_FRONT_CHUNK_SIZE = 1 << 15
_MAX_SHORT_FRONT_SIZE = 24  # cells; below it, NumPy's cost for each call exceeds a loop's


def compute_arrival_times(costs: TiledArray, job: Job) -> TiledArray:
    """Return each flat cell's least total delay from an exit, and 0 elsewhere."""
    arrival = TiledArray(costs.shape, np.int32(0), job)
    all_windows = make_tiles(costs.shape, _WINDOW_TILE_COUNTS)
    height, width = get_shape(all_windows[0])
    windows = {
        (window[0].start // height, window[1].start // width): window
        for window in filter(costs.has_blocks, all_windows)
    }
    first_job, later_job = job.split(1, 1)
    due_times: dict[Shape, int] = {}  # of the earliest front that waits at each window's border

    def run_fronts(advance: Callable[[Window], tuple | None], keys: list[Shape], job: Job) -> None:
        summaries = run_pass(advance, [windows[key] for key in keys], job, arrival)
        for (row, column), border_times in zip(keys, summaries, strict=True):
            for (row_step, column_step), time in (border_times or {}).items():
                if (key := (row + row_step, column + column_step)) in windows:
                    due_times[key] = min(due_times.get(key, time), time)

    run_fronts(lambda window: _start_fronts(costs, window, job), [*windows], first_job)
    solve_count = 0
    while due_times:
        # The earliest first, or a later front would make a wide flat repeat its windows many times.
        limit = min(due_times.values()) + min(height, width)
        keys = [key for key, time in due_times.items() if time <= limit]
        for key in keys:
            del due_times[key]
        run_fronts(lambda w: _continue_fronts(costs, arrival, w, job), keys, job.disable_progress())
        solve_count += len(keys)
        later_job.report_progress(solve_count / (solve_count + 2 * len(windows)))
    later_job.report_progress(1)
    return arrival


def _find_border_times(arrival: NDArray, is_changed: NDArray) -> dict[Shape, int]:
    """Return the earliest changed time beside each adjacent window, by the step to that window."""
    spans = {-1: slice(1), 0: slice(None), 1: slice(-1, None)}
    borders = {(y, x): (spans[y], spans[x]) for y, x in D8_OFFSETS}
    times = {
        step: int(arrival[border].min(where=is_changed[border], initial=_UNREACHED))
        for step, border in borders.items()
    }
    return {step: time for step, time in times.items() if time < _UNREACHED}


def _start_fronts(costs: TiledArray, window: Window, job: Job) -> tuple[NDArray, dict]:
    cost = pad_tile(costs[window])
    delay = cost & DELAY_BITS
    arrival = np.multiply(delay > 0, _UNREACHED, dtype=np.int32)
    seeds = np.flatnonzero((cost & BESIDE_EXIT) != 0)
    arrival.ravel()[seeds], delay.ravel()[seeds] = delay.take(seeds), 0
    _propagate_front(seeds, delay, arrival, job)
    seeds = np.flatnonzero(cost >= ON_BOUNDARY)
    seeds = seeds[delay.take(seeds) > 0]
    arrival.ravel()[seeds], delay.ravel()[seeds] = LATE_START, 0
    _propagate_front(seeds, delay, arrival, job)
    return arrival[INTERIOR], _find_border_times(arrival[INTERIOR], arrival[INTERIOR] > 0)


def _continue_fronts(
    costs: TiledArray, times: TiledArray, window: Window, job: Job
) -> tuple[NDArray, dict] | None:
    """Return the window's times and those of its borders, if the adjacent windows improve any."""
    # The second ring of cells only keeps the first ring's neighbours within the array.
    arrival, delay = times[expand_window(window, 2)], np.pad(costs[window] & DELAY_BITS, 2)
    ring = _find_frame(arrival.shape, 1)
    ring = ring[(arrival.take(ring) > 0) & (arrival.take(ring) < _UNREACHED)]
    neighbours = ring + compute_index_offsets(arrival.shape[1])[1:, None]
    delays = delay.take(neighbours)
    improves = (delays > 0) & (arrival.take(ring) + delays < arrival.take(neighbours))
    if len(seeds := ring[improves.any(axis=0)]) == 0:
        return None
    previous = (result := crop_margin(arrival, 2)).copy()
    _propagate_front(seeds, delay, arrival, job)
    return result, _find_border_times(result, result < previous)


def _find_frame(shape: tuple[int, ...], inset: int) -> NDArray:
    """Return the flat indices of the cells that lie `inset` cells from the array's border."""
    rows, columns = (np.arange(inset, size - inset) for size in shape)
    sides = rows[[0, -1], None] * shape[1] + columns, rows[1:-1, None] * shape[1] + columns[[0, -1]]
    return np.concatenate([side.ravel() for side in sides])


def _propagate_front(seeds: NDArray, delay: NDArray, arrival: NDArray, job: Job) -> None:
    """Lower `arrival` by Dial's shortest-path algorithm, and zero `delay` at the visited cells."""
    offsets = compute_index_offsets(delay.shape[1])[1:, None]
    delay, arrival = delay.ravel(), arrival.ravel()
    pending, due_times = seeds, arrival.take(seeds)
    while len(pending):
        job.raise_if_cancelled()
        if len(pending) <= _MAX_SHORT_FRONT_SIZE:
            pending = _advance_short_front(pending, offsets.ravel().tolist(), delay, arrival)
            due_times = arrival.take(pending)
            continue
        time = due_times.min()
        is_due = due_times == time
        front, deferred = pending.compress(is_due), (~is_due).nonzero()[0]
        cells, times = [pending.take(deferred)], [due_times.take(deferred)]
        for start in range(0, len(front), _FRONT_CHUNK_SIZE):
            neighbours = (front[start : start + _FRONT_CHUNK_SIZE] + offsets).ravel()
            neighbours = neighbours.compress(delay.take(neighbours) > 0)
            new_times = np.add(delay.take(neighbours), time, dtype=np.int32)
            is_new = new_times < arrival.take(neighbours)
            delay[neighbours] = 0
            neighbours, new_times = neighbours.compress(is_new), new_times.compress(is_new)
            indices = np.arange(len(neighbours), dtype=np.int32)
            arrival[neighbours] = indices  # deduplicates: one write per cell remains
            is_new = arrival.take(neighbours) == indices
            cells.append(neighbours.compress(is_new))
            times.append(new_times.compress(is_new))
            arrival[cells[-1]] = times[-1]
        pending, due_times = np.concatenate(cells), np.concatenate(times)


def _advance_short_front(
    pending: NDArray, offsets: list[int], delay: NDArray, arrival: NDArray
) -> NDArray:
    """Advance cell by cell, as in a winding channel. Return the front once it has grown."""
    delays, times = delay.data, arrival.data
    heap = sorted(zip(arrival.take(pending).tolist(), pending.tolist(), strict=True))
    for _ in range(_FRONT_CHUNK_SIZE):
        if not 0 < len(heap) <= 2 * _MAX_SHORT_FRONT_SIZE:
            break
        time, cell = heapq.heappop(heap)
        for offset in offsets:
            if step := delays[neighbour := cell + offset]:
                delays[neighbour] = 0
                if time + step < times[neighbour]:
                    times[neighbour] = time + step
                    heapq.heappush(heap, (time + step, neighbour))
    return np.array([cell for _, cell in heap], np.intp)
