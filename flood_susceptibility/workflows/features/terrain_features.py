"""Derive a stack of terrain features from a DEM."""

from collections.abc import Sequence

from ...core import SILENT, Job
from ...features.catalog import EXTENDED, has_extended_band, make_terrain_bands
from ...features.river_inputs import RiverInputs
from ...features.routing import load_and_route
from ...features.stack import write_stack
from ...features.terrain_bands import (
    get_feature_names,
    list_model_bands,
    make_terrain_stack,
    match_model_inflows,
)
from ...io.dem.choices import AUTOMATIC
from ...io.dem.mosaic import mosaic_dem
from ...io.dem.reader import DemOptions, open_dem
from ...io.gdal_errors import enable_gdal_exceptions
from ...io.output_transaction import GEOTIFF_SUFFIXES, OutputTransaction
from ...io.resource_limits import attach_workspace
from ...io.sources import PathLike, Source
from ...models.model_file import load_model


@enable_gdal_exceptions()
def terrain_features(
    dem: Source,
    output: PathLike,
    *,
    feature_set: str = EXTENDED,
    extra_bands: Sequence[str] = (),
    bands: Sequence[str] = (),
    model: PathLike | None = None,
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
    """Write a feature stack with one named band per terrain feature.

    Parameters
    ----------
    dem : Source
        Elevation raster in any CRS. It needs no filling or reprojection.
    output : PathLike
        Multiband GeoTIFF on the grid of `dem`. Distances and heights are in metres, whatever the
        CRS and unit of `dem`.
    feature_set : str
        "Extended", "Multi-scale" or "Classic six".
    extra_bands : sequence of str
        Names of bands to add to `feature_set` or `bands`.
    bands : sequence of str
        Names of bands that replace `feature_set`.
    model : PathLike, optional
        Model file. Its terrain bands and ground scales replace `feature_set`, `extra_bands` and
        `bands`.
    rivers : Source, optional
        Mapped river lines that flow routing must follow.
    inflows : str, optional
        "Automatic" detects and routes the rivers that enter the DEM; "None" does not. Default:
        that of `model`, else "Automatic" for the "Extended" features, else "None".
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
    job = attach_workspace(job, output, memory_limit, work_directory, scheduler)
    routing_job, terrain_job, write_job = job.split(2, 1, 6)
    with OutputTransaction(dem, *dem_tiles, *river_inputs.sources, model) as outputs, job.workspace:
        path = outputs.stage_file(output, *GEOTIFF_SUFFIXES)
        band_names = [*(bands or get_feature_names(feature_set)), *extra_bands]
        loaded_model = None if model is None else load_model(model)
        dem = mosaic_dem(dem, dem_tiles, job)
        with open_dem(dem) as raster:
            cell_size = raster.grid.sizes.mean_side_m
        if loaded_model is None:
            requested_bands = make_terrain_bands(band_names, cell_size)
            river_inputs = river_inputs.resolve_inflows(has_extended_band(band_names))
        else:
            requested_bands = list_model_bands(loaded_model, cell_size, rivers is not None, job)
            river_inputs = match_model_inflows(loaded_model, river_inputs)
        options, band_count = DemOptions(z_unit, zero_means), len(requested_bands)
        routed = load_and_route(dem, river_inputs, options, routing_job, True, {path: band_count})
        write_stack(path, make_terrain_stack(routed, requested_bands, terrain_job), write_job)
