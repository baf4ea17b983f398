"""Train, validate and save a model."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from osgeo import ogr

from ...core import SILENT, InputError, Job
from ...estimators.base import LocalTable
from ...estimators.registry import DEFAULT_FOLDS, DEFAULT_METHOD, get_method
from ...io.gdal_errors import enable_gdal_exceptions
from ...io.output_transaction import OutputTransaction
from ...io.report_target import stage_report
from ...io.sources import PathLike
from ...io.vector.writer import VectorOutput, iter_point_geometries, stage_vector, write_features
from ...models.model_file import MODEL_SUFFIX, save_model
from ...training import pipeline
from ...training.inputs import TrainingInputs, read_samples
from ...training.pipeline import TrainingResult
from ...training.samples import Samples


@enable_gdal_exceptions()
def train(
    inputs: TrainingInputs,
    output_model: PathLike,
    *,
    method: str = DEFAULT_METHOD,
    options: Mapping[str, Any] | None = None,
    folds: int = DEFAULT_FOLDS,
    output_local: PathLike | None = None,
    output_report: PathLike | None = None,
    title: str | None = None,
    output_figures: PathLike | None = None,
    seed: int = 0,
    job: Job = SILENT,
) -> TrainingResult:
    """Train a model, validate it on spatial blocks, and save it.

    Parameters
    ----------
    inputs : TrainingInputs
        Labeled samples and their features.
    output_model : PathLike
        Model file to write.
    method : str
        Name of the method, such as "Random forest" or "SVM".
    options : Mapping[str, Any], optional
        Parameters of the method's estimator. Names and choices ignore case.
    folds : int
        Number of spatial folds, from 2 to 20. 0 skips validation and calibration.
    output_local : PathLike, optional
        Point layer with each sample's local model. Geographically weighted methods only.
    output_report : PathLike, optional
        HTML report.
    title : str, optional
        Title of the report.
    output_figures : PathLike, optional
        Directory for the report's figures, each as SVG and PNG (300 dpi), with its data as CSV.
    seed : int
        Random seed.
    job : Job
        Progress, log, cancellation and thread count.

    Returns
    -------
    TrainingResult
        The model, its cross-validated `auc`, and the samples that were used.
    """
    spec, options = get_method(method), options or {}
    parameters = spec.create_estimator(options, seed).get_params()  # validates before any I/O
    folds = pipeline.validate_fold_count(folds)
    if output_local is not None and not spec.local_fields:
        raise InputError(f"{spec.name} is a global model, so it has no OUTPUT_LOCAL.")
    read_job, fit_job, table_job, report_job = job.split(
        1, 8, 2 * bool(spec.local_fields), 20 * bool(output_report or output_figures)
    )
    with OutputTransaction(*inputs.sources) as outputs:
        model_path = outputs.stage_file(output_model, MODEL_SUFFIX)
        report = stage_report(outputs, output_report, output_figures, title)
        local_output = None if output_local is None else stage_vector(outputs, output_local)
        weight_key = spec.unlabeled_weight_key
        if parameters.get(weight_key.lower()) == 0 and inputs.unlabeled is not None:
            job.log(f"{weight_key} is 0, so UNLABELED plays no part.")
            inputs = replace(inputs, unlabeled=None)
        samples = read_samples(inputs, read_job, [spec], seed)
        if spec.learns_from_unlabeled and samples.examples.unlabeled is None:
            job.warn("There are no unlabeled points to learn from. Give UNLABELED, or a STACK.")
        fit_cache = pipeline.create_fit_cache(samples, spec, options, seed)
        fold_ids = pipeline.assign_spatial_folds(samples, folds, seed, job)
        result = pipeline.fit_model(samples, spec, fit_cache, fold_ids, seed, fit_job, inputs.stack)
        if spec.local_fields:
            table = result.estimator.build_local_table(samples.examples.to_fit_data(job), table_job)
            result.model.scores.update(table.scores)
            for name, score in table.scores.items():
                if label := spec.local_scores.get(name.upper()):
                    job.log(f"{label}: {score:.3f}.")
            if local_output:
                _write_local_table(local_output, table, samples, job.disable_progress())
        save_model(result.model, model_path)
        if report:
            from ...report.sections.training import write_training_report

            write_training_report(report, result, inputs.stack, report_job)
    return result


def _write_local_table(output: VectorOutput, table: LocalTable, samples: Samples, job: Job) -> None:
    """Write a point for each input row. Dropped rows get NULLs."""
    raw = samples.raw
    sample_index = np.full(len(raw.labels), -1)
    sample_index[samples.rows] = np.arange(len(samples.rows))
    columns = {
        name: np.ma.array(column[sample_index], mask=sample_index < 0)
        for name, column in table.columns.items()
    }
    if raw.points is not None:
        geometries = iter_point_geometries(raw.points), ogr.wkbPoint, raw.crs
        write_features(output, columns, job, geometries)
