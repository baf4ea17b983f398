"""Run the learning-curve experiment of Gnecco et al. (2017) on the user's samples."""

from collections.abc import Sequence

from ...core import SILENT, InputError, Job
from ...estimators.options import validate_integer
from ...estimators.registry import FEW_LABEL_METHODS, LABEL_COUNTS, get_methods
from ...evidence.options import MAX_SAMPLE_COUNT
from ...io.gdal_errors import enable_gdal_exceptions
from ...io.output_transaction import OutputTransaction
from ...io.report_target import stage_report
from ...io.sources import PathLike
from ...io.vector.writer import stage_vector, to_columns, write_features
from ...training import learning_curves
from ...training.inputs import TrainingInputs, read_samples
from ...training.pipeline import create_fit_cache


@enable_gdal_exceptions()
def learning_curve(
    inputs: TrainingInputs,
    output: PathLike,
    *,
    methods: Sequence[str] = FEW_LABEL_METHODS,
    label_counts: Sequence[int] = LABEL_COUNTS,
    draws: int = 10,
    output_report: PathLike | None = None,
    title: str | None = None,
    output_figures: PathLike | None = None,
    seed: int = 0,
    job: Job = SILENT,
) -> list[learning_curves.CurvePoint]:
    """Score each method for increasing numbers of labels.

    In each draw, all methods are fitted on the same labels from one half of the spatial blocks and
    tested on the other half. A method that learns from unlabeled points also runs with a quarter of
    them.

    Parameters
    ----------
    inputs : TrainingInputs
        Labeled samples and the source of their features.
    output : PathLike
        Table with one row per method and label count. The low_ and high_ fields bound 95%
        intervals.
    methods : sequence of str
        Names of the methods. AUC differences are relative to the first.
    label_counts : sequence of int
        Numbers of labels of both classes together, each at least 4.
    draws : int
        Number of random draws per label count, from 2 to 1,000.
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
    list of learning_curves.CurvePoint
        One point per label count and method, in increasing order of label count.

    Raises
    ------
    InputError
        If `label_counts` is empty, the samples cannot be split spatially, or an input is invalid.
    """
    specs, draws = get_methods(methods), validate_integer(2, 1000, draws, "DRAWS")
    counts = [validate_integer(4, MAX_SAMPLE_COUNT, n, "One of LABEL_COUNTS") for n in label_counts]
    if not counts:
        raise InputError("LABEL_COUNTS is empty; expected at least one number of labels.")
    read_job, fit_job = job.split(1, 20)
    with OutputTransaction(*inputs.sources) as outputs:
        table = stage_vector(outputs, output)
        report = stage_report(outputs, output_report, output_figures, title)
        samples = read_samples(inputs, read_job, specs.values(), seed)
        estimators = {
            name: create_fit_cache(samples, specs[name], {}, seed).estimator for name in specs
        }
        for name, method in specs.items():
            if method.learns_from_unlabeled and samples.examples.unlabeled is not None:
                estimators[name + learning_curves.REDUCED_UNLABELED_SUFFIX] = estimators[name]
        points = learning_curves.compute_learning_curves(
            estimators, samples.examples, counts, draws, seed, fit_job
        )
        max_label_count = points[-1].label_count
        if max_label_count < max(counts) - 1:
            job.log(f"Half of the blocks hold enough samples for {max_label_count:,} labels only.")
        for line in learning_curves.summarize_learning_curves(points):
            job.log(line)
        rows = [_to_row(point) for point in points]
        write_features(table, to_columns(rows), job.disable_progress())
        if report:
            from ...report.document import write_report
            from ...report.sections.learning_curves import build_learning_sections
            from ...report.sections.provenance import build_provenance_section

            sections = [
                *build_learning_sections(points),
                build_provenance_section(samples.metadata | {"Seed": seed}, {}, job.provenance),
            ]
            write_report(report, "Learning curves", samples.raw.layer.name, sections, job)
    return points


def _to_row(point: learning_curves.CurvePoint) -> dict[str, str | float]:
    estimates = {"auc": point.auc, "accuracy": point.accuracy, "difference": point.difference}
    return {
        "method": point.method,
        "labels": point.label_count,
        "draws": point.draw_count,
        **{
            prefix + name: value
            for name, estimate in estimates.items()
            for prefix, value in zip(("", "low_", "high_"), estimate, strict=True)
        },
        "least_auc": point.min_auc,
    }
