"""Rank the ground of a DEM without any flood data."""

from collections.abc import Sequence

from ...analysis.susceptibility_map import SusceptibilityMap
from ...analysis.zone_rules import ZoneRule
from ...analysis.zones import write_zones
from ...core import SILENT, Job
from ...features.river_inputs import RiverInputs
from ...features.routing import load_and_route
from ...features.screening import compute_screening_scores
from ...io.dem.choices import AUTOMATIC
from ...io.dem.mosaic import mosaic_dem
from ...io.dem.reader import DemOptions
from ...io.gdal_errors import enable_gdal_exceptions
from ...io.output_transaction import GEOTIFF_SUFFIXES, OutputTransaction
from ...io.raster.geotiff import create_geotiff
from ...io.resource_limits import attach_workspace
from ...io.sources import PathLike, Source
from ...models.model import RELATIVE
from ...prediction.map_metadata import Fingerprint

_MEANING = (
    "Uncalibrated screening from the terrain alone: higher values lie lower above rivers and "
    "valley floors. It knows of no flood here, and is no chance of flooding."
)
_FLAT_WARNING = (
    "The terrain is too flat for this screening, which may then be no better than guessing. Use "
    "known floods with Map flood susceptibility."
)


@enable_gdal_exceptions()
def screen_dem(
    dem: Source,
    output: PathLike,
    *,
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
    output_zones: PathLike | None = None,
    job: Job = SILENT,
) -> None:
    """Write a relative score from a fixed model of heights above rivers and valleys.

    Parameters
    ----------
    dem : Source
        Elevation raster in any CRS.
    output : PathLike
        GeoTIFF from 0 to 1. It is uncalibrated, and no probability.
    rivers, inflows, inflow_points, inflow_area_field, z_unit, zero_means : optional
        As in `map_susceptibility`.
    dem_tiles, memory_limit, work_directory, scheduler : optional
        As in `map_susceptibility`.
    output_zones : PathLike, optional
        GeoTIFF of zones from 1 to 5, each with a fifth of the area.
    job : Job
        Progress, cancellation, logging and threads.
    """
    inputs = RiverInputs(rivers, inflows, inflow_points, inflow_area_field).resolve_inflows(True)
    options = DemOptions(z_unit, zero_means)
    job = attach_workspace(job, output, memory_limit, work_directory, scheduler)
    routing_job, band_job, write_job, zone_job = job.split(3, 8, 1, bool(output_zones))
    with OutputTransaction(dem, *dem_tiles, *inputs.sources) as outputs, job.workspace:
        path = outputs.stage_file(output, *GEOTIFF_SUFFIXES)
        zones_path = outputs.stage_raster(output_zones)
        dem = mosaic_dem(dem, dem_tiles, job)
        routed = load_and_route(dem, inputs, options, routing_job, True, {path: 1.3})
        scores, is_flat = compute_screening_scores(routed, band_job)
        grid, meaning = routed.dem.file_grid, f"{_MEANING} {_FLAT_WARNING * is_flat}".strip()
        scores = scores.flip_axes(grid.north_up_slices)
        title = f"Terrain screening (uncalibrated{', too flat' * is_flat})"
        job.log(f"What the values mean: {_MEANING}")
        if is_flat:
            job.warn(_FLAT_WARNING)
        fingerprint = Fingerprint(grid)
        for tile in scores.tiles:
            fingerprint.add_window(tile, scores[tile])
        with create_geotiff(path, grid, job) as raster:
            raster.set_band_metadata(title)
            tags = {"TITLE": title, "VALUE": RELATIVE, "MEANING": meaning, "SCREENING": "YES"}
            tags |= {"MADE_WITH": "Flood Susceptibility for QGIS"}
            raster.dataset.SetMetadata(tags | {"FINGERPRINT": fingerprint.to_json()})
            raster.write_array(scores, write_job)
        if zones_path:
            with SusceptibilityMap(path, job) as source:
                write_zones(source, zones_path, ZoneRule(), zone_job)
