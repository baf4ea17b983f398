"""Resample a raster to another grid."""

import math
from itertools import product

import numpy as np
from numpy.typing import NDArray
from osgeo import gdal, gdal_array

from ...core import Job, make_slices
from ...core.tiled_array import NAN, TiledArray
from ...core.tiling import intersect_windows, make_tiles, shift_window
from ..crs import create_spatial_reference
from ..gdal_errors import enable_gdal_exceptions, translate_read_errors
from ..grid import Grid, Window
from .band_reader import BandReader
from .reader import BLOCK_SIDE

NEAREST, CATEGORIES, CONTINUOUS = "nearest", "categories", "continuous"
_DATUM_TOLERANCE_M = 200
_MAX_SOURCE_SIDE = 2048  # cells; bounds what one window reads from a finer source


@enable_gdal_exceptions()
def wrap_array(values: NDArray, grid: Grid) -> gdal.Dataset:
    """Return a GDAL dataset that shares its memory with `values`."""
    dataset = gdal_array.OpenArray(values)
    dataset.SetGeoTransform(grid.transform)
    dataset.SetSpatialRef(create_spatial_reference(grid.crs))
    return dataset


def _count_source_cells(source: Grid, target: Grid, fraction: float) -> float:
    """Return the area, in source cells, of the target cell at `fraction` along its diagonal."""
    corners = np.array(target.shape) * fraction + [[0, 0], [0, 1], [1, 0]]
    steps = np.array(source.to_positions(target.to_coordinates(*corners.T), target.crs))
    return float(abs(np.linalg.det(np.nan_to_num(steps[:, 1:] - steps[:, :1]))))


class Resampler:
    """Resamples one band. Nodata is masked first, so that it never affects adjacent values."""

    def __init__(self, raster: BandReader, grid: Grid, kind: str, band_number: int = 1) -> None:
        self._raster, self._grid, self._band_number = raster, grid, band_number
        with translate_read_errors(raster.layer):
            self._offset = grid.find_offset(raster.grid)
            # The median of three locations, since one may straddle the antimeridian.
            fractions = 0.4, 0.5, 0.6
            areas = [_count_source_cells(raster.grid, grid, fraction) for fraction in fractions]
        self._scale_ratio = max(math.sqrt(np.median(areas)), 1)
        # GDAL's warper may choose a different datum shift than the one used for the outline.
        self._margin = 2
        target_srs, source_srs = map(create_spatial_reference, (grid.crs, raster.grid.crs))
        if not target_srs.IsSameGeogCS(source_srs):
            datum_margin = _DATUM_TOLERANCE_M * self._scale_ratio / grid.sizes.mean_side_m
            self._margin += min(math.ceil(datum_margin), BLOCK_SIDE)
        upsampling, downsampling = {
            NEAREST: ("near", "near"),
            CATEGORIES: ("near", "mode"),
            CONTINUOUS: ("bilinear", "average"),
        }[kind]
        self._method = downsampling if self._scale_ratio > 1.5 else upsampling

    def make_windows(self) -> list[Window]:
        return make_tiles(self._grid.shape, (1, 2))

    def read_window(self, window: Window, fill_value: float = np.nan) -> NDArray:
        """Return resampled values: NaN for nodata, and `fill_value` outside the source's extent."""
        if self._offset is not None:
            source = shift_window(window, *self._offset)
            if intersect_windows(source, self._raster.grid.full_window) == source:
                return self._raster.read_window([self._band_number], source)[0]
        grid = self._grid.crop_to(window)
        values = np.empty(grid.shape, np.float32)
        side = max(int(_MAX_SOURCE_SIDE / self._scale_ratio), 1)
        row_slices, column_slices = (make_slices(0, size, side) for size in grid.shape)
        for tile in product(row_slices, column_slices):
            values[tile] = self._warp_to_grid(grid.crop_to(tile), fill_value)
        return values

    def read_array(self, job: Job) -> TiledArray:
        values = TiledArray(self._grid.shape, NAN, job)
        return values.update_tiles(self.read_window, self.make_windows(), job.make_local())

    def _warp_to_grid(self, grid: Grid, fill_value: float) -> NDArray:
        values = np.full(grid.shape, fill_value, np.float32)
        with translate_read_errors(self._raster.layer):
            window = self._raster.grid.find_window(grid.sample_outline(), grid.crs, self._margin)
            if window is None:
                return values
            source_values = self._raster.read_window([self._band_number], window)[0]
            is_exact = self._method == "near" or self._offset is not None
            method = "near" if is_exact else self._method
            options = ["-r", method, "-et", "0.02", "-novshift"]
            if method == "bilinear":  # GDAL would guess a wider kernel for a rotated source
                options += ["-wo", "XSCALE=1", "-wo", "YSCALE=1"]
            # GDAL wraps longitudes only when it reprojects.
            for source_grid in self._raster.grid.crop_to(window).wrapped_copies:
                source = wrap_array(source_values, source_grid)
                if not is_exact:
                    source.GetRasterBand(1).SetNoDataValue(np.nan)
                for target_grid in grid.wrapped_copies:
                    target = wrap_array(values, target_grid)
                    gdal.Warp(target, source, options=options)
                    target.FlushCache()
        return values
