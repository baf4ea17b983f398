"""Read any raster as scaled Float32 values, with NaN for every kind of nodata."""

import os
import threading
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from osgeo import gdal

from ...core import Job, make_slices
from ...core.tiling import Window, make_tiles
from ..crs import create_spatial_reference, export_wkt, strip_vertical_crs
from ..gdal_errors import translate_read_errors
from ..grid import Grid
from ..resource_limits import check_untiled_memory
from ..sources import Layer, Source, make_missing_crs_error, to_layer
from ..tables.columns import MAX_VALID_MAGNITUDE, NODATA_SENTINELS
from .band_reader import BandReader
from .truncation import check_file_size

BLOCK_SIDE = 256
_WINDOW_CELLS = 1 << 18
_MAX_STRIP_TILE_COUNT = 32  # a row block is decoded again for each window, but memory stays bounded


class Raster(BandReader):
    """An open raster that threads can share: each read takes a GDAL handle from a pool."""

    def __init__(self, source: Source) -> None:
        self.layer = to_layer(source)
        self.undeclared_nodata: set[float] = set()
        self._idle_datasets: list[gdal.Dataset] = []
        self._lock = threading.Lock()
        with translate_read_errors(self.layer):
            self.dataset = self._open_dataset()
            self.band_count: int = self.dataset.RasterCount
            self.full_crs = self.layer.crs or export_wkt(self.dataset.GetSpatialRef())
            self.grid = self._read_grid()
            check_file_size(self.dataset, self.layer)
            # GDAL masks by an alpha band only in files of integers.
            self._has_alpha = (
                self.band_count > 1
                and self.get_band(self.band_count).GetColorInterpretation() == gdal.GCI_AlphaBand
            )
            self.band_count -= self._has_alpha

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker opens the source again, from another working directory."""
        source = self.layer.source
        source = os.path.abspath(source) if os.path.exists(source) else source
        return Raster, (replace(self.layer, source=source),)

    def _open_dataset(self) -> gdal.Dataset:
        flags = gdal.OF_RASTER | gdal.OF_VERBOSE_ERROR
        return gdal.OpenEx(self.layer.source, flags, open_options=list(self.layer.open_options))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for dataset in (self.dataset, *self._idle_datasets):
            dataset.Close()

    def _read_grid(self) -> Grid:
        if self.band_count == 0:
            subdatasets = ", ".join(name for name, _ in self.dataset.GetSubDatasets())
            problem = f"has no bands of its own. Choose one of its parts: {subdatasets}"
            raise self.layer.make_error(problem)
        if not self.full_crs:
            raise make_missing_crs_error(self.layer)
        crs = strip_vertical_crs(self.full_crs)
        transform = self.dataset.GetGeoTransform(can_return_null=True)
        if transform is None or transform[1] * transform[5] == transform[2] * transform[4]:
            raise self.layer.make_error("is not georeferenced: its cells have no position or size.")
        grid = Grid(transform, (self.dataset.RasterYSize, self.dataset.RasterXSize), crs)
        centres = grid.get_centres(np.array([0, grid.cell_count - 1]))
        if create_spatial_reference(crs).IsGeographic() and np.abs(centres[:, 1]).max() > 90.001:
            raise self.layer.make_error(
                f"has a CRS in degrees, but coordinates such as {centres[0].round(1).tolist()}. "
                "Assign the CRS that it was made in."
            )
        return grid

    def get_band(self, band_number: int = 1) -> gdal.Band:
        return self.dataset.GetRasterBand(band_number)

    def require_memory(self, bytes_per_cell: int, job: Job) -> None:
        """Raise unless an array of `bytes_per_cell` on the whole grid fits in memory."""
        cell_count = self.grid.cell_count
        subject = f'Layer "{self.layer.name}" is too large: it has {cell_count:,} cells, which'
        remedy = "Clip it to the area of interest, or resample it to larger cells."
        check_untiled_memory(subject, bytes_per_cell * cell_count, remedy, job)

    def check_not_rgb(self, expected: str) -> None:
        band = self.get_band()
        is_colour = band.GetColorInterpretation() == gdal.GCI_RedBand
        if self.band_count >= 3 and is_colour and band.DataType in (gdal.GDT_Byte, gdal.GDT_UInt16):
            raise self.layer.make_error(f"is an RGB picture, but {expected} are needed.")

    def check_single_band(self, expected: str, job: Job) -> None:
        self.check_not_rgb(expected)
        if self.band_count > 1:
            name = self.get_band().GetDescription() or "band 1"
            job.warn(
                f'Layer "{self.layer.name}" has {self.band_count} bands. The first, "{name}", '
                f"is taken as {expected}."
            )

    @property
    def _has_row_blocks(self) -> bool:
        return self.get_band().GetBlockSize()[0] >= self.grid.shape[1]

    def make_tile_windows(self) -> list[Window]:
        return make_tiles(
            self.grid.shape, (1, _MAX_STRIP_TILE_COUNT if self._has_row_blocks else 1)
        )

    def make_windows(self, within: Window | None = None, band_count: int = 1) -> list[Window]:
        """Return row-major windows of bounded size that suit the input and output block sizes."""
        rows, columns = within or self.grid.full_window
        cell_count = _WINDOW_CELLS if band_count <= 32 else BLOCK_SIDE * BLOCK_SIDE
        height, width = BLOCK_SIDE, cell_count // BLOCK_SIDE
        if self._has_row_blocks and self.grid.shape[1] > width:
            width = self.grid.shape[1]
            height = max(BLOCK_SIDE >> (BLOCK_SIDE * width // cell_count).bit_length(), 1)
        x_slices = make_slices(columns.start, columns.stop, width)
        return [(ys, xs) for ys in make_slices(rows.start, rows.stop, height) for xs in x_slices]

    def read_window(self, band_numbers: list[int], window: Window) -> NDArray:
        """Return an array of shape (bands, rows, columns)."""
        rows, columns = window
        box = (columns.start, rows.start, columns.stop - columns.start, rows.stop - rows.start)
        values = np.empty((len(band_numbers), box[3], box[2]), np.float32)
        with translate_read_errors(self.layer):
            with self._lock:
                dataset = self._idle_datasets.pop() if self._idle_datasets else self._open_dataset()
            try:
                for band_number, target in zip(band_numbers, values, strict=True):
                    self._read_band(dataset.GetRasterBand(band_number), box, target)
                if self._has_alpha:
                    alpha_band = dataset.GetRasterBand(self.band_count + 1)
                    values[:, alpha_band.ReadAsArray(*box) == 0] = np.nan
                if self._has_small_blocks:
                    dataset.FlushCache()  # or GDAL's cache keeps every block that was ever read
            finally:
                self._idle_datasets.append(dataset)
        return values

    @cached_property
    def _has_small_blocks(self) -> bool:
        return self.get_band().GetBlockSize()[1] <= 4 * BLOCK_SIDE

    def _read_band(self, band: gdal.Band, box: tuple[int, ...], values: NDArray) -> None:
        raw = band.ReadAsArray(*box, buf_obj=values if band.DataType == gdal.GDT_Float32 else None)
        missing = self._read_nodata_mask(band, box, raw)
        low, high = np.fmin.reduce(raw, axis=None), np.fmax.reduce(raw, axis=None)
        limit = MAX_VALID_MAGNITUDE
        if raw.dtype.kind in "iu" and raw.dtype.itemsize > 1:
            limit = np.iinfo(raw.dtype).max
        if low <= max(NODATA_SENTINELS) or high >= limit:
            is_sentinel = np.isin(raw, NODATA_SENTINELS) | (raw >= limit)
            is_sentinel = (is_sentinel | (raw <= -MAX_VALID_MAGNITUDE)) & ~missing
            self.undeclared_nodata.update(np.unique(raw[is_sentinel])[:5].tolist())
            missing = missing | is_sentinel
        scale, offset = band.GetScale() or 1.0, band.GetOffset() or 0.0
        with np.errstate(over="ignore"):
            if (scale, offset) != (1, 0):
                values[...] = raw * np.float64(scale) + offset
            elif raw is not values:
                values[...] = raw
            for start, stop in self.layer.nodata_ranges.get(band.GetBand(), ()):
                missing = missing | ((values >= np.float32(start)) & (values <= np.float32(stop)))
        if missing.any():
            values[missing] = np.nan

    def _read_nodata_mask(self, band: gdal.Band, box: tuple[int, ...], raw: NDArray) -> NDArray:
        flags = band.GetMaskFlags()
        if flags == gdal.GMF_ALL_VALID or (
            flags == gdal.GMF_NODATA
            and (band.GetBand() in self.layer.ignore_nodata or np.isnan(band.GetNoDataValue()))
        ):
            return np.zeros((), bool)
        missing = band.GetMaskBand().ReadAsArray(*box) == 0
        if flags != gdal.GMF_NODATA and band.GetNoDataValue() is not None:
            # A mask band hides the nodata value.
            missing |= raw == np.float64(band.GetNoDataValue())
        return missing

    def read_classes(self, job: Job, max_class: int = 254) -> NDArray:
        """Return classes from 1 to `max_class` as uint8, with 0 for nodata."""

        def read_chunk(window: Window) -> NDArray:
            values = np.nan_to_num(self.read_window([1], window)[0], copy=False)
            classes = np.clip(values, 0, max_class).astype(np.uint8)
            if len(invalid := values[values != classes]):
                raise self.layer.make_error(
                    f"has values such as {invalid[0]:g}, but zones from 1 to {max_class} are "
                    "needed. Make them with Classify zones."
                )
            return classes

        return job.fill_array(np.empty(self.grid.shape, np.uint8), read_chunk, self.make_windows())

    def log_undeclared_nodata(self, job: Job) -> None:
        if self.undeclared_nodata:
            sentinels = ", ".join(f"{value:g}" for value in sorted(self.undeclared_nodata)[:5])
            job.log(f'Layer "{self.layer.name}" holds {sentinels}, undeclared: read as nodata.')


def read_metadata(source: Source) -> dict[str, str]:
    with Raster(source) as raster:
        return raster.dataset.GetMetadata()


def is_raster(layer: Layer) -> bool:
    if layer.source.lower().endswith((".csv", ".tsv", ".txt")):
        with translate_read_errors(layer):  # GDAL would try any table as a grid of x, y and z
            driver = gdal.IdentifyDriverEx(layer.source, gdal.OF_RASTER)
        return driver is not None and driver.ShortName != "XYZ"
    with translate_read_errors(layer), gdal.OpenEx(layer.source) as dataset:
        return layer.sublayer is None and dataset.RasterCount > 0
