"""Load a DEM and route flow over it: the first step of every terrain job."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from osgeo import ogr

from ..core import InputError, Job
from ..hydrology.boundary import RoutingSurface, build_routing_surface
from ..hydrology.drainage import Drainage, route_flow
from ..hydrology.inflows import Inflow, InflowDetector
from ..io.dem.reader import Dem, DemOptions, open_dem, read_dem
from ..io.grid import Grid
from ..io.sources import Source
from ..io.vector.writer import VectorOutput, iter_point_geometries, write_features
from ..models.band import Band
from .river_inputs import RiverInputs, Rivers
from .terrain import Terrain

_MAX_LISTED_INFLOWS = 3
# The tiles that a job holds at most, for routing alone and with terrain bands.
ROUTING_BYTES_PER_CELL, TERRAIN_BYTES_PER_CELL = 20, 24


@dataclass(frozen=True)
class RoutedDem:
    dem: Dem
    drainage: Drainage
    rivers: Rivers
    inflows: list[Inflow]  # routed only if `rivers.routes_inflows`
    warnings: tuple[str, ...]

    def prepare_terrain(self, bands: Sequence[Band], job: Job) -> Terrain:
        dem, azimuth = self.dem, self.dem.grid.top_azimuth
        return Terrain(dem.elevation, self.drainage, bands, job, dem.metres_per_unit, azimuth)

    def write_inflows(self, output: VectorOutput, job: Job) -> None:
        inflows, grid = self.inflows, self.dem.grid
        columns = {
            "area_km2": np.array([inflow.area_km2 for inflow in inflows], float),
            "estimated": np.array([inflow.is_estimated for inflow in inflows], int),
            "routed": np.full(len(inflows), int(self.rivers.routes_inflows)),
        }
        coordinates = grid.to_coordinates(*(_get_positions(inflows, grid).T + 0.5))
        points = iter_point_geometries(coordinates), ogr.wkbPoint, grid.crs
        write_features(output, columns, job.disable_progress(), points)


def load_and_route(
    source: Source,
    inputs: RiverInputs,
    options: DemOptions,
    job: Job,
    for_features: bool = False,
    outputs: Mapping[Path | None, float] | None = None,
) -> RoutedDem:
    """`outputs` gives the number of Float32 bands of each staged file, for the disk check."""
    read_job, route_job = job.split(1, 5)
    with open_dem(source) as raster:
        bytes_per_cell = TERRAIN_BYTES_PER_CELL if for_features else ROUTING_BYTES_PER_CELL
        raster.reserve_workspace(bytes_per_cell, job, outputs)
        rivers = inputs.read_on_grid(raster, job)
        dem = read_dem(raster, options, read_job)
    return route_dem(dem, rivers, route_job, for_features)


def route_dem(dem: Dem, rivers: Rivers, job: Job, for_features: bool = True) -> RoutedDem:
    """Route flow. Estimated upstream areas enter the contributing area only `for_features`."""
    surface = build_routing_surface(dem.elevation, dem.sea, job.disable_progress())
    inflows = find_inflows(surface, dem.grid, rivers, job)
    routed_inflows = inflows if rivers.routes_inflows else []
    terrain = dem.elevation, surface, dem.grid.sizes, job, rivers.mask, dem.metres_per_unit
    drainage = route_flow(*terrain, routed_inflows, for_features)
    positions, warnings = _get_positions(inflows, dem.grid), []
    if routed_inflows:
        note = "as given, or rough estimates, which are often far too low for a major river"
        if not for_features:
            note = "only those given in INFLOW_POINTS count as contributing area"
        areas = ", ".join(f"{inflow.area_km2:,.3g}" for inflow in inflows[:_MAX_LISTED_INFLOWS])
        job.log(
            f"Rivers that enter the DEM are routed from {_list_points(positions, dem.grid)}. Their "
            f"upstream areas are {areas} km²: {note}."
        )
    elif drainage.inlets:
        warnings.append(
            f'DEM "{dem.layer.name}" cuts the catchment of mapped rivers that enter it at '
            f"{_list_points(np.array(drainage.inlets), dem.grid)}. They count as large rivers, "
            "but their contributing area is only that within the DEM."
        )
    elif inflows and rivers.mask is None:
        warnings.append(
            f'DEM "{dem.layer.name}" appears to cut the catchment of rivers that enter it at '
            f"{_list_points(positions, dem.grid)}. Their contributing area is only that within the "
            "DEM. Use a larger DEM, or set INFLOWS to Automatic (under Advanced)."
        )
    for warning in warnings:
        job.warn(warning)
    return RoutedDem(dem, drainage, rivers, inflows, tuple(warnings))


def find_inflows(surface: RoutingSurface, grid: Grid, rivers: Rivers, job: Job) -> list[Inflow]:
    """Return the inflows to route or, if none are to be routed, the detected ones."""
    detector = InflowDetector(surface, grid.sizes.compute_area_km2(1), job)
    for point in rivers.inflow_points:
        if detector.measure_boundary_distance(point.position) > detector.radius:
            x, y = grid.to_coordinates(*(point.position + 0.5))[0]
            raise InputError(
                f"INFLOW_POINTS has a point at x {x:.7g}, y {y:.7g}, which is more than "
                f"{detector.radius * grid.sizes.mean_side_m:,.0f} m from the DEM's edge. Put each "
                "point where its river crosses the edge."
            )
    automatic = rivers.detects_inflows or not rivers.inflow_points
    return detector.find_inflows(rivers.inflow_points, automatic)


def _get_positions(inflows: list[Inflow], grid: Grid) -> NDArray:
    """Return each inflow's (row, column)."""
    cells = np.array([inflow.cell for inflow in inflows], int)
    return np.column_stack(np.divmod(cells, grid.shape[1]))


def _list_points(positions: NDArray, grid: Grid) -> str:
    points = grid.to_coordinates(*(positions[:_MAX_LISTED_INFLOWS].T + 0.5))
    suffix = f" and {len(positions) - len(points)} more" if len(positions) > len(points) else ""
    return "; ".join(f"x {x:.7g}, y {y:.7g}" for x, y in points) + suffix
