"""Divide flooded cells into patches: connected water within a block. A dike splits them."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from ...core import Job
from ...core.blocks import run_pass
from ...core.tiled_array import TiledArray, to_raster_cells
from ...core.tiling import Window, get_shape, to_relative_window
from ...hydrology.pyramid import coarsen_window

_BLOCK_SIZE_M, _MIN_BLOCK_SIDE, _MAX_BLOCK_SIDE = 50, 2, 16  # the sides are in cells


def choose_block_side(cell_size_m: float) -> int:
    return int(np.clip(round(_BLOCK_SIZE_M / cell_size_m), _MIN_BLOCK_SIDE, _MAX_BLOCK_SIDE))


class WaterPatches:
    """Patches are numbered in the order of `first_cells`. `edges` pairs those that touch."""

    def __init__(self, flooded: TiledArray, side: int, job: Job) -> None:
        self.shape, self.side = flooded.shape, side
        # For each flooded cell, the flat index in its block of its patch's first cell.
        self._offsets = TiledArray(flooded.shape, np.uint8(0), job)

        def label_tile(tile: Window) -> tuple:
            # Whole blocks, and those that follow, for the edges to them.
            blocks = coarsen_window(tile, side)
            rows, columns = (slice(span.start * side, (span.stop + 1) * side) for span in blocks)
            area = rows, columns
            labels, cells = _label_patches(flooded[area], side)
            y, x = np.divmod(cells, get_shape(area)[1])
            offsets = np.append(0, y % side * side + x % side).astype(np.uint8)
            edges = np.hstack([_find_row_edges(axis, side) for axis in (labels, labels.T)]) - 1
            cells = to_raster_cells(cells, area, flooded.shape)
            return offsets.take(labels[to_relative_window(tile, area)]), (cells, cells[edges])

        cells, edges = zip(*run_pass(label_tile, flooded.tiles, job, self._offsets), strict=True)
        self.first_cells = np.unique(np.concatenate(cells))
        self.edges = np.searchsorted(self.first_cells, np.hstack(edges))

    def find_cell_patches(self, cells: NDArray) -> NDArray:
        """Return the patch of each of the flooded `cells`, which are flat indices."""
        return self._find_patches(*np.divmod(cells, self.shape[1]), self._offsets.take(cells))

    def find_tile_patches(self, tile: Window, is_flooded: NDArray) -> tuple[NDArray, ...]:
        """Return the patch, the row and the column of each flooded cell of `tile`."""
        rows, columns = is_flooded.nonzero()
        positions = rows + tile[0].start, columns + tile[1].start
        return self._find_patches(*positions, self._offsets[tile][is_flooded]), *positions

    def _find_patches(self, rows: NDArray, columns: NDArray, offsets: NDArray) -> NDArray:
        rows = rows // self.side * self.side + offsets // self.side
        columns = columns // self.side * self.side + offsets % self.side
        return np.searchsorted(self.first_cells, rows * self.shape[1] + columns)


def _label_patches(flooded: NDArray, side: int) -> tuple[NDArray, NDArray]:
    """Return each cell's patch from 1, and the flat index of each patch's first cell.

    All blocks are labeled in one call, on a copy with an empty row and column between them.
    """
    rows, columns = (np.arange(size) * (side + 1) // side for size in flooded.shape)
    padded = flooded
    for axis, size in enumerate(flooded.shape):
        padded = np.insert(padded, np.arange(side, size, side), False, axis)
    labels = ndimage.label(padded)[0].take(rows, 0).take(columns, 1)
    cells = np.flatnonzero(flooded)
    # Labels rise in the order of their first cells.
    return labels, cells[np.diff(np.maximum.accumulate(labels.take(cells)), prepend=0) > 0]


def _find_row_edges(labels: NDArray, side: int) -> NDArray:
    """Return the pairs of labels that touch across the boundaries between rows of blocks."""
    pairs = np.stack([labels[side - 1 : -1 : side], labels[side::side]])
    pairs = pairs[:, (pairs > 0).all(axis=0)]
    return pairs[:, np.diff(pairs, prepend=0).any(axis=0)]
