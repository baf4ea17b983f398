"""Number the cells along the seams between tiles: the nodes of each solve over the tiles."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .tiling import Shape, Window, get_shape, get_tile_shape


@dataclass(frozen=True)
class SeamCells:
    cells: NDArray  # flat indices in a tile that is padded with one cell on every side
    nodes: NDArray


class Seams:
    def __init__(self, shape: Shape) -> None:
        self._shape, self._tile_shape = shape, get_tile_shape(shape)
        self._counts = [(n - 1) // side for n, side in zip(shape, self._tile_shape, strict=True)]
        self._row_node_count = 2 * self._counts[0] * shape[1]
        self.node_count = self._row_node_count + 2 * self._counts[1] * shape[0]

    def find_inner_cells(self, tile: Window) -> SeamCells:
        """Return the cells of `tile` that touch another tile."""
        return self._find_frame(tile, 1)

    def find_outer_cells(self, tile: Window) -> SeamCells:
        """Return the cells of other tiles that touch `tile`."""
        return self._find_frame(tile, 0)

    def _find_frame(self, tile: Window, inset: int) -> SeamCells:
        height, width = (size + 2 for size in get_shape(tile))
        ys, xs = np.arange(inset, height - inset), np.arange(inset, width - inset)
        ends = [np.unique(axis[[0, -1]]) for axis in (ys, xs)]
        sides = ends[0][:, None] * width + xs, ys[1:-1, None] * width + ends[1]
        cells = np.concatenate([side.ravel() for side in sides])
        rows, columns = cells // width + (tile[0].start - 1), cells % width + (tile[1].start - 1)
        row_lines, column_lines = self._find_lines(rows, 0), self._find_lines(columns, 1)
        nodes = np.where(
            row_lines >= 0,
            row_lines * self._shape[1] + columns,
            self._row_node_count + column_lines * self._shape[0] + rows,
        )
        is_node = (np.maximum(row_lines, column_lines) >= 0) & (np.minimum(rows, columns) >= 0)
        is_node &= (rows < self._shape[0]) & (columns < self._shape[1])
        return SeamCells(cells[is_node], nodes[is_node])

    def _find_lines(self, indices: NDArray, axis: int) -> NDArray:
        """Return the rank of each row or column among those beside a seam, or -1."""
        seam, side = np.divmod(indices + 1, self._tile_shape[axis])
        is_adjacent = (side < 2) & (seam > 0) & (seam <= self._counts[axis])
        return np.where(is_adjacent, 2 * (seam - 1) + side, -1)
