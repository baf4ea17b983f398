"""Bands that are read by window, from a file or by computing them, and ways to sample them."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...core import InputError, Job
from ...core.chunking import split_runs
from ...core.cluster import WORKER_VARIABLES
from ...core.tiled_array import NAN, TiledArray
from ...core.tiling import Window, get_shape, make_tiles
from ..grid import Grid
from ..resource_limits import check_disk_space, check_untiled_memory
from ..sources import Layer

_PREVIEW_SIDE = 1200
_SEAM_BYTES_PER_CELL = 0.9  # of memory, for the solves over the seams between tiles
_BYTES_PER_OUTPUT_VALUE = 3.5  # after compression, for noisy terrain
_PROBE_COUNT = 400


class BandReader:
    grid: Grid
    layer: Layer
    is_computed = False  # if so, reading is worth a cluster's time

    def read_window(self, band_numbers: list[int], window: Window) -> NDArray:
        """Return Float32 values of shape (bands, rows, columns), with NaN for nodata."""
        raise NotImplementedError

    def make_tile_windows(self) -> list[Window]:
        """Return row-major windows that consist of whole tiles."""
        return make_tiles(self.grid.shape)

    def make_windows(self, within: Window | None = None, band_count: int = 1) -> list[Window]:
        """Return row-major windows of a size that suits reading all `band_count` bands at once."""
        return self.make_tile_windows()

    def may_have_data(self, window: Window) -> bool:
        return True

    def _stream_reads(self, function: Any, items: Sequence[Any], job: Job) -> Iterator[Any]:
        return (job if self.is_computed else job.make_local()).stream_tiles(function, items)

    def reserve_workspace(
        self, bytes_per_cell: float, job: Job, outputs: Mapping[Path | None, float] | None = None
    ) -> None:
        """Raise unless memory and disk suffice for tiles of `bytes_per_cell`, and for `outputs`.

        `outputs` gives the number of Float32 bands of each staged file.
        """
        workspace, cell_count = job.workspace, self.grid.cell_count
        if workspace.cluster and workspace.cluster.has_eager_trimming():
            job.log(f"The workers would be about twice as fast if started with {WORKER_VARIABLES}.")
        subject = f'The seam graph of "{self.layer.name}" ({cell_count:,} cells)'
        seam_bytes = _SEAM_BYTES_PER_CELL * cell_count
        check_untiled_memory(subject, seam_bytes, "Clip it, or raise MEMORY_LIMIT.", job)
        workspace.reserve_memory(seam_bytes, is_required=True)

        def check_cells(count: float) -> None:
            byte_counts = {
                path.parent: count * band_count * _BYTES_PER_OUTPUT_VALUE
                for path, band_count in (outputs or {}).items()
                if path
            }
            if (excess := count * bytes_per_cell - max(workspace.free_bytes, 0)) > 0:
                byte_counts[workspace.directory] = excess
            check_disk_space(byte_counts)

        try:
            check_cells(cell_count)
        except InputError:
            check_cells(cell_count * self._estimate_data_fraction(job))

    def _estimate_data_fraction(self, job: Job) -> float:
        """Return the fraction of the tiles that have data. The others take no space."""
        tiles = make_tiles(self.grid.shape)
        indices = np.random.default_rng(0).permutation(len(tiles))[:_PROBE_COUNT]
        has_data = job.disable_progress().map_items(
            lambda index: not np.isnan(self.read_window([1], tiles[index])).all(), indices.tolist()
        )
        return float(np.mean(has_data))

    def read_array(self, job: Job, band_number: int = 1) -> TiledArray:
        return TiledArray(self.grid.shape, NAN, job).update_tiles(
            lambda window: self.read_window([band_number], window)[0],
            [*filter(self.may_have_data, self.make_tile_windows())],
            job.make_local(),
        )

    def read_valid_mask(self, band_numbers: list[int], job: Job) -> TiledArray:
        """Return a mask of the cells that have a value in all of `band_numbers`."""

        def read_mask(window: Window) -> NDArray:
            is_missing = np.zeros(get_shape(window), bool)
            for band_number in band_numbers:
                is_missing |= np.isnan(self.read_window([band_number], window)[0])
            return ~is_missing

        mask = TiledArray(self.grid.shape, False, job)
        return mask.update_tiles(read_mask, self.make_tile_windows(), job.make_local())

    @property
    def decimation_step(self) -> int:
        return -(-max(self.grid.shape) // _PREVIEW_SIDE)

    def read_decimated(self, band_numbers: list[int], job: Job) -> tuple[NDArray, Grid]:
        """Return the bands subsampled to preview size, and their grid."""
        step, grid = self.decimation_step, self.grid.rescale_cells(self.decimation_step)
        values = np.full((len(band_numbers), *grid.shape), NAN)

        def read_part(window: Window) -> NDArray:
            ys, xs = (slice(-span.start % step, None, step) for span in window)
            return self.read_window(band_numbers, window)[:, ys, xs].copy()

        windows = [*filter(self.may_have_data, self.make_windows(band_count=len(band_numbers)))]
        for window, part in zip(windows, self._stream_reads(read_part, windows, job), strict=True):
            rows, columns = (slice(-(-s.start // step), -(-s.stop // step)) for s in window)
            values[:, rows, columns] = part
        return values, grid

    def subsample_array(self, values: TiledArray) -> NDArray:
        """Subsample an array on this grid at the same cells as `read_decimated`."""
        step = self.decimation_step
        return values.read_lattice(np.arange(0, self.grid.shape[0], step), step)

    def read_cells(self, band_numbers: list[int], cells: NDArray, job: Job) -> NDArray:
        """Return (cells, bands) values, NaN at index -1. Only windows with `cells` are read."""
        values = np.full((len(cells), len(band_numbers)), NAN)
        rows, columns = np.divmod(cells, self.grid.shape[1])
        height, width = get_shape(self.make_windows()[0])
        inside = np.flatnonzero(cells >= 0)
        window_ids = (rows // height * self.grid.shape[1] + columns // width)[inside]
        order = np.argsort(window_ids)
        groups = split_runs(inside[order], window_ids[order])

        def read_group(positions: NDArray) -> NDArray:
            (top, left), (bottom, right) = positions.min(1).tolist(), positions.max(1).tolist()
            window, (row, column) = (slice(top, bottom + 1), slice(left, right + 1)), positions
            if not self.may_have_data(window):
                return np.array(NAN)
            return self.read_window(band_numbers, window)[:, row - top, column - left].T

        positions = [np.array([rows[group], columns[group]]) for group in groups]
        for group, part in zip(groups, self._stream_reads(read_group, positions, job), strict=True):
            values[group] = part
        return values


class ArrayReader(BandReader):
    """One tiled array, as band 1."""

    def __init__(self, array: TiledArray, grid: Grid, layer: Layer) -> None:
        self._array, self.grid, self.layer = array, grid, layer

    def read_window(self, band_numbers: list[int], window: Window) -> NDArray:
        return self._array[window][None]
