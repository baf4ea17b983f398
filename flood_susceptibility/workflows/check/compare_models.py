"""Compare methods on identical folds and save the best model."""

import re
from collections.abc import Sequence

from numpy.typing import NDArray

from ...core import SILENT, InputError, Job, validate_range
from ...estimators.linear.threshold import Threshold
from ...estimators.options import validate_choices
from ...estimators.registry import DEFAULT_COMPARED_METHODS, DEFAULT_FOLDS, THRESHOLD, get_methods
from ...io.gdal_errors import enable_gdal_exceptions
from ...io.output_transaction import OutputTransaction
from ...io.report_target import stage_report
from ...io.sources import PathLike
from ...io.vector.writer import stage_vector, to_columns, write_features
from ...metrics.names import SCORE_NAMES
from ...models.model_file import MODEL_SUFFIX, save_model
from ...training import pipeline
from ...training.cross_validation import ResultsByMethod, cross_validate
from ...training.dataset import TrainingDataset
from ...training.fitting import FitCache
from ...training.inputs import TrainingInputs, read_samples
from ...training.splits import get_skip_reason, make_splits
from ...training.validation_names import DEFAULT_TEST_FRACTION, VALIDATIONS

_ELEVATION_BASELINE = "Elevation alone"
_ELEVATION_PATTERN = re.compile(r"elevation|elev|altitude|dem(_.*)?", re.IGNORECASE)


@enable_gdal_exceptions()
def compare_models(
    inputs: TrainingInputs,
    output: PathLike,
    *,
    methods: Sequence[str] = DEFAULT_COMPARED_METHODS,
    validations: Sequence[str] = VALIDATIONS,
    folds: int = DEFAULT_FOLDS,
    test_fraction: float = DEFAULT_TEST_FRACTION,
    output_model: PathLike | None = None,
    output_report: PathLike | None = None,
    title: str | None = None,
    output_figures: PathLike | None = None,
    seed: int = 0,
    job: Job = SILENT,
) -> tuple[str, ResultsByMethod]:
    """Cross-validate each method, and the single-feature baselines, on the same splits.

    Parameters
    ----------
    inputs : TrainingInputs
        Labeled samples and the source of their features.
    output : PathLike
        Table with one row per method and validation. The low_ and high_ fields bound 95% intervals.
    methods : sequence of str
        Names of the methods, each fitted with its default options.
    validations : sequence of str
        Any of "spatial blocks", "regions", "random folds" and "80/20 split"; they run in that
        order. One that the samples do not allow is skipped with a warning.
    folds : int
        Number of cross-validation folds, from 2 to 20. 0 skips the spatial blocks.
    test_fraction : float
        The fraction of the samples that "80/20 split" holds out, from 0.05 to 0.5. The results
        name the split by it, such as "70/30 split".
    output_model : PathLike, optional
        Model file (.floodmodel) of the best method, fitted on all samples.
    output_report : PathLike, optional
        HTML report.
    title : str, optional
        Title of the report.
    output_figures : PathLike, optional
        Directory for the report's figures, each as SVG and PNG (300 dpi), with its data as CSV.
    seed : int
        Random seed.
    job : Job
        Progress, cancellation, logging and threads.

    Returns
    -------
    best_method : str
        The one of `methods` with the highest AUC in the first validation that ran.
    results : dict of str to list of CrossValidationResult
        One result per validation, by name of method or baseline.

    Raises
    ------
    InputError
        If the samples allow none of `validations`, or an input is invalid.
    """
    specs, folds = get_methods(methods), pipeline.validate_fold_count(folds)
    validations = validate_choices(VALIDATIONS, validations, "VALIDATIONS")
    validate_range(0.05, 0.5, test_fraction, "TEST_FRACTION")
    read_job, compare_job, output_job = job.split(
        1, 10 * len(specs), 2 + 5 * bool(output_report or output_figures)
    )
    with OutputTransaction(*inputs.sources) as outputs:
        table = stage_vector(outputs, output)
        model_path = outputs.stage_file(output_model, MODEL_SUFFIX)
        report = stage_report(outputs, output_report, output_figures, title)
        samples = read_samples(inputs, read_job, specs.values(), seed)
        dataset = samples.examples
        fold_ids = pipeline.assign_spatial_folds(samples, folds, seed, job)
        splits = make_splits(
            validations, dataset, fold_ids, folds or DEFAULT_FOLDS, seed, test_fraction
        )
        skip_messages = [
            f'The validation "{name}" is not possible: {get_skip_reason(name, dataset, folds)}.'
            for name in validations
            if name not in {split.kind for split in splits}
        ]
        if not splits:
            raise InputError(
                f"These samples allow none of the validations {validations}. "
                + " ".join(skip_messages)
            )
        for message in skip_messages:
            job.warn(message)
        pending = {
            name: pipeline.create_fit_cache(samples, specs[name], {}, seed) for name in specs
        }
        pending |= {
            name: cache for name, cache in _create_baselines(dataset).items() if name not in specs
        }
        method_jobs = compare_job.split(*(1 if name in specs else 0.1 for name in pending))
        results: ResultsByMethod = {}
        for name, method_job in zip(list(pending), method_jobs, strict=True):
            fit_cache = pending.pop(name)
            results[name] = cross_validate(fit_cache, splits, seed, method_job)
            aucs = [f"{result.scores['auc']:.3f} ({result.validation})" for result in results[name]]
            job.log(f"{name}: AUC {', '.join(aucs)}.")
            candidates = [other for other in results if other in specs]
            if name == max(candidates, key=lambda other: results[other][0].scores["auc"]):
                best_method, best_cache = name, fit_cache
        job.log(f"Best under {splits[0].name}: {best_method}.")
        write_features(table, _tabulate_results(results, samples.weighting), job.disable_progress())
        if model_path or report:
            fit_job, report_job = output_job.split(2, 5 * bool(report))
            best_spec = specs[best_method]
            result = pipeline.fit_model(
                samples, best_spec, best_cache, fold_ids, seed, fit_job, inputs.stack
            )
            if model_path:
                save_model(result.model, model_path)
            if report:
                from ...report.sections.training import write_model_report

                default_title = "Flood model comparison"
                write_model_report(report, default_title, result, results, inputs.stack, report_job)
    return best_method, results


def _create_baselines(dataset: TrainingDataset) -> dict[str, FitCache]:
    baselines = {THRESHOLD: FitCache(Threshold(), dataset)}
    for name in dataset.encoding.names:
        if _ELEVATION_PATTERN.fullmatch(name):
            baselines[_ELEVATION_BASELINE] = FitCache(Threshold(name), dataset)
    return baselines


def _tabulate_results(results: ResultsByMethod, weighting: str) -> dict[str, NDArray]:
    rows = [
        {
            "method": method,
            "validation": result.validation,
            **{name: result.scores[name] for name in SCORE_NAMES},
            "weighting": weighting,
            "threshold": result.threshold,
            "fit_seconds": result.fit_seconds,
            **{
                f"{bound}_{name}": result.intervals[name][index]
                for name in SCORE_NAMES
                for index, bound in enumerate(("low", "high"))
            },
        }
        for split_results in zip(*results.values(), strict=True)
        for method, result in zip(results, split_results, strict=True)
    ]
    return to_columns(rows)
