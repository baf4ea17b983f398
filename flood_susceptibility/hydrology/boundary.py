"""Outlets, exterior nodata and enclosed voids: the boundary conditions of flow routing."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..core import Job
from ..core.tiled_array import TiledArray
from ..core.tiling import Window, expand_window
from .d8 import INTERIOR
from .regions import dilate_mask, find_exterior, find_nodata_tiles


@dataclass(frozen=True)
class RoutingSurface:
    """The rasters that flow routing takes as input. Outlets are the boundary and the sea."""

    elevation: TiledArray  # NaN in the exterior, and the DEM's minimum in enclosed voids
    boundary: TiledArray  # the land cells adjacent to the exterior
    sea: TiledArray


def build_routing_surface(
    elevation: TiledArray, sea: TiledArray | None, job: Job
) -> RoutingSurface:
    """Nodata (NaN) connected to the border is exterior, and `sea` is an outlet at elevation 0.

    Enclosed voids become pits, so that flow crosses them to the lowest cell of their perimeter.
    """
    sea = sea or TiledArray(elevation.shape, False, job)
    with_sea = elevation.update_tiles(
        lambda tile: np.where(sea[tile], 0, elevation[tile]), sea.tiles
    )
    exterior, lowest = find_exterior(with_sea, job), np.float32(with_sea.get_range()[0])

    def lower_voids(tile: Window) -> NDArray | None:
        is_void = np.isnan(values := with_sea[tile]) & ~exterior[tile]
        return np.where(is_void, lowest, values) if is_void.any() else None

    def find_boundary(tile: Window) -> NDArray:
        is_exterior = np.isnan(surface[expand_window(tile)])
        return (dilate_mask(is_exterior) & ~is_exterior)[INTERIOR] & ~sea[tile]

    surface = with_sea.update_tiles(lower_voids, find_nodata_tiles(with_sea))
    boundary = TiledArray(elevation.shape, False, job).update_tiles(find_boundary, surface.tiles)
    return RoutingSurface(surface, boundary, sea)
