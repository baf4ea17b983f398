"""Join the files of a DEM, as they were downloaded, into one virtual raster."""

import math
import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ...core import SILENT, InputError, Job
from ...core.tiled_array import NAN
from ...core.tiling import Window, get_shape, intersect_windows, make_tiles, to_relative_window
from ..crs import create_spatial_reference, is_same_crs
from ..grid import Grid
from ..raster.reader import Raster
from ..raster.resample import CONTINUOUS, Resampler
from ..sources import Layer, Source, to_layer
from .checks import determine_elevation_unit
from .choices import AUTOMATIC

_MAX_OPEN_FILE_COUNT = 64
_MIN_COVERAGE = 0.05
_TOLERANCE = 1e-3  # in cells


@dataclass(frozen=True)
class MosaicLayer(Layer):
    """`source` is the file that gives the unit. `parts` pairs each file with its window."""

    grid: Grid = field(kw_only=True)
    parts: Sequence[tuple[Layer, Window]] = field(kw_only=True)


class Mosaic(Raster):
    """Each file is read by its own nodata rules. Earlier files take precedence, unless at 0."""

    def __init__(self, layer: MosaicLayer) -> None:
        super().__init__(layer)
        self.grid, self._parts = layer.grid, layer.parts
        self._bounds = np.array([[(s.start, s.stop) for s in window] for _, window in layer.parts])
        self._open_part = lru_cache(_MAX_OPEN_FILE_COUNT)(self._make_resampler)

    def __exit__(self, *_: object) -> None:
        self._open_part.cache_clear()
        super().__exit__()

    def _make_resampler(self, index: int) -> Resampler:
        raster = Raster(self._parts[index][0])
        raster.undeclared_nodata = self.undeclared_nodata
        return Resampler(raster, self.grid, CONTINUOUS)

    def _find_parts(self, window: Window) -> list[int]:
        starts, stops = np.transpose([(span.start, span.stop) for span in window])
        overlaps = (self._bounds[..., 0] < stops) & (self._bounds[..., 1] > starts)
        return np.flatnonzero(overlaps.all(axis=1)).tolist()

    def make_tile_windows(self) -> list[Window]:
        return make_tiles(self.grid.shape, (1, 8))  # wide, since the files often have row blocks

    def may_have_data(self, window: Window) -> bool:
        return bool(self._find_parts(window))

    def read_window(self, band_numbers: list[int], window: Window) -> NDArray:
        values = np.full(get_shape(window), NAN)
        for index in self._find_parts(window):
            part = intersect_windows(self._parts[index][1], window)
            source = self._open_part(index).read_window(part)
            target = values[to_relative_window(part, window)]
            # A collar of 0 is undeclared nodata, which must not hide the adjacent file.
            np.copyto(target, source, where=np.isnan(target) | ((target == 0) & ~np.isnan(source)))
        return values[None]


def mosaic_dem(dem: Source, tiles: Sequence[Source], job: Job) -> Layer:
    """Return `dem` joined with `tiles`, on the grid of the file with the finest cells."""
    layers: dict[str, Layer] = {}
    for layer in map(to_layer, (dem, *tiles)):
        layers.setdefault(os.path.abspath(layer.source), layer)
    if len(layers) == 1:
        return to_layer(dem)
    grids, units = list[Grid](), list[tuple[Layer, str, float]]()
    for layer in job.iter_cancellable(layers.values()):
        with Raster(layer) as raster:
            raster.check_not_rgb("heights")
            grids.append(raster.grid)
            _check_same_crs(raster, grids[0], to_layer(dem))
            if (
                raster.get_band().GetUnitType()
                or create_spatial_reference(raster.full_crs).IsCompound()
            ):
                units.append((layer, *_identify_unit(raster)))
    _check_same_unit(units)
    name, reference = to_layer(dem).name, units[0][0] if units else to_layer(dem)
    grid, windows = _make_common_grid(grids)
    coverage = min(sum(math.prod(get_shape(window)) for window in windows) / grid.cell_count, 1)
    message = f'Joined {len(layers):,} files into the DEM "{name}". They cover {coverage:.1%} of it'
    if coverage < _MIN_COVERAGE:
        job.warn(f"{message}: check DEM_TILES for a file of another area.")
    else:
        job.log(f"{message}.")
    parts = list(zip(layers.values(), windows, strict=True))
    return MosaicLayer(**vars(replace(reference, name=name)), grid=grid, parts=parts)


def _check_same_crs(tile: Raster, dem_grid: Grid, dem: Layer) -> None:
    if not is_same_crs(tile.grid.crs, dem_grid.crs):
        raise tile.layer.make_error(
            f'has another CRS than the DEM "{dem.name}". Reproject it to that CRS, so that it can '
            "be joined with DEM_TILES."
        )


def _identify_unit(raster: Raster) -> tuple[str, float]:
    try:
        return determine_elevation_unit(raster, AUTOMATIC, SILENT)
    except InputError:  # Z_UNIT may yet define it
        return raster.get_band().GetUnitType(), math.nan


def _check_same_unit(units: Sequence[tuple[Layer, str, float]]) -> None:
    """`units` has the name and the metres of each stated unit. It holds for the other files too."""
    for (first, first_name, first_metres), (layer, name, metres) in pairwise(units):
        if name != first_name and not math.isclose(metres, first_metres, rel_tol=1e-5):
            raise layer.make_error(
                f'has heights in "{name}", but "{first.name}" in "{first_name}". Convert them, so '
                "that the files can be joined with DEM_TILES."
            )


def _make_common_grid(grids: Sequence[Grid]) -> tuple[Grid, list[Window]]:
    """Return the finest grid, extended to cover all `grids`, and the window of each."""
    areas = np.array([abs(np.linalg.det(np.reshape(g.transform, (2, 3))[:, 1:])) for g in grids])
    base = grids[int(np.argmax(areas <= areas.min() * (1 + 1e-6)))]
    outlines = np.array([base.to_positions(grid.sample_outline(), base.crs) for grid in grids])
    starts = np.floor(outlines.min(axis=2) + _TOLERANCE).astype(int)
    stops = np.ceil(outlines.max(axis=2) - _TOLERANCE).astype(int)
    origin = starts.min(axis=0)

    def make_window(start: NDArray, stop: NDArray) -> Window:
        return slice(int(start[0]), int(stop[0])), slice(int(start[1]), int(stop[1]))

    grid = base.crop_to(make_window(origin, stops.max(axis=0)))
    return grid, [*map(make_window, starts - origin, stops - origin)]
