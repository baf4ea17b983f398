"""D8 flow directions (O'Callaghan and Mark, 1984), with least-cost routes across flats."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from ..core import Job
from ..core.blocks import run_pass
from ..core.tiled_array import TiledArray
from ..core.tiling import Window, expand_window
from . import d8
from .boundary import RoutingSurface
from .distance import CellSizes
from .flats import BESIDE_EXIT, LATE_START, ON_BOUNDARY, compute_arrival_times

_MARGIN = 4  # search radius in cells for lower terrain and banks around a flat cell
_ROUGHNESS = np.random.RandomState(0).choice(np.array([0, 0, 2, 6], np.uint8), (251, 241))
_EDGE_DELAY = np.uint8(8)  # keeps streams from running along the edge


def compute_flow_directions(
    surface: RoutingSurface, filled: TiledArray, sizes: CellSizes, job: Job
) -> TiledArray:
    """Return each cell's direction code. Only outlets that reach no lower cell have code 0.

    On a flat, a wavefront propagates from the cells that drain it, fastest where the unfilled
    elevation is low and far from the banks. Flow follows decreasing arrival time, so streams stay
    in their valleys. The DEM's boundary drains only flats with no other exit; otherwise a level
    river that enters from outside would flow back out.
    """
    slope_job, wave_job, flat_job = job.split(3, 4, 2)
    direction, costs = (TiledArray(filled.shape, np.uint8(0), job) for _ in range(2))

    def get_inverse_lengths(rows: slice) -> NDArray:
        return (1 / sizes.select_rows(rows).compute_step_lengths()[:, 1:]).astype(np.float32)

    def route_slopes(tile: Window) -> tuple[NDArray, NDArray | None]:
        wide_level, window = filled[expand_window(tile, _MARGIN)], expand_window(tile)
        level = d8.crop_margin(wide_level, _MARGIN - 1)
        drops = (level - other for other in d8.get_neighbour_views(wide_level, 1, _MARGIN - 1))
        codes = _find_steepest(drops, get_inverse_lengths(window[0]))
        is_flat = (codes == 0) & ~surface.sea[window] & ~np.isnan(level)
        if not is_flat[d8.INTERIOR].any():
            return codes[d8.INTERIOR], None
        cost = _compute_delays(surface.elevation[expand_window(tile, _MARGIN)], wide_level, tile)
        cost += surface.boundary[tile] * (ON_BOUNDARY + _EDGE_DELAY)
        is_beside_exit = np.zeros(cost.shape, bool)
        for other_level in d8.get_neighbour_views(np.where(is_flat, np.nan, level)):
            is_beside_exit |= other_level == level[d8.INTERIOR]
        return codes[d8.INTERIOR], (cost + is_beside_exit * BESIDE_EXIT) * is_flat[d8.INTERIOR]

    def route_flats(tile: Window) -> NDArray:
        window = expand_window(tile)
        level, steps = filled[window], arrival[window] & (LATE_START - 1)
        # The depth term is less than one time step. It breaks ties towards lower terrain.
        time = steps - 1e-6 * np.fmax(level - surface.elevation[window], 0).astype(float)
        neighbours = d8.get_neighbour_views(time), d8.get_neighbour_views(level)
        drops = (
            (time[d8.INTERIOR] - other_time) * (other_level == level[d8.INTERIOR])
            for other_time, other_level in zip(*neighbours, strict=True)
        )
        codes = _find_steepest(drops, get_inverse_lengths(tile[0]))
        return direction[tile] + codes * (steps[d8.INTERIOR] > 0)

    run_pass(route_slopes, filled.tiles, slope_job, direction, costs)
    arrival = compute_arrival_times(costs, wave_job)
    return direction.update_tiles(route_flats, arrival.tiles, flat_job)


def _find_steepest(drops: Iterable[NDArray], inverse_lengths: NDArray) -> NDArray:
    """Return the direction code with the greatest drop per metre, or 0 if no drop is positive."""
    for code, drop in enumerate(drops, start=1):
        if code == 1:
            max_slope, direction = np.zeros_like(drop), np.zeros(drop.shape, np.uint8)
        drop *= inverse_lengths[:, code - 1, None]
        np.maximum(direction, (drop > max_slope).view(np.uint8) * np.uint8(code), out=direction)
        np.fmax(max_slope, drop, out=max_slope)
    return direction


def _compute_delays(raw: NDArray, level: NDArray, tile: Window) -> NDArray:
    """Return the time steps needed to cross each cell: more for each nearby lower cell or bank.

    Exactly level terrain gets a fixed pseudo-random roughness, so that flow paths across it
    converge instead of running in parallel.
    """
    raw_centre, centre_level = d8.crop_margin(raw, _MARGIN), d8.crop_margin(level, _MARGIN)
    penalty = np.zeros(raw_centre.shape, np.uint8)
    for other in d8.get_neighbour_views(raw, 1, _MARGIN) + d8.get_neighbour_views(raw, 3, _MARGIN):
        penalty += (other < raw_centre).view(np.uint8)
    cardinal_levels = d8.get_neighbour_views(level, 2, _MARGIN)[::2]
    for other in cardinal_levels + d8.get_neighbour_views(level, 4, _MARGIN)[1::2]:
        penalty += (other > centre_level).view(np.uint8)
    is_uniform = np.ones(raw_centre.shape, bool)
    for other in d8.get_neighbour_views(raw, 1, _MARGIN)[::2]:
        is_uniform &= other == raw_centre
    rows, columns = (np.arange(span.start, span.stop) for span in tile)
    roughness = _ROUGHNESS.take(columns % _ROUGHNESS.shape[1], 1)[(rows + 1) % len(_ROUGHNESS)]
    return 1 + penalty // 2 + roughness * is_uniform
