"""The shoreline as pairs of a flooded cell and its dry neighbour, which bracket the water level."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...core import Job
from ...core.tiled_array import TiledArray, to_raster_cells
from ...core.tiling import Window, expand_window, make_tiles
from ...hydrology.d8 import INTERIOR, get_neighbour_views
from ...hydrology.regions import count_adjacent_cells, map_regions

_DEM_ERROR_M = 0.15
# Where the dry cell is the lower, the terrain holds no water back. Such pairs count only if a water
# body has no others.
_INVERTED_WEIGHT, _MAX_INVERTED_FRACTION = 1e-12, 2 / 3
_MAX_HOLE_CELL_COUNT = 6
# The kinds of unflooded regions. In satellite masks, tiny holes are noise rather than islands. Low
# ground mostly lies below the flood: a river left out as permanent water, or land behind a wall.
_BANK, _HOLE, _LOW_GROUND = range(3)


@dataclass(frozen=True)
class Shoreline:
    cells: NDArray  # the flat index of each pair's flooded cell
    positions: NDArray  # (2, pairs): the row and column halfway between its cells
    normals: NDArray  # (2, pairs): the step in rows and columns out of the water
    bounds: NDArray  # (2, pairs): the elevations of the flooded and of the dry cell, in metres
    weights: NDArray  # the inverse variance of the level


def find_shoreline(
    elevation: TiledArray,
    flooded: TiledArray,
    dry: TiledArray,
    job: Job,
    known_levels: TiledArray | None = None,
) -> Shoreline:
    """Return the pairs. A neighbour with one of `known_levels` fixes both bounds at that level."""
    cells, neighbours = find_adjacent_cells(flooded, dry)
    kinds = _classify_unflooded_regions(elevation, flooded, dry, job).take(neighbours)
    cells, neighbours, kinds = (values[kinds != _HOLE] for values in (cells, neighbours, kinds))
    bounds = np.array([elevation.take(cells), elevation.take(neighbours)], float)
    steps = bounds[1] - bounds[0]
    is_inverted = (steps < 0) | (kinds == _LOW_GROUND)
    weights = np.where(is_inverted, _INVERTED_WEIGHT, 1) / (_DEM_ERROR_M**2 + steps**2 / 12)
    if known_levels is not None:
        border, known = find_adjacent_cells(flooded, known_levels.mask_valid())
        cells, neighbours = np.append(cells, border), np.append(neighbours, known)
        bounds = np.hstack([bounds, [known_levels.take(known)] * 2])
        weights = np.append(weights, np.full(len(known), _DEM_ERROR_M**-2))
    inner, outer = (np.array(np.divmod(ends, flooded.shape[1])) for ends in (cells, neighbours))
    return Shoreline(cells, (inner + outer) / 2, outer - inner, bounds, weights)


def find_adjacent_cells(first: TiledArray, second: TiledArray) -> NDArray:
    """Return the flat indices of the cells of `first` and of `second` that share a side."""

    def find_tile_cells(tile: Window) -> list[NDArray]:
        window, mask = expand_window(tile), first[tile]
        sides = get_neighbour_views(second[window] & ~second.mask_exterior(window))[::2]
        return [to_raster_cells(np.flatnonzero(mask & side), tile, first.shape) for side in sides]

    parts, width = first.job.map_items(find_tile_cells, first.tiles), first.shape[1]
    pairs = [np.empty((2, 0), np.int64)]
    for offset, cells in zip((1, width, -1, -width), zip(*parts, strict=True), strict=False):
        pairs.append(np.sort(np.concatenate(cells)) + np.array([[0], [offset]]))
    return np.hstack(pairs)


def _classify_unflooded_regions(
    elevation: TiledArray, flooded: TiledArray, dry: TiledArray, job: Job
) -> TiledArray:
    def measure_tile(tile: Window) -> tuple[NDArray, list[NDArray]]:
        is_flooded = flooded[window := expand_window(tile)]
        mask, terms = ~is_flooded & ~flooded.mask_exterior(window), [np.zeros((1, 1), np.uint8)] * 2
        if is_flooded.any():
            heights, is_dry = elevation[window], dry[tile]
            sides = zip(*(get_neighbour_views(a)[::2] for a in (is_flooded, heights)), strict=True)
            is_lower = [is_water & (heights[INTERIOR] < level) for is_water, level in sides]
            counts = count_adjacent_cells(is_flooded), np.sum(is_lower, 0, np.uint8)
            terms = [count * is_dry for count in counts]
        return mask, [*np.broadcast_arrays(mask[INTERIOR], *terms)]

    def classify_regions(sums: NDArray) -> NDArray:
        size, pair_count, inverted_count = sums
        is_low = inverted_count > _MAX_INVERTED_FRACTION * pair_count
        return np.where(size <= _MAX_HOLE_CELL_COUNT, _HOLE, np.where(is_low, _LOW_GROUND, _BANK))

    tiles = make_tiles(flooded.shape)
    return map_regions(flooded.shape, measure_tile, classify_regions, tiles, job, np.uint8)
