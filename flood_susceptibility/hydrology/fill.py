"""Depression filling, equivalent to priority-flood (Barnes et al., 2014) but vectorised.

Every cell descends to a pit or an outlet, which partitions the terrain into basins. Basins are
connected at saddles, and each fills to the highest saddle on its minimax path to an outlet. Each
tile merges its basins into those on its seams, and one solve over these follows (Barnes, 2016).
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..core import Job
from ..core.blocks import TileTables, run_pass
from ..core.seams import Seams
from ..core.tiled_array import NAN, TiledArray, narrow_indices
from ..core.tiling import Window, expand_window, get_origin
from .boundary import RoutingSurface
from .d8 import INTERIOR, compute_index_offsets, get_neighbour_views, make_pointers, pad_tile
from .flow_paths import find_roots

_NO_SADDLE = np.iinfo(np.int64).max


def _select_group_representatives(lower_bits: int) -> int:
    """Return a bit set with one neighbour from each connected group in `lower_bits`."""
    unvisited = {bit for bit in range(8) if lower_bits >> bit & 1}
    selected_bits = 0
    while unvisited:
        group = [min(unvisited)]
        selected_bits |= 1 << group[0]
        for bit in group:
            unvisited.discard(bit)
            offsets = (-1, 1) if bit % 2 else (-2, -1, 1, 2)  # cardinal neighbours touch diagonally
            group += [(bit + step) % 8 for step in offsets if (bit + step) % 8 in unvisited]
    return selected_bits


_DESCENT_BITS = np.array([_select_group_representatives(bits) for bits in range(256)], np.uint8)
_FIRST_DIRECTION = np.array([(bits & -bits).bit_length() for bits in range(256)], np.uint8)


@dataclass(frozen=True)
class _Saddles:
    """Saddle i connects the basins `first[i]` and `second[i]` at `levels[i]`."""

    first: NDArray
    second: NDArray
    levels: NDArray

    def merge_basins(self, merged_ids: NDArray) -> "_Saddles":
        first, second = merged_ids.take(self.first), merged_ids.take(self.second)
        edges = np.flatnonzero(first != second)
        return _Saddles(first.take(edges), second.take(edges), self.levels.take(edges))

    def keep_lowest(self) -> "_Saddles":
        """Return only the lowest saddle between each two basins."""
        low, high = np.minimum(self.first, self.second), np.maximum(self.first, self.second)
        order = np.lexsort([self.levels, keys := low.astype(np.int64) << 32 | high])
        edges = order[np.diff(keys[order], prepend=-1) > 0]
        return _Saddles(low[edges], high[edges], self.levels[edges])


@dataclass(frozen=True)
class _TileGraph:
    """The basins that a tile cannot fill alone. Basin 0 drains to an outlet."""

    basin_count: int
    saddles: _Saddles
    inner_basins: NDArray  # of each of the tile's inner seam cells
    outer_basins: NDArray  # those that continue in another tile, at `outer_nodes`
    outer_nodes: NDArray


def fill_depressions(surface: RoutingSurface, job: Job) -> TiledArray:
    """Return the lowest surface at or above the terrain on which every cell drains to an outlet."""
    basin_job, fill_job = job.split(6, 1)
    elevation, tiles = surface.elevation, surface.elevation.tiles
    seams, basins = Seams(elevation.shape), TiledArray(elevation.shape, np.int32(0), job)
    merges = TileTables(job)
    graphs = run_pass(
        lambda tile: _contract_tile(surface, seams, tile), tiles, basin_job, basins, merges
    )
    spill_levels = _solve_spill_levels(seams, tiles, graphs, job)
    levels_by_origin = dict(zip(map(get_origin, tiles), spill_levels, strict=True))
    del graphs

    def fill_tile(tile: Window) -> NDArray:
        merged_ids, local_levels = np.asarray(merges.get_table(tile))
        levels = levels_by_origin[get_origin(tile)].take(merged_ids.astype(np.intp))
        return np.maximum(elevation[tile], np.maximum(levels, local_levels).take(basins[tile]))

    return TiledArray(elevation.shape, NAN, job).update_tiles(fill_tile, tiles, fill_job)


def _contract_tile(
    surface: RoutingSurface, seams: Seams, tile: Window
) -> tuple[NDArray, NDArray, _TileGraph]:
    """Return each cell's basin, each basin's open basin and level on the way, and their graph."""
    elevation = surface.elevation[expand_window(tile)]
    options = _DESCENT_BITS.take(_find_lower_neighbours(elevation))
    is_inland = ~(surface.boundary[tile] | surface.sea[tile])
    descent = _FIRST_DIRECTION.take(options) * is_inland
    alternatives = pad_tile(options & (options - is_inland))  # clears the lowest bit, used above
    is_pit = pad_tile((descent == 0) & is_inland & ~np.isnan(elevation[INTERIOR]))
    inner, outer = seams.find_inner_cells(tile), seams.find_outer_cells(tile)
    roots = np.concatenate([outer.cells, np.flatnonzero(is_pit)])
    basin_of_root = np.zeros(elevation.size, np.int32)
    basin_of_root[roots] = np.arange(1, len(roots) + 1)
    basin = basin_of_root.take(find_roots(make_pointers(pad_tile(descent, np.intp))), mode="wrap")

    cells = np.flatnonzero(alternatives != 0)
    bits = np.flatnonzero(np.unpackbits(alternatives.take(cells), bitorder="little").view(bool))
    cells = cells.take(bits >> 3)
    neighbours = cells + compute_index_offsets(elevation.shape[1])[1:].take(bits & 7)
    saddles = _Saddles(cells, neighbours, elevation.take(cells)).merge_basins(basin)

    # Another tile may hold a saddle of any basin that reaches a seam.
    is_open = np.arange(len(roots) + 1) <= len(outer.cells)
    is_open[basin.take(inner.cells)] = True
    merged_ids, levels, saddles = _contract_basins(is_open, saddles)
    inner_basins, saddles = merged_ids.take(basin.take(inner.cells)), saddles.keep_lowest()
    outer_basins = merged_ids[1 : len(outer.cells) + 1]
    is_linked = np.isin(outer_basins, np.concatenate([inner_basins, saddles.first, saddles.second]))
    graph = _TileGraph(
        int(is_open.sum()), saddles, inner_basins, outer_basins[is_linked], outer.nodes[is_linked]
    )
    basin = narrow_indices(basin.reshape(elevation.shape)[INTERIOR], len(roots))
    return basin, np.array([merged_ids, levels], np.float32), graph


def _solve_spill_levels(
    seams: Seams, tiles: list[Window], graphs: list[_TileGraph], job: Job
) -> list[NDArray]:
    """Return the spill level of each tile's open basins."""
    offsets = np.cumsum([0, *(graph.basin_count for graph in graphs)])
    basin_of_node, parts = np.zeros(seams.node_count, np.int32), []
    for tile, graph, offset in job.iter_cancellable(zip(tiles, graphs, offsets, strict=False)):
        basin_of_node[seams.find_inner_cells(tile).nodes] = graph.inner_basins + offset
    for graph, offset in zip(graphs, offsets.tolist(), strict=False):
        saddles, links = graph.saddles, np.full(len(graph.outer_nodes), -np.inf, np.float32)
        parts.append((saddles.first + offset, saddles.second + offset, saddles.levels))
        parts.append((graph.outer_basins + offset, basin_of_node[graph.outer_nodes], links))
    is_open = np.zeros(offsets[-1], bool)
    is_open[offsets[:-1]] = True
    saddles = _Saddles(*map(np.concatenate, zip(*parts, strict=True)))
    del parts, basin_of_node
    return np.split(_contract_basins(is_open, saddles, job)[1], offsets[1:-1])


def _find_lower_neighbours(window: NDArray) -> NDArray:
    """Return each cell's bit set of lower neighbours. In a tie, the lower flat index is lower."""
    centre = window[1:-1, 1:-1]
    bits = np.zeros(centre.shape, np.uint8)
    for bit, neighbour in reversed(list(enumerate(get_neighbour_views(window)))):
        bits += bits
        bits += (neighbour < centre if bit < 4 else neighbour <= centre).view(np.uint8)
    return bits


def _contract_basins(
    is_open: NDArray, saddles: _Saddles, job: Job | None = None
) -> tuple[NDArray, NDArray, _Saddles]:
    """Merge the other basins into the open ones, by Borůvka contraction of the saddle graph.

    In each round, a basin merges with the one across its lowest saddle. Return each basin's rank
    among the open ones, the highest saddle on the way there, and the saddles between open basins.
    """
    merged_ids = np.arange(len(is_open), dtype=np.int32)
    levels = np.full(len(is_open), -np.inf, np.float32)
    rounds = []
    while not is_open.all():
        if job:
            job.raise_if_cancelled()
        keys = _find_lowest_saddles(len(is_open), saddles)
        is_open = is_open | (keys == _NO_SADDLE)  # the unused numbers of seam cells
        closed = np.flatnonzero(~is_open)
        saddle, basins = keys.take(closed) & 0xFFFFFFFF, np.arange(len(is_open))
        partner, level = basins.copy(), np.full(len(is_open), -np.inf, np.float32)
        partner[closed] = saddles.first.take(saddle) - closed + saddles.second.take(saddle)
        level[closed] = saddles.levels.take(saddle)
        # Two basins that select each other form a cycle; the lower index becomes the root.
        is_root = (partner.take(partner) == basins) & (basins <= partner)
        root = find_roots(np.where(is_root, basins, partner))
        next_ids = (np.cumsum(is_root, dtype=np.int32) - 1).take(root)
        rounds.append((next_ids, level))
        is_open, saddles = is_open[is_root], saddles.merge_basins(next_ids)
    merged_ids, levels = merged_ids[: len(is_open)], levels[: len(is_open)]
    for next_ids, level in reversed(rounds):
        merged_ids, levels = merged_ids.take(next_ids), np.maximum(level, levels.take(next_ids))
    return merged_ids, levels, saddles


def _find_lowest_saddles(basin_count: int, saddles: _Saddles) -> NDArray:
    """Return keys that end in each basin's lowest saddle. The first wins ties: no long cycles."""
    bits = saddles.levels.view(np.int32)
    sort_key = (bits ^ ((bits >> 31) & 0x7FFFFFFF)).astype(np.int64)  # preserves float order
    sort_key <<= 32
    sort_key += np.arange(len(bits))
    min_key = np.full(basin_count, _NO_SADDLE)
    np.minimum.at(min_key, saddles.first, sort_key)
    np.minimum.at(min_key, saddles.second, sort_key)
    return min_key
