"""Coarse levels of a raster, and smooth interpolation from sparse cells through them."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from ..core import Job
from ..core.blocks import TileTables, run_pass
from ..core.tiled_array import NAN, TiledArray, map_cells
from ..core.tiling import (
    Shape,
    Window,
    expand_window,
    find_overlapping_tiles,
    get_shape,
    intersect_windows,
    make_tiles,
    to_relative_window,
)
from .d8 import crop_margin

_BLUR_RADIUS = 2


def coarsen_shape(shape: Shape, size: int) -> Shape:
    return -(-shape[0] // size), -(-shape[1] // size)


def coarsen_window(window: Window, size: int) -> Window:
    """Return the blocks of `size` x `size` cells that `window` touches."""
    rows, columns = (slice(span.start // size, -(-span.stop // size)) for span in window)
    return rows, columns


def reduce_blocks(values: NDArray, window: Window, size: int, operation: np.ufunc) -> NDArray:
    """Reduce the `values` of `window` within each block that it touches."""
    for axis, (span, blocks) in enumerate(zip(window, coarsen_window(window, size), strict=True)):
        starts = np.arange(blocks.start, blocks.stop) * size - span.start
        values = operation.reduceat(values, starts.clip(0), axis)
    return values


def merge_blocks(
    shape: Shape,
    size: int,
    reduce_tile: Callable[[Window], Sequence[NDArray] | None],
    operation: np.ufunc,
    fill_values: Sequence[Any],
    tiles: Sequence[Window],
    job: Job,
) -> list[TiledArray]:
    """Return coarse rasters from each tile's part of them, such as `reduce_blocks` gives."""
    parts = [TileTables(job) for _ in fill_values]
    run_pass(reduce_tile, tiles, job, *parts)

    def merge_parts(coarse_tile: Window) -> list[NDArray]:
        rows, columns = (slice(span.start * size, span.stop * size) for span in coarse_tile)
        arrays = [np.full(get_shape(coarse_tile), fill_value) for fill_value in fill_values]
        for tile in find_overlapping_tiles(shape, (rows, columns)):
            overlap = intersect_windows(blocks := coarsen_window(tile, size), coarse_tile)
            for array, tables in zip(arrays, parts, strict=True):
                if (table := tables.get_table(tile)) is not None:
                    target = array[to_relative_window(overlap, coarse_tile)]
                    operation(target, table[to_relative_window(overlap, blocks)], out=target)
        return arrays

    targets = [TiledArray(coarsen_shape(shape, size), value, job) for value in fill_values]
    run_pass(merge_parts, make_tiles(targets[0].shape), targets[0].job, *targets)
    return targets


def coarsen_array(array: TiledArray, size: int, operation: np.ufunc) -> TiledArray:
    """Reduce each block of `size` x `size` cells. The fill value must not affect `operation`."""

    def reduce_tile(tile: Window) -> list[NDArray]:
        return [reduce_blocks(array[tile], tile, size, operation)]

    inputs = reduce_tile, operation, [array.fill_value], array.tiles, array.job
    return merge_blocks(array.shape, size, *inputs)[0]


def upsample_window(coarse: TiledArray, size: int, window: Window) -> NDArray:
    """Interpolate bilinearly between the centres of blocks of `size` cells, for a fine `window`."""
    return interpolate_blocks(coarse.__getitem__, coarse.shape, size, window)


def interpolate_blocks(
    read_blocks: Callable[[Window], NDArray], shape: Shape, size: int, window: Window
) -> NDArray:
    """Do as `upsample_window`, for a coarse raster of `shape` that is computed by window."""
    positions = [
        np.clip((np.arange(span.start, span.stop) + 0.5) / size - 0.5, 0, count - 1)
        for span, count in zip(window, shape, strict=True)
    ]
    rows, columns = (slice(int(p[0]), int(np.ceil(p[-1])) + 1) for p in positions)
    values = read_blocks((rows, columns))
    for axis, span in ((1, columns), (0, rows)):
        index = positions[axis].astype(np.intp)
        fraction = np.expand_dims(positions[axis] - index, 1 - axis).astype(values.dtype)
        steps = np.diff(values, axis=axis, append=values.take([-1], axis))
        values = values.take(index - span.start, axis)
        values += steps.take(index - span.start, axis) * fraction
    return values


def interpolate_inverse_distance(
    weighted_sums: TiledArray, weights: TiledArray, power: float, job: Job
) -> TiledArray:
    """Return the mean of sparse values at each cell, weighted by `weights` / distance ** `power`.

    The kernel is a sum of Gaussians that double in width, one for each level of a pyramid, so the
    time is linear in the cell count.
    """
    sums = (_spread_sums(terms, 2.0**-power, job) for terms in (weighted_sums, weights))
    return map_cells(_divide_sums, *sums)


def _divide_sums(numerator: NDArray, denominator: NDArray) -> NDArray:
    return (numerator / np.where(denominator > 0, denominator, NAN)).astype(np.float32)


def _spread_sums(sums: TiledArray, decay: float, job: Job) -> TiledArray:
    def blur_tile(tile: Window) -> NDArray:
        window = sums[expand_window(tile, _BLUR_RADIUS)]
        return crop_margin(ndimage.gaussian_filter(window, 0.8, radius=_BLUR_RADIUS), _BLUR_RADIUS)

    blurred = sums.update_tiles(blur_tile, sums.add_adjacent_tiles(sums.tiles, _BLUR_RADIUS), job)
    if blurred.size == 1:
        return blurred
    coarse = _spread_sums(coarsen_array(blurred, 2, np.add), decay, job)
    return blurred.update_tiles(
        lambda tile: blurred[tile] + decay * upsample_window(coarse, 2, tile),
        make_tiles(sums.shape),
        job,
    )
