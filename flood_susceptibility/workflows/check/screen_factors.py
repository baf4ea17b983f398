"""Describe each factor before modelling."""

import numpy as np

from ...core import SILENT, Job
from ...explanation.factor_screening import FactorStatistics, compute_factor_statistics
from ...io.gdal_errors import enable_gdal_exceptions
from ...io.output_transaction import OutputTransaction
from ...io.report_target import stage_report
from ...io.sources import PathLike
from ...io.vector.writer import stage_vector, to_columns, write_features
from ...training.inputs import TrainingInputs, read_samples


@enable_gdal_exceptions()
def screen_factors(
    inputs: TrainingInputs,
    output: PathLike,
    *,
    output_report: PathLike | None = None,
    title: str | None = None,
    output_figures: PathLike | None = None,
    job: Job = SILENT,
) -> list[FactorStatistics]:
    """Write each factor's VIF, strongest correlation, mutual information and frequency ratios.

    Parameters
    ----------
    inputs : TrainingInputs
        Labeled samples and the source of their features.
    output : PathLike
        Table with a row for each class of each factor: its categories, or fifths of the land.
    output_report : PathLike, optional
        HTML report.
    title : str, optional
        Title of the report.
    output_figures : PathLike, optional
        Directory for the report's figures, each as SVG and PNG (300 dpi), with its data as CSV.
    job : Job
        Progress, cancellation, logging and threads.

    Returns
    -------
    list of FactorStatistics
        One for each factor.
    """
    read_job, statistics_job, report_job = job.split(
        1, 1, 3 * bool(output_report or output_figures)
    )
    with OutputTransaction(*inputs.sources) as outputs:
        table = stage_vector(outputs, output)
        report = stage_report(outputs, output_report, output_figures, title)
        samples = read_samples(inputs, read_job)
        factors = compute_factor_statistics(samples.examples, statistics_job)
        rows = [row for factor in factors for row in _to_rows(factor, factors, samples.weighting)]
        write_features(table, to_columns(rows), job.disable_progress())
        if report:
            from ...report.sections.factors import write_factor_report

            write_factor_report(report, factors, samples, report_job)
    return factors


def _to_rows(
    factor: FactorStatistics, factors: list[FactorStatistics], weighting: str
) -> list[dict[str, object]]:
    classes, nearest = factor.classes, np.nan_to_num(np.abs(factor.correlations), nan=-1).argmax()
    correlation = factor.correlations[nearest]
    return [
        {
            "factor": factor.band.name,
            "class": name,
            "samples": classes.sample_counts[index],
            "area_share": classes.area_fractions[index],
            "flood_share": classes.flood_fractions[index],
            "frequency_ratio": classes.frequency_ratios[index],
            "mutual_information": classes.mutual_information,
            "vif": min(factor.vif, 1e9),  # not every format stores infinity
            "correlation": correlation,
            "correlated_with": "" if np.isnan(correlation) else factors[nearest].band.name,
            "weighting": weighting,
        }
        for index, name in enumerate(classes.names)
    ]
