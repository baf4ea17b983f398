"""Draw labeled training points from a feature stack."""

from collections.abc import Sequence

import numpy as np

from ...core import SILENT, Job
from ...evidence.evidence import read_evidence
from ...evidence.inputs import FloodInputs, TargetGrid
from ...evidence.labels import LABEL_BYTES_PER_CELL, build_labels
from ...evidence.marginal_area import MARGIN_BYTES_PER_CELL, prepare_marginal_area_finder
from ...evidence.options import DEFAULT_SAMPLE_COUNT, MAIN_RIVERS
from ...evidence.sampling import labeled
from ...evidence.sampling.labeled import DRY_SOURCE_FIELD, LABEL_FIELD, WEIGHT_FIELD
from ...features.river_inputs import RiverInputs
from ...features.stack import Stack
from ...io.dem.choices import AUTOMATIC
from ...io.dem.mosaic import mosaic_dem
from ...io.dem.reader import DemOptions
from ...io.gdal_errors import enable_gdal_exceptions
from ...io.output_transaction import OutputTransaction
from ...io.resource_limits import attach_workspace
from ...io.sources import PathLike, Source
from ...io.vector.writer import stage_vector


@enable_gdal_exceptions()
def sample_labeled(
    stack: Source,
    floods: FloodInputs,
    output: PathLike,
    *,
    count: int = DEFAULT_SAMPLE_COUNT,
    dem: Source | None = None,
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
    output_labels: PathLike | None = None,
    seed: int = 0,
    job: Job = SILENT,
) -> None:
    """Write flooded and dry points with the values of `stack`.

    Parameters
    ----------
    stack : Source
        Raster with one named band per feature.
    floods : FloodInputs
        Flood evidence and the options for reading it.
    output : PathLike
        Points at cell centres, with label (1 flooded, 0 dry), the sampling weight area_wt and one
        field per band.
    count : int
        Number of points, half flooded and half dry; at least 4.
    dem : Source, optional
        Elevation raster for flow routing, used if the coverage of `floods` is "Main rivers only".
        Default: the elevation band of `stack`.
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
    output_labels : PathLike, optional
        GeoTIFF of the flood evidence as read: 1 flooded, 0 dry, nodata not studied.
    seed : int
        Random seed.
    job : Job
        Progress, cancellation, logging and threads.

    Raises
    ------
    InputError
        If no flooded or no dry cell has values in all bands, or an input is invalid.
    """
    count = labeled.validate_sample_count(count)
    river_inputs = RiverInputs(rivers, inflows, inflow_points, inflow_area_field)
    job = attach_workspace(job, output, memory_limit, work_directory, scheduler)
    label_job, routing_job, mask_job, read_job, write_job = job.split(2, 1, 1, 4, 1)
    with (
        OutputTransaction(
            stack, dem, *dem_tiles, *river_inputs.sources, *floods.sources
        ) as outputs,
        job.workspace,
        Stack(stack) as features,
    ):
        points = stage_vector(outputs, output)
        labels_path = outputs.stage_raster(output_labels)
        main_rivers_only = floods.coverage == MAIN_RIVERS
        features.reserve_workspace(
            LABEL_BYTES_PER_CELL + MARGIN_BYTES_PER_CELL * main_rivers_only, job
        )
        grid, margin_finder = features.grid, None
        labeled.check_band_names(features, {LABEL_FIELD, WEIGHT_FIELD, DRY_SOURCE_FIELD})
        evidence = read_evidence(floods, _make_target(features, job), label_job)
        if main_rivers_only:
            options, dem = DemOptions(z_unit, zero_means), dem and mosaic_dem(dem, dem_tiles, job)
            elevation_band_number = features.elevation_band_number
            margin_finder = prepare_marginal_area_finder(
                features, elevation_band_number, dem, options, river_inputs, routing_job
            )
        labels = build_labels(evidence, features.read_complete_mask(mask_job), job, margin_finder)
        draw = labeled.draw_labeled(labels, grid, count, seed, job)
        columns = {
            LABEL_FIELD: draw.labels,
            WEIGHT_FIELD: draw.weights,
            DRY_SOURCE_FIELD: np.full(len(draw.cells), labels.dry_source, object),
        }
        values = features.read_cells(features.band_numbers, draw.cells, read_job)
        labeled.write_sample_points(points, features, draw.cells, columns, values, write_job)
        if labels_path:
            labels.write_raster(labels_path, grid, job.disable_progress())


def _make_target(stack: Stack, job: Job) -> TargetGrid:
    """Return the evidence target for `stack`. A single unnamed band is treated as elevation."""
    band_number = stack.elevation_band_number or ([band.name for band in stack.bands] == ["band_1"])
    if not band_number:
        return TargetGrid(stack.grid, stack.layer)
    return TargetGrid(
        stack.grid,
        stack.layer,
        lambda cells: stack.read_cells([int(band_number)], cells, job.disable_progress())[:, 0],
    )
