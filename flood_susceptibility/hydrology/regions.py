"""Morphology of masks, and sums over connected regions that may span any number of tiles."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage, sparse
from scipy.sparse.csgraph import connected_components

from ..core import Job
from ..core.blocks import TileTables, run_pass
from ..core.seams import Seams
from ..core.tiled_array import TiledArray, narrow_indices
from ..core.tiling import Shape, Window, expand_window, get_origin, make_tiles
from .d8 import INTERIOR, get_neighbour_views

EIGHT_NEIGHBOURS = np.ones((3, 3), bool)
# Returns a tile's mask with a margin of one cell, and terms to sum without it; None if it is empty.
RegionMeasure = Callable[[Window], tuple[NDArray, Sequence[NDArray]] | None]


def dilate_mask(mask: NDArray) -> NDArray:
    """Dilate `mask` with a 3 x 3 kernel, many times faster than SciPy's general dilation."""
    horizontal = mask.copy()
    horizontal[:, 1:] |= mask[:, :-1]
    horizontal[:, :-1] |= mask[:, 1:]
    dilated = horizontal.copy()
    dilated[1:] |= horizontal[:-1]
    dilated[:-1] |= horizontal[1:]
    return dilated


def count_adjacent_cells(padded_mask: NDArray) -> NDArray:
    """Return how many of each interior cell's four neighbours are true."""
    east, south, west, north = get_neighbour_views(padded_mask.view(np.uint8))[::2]
    return east + south + west + north


def compute_running_minimum(values: NDArray, size: int) -> NDArray:
    """Return the minimum of each `size` consecutive rows, from runs that double in length."""
    run_length = 1
    while run_length < size:
        step = min(run_length, size - run_length)
        values = np.minimum(values[:-step], values[step:])
        run_length += step
    return values


def label_components(node_count: int, starts: NDArray, ends: NDArray) -> NDArray:
    """Return each node's connected component, in the graph of the edges from `starts` to `ends`."""
    graph = sparse.coo_matrix((np.ones(len(starts), bool), (starts, ends)), (node_count,) * 2)
    return connected_components(graph, directed=False)[1]


def map_regions(
    shape: Shape,
    measure_tile: RegionMeasure,
    classify_regions: Callable[[NDArray], NDArray],
    tiles: Sequence[Window],
    job: Job,
    dtype: type = np.bool_,
) -> TiledArray:
    """Return the class of each cell's 8-connected region, and 0 outside all regions.

    `classify_regions` receives the regions' sums, one row for each of `measure_tile`'s terms.
    """
    seams, labels, sums = Seams(shape), TiledArray(shape, np.int32(0), job), TileTables(job)

    def label_tile(tile: Window) -> tuple | None:
        if (measured := measure_tile(tile)) is None or not measured[0][INTERIOR].any():
            return None
        mask, terms = measured
        if mask.all():
            region, table = np.ones(mask.shape, np.uint8), np.array([[0, t.sum()] for t in terms])
        else:
            region, count = ndimage.label(mask, EIGHT_NEIGHBOURS)
            region = narrow_indices(region, count)
            pairs = ((region[INTERIOR][is_set], t[is_set]) for t in terms for is_set in [t != 0])
            table = np.array([np.bincount(*pair, minlength=count + 1) for pair in pairs])
        frames = seams.find_inner_cells(tile), seams.find_outer_cells(tile)
        seam_labels = region.take(np.concatenate([frame.cells for frame in frames]))
        open_labels, ranks = np.unique(np.append(0, seam_labels), return_inverse=True)
        summary = (
            tile,
            open_labels,
            table[:, open_labels],
            narrow_indices(ranks[1:], len(open_labels)),
        )
        return region[INTERIOR], table, summary

    summaries = [*filter(None, run_pass(label_tile, tiles, job, labels, sums))]
    selected = TiledArray(shape, dtype(0), job)
    if not summaries:
        return selected
    labeled_tiles, open_labels, open_sums, ranks = zip(*summaries, strict=True)
    offsets = np.cumsum([0, *map(len, open_labels)])
    component = _solve_components(seams, labeled_tiles, ranks, offsets, job)
    totals = [np.bincount(component, terms)[component] for terms in np.hstack(open_sums)]
    decisions = np.split(classify_regions(np.array(totals)), offsets[1:-1])
    ranks_by_origin = {get_origin(tile): rank for rank, tile in enumerate(labeled_tiles)}

    def select_tile(tile: Window) -> NDArray | None:
        rank, table = ranks_by_origin[get_origin(tile)], sums.get_table(tile)
        is_selected: NDArray = np.array(classify_regions(np.asarray(table)), dtype)
        is_selected[open_labels[rank]], is_selected[0] = decisions[rank], 0
        return is_selected.take(labels[tile]) if is_selected.any() else None

    return selected.update_tiles(select_tile, labeled_tiles)


def _solve_components(
    seams: Seams, tiles: Sequence[Window], ranks: Sequence[NDArray], offsets: NDArray, job: Job
) -> NDArray:
    """Return the component of each tile's regions, which are numbered from its offset.

    `ranks` has the region of each inner and then each outer seam cell, or 0.
    """
    region_of_node, edges = np.zeros(seams.node_count, np.int32), [np.empty(0, np.int64)]
    for tile, rank, offset in job.iter_cancellable(zip(tiles, ranks, offsets, strict=False)):
        nodes = seams.find_inner_cells(tile).nodes
        region_of_node[nodes] = rank[: len(nodes)].astype(np.int32) + offset
    for tile, rank, offset in job.iter_cancellable(zip(tiles, ranks, offsets, strict=False)):
        nodes = seams.find_outer_cells(tile).nodes
        rank = rank[len(rank) - len(nodes) :].astype(np.int64)
        edges.append(np.unique(((rank + offset) << 32 | region_of_node[nodes])[rank > 0]))
    return label_components(offsets[-1], *np.divmod(np.concatenate(edges), 1 << 32))


def find_nodata_tiles(elevation: TiledArray) -> list[Window]:
    """Return the tiles that have a NaN cell."""
    complete = {origin for origin, block in elevation.blocks.items() if not block.has_nan}
    return [tile for tile in make_tiles(elevation.shape) if get_origin(tile) not in complete]


def find_exterior(elevation: TiledArray, job: Job) -> TiledArray:
    """Return the regions of NaN that reach the raster's border."""

    def measure_tile(tile: Window) -> tuple[NDArray, list[NDArray]]:
        is_exterior = elevation.mask_exterior(window := expand_window(tile))
        return np.isnan(elevation[window]) & ~is_exterior, [dilate_mask(is_exterior)[INTERIOR]]

    tiles = find_nodata_tiles(elevation)
    return map_regions(elevation.shape, measure_tile, lambda sums: sums[0] > 0, tiles, job)
