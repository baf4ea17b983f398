"""Compute the filled surface, flow directions, contributing area and streams of a DEM."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from osgeo import ogr

from ...core import SILENT, Job
from ...core.tiled_array import TiledArray, map_cells
from ...core.tiling import Window
from ...features.catalog import STREAM_CELLS
from ...features.river_inputs import RiverInputs
from ...features.routing import RoutedDem, load_and_route
from ...hydrology.boundary import build_routing_surface
from ...hydrology.fill import fill_depressions
from ...hydrology.streams import extract_stream_links
from ...io.crs import create_spatial_reference
from ...io.dem.choices import AUTOMATIC
from ...io.dem.mosaic import mosaic_dem
from ...io.dem.reader import DemOptions
from ...io.gdal_errors import enable_gdal_exceptions
from ...io.output_transaction import GEOTIFF_SUFFIXES, OutputTransaction
from ...io.raster.geotiff import CLASS_NODATA, FOR_ANALYSIS, create_geotiff
from ...io.resource_limits import attach_workspace, check_untiled_memory
from ...io.sources import PathLike, Source
from ...io.vector.writer import VectorOutput, make_line_geometry, stage_vector, write_features

_ESRI_CODES = np.array([0, 1, 2, 4, 8, 16, 32, 64, 128], np.uint8)
_BYTES_PER_STREAM_CELL = 200


@enable_gdal_exceptions()
def drainage(
    dem: Source,
    output_area: PathLike,
    *,
    output_filled: PathLike | None = None,
    output_direction: PathLike | None = None,
    output_streams: PathLike | None = None,
    output_inflows: PathLike | None = None,
    stream_area: float | None = None,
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
    """Route D8 flow over `dem` and write the requested drainage layers.

    Parameters
    ----------
    dem : Source
        Elevation raster in any CRS. It needs no filling or reprojection.
    output_area : PathLike
        GeoTIFF of contributing area in km², including the cell itself, and upstream areas only
        where `inflow_area_field` gives them.
    output_filled : PathLike, optional
        GeoTIFF of the depression-filled DEM, in the elevation unit of `dem`.
    output_direction : PathLike, optional
        GeoTIFF of ESRI direction codes: 1 east, 2 south-east, ..., 128 north-east; 0 at outlets.
    output_streams : PathLike, optional
        Line layer, digitized downstream, with the fields strahler, area_km2 and length_m.
    output_inflows : PathLike, optional
        Points where rivers enter the DEM, with area_km2, estimated and routed (1 or 0).
    stream_area : float, optional
        Minimum contributing area of a stream cell, in km². Default: that of 1,000 cells.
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
    """
    river_inputs = RiverInputs(rivers, inflows, inflow_points, inflow_area_field)
    optional_outputs = output_filled, output_direction, output_streams
    job = attach_workspace(job, output_area, memory_limit, work_directory, scheduler)
    routing_job, *jobs = job.split(6, 2, *(2 * bool(path) for path in optional_outputs))
    with OutputTransaction(dem, *dem_tiles, *river_inputs.sources) as outputs, job.workspace:
        area_path = outputs.stage_file(output_area, *GEOTIFF_SUFFIXES)
        filled_path = outputs.stage_raster(output_filled)
        direction_path = outputs.stage_raster(output_direction)
        stream_output = None if output_streams is None else stage_vector(outputs, output_streams)
        inflow_output = None if output_inflows is None else stage_vector(outputs, output_inflows)
        dem = mosaic_dem(dem, dem_tiles, job)
        options, band_counts = DemOptions(z_unit, zero_means), {area_path: 1, filled_path: 1}
        routed = load_and_route(dem, river_inputs, options, routing_job, False, band_counts)
        _write_raster(area_path, routed, routed.drainage.area, "contributing_area", "km²", jobs[0])
        if filled_path:
            unit = routed.dem.unit
            _write_raster(filled_path, routed, _fill_dem(routed, job), "filled", unit, jobs[1])
        if direction_path:
            codes = map_cells(_ESRI_CODES.take, routed.drainage.direction)
            _write_raster(direction_path, routed, codes, "direction", "", jobs[2])
        if stream_output:
            _write_streams(stream_output, routed, stream_area, jobs[3])
        if inflow_output:
            routed.write_inflows(inflow_output, job)


def _fill_dem(routed: RoutedDem, job: Job) -> TiledArray:
    """Return the filled DEM without the trenches and barriers that serve flow routing."""
    if routed.drainage.rivers is None and not routed.rivers.routes_inflows:
        return routed.drainage.filled
    job = job.disable_progress()
    return fill_depressions(build_routing_surface(routed.dem.elevation, routed.dem.sea, job), job)


def _write_raster(
    path: Path, routed: RoutedDem, values: TiledArray, name: str, unit: str, job: Job
) -> None:
    dtype, elevation = values.fill_value.dtype.type, routed.dem.elevation
    nodata = dtype(CLASS_NODATA if dtype is np.uint8 else np.nan)

    def read_window(window: Window) -> NDArray:
        return np.where(np.isnan(elevation[window]), nodata, values[window])

    with create_geotiff(path, routed.dem.file_grid, job, dtype, purpose=FOR_ANALYSIS) as raster:
        raster.set_band_metadata(name, unit)
        if name == "filled":
            raster.dataset.SetSpatialRef(create_spatial_reference(routed.dem.elevation_crs))
        raster.write_north_up(read_window, elevation, job)


def _write_streams(
    output: VectorOutput, routed: RoutedDem, min_area: float | None, job: Job
) -> None:
    grid = routed.dem.grid
    min_area = min_area or grid.sizes.compute_area_km2(STREAM_CELLS)
    min_area = min(min_area, routed.drainage.max_area_km2)
    streams = routed.drainage.find_streams(min_area)
    subject = f"Tracing {(cell_count := streams.count_cells()):,} stream cells"
    check_untiled_memory(subject, _BYTES_PER_STREAM_CELL * cell_count, "Raise STREAM_AREA.", job)
    links = extract_stream_links(routed.drainage, streams)
    job.log(f"{len(links):,} stream links, from a contributing area of {min_area:.4g} km².")

    def iter_lines() -> Iterator[ogr.Geometry]:
        for link in links:
            rows, columns = np.divmod(link.cells, grid.shape[1])
            yield make_line_geometry(grid.to_coordinates(rows + 0.5, columns + 0.5))

    columns = {
        "strahler": np.array([link.order for link in links], int),
        "area_km2": np.array([link.area_km2 for link in links]),
        "length_m": np.array([link.length_m for link in links]),
    }
    write_features(output, columns, job, (iter_lines(), ogr.wkbLineString, grid.crs))
