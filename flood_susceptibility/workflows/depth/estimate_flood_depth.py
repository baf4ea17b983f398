"""Estimate water levels and depths from a flood extent."""

from collections.abc import Sequence

import numpy as np

from ...analysis.depth.choices import SCREENING_NOTE
from ...analysis.depth.extent import read_flood_extent
from ...analysis.depth.rasters import write_bands
from ...analysis.depth.water_surface import fit_water_surface
from ...core import SILENT, Job
from ...core.tiled_array import map_cells
from ...evidence.inputs import FloodInputs, TargetGrid
from ...evidence.labels import build_labels
from ...io.dem.choices import AUTOMATIC
from ...io.dem.mosaic import mosaic_dem
from ...io.dem.reader import DemOptions, open_dem, read_dem
from ...io.gdal_errors import enable_gdal_exceptions
from ...io.output_transaction import GEOTIFF_SUFFIXES, OutputTransaction
from ...io.resource_limits import attach_workspace
from ...io.sources import PathLike, Source
from ...io.tables.labels import DRY, FLOOD

_BYTES_PER_CELL = 24  # of tiles, if each has some water


@enable_gdal_exceptions()
def estimate_flood_depth(
    dem: Source,
    floods: FloodInputs | Source,
    output: PathLike,
    *,
    z_unit: str = AUTOMATIC,
    zero_means: str = AUTOMATIC,
    dem_tiles: Sequence[Source] = (),
    memory_limit: float | None = None,
    work_directory: PathLike | None = None,
    scheduler: str | None = None,
    output_level: PathLike | None = None,
    output_uncertainty: PathLike | None = None,
    job: Job = SILENT,
) -> None:
    """Fit a water surface to the ground along a flood's shoreline, and write its depth.

    Parameters
    ----------
    dem : Source
        Elevation raster of the bare ground, in any CRS.
    floods : FloodInputs or Source
        The flood extent: polygons, a mask, or a probability map of this plugin, which is cut at
        0.5 unless `flood_values` is set.
    output : PathLike
        GeoTIFF on the grid of `dem`: the depth in metres, 0 on dry land, and nodata where not
        studied.
    z_unit : str
        Elevation unit of the DEM. "Automatic" uses the unit that the file states, else metres; it
        is refused if the CRS is in feet.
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
    output_level : PathLike, optional
        GeoTIFF of the water level on flooded cells, in metres above the DEM's datum.
    output_uncertainty : PathLike, optional
        GeoTIFF of the spread of the nearby shoreline's levels around the surface (RMS, in metres).
    job : Job
        Progress, cancellation, logging and threads.

    Raises
    ------
    InputError
        If the floods are points or have no shoreline, or an input is invalid.
    """
    floods = floods if isinstance(floods, FloodInputs) else FloodInputs(floods)
    options = DemOptions(z_unit, zero_means, is_unit_strict=True)
    job = attach_workspace(job, output, memory_limit, work_directory, scheduler)
    evidence_job, read_job, fit_job, depth_job, level_job, deviation_job = job.split(
        1, 2, 4, 2, 2 * bool(output_level), 2 * bool(output_uncertainty)
    )
    with OutputTransaction(dem, *dem_tiles, *floods.sources) as outputs, job.workspace:
        path = outputs.stage_file(output, *GEOTIFF_SUFFIXES)
        level_path, deviation_path = map(outputs.stage_raster, (output_level, output_uncertainty))
        with open_dem(mosaic_dem(dem, dem_tiles, job)) as raster:
            raster.reserve_workspace(
                _BYTES_PER_CELL, job, {path: 1, level_path: 1, deviation_path: 1}
            )
            grid = raster.grid.orient_north_up()
            target = TargetGrid.from_dem(raster, grid, job)
            evidence = read_flood_extent(floods, target, evidence_job)
            conditioned_dem = read_dem(raster, options, read_job, evidence.make_land_test())
        elevation = conditioned_dem.convert_to_metres()
        classes = build_labels(evidence, elevation.mask_valid(), job.disable_progress()).classes
        del evidence
        flooded, dry = classes == FLOOD, classes == DRY
        surface = fit_water_surface(elevation, flooded, dry, grid.sizes.mean_side_m, fit_job)
        depths = surface.compute_depths(elevation)
        is_known = depths.mask_valid()
        if not is_known.any():
            raise floods.layer.make_error(
                "has no shoreline: its floods border only on land that was not studied. Say where "
                "dry land is, with STUDY_AREA, DRY_VALUES or NODATA_MEANS."
            )
        if unknown_area := grid.compute_area_km2(flooded & ~is_known):
            job.warn(f"{unknown_area:,.3g} km² of water has no shoreline, so its depth is nodata.")
        depth, spread = (
            a.compute_sum() / is_known.count_cells() for a in (depths, surface.deviations)
        )
        job.log(
            f"The mean depth is {depth:.2f} m, and the shoreline's levels spread by {spread:.2f} m "
            f"around the surface. {SCREENING_NOTE}"
        )
        if spread > depth / 2:
            job.warn(
                "The shoreline hardly fixes the depth: it lies on steep banks or walls, or does "
                "not match the DEM. Look at OUTPUT_UNCERTAINTY."
            )
        if level_path:
            levels = {"water_level": elevation + depths}
            write_bands(
                level_path, conditioned_dem, levels, "m", {"TITLE": "Water level (m)"}, level_job
            )
        if deviation_path:
            deviations, tags = (
                {"uncertainty": surface.deviations},
                {"TITLE": "Depth uncertainty (m)"},
            )
            write_bands(deviation_path, conditioned_dem, deviations, "m", tags, deviation_job)
        depths = map_cells(np.where, dry, np.float32(0), depths)
        write_bands(
            path, conditioned_dem, {"depth": depths}, "m", {"TITLE": "Flood depth (m)"}, depth_job
        )
