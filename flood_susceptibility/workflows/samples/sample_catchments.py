"""Label catchments from flood evidence and draw a balanced sample."""

import numpy as np

from ...core import SILENT, Job
from ...evidence.catchments import label_catchments
from ...evidence.inputs import FloodInputs
from ...evidence.labels import FROM_POINTS
from ...evidence.sampling.labeled import DRY_SOURCE_FIELD, LABEL_FIELD, WEIGHT_FIELD
from ...features.vector_features import open_polygons
from ...io.gdal_errors import enable_gdal_exceptions
from ...io.output_transaction import OutputTransaction
from ...io.sources import PathLike, Source
from ...io.vector.writer import copy_features, stage_vector


@enable_gdal_exceptions()
def sample_catchments(
    catchments: Source, floods: FloodInputs, output: PathLike, *, seed: int = 0, job: Job = SILENT
) -> None:
    """Write all flooded catchments and a random sample of up to as many dry ones.

    Parameters
    ----------
    catchments : Source
        Catchment polygons.
    floods : FloodInputs
        Flood evidence and the options for reading it.
    output : PathLike
        The sampled catchments with all their fields, plus label (1 flooded, 0 dry) and the sampling
        weight area_wt, which is empty for point evidence.
    seed : int
        Random seed.
    job : Job
        Progress, cancellation, logging and threads.

    Raises
    ------
    InputError
        If there is no flooded or no dry catchment, or an input is invalid.
    """
    label_job, write_job = job.split(2, 1)
    with OutputTransaction(catchments, *floods.sources) as outputs:
        vector_output, polygons = stage_vector(outputs, output), open_polygons(catchments, job)
        flooded, dry, dry_source = label_catchments(polygons, floods, label_job)
        counts = int(flooded.sum()), int(dry.sum())
        if min(counts) == 0:
            raise floods.layer.make_error(
                f'gives only one class in "{polygons.layer.name}": {counts[0]:,} catchments with a '
                f"flood and {counts[1]:,} without. Both are needed."
            )
        rows = np.random.default_rng(seed).choice(np.flatnonzero(dry), min(counts), replace=False)
        job.log(
            f"{counts[0]:,} catchments hold a flood. Drew {len(rows):,} of {counts[1]:,} without."
        )
        is_sampled = flooded.copy()
        is_sampled[rows] = True
        weights = np.where(flooded[is_sampled], 1, counts[1] / len(rows))
        if dry_source == FROM_POINTS:  # point evidence does not determine the prevalence
            weights = np.full(len(weights), np.nan)
        columns = {
            LABEL_FIELD: flooded[is_sampled].astype(int),
            WEIGHT_FIELD: weights / weights.mean(),
            DRY_SOURCE_FIELD: np.full(len(weights), dry_source, object),
        }
        copy_features(vector_output, polygons, columns, write_job, is_sampled)
