"""Compute the ten catchment factors of Yao et al. (2023). Formulas are in docs/methods.md."""

from collections.abc import Sequence

import numpy as np
from osgeo import ogr

from ...core import SILENT, Job
from ...features.catchment_factors import (
    compute_catchment_factors,
    delineate_by_area,
    polygonize_catchments,
)
from ...features.factors import check_factor
from ...features.river_inputs import RiverInputs
from ...features.routing import load_and_route
from ...features.vector_features import open_polygons
from ...features.zonal_statistics import rasterize_polygons
from ...hydrology.catchments import compute_rational_discharge
from ...io.dem.choices import AUTOMATIC
from ...io.dem.mosaic import mosaic_dem
from ...io.dem.reader import DemOptions, open_dem
from ...io.gdal_errors import enable_gdal_exceptions
from ...io.grid import make_overlap_error
from ...io.output_transaction import OutputTransaction
from ...io.resource_limits import attach_workspace
from ...io.sources import PathLike, Source
from ...io.vector.writer import copy_features, stage_vector, write_features

_CATCHMENT_BYTES_PER_CELL = 16  # the raster of catchments is held whole


@enable_gdal_exceptions()
def catchment_factors(
    dem: Source,
    output: PathLike,
    *,
    catchments: Source | None = None,
    catchment_area: float | None = None,
    rainfall: Source | None = None,
    rainfall_hours: float = 24,
    runoff_coefficient: float = 0.5,
    ndvi: Source | None = None,
    rivers: Source | None = None,
    inflows: str | None = None,
    inflow_points: Source | None = None,
    inflow_area_field: str | None = None,
    z_unit: str = AUTOMATIC,
    zero_means: str = AUTOMATIC,
    dem_tiles: Sequence[Source] = (),
    memory_limit: float | None = None,
    work_directory: PathLike | None = None,
    scheduler: str | None = None,
    job: Job = SILENT,
) -> None:
    """Write catchment polygons with one field per flash-flood factor.

    A factor whose input is None is omitted.

    Parameters
    ----------
    dem : Source
        Elevation raster in any CRS. It needs no filling or reprojection.
    output : PathLike
        Polygon layer. `time_of_concentration` is in minutes and `peak_discharge` in m³/s per km².
    catchments : Source, optional
        Catchment polygons. Default: sub-catchments are delineated from `dem`.
    catchment_area : float, optional
        Approximate mean area of the delineated catchments, in km². Default: that of 200 cells.
    rainfall : Source, optional
        Raster of design rainfall depth, in mm. Required for the peak discharge.
    rainfall_hours : float
        Duration of the design rainfall, in hours.
    runoff_coefficient : float
        Fraction of the rainfall that runs off, from 0 to 1.
    ndvi : Source, optional
        NDVI raster in any CRS and cell size.
    rivers : Source, optional
        Mapped river lines that flow routing must follow.
    inflows : str, optional
        "Automatic" detects and routes the rivers that enter the DEM; "None" does not. Default:
        "None".
    inflow_points : Source, optional
        Points where rivers enter the DEM. They are routed under either setting of `inflows`.
    inflow_area_field : str, optional
        Field of `inflow_points` with the upstream area in km². Default: estimated.
    z_unit : str
        Elevation unit of the DEM, such as "Metres" or "Feet". "Automatic" uses the unit that the
        file declares, else that of its CRS.
    zero_means : str
        "Automatic" masks the sea and zeros that stand for nodata; "Land" keeps elevations of 0 and
        below.
    dem_tiles : sequence of Source, optional
        Further files of the DEM, in its CRS. They are joined with `dem`.
    memory_limit : float, optional
        Memory for the whole process, in GB. Default: 3, or half of what is free if that is less.
    work_directory : PathLike, optional
        Directory for the tiles that exceed `memory_limit`. Default: that of the output.
    scheduler : str, optional
        Address of a dask.distributed scheduler, whose workers then compute the tiles.
    job : Job
        Progress, cancellation, logging and threads.

    Raises
    ------
    InputError
        If `catchments` does not overlap `dem`, `catchment_area` is too small for the grid, or an
        input is invalid.
    """
    job = attach_workspace(job, output, memory_limit, work_directory, scheduler)
    routing_job, partition_job, factor_job, write_job = job.split(2, 2, 3, 3)
    river_inputs = RiverInputs(rivers, inflows, inflow_points, inflow_area_field)
    sources = dem, *dem_tiles, catchments, rainfall, ndvi, *river_inputs.sources
    with OutputTransaction(*sources) as outputs, job.workspace:
        vector_output = stage_vector(outputs, output)
        polygons = None if catchments is None else open_polygons(catchments, job)
        dem = mosaic_dem(dem, dem_tiles, job)
        with open_dem(dem) as raster:
            raster.require_memory(_CATCHMENT_BYTES_PER_CELL, job)
            for source in filter(None, (rainfall, ndvi)):
                check_factor(source, raster.grid, raster.layer)
            if polygons is not None:
                window = raster.grid.find_window(polygons.bounds, polygons.crs, margin=0)
                if window is None:
                    extent = polygons.describe_extent()
                    raise make_overlap_error(polygons.layer, extent, raster.layer, raster.grid)
        routed = load_and_route(dem, river_inputs, DemOptions(z_unit, zero_means), routing_job)
        grid = routed.dem.grid
        if polygons is None:
            cells = delineate_by_area(routed, catchment_area, partition_job)
        else:
            cells = rasterize_polygons(polygons.read_geometries(grid), grid, partition_job)
        factor_rasters = {"rainfall": rainfall, "ndvi": ndvi}
        factors = compute_catchment_factors(routed, cells, factor_rasters, rivers, factor_job)
        if rainfall is not None:
            concentration_minutes = factors["time_of_concentration"]
            factors["peak_discharge"] = compute_rational_discharge(
                factors["rainfall"], rainfall_hours, concentration_minutes, runoff_coefficient
            )
        optional_names = "rainfall", "peak_discharge", "ndvi"
        if omitted_names := [name for name in optional_names if name not in factors]:
            job.log(f"Left out for lack of input: {', '.join(omitted_names)}.")
        if polygons is None:
            polygonize_job, save_job = write_job.split(1, 2)
            outlines = polygonize_catchments(cells.shared_raster, grid, polygonize_job)
            geometries = outlines, ogr.wkbMultiPolygon, grid.crs
            id_column = {"catchment": np.arange(cells.shared_raster.count) + 1}
            write_features(vector_output, id_column | factors, save_job, geometries)
            return
        if (outside_count := int(np.isnan(factors["area_km2"]).sum())) == polygons.row_count:
            extent = polygons.describe_extent()
            raise make_overlap_error(polygons.layer, extent, routed.dem.layer, grid)
        if outside_count:
            job.warn(
                f'{outside_count:,} polygons of "{polygons.layer.name}" lie beyond the DEM, and '
                "get no values."
            )
        copy_features(vector_output, polygons, factors, write_job)
