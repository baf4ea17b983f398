"""Depths for each return period, and the annual probability that they give each cell."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ...core import Job
from ...core.tiled_array import NAN, TiledArray, map_cells
from ...core.tiling import Window
from ...hydrology.pyramid import (
    interpolate_inverse_distance,
    merge_blocks,
    reduce_blocks,
    upsample_window,
)
from ...io.grid import Grid
from .period_maps import PeriodMap
from .water_surface import fit_water_surface

_BLOCK_SIDE, _DISTANCE_POWER = 8, 4
_MIN_FRACTION = 1e-3  # of the step to the next period, so that dry cells stay below 1 / period
_MAX_RAISED_FRACTION, _MIN_RISE_M = 0.05, 1e-3


def stack_depths(
    maps: Sequence[PeriodMap], studied: TiledArray, elevation: TiledArray, grid: Grid, job: Job
) -> list[TiledArray]:
    """Return metres for each period: 0 on dry land, and NaN where unknown."""
    depths = []
    for period_map, period_job in zip(maps, job.split(*[1] * len(maps)), strict=True):
        values, period_map.depths, flooded = period_map.depths, None, period_map.flooded
        if values is None:
            dry, cell_size = studied & ~flooded, grid.sizes.mean_side_m
            surface = fit_water_surface(elevation, flooded, dry, cell_size, period_job)
            values = map_cells(np.where, flooded, surface.compute_depths(elevation), np.float32(0))
        depths.append(map_cells(np.where, studied, values, NAN))
    return depths


def enforce_monotonic_depths(depths: Sequence[TiledArray], job: Job) -> list[TiledArray]:
    """Return depths in which each period is at least as deep as the one before."""
    results, is_raised = [depths[0]], TiledArray(depths[0].shape, False, depths[0].job)
    for rare in depths[1:]:
        is_raised |= (is_shallower := results[-1] > rare)
        results.append(map_cells(np.where, is_shallower, results[-1], rare))
    if count := is_raised.count_cells():
        fraction = count / (results[-1] != 0).count_cells()
        (job.warn if fraction > _MAX_RAISED_FRACTION else job.log)(
            f"In {count:,} cells, a rarer flood was the shallower. They take the depth of the more "
            "frequent one."
        )
    return results


def compute_annual_probability(
    depths: Sequence[TiledArray], periods: Sequence[float], job: Job
) -> TiledArray:
    """Return the annual probability at which each cell starts to flood.

    The water level rises linearly in log(period) from one map to the next. Where only the rarer map
    floods a cell, its depth against that rise tells when the water arrives.
    """
    *rise_jobs, tile_job = job.split(*[1] * len(depths))
    pairs = zip(pairwise(depths), rise_jobs, strict=True)
    rises = [_interpolate_depth_increase(*pair, rise_job) for pair, rise_job in pairs]

    def compute_tile(tile: Window) -> NDArray:
        probability = np.where(depths[0][tile] == 0, np.float32(0), np.float32(1 / periods[0]))
        for index, (frequent, rare) in enumerate(pairwise(band[tile] for band in depths)):
            if (is_new := (frequent == 0) & (rare != 0)).any():
                fractions = (
                    1 - rare[is_new] / upsample_window(rises[index], _BLOCK_SIDE, tile)[is_new]
                )
                fractions = np.clip(np.nan_to_num(fractions, nan=0.5), _MIN_FRACTION, 1)
                ratio = periods[index + 1] / periods[index]
                probability[is_new] = ratio ** (1 - fractions.astype(float)) / periods[index + 1]
        return probability

    result = TiledArray(depths[0].shape, np.float32(1 / periods[0]), job)
    return result.update_tiles(compute_tile, depths[0].tiles, tile_job)


def _interpolate_depth_increase(frequent: TiledArray, rare: TiledArray, job: Job) -> TiledArray:
    """Return the rise of the water by block, extended from where both maps flood; NaN if nowhere.

    It is a difference of depths, so an offset between the maps and the DEM does not affect it.
    """

    def reduce_tile(tile: Window) -> list[NDArray]:
        before, after = frequent[tile], rare[tile]
        is_shared = (before > 0) & (after > 0)
        terms = np.where(is_shared, after - before, 0), is_shared
        return [reduce_blocks(term.astype(float), tile, _BLOCK_SIDE, np.add) for term in terms]

    tiles = frequent.select_tiles(lambda block: block.high > 0)
    sums, counts = merge_blocks(
        rare.shape, _BLOCK_SIDE, reduce_tile, np.add, (0.0, 0.0), tiles, job
    )
    sums = map_cells(np.maximum, sums, _MIN_RISE_M * counts)
    return interpolate_inverse_distance(sums, counts, _DISTANCE_POWER, job.disable_progress())
