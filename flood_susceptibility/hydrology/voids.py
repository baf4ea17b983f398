"""Interpolate small enclosed voids, and the seams between the files of a mosaic."""

from itertools import product

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage, sparse
from scipy.sparse.linalg import spsolve

from ..core import Job
from ..core.tiled_array import TiledArray
from ..core.tiling import Window, expand_window, intersect_windows, to_relative_window
from .d8 import INTERIOR, crop_margin
from .regions import (
    EIGHT_NEIGHBOURS,
    compute_running_minimum,
    dilate_mask,
    find_nodata_tiles,
    map_regions,
)

# Wider voids are masked lakes or missing files, whose terrain cannot be inferred.
MAX_VOID_RADIUS = 12  # cells
_SEAM_RADIUS = 2  # bridges gaps of up to four cells
_MIN_SEAM_LENGTH = 20  # cells; shorter gaps are notches in the DEM's outline
# Fixed, so that the tile size changes no value. Ground beyond the margin has almost no influence.
_SOLVE_SIDE, _SOLVE_MARGIN = 512, 8 * MAX_VOID_RADIUS


def interpolate_voids(elevation: TiledArray, job: Job) -> tuple[TiledArray, TiledArray]:
    """Return `elevation` with its seams and small enclosed voids filled, and their mask."""
    find_job, solve_job = job.split(1, 1)
    voids = _find_voids(elevation, find_job)

    def fill_tile(tile: Window) -> NDArray:
        values = elevation[tile]
        starts = (range(s.start // _SOLVE_SIDE * _SOLVE_SIDE, s.stop, _SOLVE_SIDE) for s in tile)
        for top, left in product(*starts):
            block = slice(top, top + _SOLVE_SIDE), slice(left, left + _SOLVE_SIDE)
            part = intersect_windows(block, tile)
            if voids[part].any():
                solution = _interpolate_block(elevation, voids, block)
                values[to_relative_window(part, tile)] = solution[to_relative_window(part, block)]
        return values

    return elevation.update_tiles(fill_tile, voids.tiles, solve_job), voids


def _find_voids(elevation: TiledArray, job: Job) -> TiledArray:
    """Return the cells to interpolate."""
    tiles, shape = find_nodata_tiles(elevation), elevation.shape
    seams = TiledArray(shape, False, job).update_tiles(lambda t: _find_seams(elevation, t), tiles)

    def measure_tile(tile: Window) -> tuple[NDArray, list[NDArray]]:
        window, side = expand_window(tile, MAX_VOID_RADIUS), 2 * MAX_VOID_RADIUS + 1
        is_exterior = elevation.mask_exterior(window)
        missing = np.isnan(elevation[window]) & ~seams[window] & ~is_exterior
        is_wide = compute_running_minimum(compute_running_minimum(missing, side).T, side).T
        on_border = dilate_mask(crop_margin(is_exterior, MAX_VOID_RADIUS - 1))[INTERIOR]
        return crop_margin(missing, MAX_VOID_RADIUS - 1), [is_wide | on_border]

    return seams | map_regions(shape, measure_tile, lambda sums: sums[0] == 0, tiles, job)


def _find_seams(elevation: TiledArray, tile: Window) -> NDArray | None:
    """Return long, narrow gaps: the cells that a morphological closing of the data adds."""
    window = expand_window(tile, _MIN_SEAM_LENGTH + 2 * _SEAM_RADIUS)
    if not elevation.has_blocks(window):
        return None
    missing = np.isnan(elevation[window])
    closed = ~missing
    for _ in range(2):  # the second dilation, of the complement, is the erosion
        for _ in range(_SEAM_RADIUS):
            closed = dilate_mask(closed)
        closed = ~closed
    gaps = crop_margin(closed & missing, 2 * _SEAM_RADIUS)
    if not gaps.any():
        return None
    region, _ = ndimage.label(gaps, EIGHT_NEIGHBOURS)
    min_lengths = [min(_MIN_SEAM_LENGTH, size) for size in elevation.shape]
    is_seam = [
        any(span.stop - span.start >= n for span, n in zip(box, min_lengths, strict=True))
        for box in ndimage.find_objects(region)
    ]
    return np.array([False, *is_seam])[crop_margin(region, _MIN_SEAM_LENGTH)]


def _interpolate_block(elevation: TiledArray, voids: TiledArray, block: Window) -> NDArray:
    window = expand_window(block, _SOLVE_MARGIN)
    values, (region, _) = elevation[window], ndimage.label(voids[window])
    labels = crop_margin(region, _SOLVE_MARGIN)
    cells = np.flatnonzero(np.isin(region, labels[labels > 0], kind="table"))
    values.put(cells, _solve_laplace(values, cells))
    return crop_margin(values, _SOLVE_MARGIN)


def _solve_laplace(elevation: NDArray, cells: NDArray) -> NDArray:
    """Return values for sorted flat indices such that each is the mean of its four neighbours.

    This harmonic surface has no pits or peaks, and continues a plane exactly.
    """
    height, width = elevation.shape
    rows, columns = np.divmod(cells, width)
    neighbour_count, boundary_sum = np.zeros((2, len(cells)))
    links = []
    for row_step, column_step in ((0, 1), (1, 0), (0, -1), (-1, 0)):
        row, column = rows + row_step, columns + column_step
        is_inside = (row >= 0) & (row < height) & (column >= 0) & (column < width)
        neighbours = np.where(is_inside, row * width + column, cells)
        index = np.minimum(np.searchsorted(cells, neighbours), len(cells) - 1)
        is_unknown = is_inside & (cells[index] == neighbours)
        values = elevation.take(neighbours)
        neighbour_count += is_unknown | ~np.isnan(values)
        boundary_sum += np.nan_to_num(values)
        links.append((np.flatnonzero(is_unknown), index[is_unknown]))
    sources, targets = map(np.concatenate, zip(*links, strict=True))
    adjacency = sparse.csc_matrix((np.ones(len(sources)), (sources, targets)), (len(cells),) * 2)
    return spsolve(sparse.diags(neighbour_count, format="csc") - adjacency, boundary_sum)
