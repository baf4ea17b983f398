"""Estimate the area that a flood map covers, if there is no study area."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from scipy.spatial import ConvexHull

from ..core.tiled_array import TiledArray
from ..core.tiling import Window, get_shape, intersect_windows, make_tiles, shift_window
from ..hydrology.pyramid import coarsen_shape, coarsen_window, reduce_blocks

_MAX_COARSE_SIDE = 200
_SHEET_GAP_FRACTION = 0.1  # of the diagonal of the floods' bounding box
_TOLERANCE = 1e-6  # in cells, so that a centre on the outline is inside


def compute_convex_hull(mask: TiledArray) -> TiledArray:
    """Return the cells whose centres lie in the convex hull of `mask`."""
    return _rasterize_hulls(_find_row_ends(mask), mask)


def compute_sheet_hulls(flooded: TiledArray) -> tuple[TiledArray, int]:
    """Return the union of the convex hulls of distant flood clusters, and the hull count.

    If the hulls contain less dry than flooded land, the clusters are single floods rather than map
    sheets, and get one common hull.
    """
    if not flooded.any():
        return flooded, 0
    (row_ends,) = _find_row_ends(flooded)
    starts, stops = row_ends.min(axis=0).tolist(), (row_ends.max(axis=0) + 1).tolist()
    box = slice(starts[0], stops[0]), slice(starts[1], stops[1])
    step = -(-max(get_shape(box)) // _MAX_COARSE_SIDE)
    coarse = np.zeros(coarsen_shape(get_shape(box), step), bool)
    for tile in flooded.job.iter_cancellable(flooded.tiles):
        window = shift_window(part := intersect_windows(tile, box), -starts[0], -starts[1])
        blocks = reduce_blocks(flooded[part], window, step, np.logical_or)
        coarse[coarsen_window(window, step)] |= blocks
    dilation_radius = _SHEET_GAP_FRACTION / 2 * np.hypot(*coarse.shape)
    dilated = ndimage.distance_transform_edt(~coarse) <= dilation_radius
    sheet_labels, sheet_count = ndimage.label(dilated, np.ones((3, 3)))

    def find_sheets(rows: NDArray, columns: NDArray) -> NDArray:
        return sheet_labels[(rows - starts[0]) // step, (columns - starts[1]) // step]

    if sheet_count > 1:
        hulls = _rasterize_hulls(_find_row_ends(flooded, find_sheets), flooded)
        if hulls.count_cells() >= 2 * flooded.count_cells():
            return hulls, sheet_count
    return _rasterize_hulls([row_ends], flooded), 1


def _find_row_ends(
    mask: TiledArray, find_groups: Callable[[NDArray, NDArray], NDArray] = lambda y, _: 0 * y
) -> list[NDArray]:
    """Return for each group the (row, column) of its first and last cell in each of its rows."""

    def select_ends(cells: NDArray) -> NDArray:
        """`cells` has the columns group, row and column, and is row-major within each group."""
        cells = cells[np.lexsort((cells[:, 1], cells[:, 0]))]
        is_last = np.append(np.diff(cells[:, :2], axis=0).any(axis=1), True)[: len(cells)]
        return cells[is_last | np.roll(is_last, 1)]

    def scan_tile(tile: Window) -> NDArray:
        padded = np.pad(mask[tile], ((0, 0), (1, 1)))
        rows, columns = np.nonzero(padded[:, 1:-1] & ~(padded[:, :-2] & padded[:, 2:]))
        rows, columns = rows + tile[0].start, columns + tile[1].start
        return select_ends(np.column_stack([find_groups(rows, columns), rows, columns]))

    ends = select_ends(
        np.vstack([np.empty((0, 3), int), *mask.job.map_items(scan_tile, mask.tiles)])
    )
    return [ends[ends[:, 0] == group, 1:] for group in np.unique(ends[:, 0])]


def _compute_row_spans(cells: NDArray, height: int) -> NDArray:
    """Return the first and the last column of the hull of `cells`, in each of `height` rows."""
    offsets = np.array([(-0.5, -0.5), (-0.5, 0.5), (0.5, -0.5), (0.5, 0.5)])
    corners = (cells[:, None] + offsets).reshape(-1, 2)
    vertices = corners[ConvexHull(corners).vertices].tolist()
    first, last = np.full(height, np.inf), np.full(height, -np.inf)
    for (top, x_top), (bottom, x_bottom) in map(sorted, pairwise([*vertices, vertices[0]])):
        rows = np.arange(int(top + 0.5), int(bottom + 0.5))
        x = np.interp(rows, (top, bottom), (x_top, x_bottom))
        first[rows], last[rows] = np.minimum(first[rows], x), np.maximum(last[rows], x)
    return np.array([np.ceil(first - _TOLERANCE), np.floor(last + _TOLERANCE)])


def _rasterize_hulls(groups: Sequence[NDArray], template: TiledArray) -> TiledArray:
    spans = [_compute_row_spans(cells, template.shape[0]) for cells in groups]

    def rasterize_tile(tile: Window) -> NDArray | None:
        columns, masks = np.arange(tile[1].start, tile[1].stop), []
        for first, last in (span[:, tile[0], None] for span in spans):
            if first.min() <= columns[-1] and last.max() >= columns[0]:
                masks.append((columns >= first) & (columns <= last))
        return np.any(masks, axis=0) if masks else None

    hulls = TiledArray(template.shape, False, template.job)
    return hulls.update_tiles(rasterize_tile, make_tiles(template.shape))
