"""Terrain measures in true metres, for one window. docs/methods.md gives the formulas."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..core.tiled_array import TiledArray
from ..core.tiling import Window, expand_window
from ..hydrology.d8 import INTERIOR
from ..hydrology.drainage import Drainage
from ..hydrology.nearest import NearestCells
from ..hydrology.path_ends import PathEnds
from ..hydrology.pyramid import upsample_window
from ..models.band import Band
from . import valley
from .catalog import is_large_river_band
from .derivatives import compute_gradient, compute_laplacian
from .focal_statistics import FocalFilter

StreamDefinition = tuple[float, bool]  # the arguments of Drainage.find_streams
PATH_MEASURES = ("flow_distance", "hand", "gfi", "mean_hand")
STRAIGHT_MEASURES = ("straight_distance", "straight_height")

_MIN_GRADIENT = 1e-3  # keeps the wetness index finite on flats
_MIN_ROUGHNESS = 0.01  # metres; keeps the standardised height finite on flats
_MIN_HAND = 0.1  # metres; keeps the flood index finite on the streams
_LEVEL, _AREA = range(2)  # the values at the ends of paths


@dataclass
class TerrainData:
    """The rasters and tables of the whole DEM that the requested measures read."""

    elevation: TiledArray
    drainage: Drainage
    metres_per_unit: np.float32
    top_azimuth: float
    path_streams: list[StreamDefinition] = field(default_factory=list)
    path_ends: PathEnds = field(init=False)
    nearest_streams: dict[StreamDefinition, NearestCells] = field(default_factory=dict)
    # Each with its block size.
    river_surfaces: dict[Band, tuple[TiledArray, int]] = field(default_factory=dict)


def get_stream_definition(band: Band) -> StreamDefinition:
    return band.stream_area_km2 or 0, is_large_river_band(band)


def get_focal_key(band: Band) -> tuple | None:
    """Return a key that bands with the same focal filter share, or None if `band` has none."""
    if band.measure not in FOCAL_SOURCES:
        return None
    source_name = band.measure if FOCAL_SOURCES[band.measure] else "elevation"
    return source_name, band.stream_area_km2 and get_stream_definition(band), band.window_m


class TerrainWindow:
    """Keeps the intermediate arrays that several bands of one window share."""

    def __init__(
        self, data: TerrainData, window: Window, filters: Mapping[object, FocalFilter]
    ) -> None:
        self._data, self._window, self._filters = data, window, filters
        self._drainage, self._metres_per_unit = data.drainage, data.metres_per_unit
        self._sizes = data.drainage.sizes.select_rows(window[0])
        self._width = self._sizes.width.astype(np.float32)[:, None]
        self._height = self._sizes.height.astype(np.float32)[:, None]
        self._padded_elevation = data.elevation[expand_window(window)]
        self._elevation = self._padded_elevation[INTERIOR]
        self._moments: dict[object, tuple[NDArray, NDArray]] = {}

    def derive_band(self, band: Band, target: NDArray) -> None:
        np.add(MEASURES[band.measure](self, band), self._nodata, out=target, casting="same_kind")

    def mask_nodata(self, values: NDArray) -> NDArray:
        return np.add(values, self._nodata, dtype=np.float32)

    @cached_property
    def _nodata(self) -> NDArray:
        """NaN on nodata, and 0 elsewhere."""
        return self._elevation - self._elevation

    def _measure_above(self, level: NDArray) -> NDArray:
        return (self._elevation - level) * self._metres_per_unit

    def compute_elevation(self, _: Band) -> NDArray:
        return self._elevation * self._metres_per_unit

    def compute_slope(self, _: Band) -> NDArray:
        return np.degrees(np.arctan(self._steepness))

    def compute_curvature(self, _: Band) -> NDArray:
        laplacian = compute_laplacian(self._padded_elevation, self._width, self._height)
        return laplacian * self._metres_per_unit

    def compute_contributing_area(self, _: Band) -> NDArray:
        return self._drainage.area[self._window]

    def compute_flow_distance(self, band: Band) -> NDArray:
        return self._data.path_ends.read_lengths(self._window, self._get_path_index(band))

    def compute_hand(self, band: Band) -> NDArray:
        height = self._drainage.filled[self._window] - self._read_path_ends(band, _LEVEL)
        return np.maximum(height, 0) * self._metres_per_unit

    def compute_gfi(self, band: Band) -> NDArray:
        area = np.maximum(self._read_path_ends(band, _AREA), 1e-12)  # 0 outside the terrain
        return np.log(0.1 / np.maximum(self.compute_hand(band), _MIN_HAND)) + 0.354 * np.log(area)

    def compute_straight_distance(self, band: Band) -> NDArray:
        return self._data.nearest_streams[get_stream_definition(band)].read_distances(self._window)

    def compute_straight_height(self, band: Band) -> NDArray:
        nearest = self._data.nearest_streams[get_stream_definition(band)]
        return self._measure_above(nearest.read_values(self._window))

    def compute_above_mean(self, band: Band) -> NDArray:
        return self._measure_above(self._get_focal_moments(band)[0])

    def compute_roughness(self, band: Band) -> NDArray:
        return self._get_focal_moments(band)[1] * self._metres_per_unit

    def compute_standardised_height(self, band: Band) -> NDArray:
        return self.compute_above_mean(band) / (self.compute_roughness(band) + _MIN_ROUGHNESS)

    def compute_above_lowest(self, band: Band) -> NDArray:
        return self._measure_above(self._filters[get_focal_key(band)].read_minimum(self._window))

    def compute_wetness_index(self, _: Band) -> NDArray:
        area = np.maximum(self._compute_specific_area(), 1e-12)
        return np.log(area / np.maximum(self._steepness, _MIN_GRADIENT))

    def compute_stream_power(self, _: Band) -> NDArray:
        return self._compute_specific_area() * self._steepness

    def compute_aspect_sine(self, _: Band) -> NDArray:
        return self._compute_aspect().real

    def compute_aspect_cosine(self, _: Band) -> NDArray:
        return self._compute_aspect().imag

    def compute_depression_depth(self, _: Band) -> NDArray:
        return -self._measure_above(self._drainage.filled[self._window])

    def compute_stream_density(self, band: Band) -> NDArray:
        """Return each cell's own stream length in km, per km²."""
        is_stream = self._drainage.read_streams(self._window, *get_stream_definition(band))
        densities = self._sizes.compute_step_lengths() / 1000 / self._sizes.area_km2[:, None]
        return np.take_along_axis(densities, self._drainage.direction[self._window] * is_stream, 1)

    def compute_focal_mean(self, band: Band) -> NDArray:
        return self._filters[get_focal_key(band)].read_mean(self._window)

    def compute_above_surface(self, band: Band) -> NDArray:
        return self._measure_above(upsample_window(*self._data.river_surfaces[band], self._window))

    def compute_elevation_rank(self, band: Band) -> NDArray:
        radius, sizes = (band.window_m or 0) / 2, self._drainage.sizes
        offsets = valley.make_disc_offsets(
            radius / sizes.height.mean(), radius / sizes.width.mean()
        )
        return valley.compute_elevation_rank(self._data.elevation, offsets, self._window)

    def _get_path_index(self, band: Band) -> int:
        return self._data.path_streams.index(get_stream_definition(band))

    def _read_path_ends(self, band: Band, value_index: int) -> NDArray:
        return self._data.path_ends.read_values(
            self._window, self._get_path_index(band), value_index
        )

    def _get_focal_moments(self, band: Band) -> tuple[NDArray, NDArray]:
        if (key := get_focal_key(band)) not in self._moments:
            self._moments[key] = self._filters[key].read_moments(self._window)
        return self._moments[key]

    @cached_property
    def _steepness(self) -> NDArray:
        dz_dx, dz_dy = compute_gradient(self._padded_elevation, self._width, self._height)
        return np.sqrt(dz_dx * dz_dx + dz_dy * dz_dy) * self._metres_per_unit

    def _compute_specific_area(self) -> NDArray:
        return self._drainage.area[self._window] * 1e6 / np.sqrt(self._width * self._height)

    def _compute_aspect(self) -> NDArray:
        """Return the downslope unit vector as east + i north; 0 on level terrain."""
        dz_dx, dz_dy = compute_gradient(self._padded_elevation, self._width, self._height)
        downhill = -(dz_dx + 1j * dz_dy) * np.exp(-1j * self._data.top_azimuth)
        return downhill / np.maximum(np.abs(downhill), 1e-30)


Measure = Callable[[TerrainWindow, Band], NDArray]
# The keys are stored in stacks and model files, so they never change.
MEASURES: dict[str, Measure] = {
    "elevation": TerrainWindow.compute_elevation,
    "slope": TerrainWindow.compute_slope,
    "curvature": TerrainWindow.compute_curvature,
    "contributing_area": TerrainWindow.compute_contributing_area,
    "flow_distance": TerrainWindow.compute_flow_distance,
    "hand": TerrainWindow.compute_hand,
    "gfi": TerrainWindow.compute_gfi,
    "straight_distance": TerrainWindow.compute_straight_distance,
    "straight_height": TerrainWindow.compute_straight_height,
    "above_mean": TerrainWindow.compute_above_mean,
    "roughness": TerrainWindow.compute_roughness,
    "above_lowest": TerrainWindow.compute_above_lowest,
    "wetness_index": TerrainWindow.compute_wetness_index,
    "stream_power": TerrainWindow.compute_stream_power,
    "aspect_sine": TerrainWindow.compute_aspect_sine,
    "aspect_cosine": TerrainWindow.compute_aspect_cosine,
    "depression_depth": TerrainWindow.compute_depression_depth,
    "drainage_density": TerrainWindow.compute_focal_mean,
    "above_river": TerrainWindow.compute_above_surface,
    "above_main_stem": TerrainWindow.compute_above_surface,
    "elevation_rank": TerrainWindow.compute_elevation_rank,
    "standardised_height": TerrainWindow.compute_standardised_height,
    "mean_slope": TerrainWindow.compute_focal_mean,
    "mean_hand": TerrainWindow.compute_focal_mean,
}
# What each focal measure filters. None is the elevation, in its own unit.
FOCAL_SOURCES: dict[str, Measure | None] = {
    **dict.fromkeys(("above_mean", "roughness", "standardised_height", "above_lowest")),
    "mean_slope": TerrainWindow.compute_slope,
    "mean_hand": TerrainWindow.compute_hand,
    "drainage_density": TerrainWindow.compute_stream_density,
}
