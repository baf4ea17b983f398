"""Delineate catchments, and compute the factors of Yao et al. (2023)."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from osgeo import ogr

from ..core import InputError, Job
from ..core.tiled_array import TiledArray
from ..hydrology.catchments import ZoneRaster, compute_kirpich_minutes, delineate_catchments
from ..io.grid import Grid
from ..io.raster.polygonize import make_multipolygon, polygonize_regions
from ..io.sources import Source
from ..io.vector.reader import Vector
from ..models.band import Band
from .catalog import CATCHMENT_CELLS, FEATURES, STREAM_CELLS
from .factors import resample_to_grid
from .proximity import compute_distance_raster
from .routing import RoutedDem
from .zonal_statistics import PolygonCells

_MIN_CELL_COUNT = 10
MAX_CATCHMENT_COUNT = 1_000_000


def delineate_by_area(routed: RoutedDem, area: float | None, job: Job) -> PolygonCells:
    grid = routed.dem.grid
    area = area or grid.sizes.compute_area_km2(CATCHMENT_CELLS)
    min_cell_count = max(_MIN_CELL_COUNT, grid.cell_count / MAX_CATCHMENT_COUNT)
    minimum = grid.sizes.compute_area_km2(min_cell_count)
    if area < minimum:
        raise InputError(
            f'CATCHMENT_AREA is {area:g} km², but "{routed.dem.layer.name}" needs at least '
            f"{minimum:.3g} km²."
        )
    labels = delineate_catchments(routed.drainage, area, job)
    job.log(f"{labels.max():,} catchments of about {area:.4g} km².")
    return PolygonCells(ZoneRaster(labels, grid.full_window, int(labels.max())), {})


def polygonize_catchments(zones: ZoneRaster, grid: Grid, job: Job) -> Iterator[ogr.Geometry]:
    parts = defaultdict(list)
    for label, polygon in polygonize_regions(zones.zone_ids, grid, job):
        parts[label].append(polygon)
    return (make_multipolygon(parts[label]) for label in range(1, zones.count + 1))


def compute_catchment_factors(
    routed: RoutedDem,
    cells: PolygonCells,
    rasters: dict[str, Source | None],
    rivers: Source | None,
    job: Job,
) -> dict[str, NDArray]:
    dem, step = routed.dem, job.disable_progress()
    sizes, drainage = dem.grid.sizes, routed.drainage

    def derive_band(band: Band) -> TiledArray:
        terrain = routed.prepare_terrain([band], step)
        return dem.elevation.update_tiles(
            lambda tile: terrain.derive_bands([band], tile)[0], dem.elevation.tiles, step
        )

    def sum_zones(values: TiledArray) -> NDArray:
        job.raise_if_cancelled()
        return cells.measure_zones(lambda zones: zones.sum_values(values, sizes.area_km2))

    def average_zones(values: TiledArray) -> NDArray:
        area = sum_zones(values.mask_valid())
        return sum_zones(values) / np.where(area > 0, area, np.nan)

    factors = {"area_km2": sum_zones(drainage.filled.mask_valid() & ~drainage.sea)}
    for name in ("slope", "elevation", "twi"):
        band = FEATURES[name].make_band(sizes.mean_side_m)
        factors[name] = average_zones(derive_band(band))
    job.report_progress(0.4)
    length, drop = cells.measure_zones(lambda zones: zones.measure_longest_paths(drainage, step))
    gradient = drop * dem.metres_per_unit / length
    factors["flow_length"] = length
    factors["shape_factor"] = factors["area_km2"] * 1e6 / length**2
    factors["concentration_gradient"] = gradient
    factors["time_of_concentration"] = compute_kirpich_minutes(length, gradient)
    job.report_progress(0.6)
    if rivers is None:
        area = min(sizes.compute_area_km2(STREAM_CELLS), drainage.max_area_km2)
        streams = Band("", measure="straight_distance", stream_area_km2=area)
        job.log(f"Without RIVERS, distances are to the DEM's streams from {area:.4g} km².")
        distance = average_zones(derive_band(streams))
    else:
        distance = average_zones(compute_distance_raster(Vector(rivers, job), dem.grid, step))
    factors["river_distance"] = distance
    for name, source in rasters.items():
        if source is not None:
            factors[name] = average_zones(resample_to_grid(source, dem.grid, dem.layer, step))
    has_area = factors["area_km2"] > 0
    return {name: np.where(has_area, values, np.nan) for name, values in factors.items()}
