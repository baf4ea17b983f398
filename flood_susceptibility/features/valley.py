"""A cell's position in its valley: the river surface, and its elevation rank."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from ..core import Job
from ..core.tiled_array import TiledArray
from ..core.tiling import Window, expand_window, get_shape, shift_window, to_relative_window
from ..hydrology import pyramid
from ..hydrology.d8 import INTERIOR
from ..hydrology.drainage import Drainage
from ..hydrology.regions import dilate_mask
from .focal_statistics import MAX_MARGIN

_RING_ANGLES = 22.5, 9, 36, 18  # degrees; from the inside out, staggered so that no points align
_SEA_AREA_RATIO = 300  # the sea counts as a river of this many times the stream threshold


def interpolate_river_surface(
    elevation: TiledArray,
    drainage: Drainage,
    read_streams: Callable[[Window], NDArray],
    block_size: int,
    min_area_km2: float | None,
    job: Job,
) -> TiledArray:
    """Return the elevation of the nearby streams and coast, in blocks of `block_size` cells.

    With `min_area_km2`, streams are weighted by their squared area, so that the main stem prevails
    over its tributaries. Unlike HAND, the result has no steps at drainage divides.
    """

    def find_sources(tile: Window) -> NDArray:
        is_land = ~np.isnan(elevation[expand_window(tile)])
        is_coast = drainage.sea[tile] & dilate_mask(is_land)[INTERIOR]
        return (read_streams(tile) & is_land[INTERIOR]) | is_coast

    def sum_sources(read_sources: Callable[[Window], NDArray]) -> list[TiledArray]:
        def sum_tile(tile: Window) -> list[NDArray] | None:
            if len(cells := np.flatnonzero(read_sources(tile))) == 0:
                return None
            weights = np.ones(len(cells))
            if min_area_km2:
                ratios = drainage.area[tile].take(cells).astype(float) / min_area_km2
                weights = np.where(drainage.sea[tile].take(cells), _SEA_AREA_RATIO, ratios) ** 2
            height, width = get_shape(pyramid.coarsen_window(tile, block_size))
            rows, columns = (
                (indices + span.start % block_size) // block_size
                for indices, span in zip(np.divmod(cells, get_shape(tile)[1]), tile, strict=True)
            )
            levels = np.nan_to_num(elevation[tile].take(cells))  # the sea is at 0
            return [
                np.bincount(rows * width + columns, terms, height * width).reshape(height, width)
                for terms in (weights * levels, weights)
            ]

        inputs = sum_tile, np.add, (0.0, 0.0), drainage.filled.tiles, job
        return pyramid.merge_blocks(elevation.shape, block_size, *inputs)

    level_sums, weights = sum_sources(find_sources)
    if not weights.any():  # the only stream cells lie in a void
        lowest = elevation.get_range()[0]
        level_sums, weights = sum_sources(lambda tile: elevation[tile] == lowest)
    return pyramid.interpolate_inverse_distance(level_sums, weights, 4 if min_area_km2 else 5, job)


def make_disc_offsets(row_radius: float, column_radius: float) -> NDArray:
    """Return 32 (row, column) offsets spread over a disc, symmetric under flips and transposing."""
    radii = np.sqrt((np.arange(len(_RING_ANGLES)) + 0.5) / len(_RING_ANGLES))
    octant = radii * np.exp(1j * np.radians(_RING_ANGLES))
    points = np.outer([1, 1j, -1, -1j], [octant, octant.conj()]).ravel()
    return np.rint([points.imag * row_radius, points.real * column_radius]).astype(int).T


def compute_elevation_rank(elevation: TiledArray, offsets: NDArray, window: Window) -> NDArray:
    """Return the fraction of the cells at `offsets` that are lower, ignoring ties and nodata."""
    offsets = offsets[(np.abs(offsets) < elevation.shape).all(axis=1)]
    margins = np.abs(offsets).max(axis=0, initial=0).tolist()
    area = expand_window(window, *margins)
    surroundings = elevation[area] if max(margins) <= MAX_MARGIN else None
    centre = elevation[window]
    lower_count, higher_count = np.zeros((2, *centre.shape), np.uint8)
    for offset in offsets.tolist():
        other = shift_window(window, *offset)
        neighbour = (
            elevation[other]
            if surroundings is None
            else surroundings[to_relative_window(other, area)]
        )
        lower_count += (neighbour < centre).view(np.uint8)
        higher_count += (neighbour > centre).view(np.uint8)
    return (lower_count + np.float32(0.5)) / (lower_count + higher_count + np.float32(1))
