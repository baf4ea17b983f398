"""Combine flood maps of several return periods into each cell's annual probability."""

from collections.abc import Sequence

import numpy as np

from ...analysis.depth.choices import DEPTH, EXTENT, SCREENING_NOTE
from ...analysis.depth.period_maps import PeriodInputs, read_period_maps
from ...analysis.depth.rasters import MODELLED_BAND, format_period, write_bands
from ...analysis.depth.return_periods import (
    compute_annual_probability,
    enforce_monotonic_depths,
    stack_depths,
)
from ...core import SILENT, Job
from ...core.tiled_array import NAN, map_cells
from ...evidence.inputs import TargetGrid
from ...features.river_inputs import RiverInputs
from ...features.routing import TERRAIN_BYTES_PER_CELL
from ...io.dem.choices import AUTOMATIC
from ...io.dem.mosaic import mosaic_dem
from ...io.dem.reader import DemOptions, open_dem, read_dem
from ...io.gdal_errors import enable_gdal_exceptions
from ...io.output_transaction import GEOTIFF_SUFFIXES, OutputTransaction
from ...io.resource_limits import attach_workspace
from ...io.sources import PathLike, Source

_BYTES_PER_CELL, _BYTES_PER_PERIOD = 20, 9  # of tiles, if each has some water


@enable_gdal_exceptions()
def map_annual_probability(
    dem: Source,
    flood_maps: Sequence[Source],
    return_periods: Sequence[float],
    output: PathLike,
    *,
    map_type: str = DEPTH,
    map_unit: str = AUTOMATIC,
    study_area: Source | None = None,
    nodata_means: str | None = None,
    all_flooded: bool = False,
    extend: bool = False,
    z_unit: str = AUTOMATIC,
    zero_means: str = AUTOMATIC,
    dem_tiles: Sequence[Source] = (),
    memory_limit: float | None = None,
    work_directory: PathLike | None = None,
    scheduler: str | None = None,
    rivers: Source | None = None,
    inflows: str | None = None,
    inflow_points: Source | None = None,
    inflow_area_field: str | None = None,
    output_depths: PathLike | None = None,
    seed: int = 0,
    job: Job = SILENT,
) -> None:
    """Write the chance that each cell floods in a year, and its depth for each return period.

    Parameters
    ----------
    dem : Source
        Elevation raster of the bare ground. The outputs lie on its grid.
    flood_maps : sequence of Source
        Two or more flood maps, on any grid. Extents can also be polygons.
    return_periods : sequence of float
        The return period of each of `flood_maps`, in years.
    output : PathLike
        GeoTIFF of the annual probability; nodata where not studied. 1 / the shortest period means
        at least that, and 0 means less than 1 / the longest.
    map_type : {"Depth", "Water level", "Extent"}
        What `flood_maps` hold.
    map_unit, z_unit : str
        The unit of `flood_maps` and of the DEM. "Automatic" uses the unit that the file states,
        else metres; it is refused if the CRS is in feet.
    study_area : Source, optional
        Polygons, or a raster's cells above 0. Cells outside it are not studied.
    nodata_means : {"Dry", "Not studied"}, optional
        The meaning of nodata in `flood_maps`. By default it is inferred from the values.
    all_flooded : bool
        Whether every polygon of `flood_maps` is a flood, whatever its fields say.
    extend : bool
        Whether the default model maps the ground that was not studied. Both outputs then end in a
        band "modelled", which is 1 there and 0 on studied ground.
    zero_means : str
        "Automatic" masks the sea and zeros that stand for nodata; "Land" keeps them.
    dem_tiles : sequence of Source, optional
        Further files of the DEM, in its CRS. They are joined with `dem`.
    memory_limit : float, optional
        Memory for the whole process, in GB. Default: 3, or half of what is free if that is less.
    work_directory : PathLike, optional
        Directory for the tiles that exceed `memory_limit`. Default: that of the output.
    scheduler : str, optional
        Address of a dask.distributed scheduler, whose workers then compute the tiles.
    rivers, inflows, inflow_points, inflow_area_field : optional
        For `extend`, as in `map_susceptibility`.
    output_depths : PathLike, optional
        GeoTIFF with a band depth_<years> for each period, in metres.
    seed : int
        Random seed of the models.
    job : Job
        Progress, cancellation, logging and threads.

    Raises
    ------
    InputError
        If a rarer flood is the smaller, if a model for `extend` has no skill, or if an input is
        invalid.
    """
    inputs = PeriodInputs(
        flood_maps, return_periods, map_type, map_unit, study_area, nodata_means, all_flooded
    )
    options = DemOptions(z_unit, zero_means, is_unit_strict=True)
    river_inputs = RiverInputs(rivers, inflows, inflow_points, inflow_area_field)
    job = attach_workspace(job, output, memory_limit, work_directory, scheduler)
    dem_job, read_job, depth_job, model_job, fill_job, probability_job, *write_jobs = job.split(
        1, 3, 3, 60 * extend, 3 * extend, 1, 1, 3 * bool(output_depths)
    )
    sources = dem, *dem_tiles, *flood_maps, study_area, *river_inputs.sources
    with OutputTransaction(*sources) as outputs, job.workspace:
        path = outputs.stage_file(output, *GEOTIFF_SUFFIXES)
        depths_path = outputs.stage_raster(output_depths)
        with open_dem(mosaic_dem(dem, dem_tiles, job)) as raster:
            byte_count = _BYTES_PER_CELL + _BYTES_PER_PERIOD * len(flood_maps)
            byte_count += TERRAIN_BYTES_PER_CELL * extend
            raster.reserve_workspace(byte_count, job, {path: 1, depths_path: len(flood_maps)})
            mapped_rivers = river_inputs.resolve_inflows(True).read_on_grid(raster, job)
            conditioned_dem = read_dem(raster, options, dem_job)
            grid, elevation = conditioned_dem.grid, conditioned_dem.convert_to_metres()
            target = TargetGrid.from_dem(raster, grid, job)
            maps, studied = read_period_maps(inputs, target, elevation, read_job)
        periods, unstudied = (
            [period_map.period for period_map in maps],
            ~studied & elevation.mask_valid(),
        )
        job.log(
            f"Studied: {grid.compute_area_km2(studied):,.2f} km². Not studied, and so "
            f"{'modelled' if extend else 'nodata'}: {grid.compute_area_km2(unstudied):,.2f} km²."
        )
        depths = stack_depths(maps, studied, elevation, grid, depth_job)
        depths = enforce_monotonic_depths(depths, SILENT if inputs.map_type == EXTENT else job)
        if extend and unstudied.any():
            # Only this needs scikit-learn.
            from ...analysis.depth.extension import fill_modelled_depths, predict_extents

            extents = predict_extents(
                maps, studied, conditioned_dem, mapped_rivers, seed, model_job
            )
            steps = zip(depths, extents, fill_job.split(*[1] * len(maps)), strict=True)
            depths = [
                fill_modelled_depths(band, flooded, unstudied, conditioned_dem, step)
                for band, flooded, step in steps
            ]
            depths = enforce_monotonic_depths(depths, SILENT)
        is_mapped = elevation.mask_valid() if extend else studied
        probability = compute_annual_probability(depths, periods, probability_job)
        probability = map_cells(np.where, is_mapped, probability, NAN)
        extra_bands = (
            {MODELLED_BAND: map_cells(np.where, is_mapped, unstudied, NAN)} if extend else {}
        )
        is_unknown = map_cells(
            lambda p, *bands: np.isnan(sum(bands)) & (p > 0), probability, *depths
        )
        if unknown_area := grid.compute_area_km2(is_unknown):
            job.warn(f"{unknown_area:,.3g} km² of water has no shoreline, so its depth is nodata.")
        first, last = format_period(periods[0]), format_period(periods[-1])
        tags = {
            "TITLE": "Annual probability of flooding",
            "MEANING": f"The chance of flooding in any one year. 1/{first} means at least that, "
            f"and 0 means less than 1/{last}.",
            "RETURN_PERIODS": " ".join(map(format_period, periods)),
        }
        job.log(f"What the values mean: {tags['MEANING']} {SCREENING_NOTE}")
        bands = {"annual_probability": probability, **extra_bands}
        write_bands(path, conditioned_dem, bands, "", tags, write_jobs[0])
        if depths_path:
            names = (f"depth_{format_period(period)}" for period in periods)
            bands = {**dict(zip(names, depths, strict=True)), **extra_bands}
            tags = {"TITLE": f"Flood depths (m), {last} years shown"}
            write_bands(depths_path, conditioned_dem, bands, "m", tags, write_jobs[1])
