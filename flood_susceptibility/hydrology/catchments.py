"""Delineate sub-catchments, and compute their zonal sums, flow paths and peak discharge."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..core import Job
from ..core.tiled_array import TiledArray
from ..core.tiling import Window, get_shape, make_tiles, shift_window
from .d8 import get_neighbour_views
from .drainage import Drainage
from .nearest import NearestCells
from .path_ends import PathTile, trace_flow_paths
from .streams import build_stream_graph, count_inflows

# Ratios to the target area at which a catchment is closed. They keep the mean area near the target.
_CONFLUENCE_RATIO, _REACH_RATIO, _MOUTH_RATIO = 0.6, 1.15, 0.3
_MIN_GRADIENT = 1e-4
_MIN_STORM_MINUTES = 5


def delineate_catchments(drainage: Drainage, area_km2: float, job: Job) -> NDArray:
    """Return a raster of catchment numbers from 1, with 0 in the exterior and the sea.

    In downstream order, a catchment is closed once it is large enough, preferably at a confluence.
    Areas along the boundary that are too small to form a catchment join the nearest one.
    """
    min_area = min(_MOUTH_RATIO * area_km2, drainage.max_area_km2)
    cells, downstream = build_stream_graph(drainage.direction, drainage.area >= min_area)
    area, is_mouth = drainage.area.take(cells), downstream == np.arange(len(cells))
    joins_confluence = count_inflows(downstream)[downstream] > 1
    threshold = np.where(joins_confluence, _CONFLUENCE_RATIO, _REACH_RATIO) * area_km2
    threshold[is_mouth] = min_area
    total_area, next_node, thresholds = area.tolist(), downstream.tolist(), threshold.tolist()
    assigned_area = [0.0] * len(cells)
    outlets = []
    for node in job.iter_cancellable(np.argsort(area, kind="stable").tolist()):
        if total_area[node] - assigned_area[node] >= thresholds[node]:
            outlets.append(node)
            assigned_area[node] = total_area[node]
        assigned_area[next_node[node]] += assigned_area[node]
    outlet_id = TiledArray(drainage.area.shape, np.int32(0), job).replace_cells(
        np.sort(cells[outlets]), np.arange(1, len(outlets) + 1)
    )
    ends = drainage.trace_paths(lambda tile: [outlet_id[tile] > 0], [outlet_id], job)
    tiles = drainage.filled.tiles
    catchment = outlet_id.update_tiles(
        lambda tile: np.where(drainage.read_land(tile), ends.read_values(tile), 0).astype(np.int32),
        tiles,
    )
    if not (is_assigned := catchment > 0).any():
        return catchment.to_numpy()
    nearest = NearestCells(is_assigned, drainage.sizes, job.disable_progress(), catchment)

    def assign_remainder(tile: Window) -> NDArray | None:
        is_land = drainage.read_land(tile)
        return nearest.read_values(tile) * is_land if (is_land > is_assigned[tile]).any() else None

    return catchment.update_tiles(assign_remainder, tiles).to_numpy()


@dataclass(frozen=True)
class ZoneRaster:
    """Disjoint zones, numbered from 1 on a window of the DEM."""

    zone_ids: NDArray
    window: tuple[slice, slice]
    count: int

    def sum_values(self, values: TiledArray, row_weights: NDArray | None = None) -> NDArray:
        """Return each zone's sum of `values`, a raster of the DEM's shape, ignoring NaN."""
        sums = np.zeros(self.count + 1)
        for tile in make_tiles(get_shape(self.window)):
            window = self._to_dem_window(tile)
            weights = 1.0 if row_weights is None else row_weights[window[0], None]
            weighted = np.nan_to_num(values[window] * weights)
            np.add.at(sums, self.zone_ids[tile].ravel(), weighted.ravel())
        return sums[1:]

    def _to_dem_window(self, tile: Window) -> Window:
        return shift_window(tile, self.window[0].start, self.window[1].start)

    def measure_longest_paths(self, drainage: Drainage, job: Job) -> NDArray:
        """Return the length in metres and the drop of the longest flow path within each zone."""
        zone, codes = self.zone_ids, drainage.direction[self.window]
        for code, other in enumerate(get_neighbour_views(np.pad(zone, 1)), start=1):
            codes[(codes == code) & ((other != zone) | (zone == 0))] = 0

        def read_tile(tile: Window) -> PathTile:
            filled = drainage.filled[self._to_dem_window(tile)]
            return PathTile([np.zeros(filled.shape, bool)], [filled], zone[tile] > 0)

        sizes, tiles = (
            drainage.sizes.select_rows(self.window[0]),
            make_tiles(get_shape(self.window)),
        )
        direction = TiledArray.from_numpy(codes, np.uint8(0), job)
        ends = trace_flow_paths(direction, sizes, read_tile, tiles, job.make_local())
        max_length, drop = np.zeros((2, self.count + 1), np.float32)
        for tile in tiles:
            np.maximum.at(max_length, zone[tile].ravel(), ends.read_lengths(tile).ravel())
        for tile in job.iter_cancellable(tiles):
            is_head = ends.read_lengths(tile) == max_length[zone[tile]]
            drops = drainage.filled[self._to_dem_window(tile)] - ends.read_values(tile)
            np.fmax.at(drop, zone[tile][is_head], drops[is_head])
        return np.array([np.maximum(max_length[1:], sizes.mean_side_m), drop[1:]], float)


def compute_kirpich_minutes(length_m: NDArray, gradient: NDArray) -> NDArray:
    """Return the time of concentration (Kirpich, 1940) of a flow path."""
    return 0.0195 * length_m**0.77 * np.maximum(gradient, _MIN_GRADIENT) ** -0.385


def compute_rational_discharge(
    rainfall_mm: NDArray, duration_hours: float, concentration_minutes: NDArray, runoff_ratio: float
) -> NDArray:
    """Return the peak discharge in m³/s per km² for `rainfall_mm` in `duration_hours`.

    The critical storm lasts the time of concentration; Mononobe's formula gives its intensity.
    """
    storm_hours = np.maximum(concentration_minutes, _MIN_STORM_MINUTES) / 60
    mean_runoff_rate = runoff_ratio * rainfall_mm / duration_hours
    return mean_runoff_rate * (duration_hours / storm_hours) ** (2 / 3) / 3.6
