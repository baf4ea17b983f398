"""A raster of any size, held tile by tile in a job's workspace."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NoReturn

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import NDArray

from .blocks import Block, TileTables, run_pass
from .chunking import split_runs
from .job import Job
from .tiling import (
    Shape,
    Window,
    expand_window,
    find_overlapping_tiles,
    flip_window,
    get_origin,
    get_shape,
    get_tile_shape,
    intersect_windows,
    make_tiles,
    to_relative_window,
)
from .workspace import Workspace

NAN = np.float32(np.nan)


class RasterBlock(Block):
    """A tile with its range of values, ignoring NaN. A constant tile stores one value."""

    __slots__ = ("has_nan", "high", "is_constant", "low")

    def __init__(self, values: NDArray, workspace: Workspace) -> None:
        self.low, self.high = values.min().item(), values.max().item()
        self.has_nan = self.low != self.low
        if self.has_nan:
            self.low, self.high = (f.reduce(values, axis=None).item() for f in (np.fmin, np.fmax))
        self.is_constant = self.low != self.low or (self.low == self.high and not self.has_nan)
        super().__init__(values[:1, :1] if self.is_constant else values, workspace)


class TiledArray(TileTables, NDArrayOperatorsMixin):
    """Tiles that hold only `fill_value` are not stored, and neither cost memory nor time.

    Indexing with a window returns a new array, with `fill_value` beyond the raster: negative
    indices lie before its first cell. Operators and ufuncs work tile by tile.
    """

    blocks: dict[tuple[int, int], RasterBlock]

    def __init__(self, shape: Shape, fill_value: Any, job: Job) -> None:
        super().__init__(job)
        self.shape, self.fill_value = shape, np.asarray(fill_value)[()]

    @classmethod
    def from_numpy(cls, values: NDArray, fill_value: Any, job: Job) -> "TiledArray":
        array = cls((values.shape[0], values.shape[1]), fill_value, job)
        return array.update_tiles(values.__getitem__, make_tiles(array.shape), array.job)

    def to_numpy(self) -> NDArray:
        return self[:, :]

    def __array__(self, *_: object, **__: object) -> NoReturn:
        raise TypeError("A TiledArray may not fit in memory. Index it, or call to_numpy.")

    @property
    def size(self) -> int:
        return self.shape[0] * self.shape[1]

    @property
    def tiles(self) -> list[Window]:
        """The stored tiles, in row-major order."""
        return self.select_tiles(lambda _: True)

    def select_tiles(self, predicate: Callable[[RasterBlock], bool]) -> list[Window]:
        origins = {origin for origin, block in self.blocks.items() if predicate(block)}
        return [tile for tile in make_tiles(self.shape) if get_origin(tile) in origins]

    def add_adjacent_tiles(self, tiles: Iterable[Window], margin: int = 1) -> list[Window]:
        """Return the tiles, stored or not, within `margin` cells of `tiles`."""
        origins = {
            get_origin(other)
            for tile in tiles
            for other in find_overlapping_tiles(self.shape, expand_window(tile, margin))
        }
        return [tile for tile in make_tiles(self.shape) if get_origin(tile) in origins]

    def has_blocks(self, window: Window) -> bool:
        tiles = find_overlapping_tiles(self.shape, window)
        return any(get_origin(tile) in self.blocks for tile in tiles)

    def pack_blocks(self, window: Window, values: NDArray) -> dict[tuple[int, int], Any]:
        """`window` consists of whole tiles. `values` may have a narrower type than the array."""
        blocks = {}
        for tile in find_overlapping_tiles(self.shape, window):
            part = values if values.size == 1 else values[to_relative_window(tile, window)]
            block = RasterBlock(part, self.job.workspace)
            is_nan_fill = block.has_nan and self.fill_value != self.fill_value
            is_fill = block.is_constant and (is_nan_fill or block.low == self.fill_value)
            blocks[get_origin(tile)] = None if is_fill else block
        return blocks

    def copy(self) -> "TiledArray":
        """Return an array that shares the tiles, which are never modified."""
        array = TiledArray(self.shape, self.fill_value, self.job)
        array.blocks = dict(self.blocks)
        return array

    def update_tiles(
        self,
        function: Callable[[Window], NDArray | None],
        windows: Sequence[Window],
        job: Job | None = None,
    ) -> "TiledArray":
        """Return a copy with `function(window)` in each of `windows`, unless that is None."""
        array = self.copy()
        run_pass(lambda window: [function(window)], windows, job or self.job, array)
        return array

    def _load_tile(self, tile: Window) -> NDArray:
        """Return a tile's values, or just one if they are all equal."""
        block = self.blocks.get(get_origin(tile))
        return block.load_values() if block else np.full((1, 1), self.fill_value)

    def __getitem__(self, window: Window) -> NDArray:
        rows, columns = (
            slice(span.start or 0, size if span.stop is None else span.stop)
            for span, size in zip(window, self.shape, strict=True)
        )
        window = rows, columns
        tiles = find_overlapping_tiles(self.shape, window)
        values = np.empty(get_shape(window), self.fill_value.dtype)
        if min(get_origin(window)) < 0 or rows.stop > self.shape[0] or columns.stop > self.shape[1]:
            values.fill(self.fill_value)
        for tile in tiles:
            part, source = intersect_windows(tile, window), self._load_tile(tile)
            if source.size > 1:
                source = source[to_relative_window(part, tile)]
            values[to_relative_window(part, window)] = source
        return values

    def read_lattice(self, rows: NDArray, column_step: int = 1) -> NDArray:
        """Return every `column_step`-th cell of the ascending `rows`."""
        columns = np.arange(0, self.shape[1], column_step)
        values = np.full((len(rows), len(columns)), self.fill_value)
        for tile in self.job.iter_cancellable(self.tiles):
            ys, xs = (
                slice(*np.searchsorted(indices, [span.start, span.stop]))
                for indices, span in zip((rows, columns), tile, strict=True)
            )
            if values[ys, xs].size:
                source = np.broadcast_to(self._load_tile(tile), get_shape(tile))
                values[ys, xs] = source[rows[ys] - tile[0].start][:, columns[xs] - tile[1].start]
        return values

    def _group_by_tile(self, cells: NDArray) -> dict[tuple[int, int], NDArray]:
        """Return the indices into the flat indices `cells` that lie in each tile."""
        (rows, columns), (height, width) = (
            np.divmod(cells, self.shape[1]),
            get_tile_shape(self.shape),
        )
        origins = rows // height * height * self.shape[1] + columns // width * width
        order = np.argsort(origins, kind="stable")
        groups = split_runs(order, origins[order])
        return {divmod(int(origins[group[0]]), self.shape[1]): group for group in groups}

    def _locate_cells(self, cells: NDArray, tile: Window) -> tuple[NDArray, NDArray]:
        rows, columns = np.divmod(cells, self.shape[1])
        return rows - tile[0].start, columns - tile[1].start

    def take(self, cells: NDArray) -> NDArray:
        """Return the values at the flat indices `cells`."""
        values, groups = np.full(len(cells), self.fill_value), self._group_by_tile(cells)
        for tile in self.job.iter_cancellable(self.tiles):
            if (group := groups.get(get_origin(tile))) is not None:
                source = np.broadcast_to(self._load_tile(tile), get_shape(tile))
                values[group] = source[self._locate_cells(cells[group], tile)]
        return values

    def replace_cells(self, cells: NDArray, values: Any) -> "TiledArray":
        """Return a copy with `values` at the flat indices `cells`."""
        groups, values = self._group_by_tile(cells), np.broadcast_to(values, cells.shape)

        def update_tile(tile: Window) -> NDArray:
            group, result = groups[get_origin(tile)], self[tile]
            result[self._locate_cells(cells[group], tile)] = values[group]
            return result

        tiles = [tile for tile in make_tiles(self.shape) if get_origin(tile) in groups]
        return self.update_tiles(update_tile, tiles)

    def flip_axes(self, flips: Window) -> "TiledArray":
        """Return the array indexed with `flips`, two whole slices that step by 1 or -1."""
        if all(flip.step == 1 for flip in flips):
            return self
        return TiledArray(self.shape, self.fill_value, self.job).update_tiles(
            lambda tile: self[flip_window(tile, self.shape, flips)][flips], make_tiles(self.shape)
        )

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, **_: Any) -> Any:
        """In-place operators return a new array too."""
        return map_cells(ufunc, *operands) if method == "__call__" else NotImplemented

    def mask_valid(self) -> "TiledArray":
        """Return the mask of the cells that are not NaN."""
        return map_cells(lambda values: values == values, self)

    def get_range(self) -> tuple[float, float]:
        """Return the minimum and the maximum, ignoring NaN."""
        ends = [end for block in self.blocks.values() for end in (block.low, block.high)]
        if len(self.blocks) < len(make_tiles(self.shape)):
            ends.append(self.fill_value.item())
        return float(np.fmin.reduce(ends)), float(np.fmax.reduce(ends))

    def any(self) -> bool:
        return self.get_range() != (0, 0)

    @property
    def _nonzero_tiles(self) -> list[Window]:
        return make_tiles(self.shape) if self.fill_value else self.tiles

    def compute_sum(self) -> float:
        """Return the sum of the stored tiles, ignoring NaN."""
        sums = self.job.map_items(lambda tile: np.nansum(self[tile], dtype=float), self.tiles)
        return math.fsum(sums)

    def count_by_row(self) -> NDArray:
        """Return the number of true cells in each row."""
        counts = np.zeros(self.shape[0], np.int64)
        for tile in self.job.iter_cancellable(self._nonzero_tiles):
            mask = self._load_tile(tile)
            repeat_count = get_shape(tile)[1] // mask.shape[1]
            counts[tile[0]] += mask.view(np.uint8).sum(axis=1, dtype=np.int32) * repeat_count
        return counts

    def count_cells(self) -> int:
        """Return the number of true cells."""
        return int(self.count_by_row().sum())

    def find_cells(self) -> NDArray:
        """Return the sorted flat indices of the true cells."""
        parts = self.job.map_items(
            lambda tile: to_raster_cells(np.flatnonzero(self[tile]), tile, self.shape),
            self._nonzero_tiles,
        )
        return np.sort(np.concatenate([np.empty(0, np.int64), *parts]))

    def find_ranked_cells(self, ranks: NDArray) -> NDArray:
        """Return `find_cells()[ranks]` for ascending `ranks`, without listing all cells."""
        row_starts = np.append(0, np.cumsum(self.count_by_row()))
        rows = np.searchsorted(row_starts, ranks, "right") - 1
        remainders, cells = ranks - row_starts[rows], np.empty(len(ranks), np.int64)
        for tile in self.job.iter_cancellable(self._nonzero_tiles):
            span = slice(*np.searchsorted(rows, [tile[0].start, tile[0].stop]))
            if (remainder := remainders[span]).max(initial=-1) >= 0:
                (height, width), row = get_shape(tile), rows[span] - tile[0].start
                candidates = np.flatnonzero(self[tile])
                starts = np.searchsorted(candidates, np.arange(height + 1) * width)
                counts = np.diff(starts)[row]
                is_in_tile = (remainder >= 0) & (remainder < counts)
                selected = candidates[(starts[row] + remainder)[is_in_tile]]
                cells[span][is_in_tile] = to_raster_cells(selected, tile, self.shape)
                remainder -= counts
        return cells

    def mask_exterior(self, window: Window) -> NDArray:
        """Return which cells of `window` lie beyond the raster."""
        mask = np.ones(get_shape(window), bool)
        part = intersect_windows(window, (slice(0, self.shape[0]), slice(0, self.shape[1])))
        mask[to_relative_window(part, window)] = False
        return mask


def to_raster_cells(cells: NDArray, window: Window, shape: Shape) -> NDArray:
    """Convert flat indices in `window` to flat indices in a raster of `shape`."""
    rows, columns = np.divmod(cells.astype(np.int64), get_shape(window)[1])
    return (rows + window[0].start) * shape[1] + columns + window[1].start


def map_cells(function: Callable[..., Any], *operands: Any) -> TiledArray:
    """Apply an elementwise `function` to tiled arrays of one shape, and to scalars."""
    arrays = [operand for operand in operands if isinstance(operand, TiledArray)]

    def apply_to(load: Callable[[TiledArray], NDArray]) -> NDArray:
        return function(*(load(x) if isinstance(x, TiledArray) else x for x in operands))

    fill_value = apply_to(lambda array: np.full((1, 1), array.fill_value))[0, 0]
    shape, origins = arrays[0].shape, {origin for array in arrays for origin in array.blocks}
    return TiledArray(shape, fill_value, arrays[0].job).update_tiles(
        lambda tile: apply_to(lambda array: array._load_tile(tile)),
        [tile for tile in make_tiles(shape) if get_origin(tile) in origins],
    )


def look_up_tables(indices: TiledArray, tables: TileTables, row: Any, window: Window) -> NDArray:
    """Return `table[row][index]` for each cell of `window`, by its tile's table; else NaN."""
    values = np.full(get_shape(window), NAN)
    for tile in find_overlapping_tiles(indices.shape, window):
        if (table := tables.get_table(tile)) is not None:
            part, index = intersect_windows(tile, window), indices._load_tile(tile)
            index = index if index.size == 1 else index[to_relative_window(part, tile)]
            values[to_relative_window(part, window)] = table[row].take(index, mode="wrap")
    return values


def narrow_indices(indices: NDArray, count: int) -> NDArray:
    """Return `indices`, which are below `count`, in the smallest type that holds them."""
    return indices.astype(np.min_scalar_type(count))
