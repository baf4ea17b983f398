"""Convert raster regions to polygons."""

import numpy as np
from numpy.typing import NDArray
from osgeo import gdal, ogr

from ...core import Job
from ..gdal_errors import make_progress_callback
from ..geometry.operations import repair_geometry
from ..grid import Grid
from .rasterize import create_memory_layer
from .resample import wrap_array


def polygonize_regions(values: NDArray, grid: Grid, job: Job) -> list[tuple[int, ogr.Geometry]]:
    """Return the value and polygon of each connected region of equal nonzero integers."""
    with create_memory_layer(grid.crs) as layer:
        dataset = wrap_array(np.ascontiguousarray(values), grid)
        mask = wrap_array((values != 0).view(np.uint8), grid)
        with make_progress_callback(job) as callback:
            band, mask_band = dataset.GetRasterBand(1), mask.GetRasterBand(1)
            gdal.Polygonize(band, mask_band, layer, 0, callback=callback)
        features = job.iter_cancellable(layer)
        return [(feature.GetField(0), feature.GetGeometryRef().Clone()) for feature in features]


def sieve_regions(values: NDArray, grid: Grid, min_cell_count: int) -> NDArray:
    """Merge regions below `min_cell_count` into their largest neighbour. Zeros are unchanged."""
    dataset, mask = wrap_array(values, grid), wrap_array((values != 0).view(np.uint8), grid)
    if min_cell_count > 1:
        band = dataset.GetRasterBand(1)
        gdal.SieveFilter(band, mask.GetRasterBand(1), band, min_cell_count)
        dataset.FlushCache()
    return values


def make_multipolygon(polygons: list[ogr.Geometry]) -> ogr.Geometry:
    """Combine polygons from `polygonize_regions` into a valid multipolygon."""
    multipolygon = ogr.Geometry(ogr.wkbMultiPolygon)
    for polygon in polygons:
        multipolygon.AddGeometry(polygon)
    return ogr.ForceToMultiPolygon(repair_geometry(multipolygon))
