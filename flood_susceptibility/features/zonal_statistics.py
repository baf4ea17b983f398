"""Rasterize polygons as zones, including those that overlap or are smaller than a cell."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from osgeo import ogr

from ..core import Job
from ..hydrology.catchments import ZoneRaster
from ..io.geometry.operations import get_corners
from ..io.grid import Grid
from ..io.raster import rasterize


@dataclass(frozen=True)
class PolygonCells:
    """One zone raster of all polygons, plus one for each that overlaps another or has no cell."""

    shared_raster: ZoneRaster
    separate_rasters: dict[int, ZoneRaster]

    def measure_zones(self, statistic: Callable[[ZoneRaster], NDArray]) -> NDArray:
        """Return `statistic` for each polygon, along the last axis."""
        results = statistic(self.shared_raster)
        for index, zones in self.separate_rasters.items():
            results[..., index] = statistic(zones)[..., 0]
        return results


def rasterize_polygons(
    polygons: Sequence[ogr.Geometry | None], grid: Grid, job: Job
) -> PolygonCells:
    labelled = [(polygon, label) for label, polygon in enumerate(polygons, start=1)]
    labels, counts = np.zeros(grid.shape, np.int32), np.zeros(grid.shape, np.uint8)
    with rasterize.create_geometry_layer(labelled, grid.crs, job) as layer:
        rasterize.rasterize_layer(layer, labels, grid, job, rasterize.BY_VALUE)
        rasterize.rasterize_layer(layer, counts, grid, job, rasterize.ADD_VALUES)
    overlap, has_cells = counts > 1, np.zeros(len(polygons) + 1, bool)
    has_cells[labels] = True
    any_overlap, separate = overlap.any(), {}
    for polygon, label in job.iter_cancellable(labelled):
        if polygon is not None and (any_overlap or not has_cells[label]):
            window = grid.find_window(get_corners(polygon), grid.crs, margin=0)
            if window is not None and (overlap[window].any() or not has_cells[label]):
                window_grid = grid.crop_to(window)
                cells = rasterize.rasterize_mask([polygon], window_grid, job)
                if not cells.any():
                    cells = rasterize.rasterize_mask([polygon], window_grid, job, touched=True)
                separate[label - 1] = ZoneRaster(cells.to_numpy().view(np.uint8), window, 1)
    return PolygonCells(ZoneRaster(labels, grid.full_window, len(polygons)), separate)
