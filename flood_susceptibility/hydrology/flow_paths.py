"""Sums along flow paths, by pointer doubling.

Doubling replaces each cell's pointer by its pointer's pointer, so a path of n cells is traversed in
log2(n) array operations. It runs within each tile, then once over the seams (Barnes, 2017).
"""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from ..core import Job
from ..core.blocks import TileTables, run_pass
from ..core.seams import Seams
from ..core.tiled_array import TiledArray
from ..core.tiling import Window, get_shape
from .d8 import INTERIOR, make_pointers, pad_tile


def _gather_values(values: NDArray, indices: NDArray) -> NDArray:
    return values.take(indices, mode="wrap")  # the fastest mode; the indices are always in range


def find_roots(pointer: NDArray, length: NDArray | None = None) -> NDArray:
    """Return the root of each node's path. A root points to itself.

    `length` holds each node's step length, 0 at roots, and is updated in place to its path length.
    """
    while True:
        doubled = _gather_values(pointer, pointer)
        if np.array_equal(doubled, pointer):
            return pointer
        if length is not None:
            length += _gather_values(length, pointer)
        pointer = doubled


def sum_upstream(pointer: NDArray, weight: NDArray) -> NDArray:
    """Return each node's weight plus that of all nodes whose path passes through it.

    After k rounds a node holds the weight less than 2**k steps upstream, and adds it to the node
    2**k steps downstream. Nodes whose path has ended add it to an extra sink node.
    """
    sink = len(pointer)
    pointer = np.append(np.where(pointer == np.arange(sink), sink, pointer), sink)
    total = np.append(weight, 0.0)
    while pointer.min() < sink:
        total += np.bincount(pointer, total)
        total[sink] = 0
        pointer = _gather_values(pointer, pointer)
    return total[:sink]


def accumulate_flow(
    direction: TiledArray,
    get_weight: Callable[[Window], NDArray],
    tiles: Sequence[Window],
    job: Job,
) -> TiledArray:
    """Return the total weight that drains through each cell of `tiles`, including its own.

    The first pass computes each tile's outflow to its neighbours. These inflows are accumulated
    across the seams, and added to the weights of the second pass.
    """
    seams, (outflow_job, sum_job) = Seams(direction.shape), job.split(1, 2)

    def read_tile(tile: Window) -> tuple[NDArray, NDArray]:
        weight = pad_tile(np.broadcast_to(get_weight(tile), get_shape(tile)), np.float64)
        return make_pointers(pad_tile(direction[tile], np.intp)), weight

    def compute_outflows(tile: Window) -> list[tuple[NDArray, ...]]:
        inner, outer = seams.find_inner_cells(tile), seams.find_outer_cells(tile)
        pointer, weight = read_tile(tile)
        exit_of_cell = np.zeros(len(pointer), np.intp)
        exit_of_cell[outer.cells] = np.arange(1, len(outer.cells) + 1)
        exits = _gather_values(exit_of_cell, find_roots(pointer))
        outflows = np.bincount(exits, weight.ravel(), len(outer.cells) + 1)[1:]
        leaves, is_receiver = exits[inner.cells] > 0, outflows != 0
        next_nodes = outer.nodes[exits[inner.cells[leaves]] - 1]
        return [(inner.nodes[leaves], next_nodes, outer.nodes[is_receiver], outflows[is_receiver])]

    def accumulate_tile(tile: Window) -> NDArray:
        pointer, weight = read_tile(tile)
        weight.ravel()[seams.find_inner_cells(tile).cells] += inflows.get_table(tile)
        totals = sum_upstream(pointer, weight.ravel()).reshape(weight.shape)
        return totals[INTERIOR].astype(np.float32)

    outflows = run_pass(compute_outflows, tiles if seams.node_count else [], outflow_job)
    inflow, inflows = _solve_inflows(seams.node_count, outflows), TileTables(job)
    run_pass(lambda tile: [inflow[seams.find_inner_cells(tile).nodes]], tiles, inflows.job, inflows)
    total = TiledArray(direction.shape, np.float32(0), job)
    return total.update_tiles(accumulate_tile, tiles, sum_job)


def _solve_inflows(node_count: int, outflows: list[tuple[NDArray, ...]]) -> NDArray:
    """Return the weight that enters each seam cell from other tiles. Empties `outflows`."""
    next_node, inflow = np.arange(node_count), np.zeros(node_count)
    for nodes, next_nodes, receivers, amounts in outflows:
        next_node[nodes] = next_nodes
        inflow[receivers] += amounts
    outflows.clear()
    return sum_upstream(next_node, inflow)


def mask_downstream_cells(
    mask: TiledArray, direction: TiledArray, tiles: Sequence[Window], job: Job
) -> TiledArray:
    """Return the cells of `mask`, and all cells downstream of them."""
    return accumulate_flow(direction, mask.__getitem__, tiles, job) > 0.5
