"""Apply a model to a feature stack, block by block."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ...core import SILENT, Job
from ...core.workspace import Workspace
from ...features.stack import Stack
from ...io.gdal_errors import enable_gdal_exceptions
from ...io.output_transaction import GEOTIFF_SUFFIXES, OutputTransaction
from ...io.sources import PathLike, Source
from ...prediction.raster import PredictionPaths, find_extent_window, write_prediction
from ...prediction.rows import load_for_prediction


@enable_gdal_exceptions()
def predict_raster(
    model: PathLike,
    stack: Source,
    output: PathLike,
    *,
    extent: Sequence[float] | None = None,
    threshold: float | None = None,
    output_class: PathLike | None = None,
    output_applicability: PathLike | None = None,
    output_uncertainty: PathLike | None = None,
    scheduler: str | None = None,
    job: Job = SILENT,
) -> None:
    """Write the model's prediction for each cell of `stack`.

    Parameters
    ----------
    model : PathLike
        Trained model (.floodmodel).
    stack : Source
        Feature stack. Its bands are matched to the model's features by name.
    output : PathLike
        GeoTIFF of probabilities or relative scores, from 0 to 1.
    extent : sequence of float, optional
        (xmin, ymin, xmax, ymax) in the CRS of `stack`. Selects the cells whose centres lie in it.
    threshold : float, optional
        Probability (0 to 1) at or above which a prediction is flood-prone. Default: the model's
        threshold.
    output_class : PathLike, optional
        GeoTIFF: 1 where the probability is at least `threshold`, else 0.
    output_applicability : PathLike, optional
        GeoTIFF. Band 1 is the dissimilarity index; band 2 is 1 inside the area of applicability,
        else 0.
    output_uncertainty : PathLike, optional
        GeoTIFF with the bands lower and upper: a 90% interval for each cell's value.
    scheduler : str, optional
        Address of a dask.distributed scheduler, whose workers then compute the tiles.
    job : Job
        Progress, cancellation, logging and threads.

    Raises
    ------
    InputError
        If `stack` lacks a band of the model, `extent` contains no cell, or an input is invalid.
    """
    job = replace(job, workspace=Workspace(scheduler=scheduler))
    with OutputTransaction(model, stack) as outputs, Stack(stack) as features, job.workspace:
        if (cluster := job.workspace.cluster) and os.path.exists(features.layer.source):
            cluster.check_file(Path(features.layer.source).absolute())
        path = outputs.stage_file(output, *GEOTIFF_SUFFIXES)
        optional_outputs = output_class, output_applicability, output_uncertainty
        paths = PredictionPaths(path, *map(outputs.stage_raster, optional_outputs))
        window = None if extent is None else find_extent_window(features, extent)
        write_prediction(load_for_prediction(model, job), features, paths, job, window, threshold)
