"""Mask undeclared fill values in a DEM, detected by implausible elevation steps around them."""

import numpy as np
from numpy.typing import NDArray

from ..core import Job
from ..core.tiled_array import NAN, TiledArray
from ..core.tiling import Window, expand_window
from .d8 import INTERIOR, crop_margin, get_neighbour_views
from .regions import dilate_mask, map_regions

MIN_LAND_ELEVATION_M, MAX_LAND_ELEVATION_M = -500, 8900
_MAX_FILL_VALUE_COUNT = 3  # at each end of the value range
_MIN_PLATEAU_CELL_COUNT = 4
_STEP_SAMPLE_COUNT = 200_000


def mask_cells(elevation: TiledArray, mask: TiledArray) -> TiledArray:
    """Return `elevation` with NaN in `mask`."""
    return elevation.update_tiles(lambda t: np.where(mask[t], NAN, elevation[t]), mask.tiles)


def sample_steps(elevation: TiledArray, ignored_value: float = 0) -> NDArray:
    """Return absolute differences between adjacent cells, from evenly spaced rows.

    Pairs with a cell of NaN or `ignored_value` are omitted.
    """
    rows = np.arange(0, elevation.shape[0], elevation.size // _STEP_SAMPLE_COUNT + 1)
    upper, lower = elevation.read_lattice(rows), elevation.read_lattice(rows + 1)
    pairs = (upper[:, :-1], upper[:, 1:]), (upper, lower)
    differences = [np.abs(a - b)[(a != ignored_value) & (b != ignored_value)] for a, b in pairs]
    steps = np.concatenate(differences)
    return steps[~np.isnan(steps)]


def estimate_steep_step(elevation: TiledArray, ignored_value: float = 0) -> float:
    """Return the 90th percentile of `sample_steps`, or 0 if there are none."""
    steps = sample_steps(elevation, ignored_value)
    return float(np.quantile(steps, 0.9)) if len(steps) else 0.0


def _compute_step_limit(
    elevation: TiledArray, ignored_value: float, metres_per_unit: float
) -> float:
    return 8 * estimate_steep_step(elevation, ignored_value) + 20 / metres_per_unit


def compute_collar_step_limit(elevation: TiledArray, value: float, metres_per_unit: float) -> float:
    """Return the stricter step limit for 0 and -1, the usual fill values of a DEM's collar."""
    return 3 * estimate_steep_step(elevation, value) + 3 / metres_per_unit


def mask_fill_plateaus(
    elevation: TiledArray, cell_size_m: float, metres_per_unit: float
) -> tuple[TiledArray, list[float]]:
    """Set extreme values bounded by an implausible step to NaN, and return those values too.

    A value of 0 is handled by `sea.mask_zero_fill`.
    """
    fill_values = []
    for end in (0, 1):
        for _ in range(_MAX_FILL_VALUE_COUNT):
            value = elevation.get_range()[end]
            if value == 0 or np.isnan(value):
                break
            plateau, steps = _find_plateau(elevation, value)
            limit = _compute_step_limit(elevation, value, metres_per_unit)
            is_plausible = MIN_LAND_ELEVATION_M < value * metres_per_unit < MAX_LAND_ELEVATION_M
            if is_plausible and plateau.count_cells() < _MIN_PLATEAU_CELL_COUNT:
                limit = max(limit, 2 * cell_size_m / metres_per_unit)  # it may be a real summit
            elif value == -1:
                limit = compute_collar_step_limit(elevation, value, metres_per_unit)
            if len(steps) == 0 or np.median(steps) <= limit:
                break
            elevation = mask_cells(elevation, plateau)
            fill_values.append(value)
    return elevation, fill_values


def _find_plateau(elevation: TiledArray, value: float) -> tuple[TiledArray, NDArray]:
    """Return the cells of the extreme `value`, and the steps to the cells around them."""
    tiles = elevation.select_tiles(lambda block: value in (block.low, block.high))
    plateau = TiledArray(elevation.shape, False, elevation.job)
    plateau = plateau.update_tiles(lambda tile: elevation[tile] == value, tiles)

    def read_perimeter(tile: Window) -> NDArray:
        mask = plateau[expand_window(tile)]
        return elevation[tile][(dilate_mask(mask) & ~mask)[INTERIOR]]

    perimeter = np.concatenate(
        plateau.job.map_items(read_perimeter, plateau.add_adjacent_tiles(tiles))
    )
    return plateau, np.abs(perimeter[~np.isnan(perimeter)] - value)


def find_resampled_fill(
    elevation: TiledArray,
    has_fill_values: bool,
    cell_size_m: float,
    metres_per_unit: float,
    job: Job,
) -> TiledArray:
    """Return the cells that resampling mixed with a fill value.

    They form connected regions of implausible steps, either adjacent to nodata that was a fill
    value or around an out-of-range elevation.
    """
    low, high = MIN_LAND_ELEVATION_M / metres_per_unit, MAX_LAND_ELEVATION_M / metres_per_unit
    minimum, maximum = elevation.get_range()
    if not (has_fill_values or minimum < low or maximum > high):
        return TiledArray(elevation.shape, False, job)
    limit = _compute_step_limit(elevation, 0, metres_per_unit)
    seed_limit = max(limit, max(500, 5 * cell_size_m) / metres_per_unit)

    def measure_tile(tile: Window) -> tuple[NDArray, list[NDArray]]:
        padded = elevation[expand_window(tile, 2)]
        values, max_step = padded[INTERIOR], np.zeros_like(padded[INTERIOR])
        for neighbour in get_neighbour_views(padded)[::2]:
            np.fmax(max_step, np.abs(values - neighbour), out=max_step)
        is_out_of_range = (values < low) | (values > high)
        is_fill_plateau = is_out_of_range & (max_step <= 1e-5 * np.abs(values))
        is_seed = is_out_of_range & (max_step > seed_limit)
        if has_fill_values:
            # Real cliffs beside a void are steep, but resampled fill values are far steeper.
            is_fill_edge = max_step > max(limit, 5 * cell_size_m / metres_per_unit)
            is_void = np.isnan(values) & ~elevation.mask_exterior(expand_window(tile))
            is_seed |= is_fill_edge & dilate_mask(is_void)
        return (max_step > limit) | is_fill_plateau, [is_seed[INTERIOR]]

    def add_kernel_tails(tile: Window) -> NDArray:
        dilated = dilate_mask(dilate_mask(regions[expand_window(tile, 2)]))
        return crop_margin(dilated, 2) & ~np.isnan(elevation[tile])

    regions = map_regions(elevation.shape, measure_tile, lambda s: s[0] > 0, elevation.tiles, job)
    return regions.update_tiles(add_kernel_tails, regions.add_adjacent_tiles(regions.tiles, 2))
