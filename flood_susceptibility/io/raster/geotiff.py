"""Write tiled GeoTIFFs."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from osgeo import gdal, gdal_array

from ...core import Job
from ...core.tiled_array import TiledArray
from ...core.tiling import flip_window, make_tiles
from ..crs import create_spatial_reference, strip_vertical_crs
from ..datasets import close_dataset, create_dataset, translate_write_errors
from ..gdal_errors import make_progress_callback
from ..grid import Grid, Window
from ..palettes import ClassPalette
from .reader import BLOCK_SIDE

CLASS_NODATA = 255

# Values of `purpose`. Overviews are slow to build, so FOR_ANALYSIS gets them only if it is large.
FOR_DISPLAY, FOR_ANALYSIS = "map", "data"
_LARGE_CELL_COUNT = 250_000_000
_OVERVIEW_CACHE_BYTES_PER_COLUMN = 3072  # six rows of the first overview's blocks
# Every GDAL build has DEFLATE, but official macOS builds of QGIS lack ZSTD.
_DEFLATE = ("COMPRESS=DEFLATE", "ZLEVEL=1")


class GeoTiffWriter:
    """Writes Float32 bands with NaN for nodata, or Byte bands with CLASS_NODATA."""

    def __init__(self, dataset: gdal.Dataset, grid: Grid) -> None:
        self.dataset, self._grid = dataset, grid
        # For tags that depend on the values: they are added to the finished file.
        self.final_tags: dict[str, str] = {}

    def set_band_metadata(
        self,
        name: str,
        unit: str = "",
        metadata: Mapping[str, str] | None = None,
        band_number: int = 1,
    ) -> None:
        band = self.dataset.GetRasterBand(band_number)
        band.SetDescription(name)
        band.SetUnitType(unit)
        band.SetMetadata(dict(metadata or {}))

    def set_classes(self, classes: ClassPalette) -> None:
        colours = gdal.ColorTable()
        for value, (name, colour) in classes.items():
            colours.SetColorEntry(value, colour)
            self.dataset.SetMetadataItem(f"CLASS_{value}", name)
        self.dataset.GetRasterBand(1).SetColorTable(colours)

    def attach_table(self, columns: Mapping[str, NDArray], classes: ClassPalette) -> None:
        """Attach a raster attribute table. `columns` starts with the class values and names."""
        colours = np.array([colour for _, colour in classes.values()]).T
        columns = {**columns, **dict(zip(("red", "green", "blue"), colours, strict=False))}
        usages = [gdal.GFU_Generic] * len(columns)
        usages[:2] = gdal.GFU_MinMax, gdal.GFU_Name
        usages[-3:] = gdal.GFU_Red, gdal.GFU_Green, gdal.GFU_Blue
        table = gdal.RasterAttributeTable()
        table.SetRowCount(len(classes))
        setters = {
            "i": (gdal.GFT_Integer, table.SetValueAsInt),
            "f": (gdal.GFT_Real, table.SetValueAsDouble),
            "O": (gdal.GFT_String, table.SetValueAsString),
        }
        for index, (name, column) in enumerate(columns.items()):
            field_type, set_value = setters[column.dtype.kind]
            table.CreateColumn(name, field_type, usages[index])
            for row, value in enumerate(column.tolist()):
                set_value(row, index, value)
        self.dataset.GetRasterBand(1).SetDefaultRAT(table)

    def write_window(self, window: Window, values: NDArray, band_number: int = 1) -> None:
        """Write a window. Call in row-major order, so that finished blocks can be flushed."""
        rows, columns = window
        band = self.dataset.GetRasterBand(band_number)
        band.WriteArray(values, columns.start, rows.start)
        ends_block_row = rows.stop % BLOCK_SIDE == 0 or rows.stop == band.YSize
        if ends_block_row and (columns.stop % BLOCK_SIDE == 0 or columns.stop == band.XSize):
            band.FlushCache()

    def write_array(self, values: TiledArray, job: Job, band_number: int = 1) -> None:
        """Write an array that lies on the file's grid."""
        for window in job.iter_with_progress(make_tiles(values.shape, (1, 4))):
            self.write_window(window, values[window], band_number)

    def write_north_up(
        self,
        read_window: Callable[[Window], NDArray],
        data: TiledArray,
        job: Job,
        band_number: int = 1,
    ) -> None:
        """Write the windows of the north-up grid in which `data` has tiles. Others are nodata."""
        shape, flips = self._grid.shape, self._grid.north_up_slices
        for window in job.iter_with_progress(make_tiles(shape, (1, 4))):
            if data.has_blocks(source := flip_window(window, shape, flips)):
                values = np.ascontiguousarray(read_window(source)[flips])
                self.write_window(window, values, band_number)


@contextmanager
def create_geotiff(
    path: Path,
    grid: Grid,
    job: Job,
    dtype: type = np.float32,
    band_count: int = 1,
    purpose: str = FOR_DISPLAY,
) -> Iterator[GeoTiffWriter]:
    is_large = grid.cell_count >= _LARGE_CELL_COUNT
    has_overviews = purpose == FOR_DISPLAY or is_large
    if has_overviews and band_count > 1:
        # GDAL's threads race on the band tags while it adds overviews.
        job = replace(job, threads=1)
    options = [*_DEFLATE, f"BIGTIFF={'YES' if is_large else 'IF_SAFER'}"]
    options += ["TILED=YES", f"BLOCKXSIZE={BLOCK_SIDE}", f"BLOCKYSIZE={BLOCK_SIDE}"]
    options += ["INTERLEAVE=BAND", f"NUM_THREADS={job.threads}"]
    size, data_type = grid.shape[::-1], gdal_array.NumericTypeCodeToGDALTypeCode(dtype)
    with translate_write_errors(path):
        with create_dataset("GTiff", path, *size, band_count, data_type, options) as dataset:
            dataset.SetGeoTransform(grid.transform)
            dataset.SetSpatialRef(create_spatial_reference(strip_vertical_crs(grid.crs)))
            nodata = CLASS_NODATA if dtype is np.uint8 else np.nan
            for band_number in range(1, band_count + 1):
                dataset.GetRasterBand(band_number).SetNoDataValue(nodata)
            yield (writer := GeoTiffWriter(dataset, grid))
        _check_complete(path)
        # Only on a complete file: GDAL can crash while it extends one truncated by a full disk.
        if has_overviews:
            with _open_for_update(path, job) as dataset:
                _add_overviews(dataset, "NEAREST" if dtype is np.uint8 else "AVERAGE", job)
        if writer.final_tags:
            with _open_for_update(path, job) as dataset:
                dataset.SetMetadata(dataset.GetMetadata() | writer.final_tags)


@contextmanager
def _open_for_update(path: Path, job: Job) -> Iterator[gdal.Dataset]:
    """Open a GeoTIFF for an update, and check it afterwards."""
    flags, options = gdal.OF_RASTER | gdal.OF_UPDATE, [f"NUM_THREADS={job.threads}"]
    dataset = gdal.OpenEx(str(path), flags, open_options=options)
    try:
        yield dataset
    finally:
        close_dataset(dataset)
    _check_complete(path)


def _check_complete(path: Path) -> None:
    """Check that every tile is in the file: GDAL does not report some failed writes."""
    size = path.stat().st_size
    with gdal.Open(str(path)) as dataset:
        for band in map(dataset.GetRasterBand, range(1, dataset.RasterCount + 1)):
            for level in (band, *map(band.GetOverview, range(band.GetOverviewCount()))):
                tile_counts = -(-level.YSize // BLOCK_SIDE), -(-level.XSize // BLOCK_SIDE)
                for row, column in np.ndindex(tile_counts):
                    start = int(level.GetMetadataItem(f"BLOCK_OFFSET_{column}_{row}", "TIFF") or 0)
                    length = int(level.GetMetadataItem(f"BLOCK_SIZE_{column}_{row}", "TIFF") or 0)
                    if not 0 < start < start + length <= size:
                        raise RuntimeError("the file is incomplete")


def _add_overviews(dataset: gdal.Dataset, method: str, job: Job) -> None:
    level_count = max((max(dataset.RasterXSize, dataset.RasterYSize) // BLOCK_SIDE).bit_length(), 1)
    factors = [2 << level for level in range(level_count)]
    bands = [dataset.GetRasterBand(band_number + 1) for band_number in range(dataset.RasterCount)]

    max_cache_bytes = gdal.GetCacheUsed() + _OVERVIEW_CACHE_BYTES_PER_COLUMN * dataset.RasterXSize

    def flush_bands(_: float) -> None:
        for band in bands:
            band.FlushCache()  # or GDAL's cache keeps the whole raster, which it has just read back
            # Rarely, because a block that is flushed half-filled is written twice.
            if gdal.GetCacheUsed() > max_cache_bytes:
                for index in range(band.GetOverviewCount()):
                    band.GetOverview(index).FlushCache()

    settings = {"GDAL_NUM_THREADS": str(job.threads), "ZLEVEL_OVERVIEW": "1"}
    settings["GDAL_TIFF_OVR_BLOCKSIZE"] = str(BLOCK_SIDE)
    flushing_job = replace(job, on_progress=flush_bands)
    with gdal.config_options(settings), make_progress_callback(flushing_job) as callback:
        dataset.BuildOverviews(method, factors, callback=callback)
