"""Follow every flow path to its first stop cell, for several masks of stop cells at once.

Each tile follows its cells to the first stop of any mask, or to its edge. Those cells are few, and
get a table of where their paths end, which one solve over the seams completes.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from ..core import Job
from ..core.blocks import TileTables, run_pass
from ..core.seams import Seams
from ..core.tiled_array import TiledArray, look_up_tables, narrow_indices
from ..core.tiling import Window, expand_window
from .d8 import INTERIOR, make_pointers, pad_tile
from .distance import CellSizes
from .flow_paths import find_roots

_LENGTH, _EXIT = -2, -1  # the rows of a table that follow the values


@dataclass(frozen=True)
class PathTile:
    """The input for one tile."""

    stop_masks: Sequence[NDArray]
    values: Sequence[NDArray]  # to read at the end of each path; exact as Float32
    is_needed: NDArray  # other cells may get any result


@dataclass(frozen=True)
class PathEnds:
    """For each cell, the first stop on its flow path, or else the path's last cell."""

    _indices: TiledArray
    _lengths: TiledArray
    _tables: TileTables

    def read_values(self, window: Window, mask_index: int = 0, value_index: int = 0) -> NDArray:
        return look_up_tables(self._indices, self._tables, (mask_index, value_index), window)

    def read_lengths(self, window: Window, mask_index: int = 0) -> NDArray:
        """Return the metres along each path."""
        return self._lengths[window] + self.read_values(window, mask_index, _LENGTH)


def trace_flow_paths(
    direction: TiledArray,
    sizes: CellSizes,
    read_tile: Callable[[Window], PathTile],
    tiles: Sequence[Window],
    job: Job,
) -> PathEnds:
    seams, tables = Seams(direction.shape), TileTables(job)
    indices, lengths = (TiledArray(direction.shape, f(0), job) for f in (np.int32, np.float32))

    def trace_tile(tile: Window) -> tuple:
        step_lengths = sizes.select_rows(expand_window(tile)[0]).compute_step_lengths()
        return _trace_tile(direction[tile], step_lengths, read_tile(tile), seams, tile)

    tile_job, table_job = job.split(9, 1)
    summaries = run_pass(trace_tile, tiles, tile_job, indices, lengths, tables)
    for mask_index in range(len(summaries[0]) if seams.node_count else 0):
        ends = _solve_seams(seams, tiles, [summary[mask_index] for summary in summaries], job)
        _complete_tables(tables, mask_index, ends, seams, tiles)
    table_job.report_progress(1)
    return PathEnds(indices, lengths, tables)


def _trace_tile(
    direction: NDArray, step_lengths: NDArray, inputs: PathTile, seams: Seams, tile: Window
) -> tuple[NDArray, NDArray, NDArray, NDArray]:
    """Return each cell's table column and the length to there, the table, and the seam cells'."""
    inner, outer = seams.find_inner_cells(tile), seams.find_outer_cells(tile)
    codes, stop_masks = pad_tile(direction, np.intp), [*map(pad_tile, inputs.stop_masks)]
    table = step_lengths.astype(np.float32)
    steps = table.take(codes + np.arange(0, table.size, table.shape[1])[:, None], mode="wrap")
    receiver, has_receiver = make_pointers(codes), codes != 0
    is_passed = has_receiver & ~reduce(np.logical_or, stop_masks)
    length = (steps * is_passed).ravel()
    root = find_roots(make_pointers(codes * is_passed), length)

    is_listed = (pad_tile(inputs.is_needed) | has_receiver).ravel()
    is_listed[receiver.compress(has_receiver.ravel())] = is_listed[inner.cells] = True
    is_listed[0] = True  # so that no table is empty
    cells = np.flatnonzero(is_listed & ~is_passed.ravel())
    columns, column_of_cell = np.arange(len(cells)), np.zeros(len(root), np.int32)
    column_of_cell[cells] = columns
    column = column_of_cell.take(root, mode="wrap")
    next_columns = column.take(receiver.take(cells))
    next_lengths = steps.take(cells) + length.take(receiver.take(cells))

    rows = np.zeros((len(inputs.values) + 2, len(cells)), np.float32)
    for row, values in zip(rows, inputs.values, strict=False):
        row[:] = pad_tile(values).take(cells)
    is_exit = is_listed[outer.cells]
    rows[_EXIT, column_of_cell[outer.cells[is_exit]]] = np.flatnonzero(is_exit) + 1
    tables = np.empty((len(stop_masks), *rows.shape), np.float32)
    for mask_table, stop_mask in zip(tables, stop_masks, strict=True):
        is_stop = stop_mask.take(cells)
        remaining = next_lengths * ~is_stop
        mask_table[:] = rows.take(
            find_roots(np.where(is_stop, columns, next_columns), remaining), 1
        )
        mask_table[_LENGTH] = remaining
    seam_tables = tables.take(column.take(inner.cells), axis=2)
    seam_tables[:, _LENGTH] += length.take(inner.cells)
    column = narrow_indices(column.reshape(codes.shape)[INTERIOR], len(cells))
    return column, length.reshape(codes.shape)[INTERIOR], tables, seam_tables


def _solve_seams(
    seams: Seams, tiles: Sequence[Window], seam_tables: Sequence[NDArray], job: Job
) -> NDArray:
    """Return the values at the end of each seam node's path, and the length to there."""
    ends = np.zeros((len(seam_tables[0]) - 1, seams.node_count), np.float32)
    next_node = np.arange(seams.node_count)
    for tile, table in job.iter_cancellable(zip(tiles, seam_tables, strict=True)):
        nodes, leaves = seams.find_inner_cells(tile).nodes, table[_EXIT] > 0
        ends[:, nodes] = table[:_EXIT]
        exits = table[_EXIT, leaves].astype(np.intp) - 1
        next_node[nodes[leaves]] = seams.find_outer_cells(tile).nodes[exits]
    # A path's last node keeps its own length, which find_roots does not add.
    length = np.where(next_node == np.arange(seams.node_count), 0, ends[-1])
    ends = ends.take(find_roots(next_node, length), axis=1)
    ends[-1] += length
    return ends


def _complete_tables(
    tables: TileTables, mask_index: int, ends: NDArray, seams: Seams, tiles: Sequence[Window]
) -> None:
    def complete_table(tile: Window) -> list[NDArray]:
        mask_tables = np.array(tables.get_table(tile))
        table = mask_tables[mask_index]
        columns = np.flatnonzero(table[_EXIT])
        nodes = seams.find_outer_cells(tile).nodes[table[_EXIT, columns].astype(np.intp) - 1]
        table[:_LENGTH, columns] = ends[:-1, nodes]
        table[_LENGTH, columns] += ends[-1, nodes]
        return [mask_tables]

    run_pass(complete_table, tiles, tables.job, tables)
