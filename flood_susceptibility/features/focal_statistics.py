"""Focal statistics over square ground windows, ignoring NaN and cells outside the raster.

Each filter is separable (columns, then rows), so its cost hardly depends on the window size.
"""

from collections.abc import Callable
from functools import partial
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ..core import Job
from ..core.tiled_array import TiledArray
from ..core.tiling import Window, expand_window, get_shape
from ..hydrology import pyramid
from ..hydrology.distance import CellSizes
from ..hydrology.regions import compute_running_minimum

# A wider window is measured on a coarse level, on which it has the second radius.
MAX_MARGIN, _COARSE_RADIUS = 600, 128
RowFilter = Callable[[NDArray, int], NDArray]  # reduces each run of that many consecutive rows


def _compute_radius(window_m: float, cell_size: NDArray, max_radius: int) -> NDArray:
    return np.clip(np.round((window_m / cell_size - 1) / 2), 1, max_radius).astype(int)


class FocalFilter:
    def __init__(
        self,
        read_values: Callable[[Window], NDArray],
        data: TiledArray,
        sizes: CellSizes,
        window_m: float,
        job: Job,
    ) -> None:
        """`read_values` returns NaN wherever `data` has no tile, and beyond the raster."""
        self._read_values = read_values
        row_radius = int(_compute_radius(window_m, sizes.height.mean(), data.shape[0]))
        radii = _compute_radius(window_m, sizes.width, data.shape[1])
        margin = max(row_radius, int(radii.max()))
        self._block_size = size = 1 if margin <= MAX_MARGIN else margin // _COARSE_RADIUS
        self._row_radius, self._column_radii = row_radius // size, radii[::size] // size
        self._coarse_terms, self._coarse_minima = list[TiledArray](), list[TiledArray]()
        if size > 1:
            self._coarsen_values(data, job)

    def _coarsen_values(self, data: TiledArray, job: Job) -> None:
        read_values, size = self._read_values, self._block_size

        def sum_tile(tile: Window) -> list[NDArray]:
            terms = _split_terms(read_values(tile).astype(float), with_squares=True)
            return [pyramid.reduce_blocks(term.astype(float), tile, size, np.add) for term in terms]

        def find_minima(tile: Window) -> list[NDArray]:
            return [pyramid.reduce_blocks(read_values(tile), tile, size, np.fmin)]

        merge_blocks = partial(pyramid.merge_blocks, data.shape, size, tiles=data.tiles, job=job)
        self._coarse_terms = merge_blocks(sum_tile, np.add, [0.0] * 3)
        self._coarse_minima = merge_blocks(find_minima, np.fmin, [data.fill_value])

    def read_mean(self, window: Window) -> NDArray:
        """Return the mean in Float32 throughout, which is faster for a narrow window."""
        if self._block_size > 1:
            return self.read_moments(window)[0]
        is_valid, values = _split_terms(self._read_values(self._add_margin(window)))
        return self._apply_filter(_sum_runs, values, window) / self._count_cells(is_valid, window)

    def read_moments(self, window: Window) -> tuple[NDArray, NDArray]:
        """Return the mean and the standard deviation."""
        if self._block_size == 1:
            return self._compute_moments(window)
        shape, size = self._coarse_terms[0].shape, self._block_size
        return (
            pyramid.interpolate_blocks(lambda w: self._compute_moments(w)[0], shape, size, window),
            pyramid.interpolate_blocks(lambda w: self._compute_moments(w)[1], shape, size, window),
        )

    def read_minimum(self, window: Window) -> NDArray:
        blocks = pyramid.coarsen_window(window, size := self._block_size)
        area = self._add_margin(blocks)
        values = self._coarse_minima[0][area] if size > 1 else self._read_values(area)
        minimum = self._apply_filter(compute_running_minimum, np.fmin(values, np.inf), blocks)
        if size == 1:
            return minimum
        rows, columns = (np.arange(s.start, s.stop) // size - s.start // size for s in window)
        return minimum[rows][:, columns]

    def _compute_moments(self, window: Window) -> tuple[NDArray, NDArray]:
        area = self._add_margin(window)
        counts, *terms = [term[area] for term in self._coarse_terms] or _split_terms(
            self._read_values(area).astype(float), with_squares=True
        )
        count = self._count_cells(counts, window)
        mean, variance = (self._apply_filter(_sum_running, term, window) / count for term in terms)
        variance -= mean * mean
        return mean.astype(np.float32), np.sqrt(np.maximum(variance.astype(np.float32), 0))

    def _count_cells(self, counts: NDArray, window: Window) -> NDArray:
        if counts.dtype == bool and counts.all():
            widths = 2 * self._get_column_radii(window)[:, None] + 1
            return (widths * (2 * self._row_radius + 1)).astype(np.float32)
        sums = self._apply_filter(_sum_running, counts.astype(np.int64), window)
        return np.maximum(sums, 1).astype(np.float32)

    def _get_column_radii(self, window: Window) -> NDArray:
        return self._column_radii.take(np.arange(window[0].start, window[0].stop), mode="clip")

    def _add_margin(self, window: Window) -> Window:
        return expand_window(window, self._row_radius, int(self._get_column_radii(window).max()))

    def _apply_filter(self, row_filter: RowFilter, values: NDArray, window: Window) -> NDArray:
        """Filter `values`, which have the margin around `window`."""
        values, radii = row_filter(values, 2 * self._row_radius + 1), self._get_column_radii(window)
        result = np.empty(get_shape(window), values.dtype)
        for start, stop in pairwise([0, *np.flatnonzero(np.diff(radii)) + 1, len(radii)]):
            radius, unused = int(radii[start]), radii.max() - radii[start]
            strip = values[start:stop, unused : values.shape[1] - unused]
            result[start:stop] = row_filter(strip.T, 2 * radius + 1).T
        return result


def _split_terms(values: NDArray, with_squares: bool = False) -> list[NDArray]:
    """Return the valid cells, `values` with 0 for NaN (set in place) and their squares."""
    is_missing = np.isnan(values)
    np.copyto(values, 0, where=is_missing)
    return [~is_missing, values, *([values * values] if with_squares else [])]


def _sum_running(values: NDArray, size: int) -> NDArray:
    """Return the sum of each `size` consecutive rows, from the changes between them."""
    sums = np.empty_like(values, shape=(len(values) - size + 1, values.shape[1]))
    sums[0] = values[:size].sum(axis=0)
    np.subtract(values[size:], values[:-size], out=sums[1:])
    return np.cumsum(sums, axis=0, out=sums)


def _sum_runs(values: NDArray, size: int) -> NDArray:
    """Return the sum of each `size` consecutive rows, from runs that double in length."""
    count, offset, parts = len(values) - size + 1, 0, []
    for bit in range(size.bit_length()):
        if bit:
            values = values[: -(1 << bit - 1)] + values[1 << bit - 1 :]
        if size >> bit & 1:
            parts.append(values[offset : offset + count])
            offset += 1 << bit
    return sum(parts[1:], parts[0])
