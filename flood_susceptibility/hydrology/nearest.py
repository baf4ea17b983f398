"""The exact nearest cell of a mask, at any distance, from the sparse cells on its outline.

A window is halved repeatedly. Each block keeps the candidates that could be nearest somewhere in
it (the filtering of Kanungo et al., 2002), until few are left to compare cell by cell.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from ..core import Job
from ..core.blocks import TileTables, run_pass
from ..core.tiled_array import TiledArray
from ..core.tiling import (
    Shape,
    Window,
    expand_window,
    find_overlapping_tiles,
    get_origin,
    get_shape,
)
from .d8 import INTERIOR
from .distance import CellSizes
from .regions import count_adjacent_cells

_LEAF_SIDE, _COARSE_SIDE = 8, 32
_WEIGHT_SCALE = 1 << 16  # the metric's weights are whole numbers, so that ties are exact


class NearestCells:
    """Nearness goes by the mean cell sizes. The first column, then the first row, wins a tie."""

    def __init__(
        self, mask: TiledArray, sizes: CellSizes, job: Job, values: TiledArray | None = None
    ) -> None:
        """`mask` has a true cell. `values` are those that `read_values` returns."""
        self._mask, self._values, self._sizes = mask, values, sizes
        self._northing = np.cumsum(sizes.height) - sizes.height / 2
        self._steps = np.array([sizes.height.mean(), sizes.width.mean()])
        self._weights = np.rint(_WEIGHT_SCALE * (self._steps / self._steps.max()) ** 2).clip(1)
        self._sites = TileTables(job)
        is_free = np.ones([-(-size // _COARSE_SIDE) for size in mask.shape], bool)
        for blocks in run_pass(self._find_sites, mask.tiles, job.make_local(), self._sites):
            if blocks is not None:
                is_free[blocks] = False
        # In metres: from any cell of a coarse block, a site lies within this distance.
        coarse_steps = _COARSE_SIDE * self._steps
        distance = ndimage.distance_transform_edt(is_free, coarse_steps)
        self._reach = (distance + np.hypot(*coarse_steps)).astype(np.float32)

    def _find_sites(self, tile: Window) -> tuple[NDArray, tuple] | None:
        mask = self._mask[expand_window(tile)]
        cells = np.flatnonzero(mask[INTERIOR] & (count_adjacent_cells(mask) < 4))
        if len(cells) == 0:
            return None
        positions = np.divmod(cells, get_shape(tile)[1]) + np.transpose([get_origin(tile)])
        values = [] if self._values is None else [self._values[tile].take(cells)]
        return np.vstack([positions, *values], dtype=float), (*positions // _COARSE_SIDE,)

    def _load_sites(self, window: Window) -> NDArray:
        """Return the row, column and value of each site that can be nearest, by column and row."""
        blocks = [slice(s.start // _COARSE_SIDE, -(-s.stop // _COARSE_SIDE)) for s in window]
        reach = self._reach[*blocks].max()
        starts, stops = np.transpose([(span.start, span.stop - 1) for span in window])[..., None]

        def is_within_reach(first: NDArray, last: NDArray) -> NDArray:
            gaps = np.maximum(np.maximum(first - stops, starts - last), 0) * self._steps[:, None]
            return (gaps * gaps).sum(axis=0) <= reach * reach

        area = expand_window(window, *(reach / self._steps + 1).astype(int).tolist())
        tiles = find_overlapping_tiles(self._mask.shape, area)
        bounds = np.transpose([[(span.start, span.stop - 1) for span in tile] for tile in tiles])
        tables = (self._sites.get_table(tiles[i]) for i in np.flatnonzero(is_within_reach(*bounds)))
        sites = np.hstack([table for table in tables if table is not None])
        sites = sites.compress(is_within_reach(sites[:2], sites[:2]), axis=1)
        return sites.take(np.argsort(sites[1] * self._mask.shape[0] + sites[0]), axis=1)

    def _find_nearest(self, window: Window) -> tuple[NDArray, NDArray]:
        sites = self._load_sites(window)
        offsets = sites[:2] - np.transpose([get_origin(window)])
        return sites, find_nearest_sites(offsets, self._weights, get_shape(window))

    def read_values(self, window: Window) -> NDArray:
        if self._values is None:
            raise ValueError("NearestCells was created without values.")
        sites, nearest = self._find_nearest(window)
        values = self._values[window]
        return np.where(self._mask[window], values, sites[2].astype(values.dtype).take(nearest))

    def read_distances(self, window: Window) -> NDArray:
        """Return metres, by the cell sizes of the rows at both ends."""
        (sites, nearest), (rows, columns) = self._find_nearest(window), window
        site_rows, widths = sites[0].astype(np.intp), self._sizes.width
        dx = sites[1].take(nearest) - np.arange(columns.start, columns.stop)
        dx *= (widths / 2).take(site_rows).take(nearest) + widths[rows, None] / 2
        dy = self._northing.take(site_rows).take(nearest) - self._northing[rows, None]
        return np.sqrt((dx * dx + dy * dy).astype(np.float32)) * ~self._mask[window]


def find_nearest_sites(positions: NDArray, weights: Sequence[float], shape: Shape) -> NDArray:
    """Return each cell's nearest site, as an index into the (2, sites) `positions`.

    The distance is the sum of the squared offsets times `weights`; the first site wins a tie.
    """
    slopes = -2 * positions * np.transpose([weights])  # of each cost by row and by column
    sides = [max(1 << (size - 1).bit_length(), _LEAF_SIDE) for size in shape]
    # A cost is the distance at a block's centre, less a term that is the same for all sites.
    costs = np.transpose([weights]) * (positions - np.transpose([sides]) // 2) ** 2
    costs, sites = costs.sum(axis=0), np.arange(positions.shape[1])
    counts, origins = np.array([len(sites)]), np.zeros((2, 1), np.intp)
    while True:
        sites, costs, counts = _filter_sites(sites, costs, counts, slopes, sides)
        if max(sides) == _LEAF_SIDE:
            return _compare_sites(sites, costs, counts, slopes, origins, shape)
        axis = int(sides[1] > sides[0])
        sides[axis] //= 2
        shift = slopes[axis].take(sites) * (sides[axis] // 2)
        second_origins = origins + np.transpose([np.arange(2) == axis]) * sides[axis]
        is_inside = second_origins[axis] < shape[axis]
        pairs = slice(None) if is_inside.all() else is_inside.repeat(counts)
        costs = np.concatenate([costs - shift, (costs + shift)[pairs]])
        sites, counts = np.append(sites, sites[pairs]), np.append(counts, counts[is_inside])
        origins = np.hstack([origins, second_origins[:, is_inside]])


def _filter_sites(
    sites: NDArray, costs: NDArray, counts: NDArray, slopes: NDArray, sides: list[int]
) -> tuple[NDArray, NDArray, NDArray]:
    """Drop each site that the one nearest to its block's centre beats in the whole block."""
    starts = np.cumsum(counts) - counts
    costs -= np.minimum.reduceat(costs, starts).repeat(counts)
    winners = np.flatnonzero(costs == 0)
    winners = winners.take(winners.searchsorted(starts))
    margin = costs.copy()
    for axis_slopes, side in zip(slopes, sides, strict=True):
        gain = (axis_slopes * (side // 2)).take(sites)
        gain -= gain.take(winners).repeat(counts)
        margin -= np.abs(gain, out=gain)
    kept = np.flatnonzero(margin <= 0)
    return sites.take(kept), costs.take(kept), np.diff(kept.searchsorted(starts), append=len(kept))


def _compare_sites(
    sites: NDArray, costs: NDArray, counts: NDArray, slopes: NDArray, origins: NDArray, shape: Shape
) -> NDArray:
    """Return the nearest site of each cell of the leaf blocks. A key ends in the site's rank."""
    order = np.argsort(-counts, kind="stable")
    starts, counts = (np.cumsum(counts) - counts)[order], counts[order]
    rank_bits = int(counts[0]).bit_length()
    integer_slopes, base_keys = slopes.astype(np.int64) << rank_bits, costs.astype(np.int64)
    offsets = np.arange(_LEAF_SIDE)[:, None] - _LEAF_SIDE // 2
    best = np.full((_LEAF_SIDE, _LEAF_SIDE, len(counts)), np.iinfo(np.int64).max)
    for rank, block_count in enumerate((-counts).searchsorted(-np.arange(counts[0]))):
        pairs = starts[:block_count] + rank
        row_keys, column_keys = integer_slopes.take(sites.take(pairs), axis=1)[:, None] * offsets
        row_keys += (base_keys.take(pairs) << rank_bits) + rank
        target = best[..., :block_count]
        np.minimum(target, row_keys[:, None] + column_keys, out=target)
    block_shape = [-(-size // _LEAF_SIDE) for size in shape]
    nearest = np.empty((block_shape[0], _LEAF_SIDE, block_shape[1], _LEAF_SIDE), np.intp)
    block_rows, block_columns = origins[:, order] // _LEAF_SIDE
    ranks = best & ((1 << rank_bits) - 1)
    nearest[block_rows, :, block_columns] = sites.take(ranks + starts).transpose(2, 0, 1)
    return nearest.reshape(block_shape[0] * _LEAF_SIDE, -1)[: shape[0], : shape[1]]
