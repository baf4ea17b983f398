"""The work on the whole DEM after which its terrain bands can be derived in any window."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from ..core import Job
from ..core.tiled_array import NAN, TiledArray
from ..core.tiling import Window, get_shape, shift_window, to_relative_window
from ..hydrology.drainage import Drainage
from ..hydrology.nearest import NearestCells
from ..hydrology.path_ends import PathEnds
from ..models.band import Band
from . import measures, valley
from .catalog import MAX_SURFACE_AREA_RATIO, RIVER_SURFACE_MEASURES
from .focal_statistics import FocalFilter
from .measures import TerrainData, TerrainWindow, get_stream_definition


class Terrain:
    def __init__(
        self,
        elevation: TiledArray,
        drainage: Drainage,
        bands: Sequence[Band],
        job: Job,
        metres_per_unit: float = 1.0,
        top_azimuth: float = 0.0,
    ) -> None:
        self._data = data = TerrainData(
            elevation, drainage, np.float32(metres_per_unit), top_azimuth
        )
        path_job, nearest_job, surface_job = job.split(5, 1, 3)
        if path_bands := [band for band in bands if band.measure in measures.PATH_MEASURES]:
            data.path_streams = list(dict.fromkeys(map(get_stream_definition, path_bands)))
            data.path_ends = _trace_to_streams(drainage, data.path_streams, path_job)
        straight_bands = [band for band in bands if band.measure in measures.STRAIGHT_MEASURES]
        for streams in nearest_job.iter_with_progress(
            [*{*map(get_stream_definition, straight_bands)}]
        ):
            inputs = drainage.find_streams(*streams), drainage.sizes, job.disable_progress()
            data.nearest_streams[streams] = NearestCells(*inputs, drainage.filled)
        surface_bands = [band for band in bands if band.measure in RIVER_SURFACE_MEASURES]
        for band in surface_job.iter_with_progress(surface_bands):
            data.river_surfaces[band] = _interpolate_surface(data, band, job.disable_progress())
        self._filters: dict[object, FocalFilter] = {}
        for band in bands:
            key = measures.get_focal_key(band)
            if key and key not in self._filters:
                source = _make_focal_source(data, band), elevation, drainage.sizes
                self._filters[key] = FocalFilter(
                    *source, band.window_m or 0, job.disable_progress()
                )

    def derive_bands(self, bands: Sequence[Band], window: Window) -> NDArray:
        """Return Float32 values by band, row and column: finite on every valid cell, else NaN."""
        values = np.empty((len(bands), *get_shape(window)), np.float32)
        is_valid = ~np.isnan(self._data.elevation[window])
        rows, columns = (np.flatnonzero(is_valid.any(axis=axis)).tolist() for axis in (1, 0))
        box = (slice(rows[0], rows[-1] + 1), slice(columns[0], columns[-1] + 1)) if rows else None
        if box is None or get_shape(box) != is_valid.shape:
            values.fill(NAN)
        if box is not None:
            area = shift_window(box, window[0].start, window[1].start)
            terrain = TerrainWindow(self._data, area, self._filters)
            for band, target in zip(bands, values, strict=True):
                terrain.derive_band(band, target[to_relative_window(area, window)])
        return values


def _trace_to_streams(
    drainage: Drainage, definitions: Sequence[measures.StreamDefinition], job: Job
) -> PathEnds:
    def read_stop_masks(tile: Window) -> list[NDArray]:
        return [drainage.read_streams(tile, *streams) for streams in definitions]

    return drainage.trace_paths(read_stop_masks, [drainage.filled, drainage.area], job)


def _interpolate_surface(data: TerrainData, band: Band, job: Job) -> tuple[TiledArray, int]:
    drainage, (area, large_only) = data.drainage, get_stream_definition(band)
    # Capped, so that the largest river counts and not just its mouth.
    area = min(area, MAX_SURFACE_AREA_RATIO * drainage.max_area_km2)
    read_streams = partial(drainage.read_streams, area_km2=area, large_only=large_only)
    size = max(round((band.window_m or 0) / drainage.sizes.mean_side_m), 1)
    weighting_area = area if band.measure == "above_main_stem" else None
    inputs = data.elevation, drainage, read_streams, size, weighting_area, job
    return valley.interpolate_river_surface(*inputs), size


def _make_focal_source(data: TerrainData, band: Band) -> Callable[[Window], NDArray]:
    if (compute_source := measures.FOCAL_SOURCES[band.measure]) is None:
        return data.elevation.__getitem__

    def read_values(window: Window) -> NDArray:
        terrain = TerrainWindow(data, window, {})
        return terrain.mask_nodata(compute_source(terrain, band))

    return read_values
