"""Append user-supplied factors to a feature stack."""

from ...core import SILENT, InputError, Job
from ...features.derived_stacks import StackWithFactors
from ...features.factors import Factors
from ...features.stack import Stack, write_stack
from ...io.gdal_errors import enable_gdal_exceptions
from ...io.output_transaction import GEOTIFF_SUFFIXES, OutputTransaction
from ...io.resource_limits import attach_workspace
from ...io.sources import PathLike, Source


@enable_gdal_exceptions()
def add_factors(stack: Source, factors: Factors, output: PathLike, *, job: Job = SILENT) -> None:
    """Write a copy of `stack` with one additional band per factor.

    Parameters
    ----------
    stack : Source
        Raster with one named band per feature.
    factors : Factors
        Numeric rasters, categorical rasters and vector layers for distance bands (m), in any CRS
        and cell size. Each band is named after its layer.
    output : PathLike
        GeoTIFF on the grid of `stack`: its bands, then those of `factors`.
    job : Job
        Progress, cancellation, logging and threads.

    Raises
    ------
    InputError
        If `factors` is empty or an input is invalid.
    """
    if not factors.sources:
        raise InputError("Give at least one of FACTORS, CATEGORICAL_FACTORS and DISTANCE_TO.")
    job = attach_workspace(job, output)
    factor_job, write_job = job.split(1, 2)
    with OutputTransaction(stack, *factors.sources) as outputs, job.workspace, Stack(stack) as base:
        path = outputs.stage_file(output, *GEOTIFF_SUFFIXES)
        sources = factors.open_bands(base.grid, base.layer, job)
        base.reserve_workspace(4 * len(sources), job, {path: len(base.bands) + len(sources)})
        features = StackWithFactors(base, sources, factor_job)
        names = [band.name for band in features.bands[len(base.bands) :]]
        job.log(f"Adding the bands {', '.join(names)}.")
        write_stack(path, features, write_job)
