"""A DEM's drainage: filled surface, flow directions and contributing area."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from ..core import Job
from ..core.tiled_array import TiledArray
from ..core.tiling import Window, expand_window
from .boundary import RoutingSurface
from .d8 import INTERIOR, compute_index_offsets, thin_by_distance
from .distance import CellSizes
from .fill import fill_depressions
from .flow_directions import compute_flow_directions
from .flow_paths import accumulate_flow, find_roots, mask_downstream_cells
from .inflows import Inflow, raise_barriers
from .path_ends import PathEnds, PathTile, trace_flow_paths
from .regions import dilate_mask
from .stream_burning import INLET_HEIGHT_M, burn_streams

_MIN_INLET_SPACING = 20  # cells


@dataclass(frozen=True)
class Drainage:
    """Flow is routed through enclosed voids, so they have values."""

    sizes: CellSizes
    filled: TiledArray  # in the DEM's vertical unit; NaN in the exterior
    direction: TiledArray
    area: TiledArray  # contributing area in km², including the cell itself
    sea: TiledArray
    max_area_km2: float
    rivers: TiledArray | None = None  # mapped rivers and all cells downstream
    entering_rivers: TiledArray | None = None  # likewise, for those from outside the DEM
    inlets: list[tuple[int, int]] = field(default_factory=list)  # (row, column)

    def read_streams(self, window: Window, area_km2: float, large_only: bool = False) -> NDArray:
        """Return the mask of cells that drain at least `area_km2`, or else the largest outlet.

        Mapped rivers are included; with `large_only`, only those that enter from outside the DEM.
        """
        # The tolerance makes a threshold of exactly n cells robust to rounding.
        streams = self.area[window] >= min(area_km2 * (1 - 1e-6), self.max_area_km2)
        rivers = self.entering_rivers if large_only else self.rivers
        return streams if rivers is None else streams | rivers[window]

    def find_streams(self, area_km2: float, large_only: bool = False) -> TiledArray:
        streams = TiledArray(self.area.shape, False, self.area.job)
        read_tile = partial(self.read_streams, area_km2=area_km2, large_only=large_only)
        return streams.update_tiles(read_tile, self.filled.tiles)

    def read_land(self, window: Window) -> NDArray:
        return ~np.isnan(self.filled[window]) & ~self.sea[window]

    def trace_paths(
        self,
        read_stop_masks: Callable[[Window], Sequence[NDArray]],
        arrays: Sequence[TiledArray],
        job: Job,
    ) -> PathEnds:
        """Follow each land cell to the first stop of each mask, and read `arrays` there."""

        def read_tile(tile: Window) -> PathTile:
            values = [array[tile] for array in arrays]
            return PathTile(read_stop_masks(tile), values, self.read_land(tile))

        return trace_flow_paths(self.direction, self.sizes, read_tile, self.filled.tiles, job)


def route_flow(
    elevation: TiledArray,
    surface: RoutingSurface,
    sizes: CellSizes,
    job: Job,
    rivers: TiledArray | None = None,
    metres_per_unit: float = 1.0,
    inflows: Sequence[Inflow] = (),
    with_estimated_areas: bool = True,
) -> Drainage:
    """Route flow over the `surface` of `elevation`, and along the mask of mapped `rivers`.

    `inflows` are led into the DEM and add their upstream area, an estimated one only
    `with_estimated_areas`.
    """
    fill_job, direction_job, area_job, river_job = job.split(2, 4, 2, 3 * (rivers is not None))
    river_cells = inlets = np.empty(0, np.intp)
    if rivers is not None:
        rivers = _clip_rivers(rivers, surface)
        river_cells = rivers.find_cells()
    beds = surface.elevation.take(river_cells)
    surface, barrier_cells, barrier_base = raise_barriers(surface, inflows)
    if len(river_cells):  # this also removes any barrier across a mapped river
        surface, inlets = burn_streams(surface, river_cells, beds, INLET_HEIGHT_M / metres_per_unit)
    filled = fill_depressions(surface, fill_job)
    direction = compute_flow_directions(surface, filled, sizes, direction_job)
    receivers = find_receivers(direction, barrier_cells)
    receiver_level = np.where(receivers != barrier_cells, filled.take(receivers), -np.inf)
    filled = filled.replace_cells(barrier_cells, np.maximum(barrier_base, receiver_level))
    counted = [inflow for inflow in inflows if with_estimated_areas or not inflow.is_estimated]
    get_weights, tiles = partial(_compute_weights, sizes, filled, counted), filled.tiles
    area = accumulate_flow(direction, get_weights, tiles, area_job)
    drainage = Drainage(sizes, filled, direction, area, surface.sea, area.get_range()[1])
    if rivers is None or len(river_cells) == 0:
        return drainage
    # Heights above a river are measured from its bed, not from the burned elevation.
    is_void = np.isnan(elevation.take(river_cells)) & ~surface.sea.take(river_cells)
    filled = _bridge_voids(filled.replace_cells(river_cells, beds), direction, river_cells[is_void])
    inlets = inlets[direction.take(inlets) > 0]
    is_inlet = TiledArray(filled.shape, False, job).replace_cells(inlets, True)
    mapped_job, entering_job = river_job.split(1, 1)
    return replace(
        drainage,
        filled=filled,
        rivers=mask_downstream_cells(rivers, direction, tiles, mapped_job),
        entering_rivers=mask_downstream_cells(is_inlet, direction, tiles, entering_job),
        inlets=thin_by_distance(np.transpose(np.divmod(inlets, area.shape[1])), _MIN_INLET_SPACING),
    )


def find_receivers(direction: TiledArray, cells: NDArray) -> NDArray:
    """Return the flat index of the cell that each of `cells` drains to, or else its own."""
    return cells + compute_index_offsets(direction.shape[1]).take(direction.take(cells))


def _clip_rivers(rivers: TiledArray, surface: RoutingSurface) -> TiledArray:
    """Remove the cells in the exterior, and those of the sea that touch no inland cell."""

    def clip_tile(tile: Window) -> NDArray:
        window = expand_window(tile)
        sea, is_exterior = surface.sea[window], np.isnan(surface.elevation[window])
        is_offshore = sea & ~dilate_mask(~sea & ~surface.boundary[window])
        return rivers[tile] & ~(is_exterior | is_offshore)[INTERIOR]

    return rivers.update_tiles(clip_tile, rivers.tiles)


def _compute_weights(
    sizes: CellSizes, filled: TiledArray, inflows: Sequence[Inflow], tile: Window
) -> NDArray:
    """Return the km² that each cell of `tile` adds to the flow."""
    rows, columns = tile
    weights = sizes.select_rows(rows).area_km2[:, None] * ~np.isnan(filled[tile])
    for inflow in inflows:
        row, column = divmod(inflow.cell, filled.shape[1])
        if rows.start <= row < rows.stop and columns.start <= column < columns.stop:
            weights[row - rows.start, column - columns.start] += inflow.area_km2
    return weights


def _bridge_voids(filled: TiledArray, direction: TiledArray, void_cells: NDArray) -> TiledArray:
    """Give each river cell in a void the elevation of the first cell downstream of the void."""
    receivers = find_receivers(direction, void_cells)
    index = np.minimum(np.searchsorted(void_cells, receivers), len(void_cells) - 1)
    last = find_roots(np.where(void_cells[index] == receivers, index, np.arange(len(index))))
    levels = np.where(receivers == void_cells, 0, filled.take(receivers))
    return filled.replace_cells(void_cells, levels[last])
