"""Distinguish the sea, and zeros that represent nodata, from low-lying land."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..core import Job
from ..core.tiled_array import TiledArray
from ..core.tiling import Window, expand_window
from .artifacts import compute_collar_step_limit
from .d8 import INTERIOR, crop_margin
from .regions import count_adjacent_cells, dilate_mask, find_exterior, map_regions

# The deepest polders lie at -7 m, and DEM noise adds a few metres.
_SEA_BED_DEPTH_M, _MIN_DEEP_FRACTION, _MIN_DEEP_CELL_COUNT = 12, 0.02, 10
_MIN_OPEN_WATER_CELL_COUNT = 9
# A contour band of an integer DEM has lower ground along about half of its perimeter.
_MAX_LOWER_PERIMETER_FRACTION = 1 / 3


@dataclass(frozen=True)
class LandTest:
    """Evidence that can veto a region of apparent sea bed."""

    masks: Sequence[TiledArray]
    is_land: Callable[..., NDArray]  # receives the regions' sizes, then their counts of each mask


def _find_zero_tiles(elevation: TiledArray) -> list[Window]:
    return elevation.select_tiles(lambda block: block.low <= 0 <= block.high)


def find_zero_fill(elevation: TiledArray, metres_per_unit: float, job: Job) -> TiledArray:
    """Return the regions of 0 that are bounded by an implausible step."""
    tiles = _find_zero_tiles(elevation)
    step_limit = compute_collar_step_limit(elevation, 0, metres_per_unit) if tiles else 0

    def measure_tile(tile: Window) -> tuple[NDArray, list[NDArray]]:
        height = np.abs(elevation[expand_window(tile)])
        is_zero = height == 0
        return is_zero, [
            count_adjacent_cells(height > limit) * is_zero[INTERIOR] for limit in (step_limit, 0)
        ]

    return map_regions(elevation.shape, measure_tile, lambda s: s[0] > 0.75 * s[1], tiles, job)


def find_sea(
    elevation: TiledArray, metres_per_unit: float, job: Job, land_test: LandTest | None = None
) -> TiledArray | None:
    """Return the sea surface at 0 and the sea bed that reach the DEM's boundary, or None."""
    lowest, deep_elevation = elevation.get_range()[0], -_SEA_BED_DEPTH_M / metres_per_unit
    if lowest > 0:
        return None
    exterior = find_exterior(elevation, job)

    def read_boundary(tile: Window) -> NDArray:
        window = expand_window(tile)
        return dilate_mask(exterior[window] | elevation.mask_exterior(window))[INTERIOR]

    sea = _find_sea_surface(elevation, read_boundary, job)
    if lowest < deep_elevation:
        sea |= _find_sea_beds(elevation, sea, read_boundary, deep_elevation, land_test, job)
    return sea if sea.any() else None


def _find_sea_surface(
    elevation: TiledArray, read_boundary: Callable[[Window], NDArray], job: Job
) -> TiledArray:
    def find_max_negative(tile: Window) -> float:
        return np.max(values := elevation[tile], where=values < 0, initial=-np.inf)

    # A contour band borders the next lower value; resampling undershoot has no constant value.
    negative_tiles = elevation.select_tiles(lambda block: block.low < 0)
    max_negative = max(job.map_items(find_max_negative, negative_tiles), default=-np.inf)

    def measure_tile(tile: Window) -> tuple[NDArray, list[NDArray]]:
        values = elevation[window := expand_window(tile, 3)]
        is_zero = values == 0
        # Zeros scattered through a polder touch lower cells, so the sea cannot spread through them.
        mask = is_zero & ~dilate_mask(values < 0)
        is_open_water = ~dilate_mask(~is_zero & ~elevation.mask_exterior(window))
        is_outside = ~mask & ~np.isnan(values)
        is_lower = dilate_mask(dilate_mask(values == max_negative)) & (values <= 0) & is_outside
        edge_counts = [count_adjacent_cells(crop_margin(m, 2)) for m in (is_lower, is_outside)]
        terms = read_boundary(tile), crop_margin(is_open_water, 3), *edge_counts
        return crop_margin(mask, 2), [term * crop_margin(mask, 3) for term in terms]

    def is_sea(sums: NDArray) -> NDArray:
        boundary_count, open_water_count, lower_count, perimeter_length = sums
        is_open = (boundary_count > 0) & (open_water_count >= _MIN_OPEN_WATER_CELL_COUNT)
        return is_open & (lower_count <= _MAX_LOWER_PERIMETER_FRACTION * perimeter_length)

    sea = map_regions(elevation.shape, measure_tile, is_sea, _find_zero_tiles(elevation), job)
    return sea.update_tiles(
        lambda tile: dilate_mask(sea[expand_window(tile)])[INTERIOR] & (elevation[tile] == 0),
        sea.add_adjacent_tiles(sea.tiles),
    )


def _find_sea_beds(
    elevation: TiledArray,
    sea: TiledArray,
    read_boundary: Callable[[Window], NDArray],
    deep_elevation: float,
    land_test: LandTest | None,
    job: Job,
) -> TiledArray:
    evidence = land_test.masks if land_test else ()

    def measure_tile(tile: Window) -> tuple[NDArray, list[NDArray]]:
        values = elevation[window := expand_window(tile)]
        on_boundary = read_boundary(tile) | dilate_mask(sea[window])[INTERIOR]
        is_deep, is_low = values[INTERIOR] < deep_elevation, values[INTERIOR] < 0
        terms = on_boundary, is_deep, is_low, *(mask[tile] for mask in evidence)
        return values < 0, [term & is_low for term in terms]

    def is_sea_bed(sums: NDArray) -> NDArray:
        boundary_count, deep_count, size, *evidence_counts = sums
        is_deep = deep_count >= np.maximum(_MIN_DEEP_CELL_COUNT, _MIN_DEEP_FRACTION * size)
        is_land = land_test.is_land(size, *evidence_counts) if land_test else np.False_
        return (boundary_count > 0) & is_deep & ~is_land

    tiles = elevation.select_tiles(lambda block: block.low < 0)
    return map_regions(elevation.shape, measure_tile, is_sea_bed, tiles, job)
