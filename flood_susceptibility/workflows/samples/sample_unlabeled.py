"""Draw unlabeled points from a feature stack."""

import numpy as np

from ...core import SILENT, Job, validate_choice, validate_range
from ...evidence import options
from ...evidence.sampling.labeled import LABEL_FIELD, write_sample_points
from ...evidence.sampling.unlabeled import draw_unlabeled
from ...features.stack import Stack
from ...io.gdal_errors import enable_gdal_exceptions
from ...io.output_transaction import OutputTransaction
from ...io.resource_limits import attach_workspace
from ...io.sources import PathLike, Source
from ...io.vector.writer import make_nullable, stage_vector


@enable_gdal_exceptions()
def sample_unlabeled(
    stack: Source,
    output: PathLike,
    *,
    area: Source | None = None,
    count: int = options.DEFAULT_UNLABELED_COUNT,
    draw: str = options.STRATIFIED,
    seed: int = 0,
    job: Job = SILENT,
) -> None:
    """Write points with the values of `stack` and a NULL label.

    Parameters
    ----------
    stack : Source
        Raster with one named band per feature.
    output : PathLike
        Points at cell centres, with one field per band.
    area : Source, optional
        Polygons to sample within. Default: the whole stack.
    count : int
        Number of points, at most one per cell.
    draw : str
        "Spread over the features" favours rare terrain and valley floors; "Uniform" gives each cell
        the same probability.
    seed : int
        Random seed.
    job : Job
        Progress, cancellation, logging and threads.
    """
    draw = validate_choice(options.UNLABELED_DRAWS, draw, "DRAW")
    count = int(validate_range(1, options.MAX_SAMPLE_COUNT, count, "COUNT"))
    job = attach_workspace(job, output)
    sample_job, write_job = job.split(3, 1)
    with OutputTransaction(stack, area) as outputs, job.workspace, Stack(stack) as features:
        point_output = stage_vector(outputs, output)
        cells, values = draw_unlabeled(features, seed, sample_job, count, draw, area)
        labels = make_nullable(np.zeros(len(cells)), np.ones(len(cells), bool))
        write_sample_points(point_output, features, cells, {LABEL_FIELD: labels}, values, write_job)
