"""Rasterize geometries, which must be in the grid's CRS."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import numpy as np
from numpy.typing import NDArray
from osgeo import gdal, ogr

from ...core import Job
from ...core.tiled_array import TiledArray
from ...core.tiling import Window, get_shape, get_tile_shape, make_tiles
from ..crs import create_spatial_reference
from ..gdal_errors import enable_gdal_exceptions, make_progress_callback
from ..grid import Grid
from .resample import wrap_array

BY_VALUE, ADD_VALUES = "ATTRIBUTE=value", "MERGE_ALG=ADD"
_STRIP_CELL_COUNT = 32_000_000


@contextmanager
def create_memory_layer(crs: str) -> Iterator[ogr.Layer]:
    """Yield an empty layer with one integer field, `value`."""
    with enable_gdal_exceptions():
        # GDAL 3.11 merged its two memory drivers.
        driver = gdal.GetDriverByName("MEM" if int(gdal.VersionInfo()) >= 3_11_00_00 else "Memory")
        with driver.Create("", 0, 0, 0, gdal.GDT_Unknown) as dataset:
            layer = dataset.CreateLayer("shapes", create_spatial_reference(crs))
            layer.CreateField(ogr.FieldDefn("value", ogr.OFTInteger))
            yield layer


@contextmanager
def create_geometry_layer(
    geometries: Iterable[tuple[ogr.Geometry | None, int]], crs: str, job: Job
) -> Iterator[ogr.Layer]:
    """Yield an in-memory layer of (geometry, value) pairs."""
    with create_memory_layer(crs) as layer:
        feature = ogr.Feature(layer.GetLayerDefn())
        for geometry, value in job.iter_cancellable(geometries):
            if geometry is not None:
                feature.SetFID(ogr.NullFID)
                feature.SetGeometry(geometry)
                feature.SetFieldInteger64(0, value)
                layer.CreateFeature(feature)
        yield layer


def rasterize_layer(layer: ogr.Layer, target: NDArray, grid: Grid, job: Job, *options: str) -> None:
    """Rasterize with GDAL's `options`. By default, cells with a covered centre are set to 1."""
    values = [] if BY_VALUE in options else [1]
    for wrapped_grid in grid.wrapped_copies:
        dataset = wrap_array(target, wrapped_grid)
        with make_progress_callback(job.disable_progress()) as callback:
            gdal.RasterizeLayer(dataset, [1], layer, None, None, values, list(options), callback)
        dataset.FlushCache()


def burn_values(
    target: NDArray, grid: Grid, geometries: Iterable[tuple[ogr.Geometry | None, int]], job: Job
) -> None:
    """Write each geometry's value to the cells of `target` whose centre it covers."""
    with create_geometry_layer(geometries, grid.crs, job) as layer:
        rasterize_layer(layer, target, grid, job, BY_VALUE)


def rasterize_mask(
    geometries: Iterable[ogr.Geometry | None], grid: Grid, job: Job, touched: bool = False
) -> TiledArray:
    """Return a mask of the cells with a covered centre or, if `touched`, of all touched cells."""

    def rasterize_strip(window: Window) -> NDArray:
        strip = np.zeros(get_shape(window), np.uint8)
        rasterize_layer(layer, strip, grid.crop_to(window), job, f"ALL_TOUCHED={touched}".upper())
        return strip.view(bool)

    # GDAL visits every vertex for each strip, so strips are as high as memory allows.
    tile_row_count = max(_STRIP_CELL_COUNT // (get_tile_shape(grid.shape)[0] * grid.shape[1]), 1)
    strips = make_tiles(grid.shape, (tile_row_count, grid.shape[1]))
    with create_geometry_layer(((geometry, 1) for geometry in geometries), grid.crs, job) as layer:
        mask, strips = TiledArray(grid.shape, False, job), strips if len(layer) else []
        return mask.update_tiles(rasterize_strip, strips, job.make_serial().make_local())
