"""Score a susceptibility raster against flood evidence, block by block."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ...analysis.susceptibility_map import SusceptibilityMap
from ...core import SILENT, Job
from ...evidence.evidence import read_evidence
from ...evidence.inputs import FloodInputs
from ...evidence.labels import LABEL_BYTES_PER_CELL, NOT_STUDIED, Labels, build_labels
from ...evidence.marginal_area import MARGIN_BYTES_PER_CELL, prepare_marginal_area_finder
from ...evidence.options import MAIN_RIVERS
from ...features.river_inputs import RiverInputs
from ...io.dem.choices import AUTOMATIC
from ...io.dem.mosaic import mosaic_dem
from ...io.dem.reader import DemOptions
from ...io.gdal_errors import enable_gdal_exceptions
from ...io.grid import Window
from ...io.output_transaction import OutputTransaction
from ...io.palettes import OUTCOME_CLASSES
from ...io.raster.geotiff import CLASS_NODATA, create_geotiff
from ...io.report_target import ReportTarget, stage_report
from ...io.resource_limits import attach_workspace
from ...io.sources import PathLike, Source
from ...io.tables.labels import FLOOD
from ...metrics.classification import Reliability, classify_outcomes, compute_class_scores
from ...metrics.names import SCORE_NAMES
from ...metrics.streaming import Evaluation


@enable_gdal_exceptions()
def evaluate_map(
    susceptibility: Source,
    floods: FloodInputs,
    *,
    threshold: float | None = None,
    band: str | int | None = None,
    low_is_prone: bool = False,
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
    output: PathLike | None = None,
    output_report: PathLike | None = None,
    title: str | None = None,
    output_figures: PathLike | None = None,
    job: Job = SILENT,
) -> Evaluation:
    """Score `susceptibility` against `floods`, counting each studied cell with a value once.

    Parameters
    ----------
    susceptibility : Source
        Raster of probabilities, or of any index that ranks flood-prone cells.
    floods : FloodInputs
        Flood evidence and the options for reading it.
    threshold : float, optional
        Value from which a cell is flood-prone, in the unit of the raster. Default: the raster's
        THRESHOLD tag, else the best threshold for `floods`.
    band : str or int, optional
        Name or 1-based number of the band, if `susceptibility` has several.
    low_is_prone : bool
        Whether low values are flood-prone, as for a height above rivers.
    dem : Source, optional
        Elevation raster for flow routing, used if the coverage of `floods` is "Main rivers only".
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
    output : PathLike, optional
        GeoTIFF of outcomes: 1 hit, 2 miss, 3 false alarm, 4 correct rejection; nodata where not
        studied.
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
    Evaluation
        The scores by name, the threshold and its source, the score histogram and the reliability.
        Reliability and its scores require probabilities from 0 to 1.
    """
    river_inputs = RiverInputs(rivers, inflows, inflow_points, inflow_area_field)
    job = attach_workspace(job, output or output_report, memory_limit, work_directory, scheduler)
    label_job, routing_job, mask_job, histogram_job, classify_job, report_job = job.split(
        2, 3 * bool(dem), 1, 3, 3, 2 * bool(output_report or output_figures)
    )
    with (
        OutputTransaction(
            susceptibility, dem, *dem_tiles, *river_inputs.sources, *floods.sources
        ) as outputs,
        job.workspace,
        SusceptibilityMap(susceptibility, job, band, low_is_prone) as raster,
    ):
        path = outputs.stage_raster(output)
        report = stage_report(outputs, output_report, output_figures, title)
        main_rivers_only = floods.coverage == MAIN_RIVERS
        raster.reserve_workspace(
            LABEL_BYTES_PER_CELL + MARGIN_BYTES_PER_CELL * main_rivers_only, job
        )
        evidence, margin_finder = read_evidence(floods, raster.to_target(job), label_job), None
        if main_rivers_only:
            options, dem = DemOptions(z_unit, zero_means), dem and mosaic_dem(dem, dem_tiles, job)
            margin_finder = prepare_marginal_area_finder(
                raster, None, dem, options, river_inputs, routing_job
            )
        valid_mask = raster.read_valid_mask([raster.band_number], mask_job)
        raster.log_undeclared_nodata(job)
        labels = build_labels(evidence, valid_mask, job, margin_finder)
        del evidence, valid_mask
        histogram = raster.build_histogram(labels.classes, histogram_job)
        tags = raster.tags
        threshold_source = "as given"
        if threshold is None and "THRESHOLD" in tags:
            threshold, threshold_source = float(tags["THRESHOLD"]), "the map's own"
        elif threshold is None:
            threshold = raster.sign * histogram.best_threshold
            threshold_source = "the best for these floods, in hindsight"
        counts, reliability = _classify_raster(raster, labels, threshold, path, classify_job)
        scores = histogram.scores | compute_class_scores(*counts)
        scores |= reliability.scores if reliability else {}
        evaluation = Evaluation(scores, threshold, threshold_source, histogram, reliability)
        summary = ", ".join(f"{SCORE_NAMES[name]} {value:.4f}" for name, value in scores.items())
        job.log(f"Cell by cell, at the threshold {threshold:.4g} ({threshold_source}): {summary}.")
        warnings = _build_warnings(evaluation, tags.get("HELD_OUT_AUC"))
        for warning in warnings:
            job.warn(warning)
        if report:
            _write_report(report, raster, floods, labels, evaluation, warnings, report_job)
    return evaluation


def _compute_outcomes(values: NDArray, classes: NDArray, sign: int, threshold: float) -> NDArray:
    is_prone = sign * values >= np.float32(sign * threshold)
    outcomes = classify_outcomes(classes == FLOOD, is_prone)
    return np.where(classes == NOT_STUDIED, np.uint8(CLASS_NODATA), outcomes)


def _classify_raster(
    raster: SusceptibilityMap, labels: Labels, threshold: float, path: Path | None, job: Job
) -> tuple[NDArray, Reliability | None]:
    """Return the cell count of each outcome and the reliability; write outcomes to `path`."""

    def classify_window(window: Window) -> tuple[NDArray, NDArray, Reliability | None]:
        values = raster.read_window([raster.band_number], window)[0]
        classes = labels.classes[window]
        outcomes = _compute_outcomes(values, classes, raster.sign, threshold)
        is_studied = classes != NOT_STUDIED
        new_counts = np.array([np.count_nonzero(outcomes == code) for code in OUTCOME_CLASSES])
        values = values[is_studied]
        if raster.sign > 0 and values.min(initial=0) >= 0 and values.max(initial=1) <= 1:
            return outcomes, new_counts, Reliability.from_probabilities(values, classes[is_studied])
        return outcomes, new_counts, None

    windows, counts = raster.make_windows(), np.zeros(4)
    reliability: Reliability | None = Reliability(*np.zeros((4, 10)))
    with ExitStack() as cleanup:
        writer = None
        if path:
            writer = cleanup.enter_context(create_geotiff(path, raster.grid, job, np.uint8))
            writer.set_band_metadata("outcome", metadata={"THRESHOLD": repr(threshold)})
            writer.set_classes(OUTCOME_CLASSES)
        for window, (outcomes, new_counts, new_reliability) in zip(
            windows, job.stream_results(classify_window, windows), strict=True
        ):
            counts = counts + new_counts
            reliability = reliability and new_reliability and reliability + new_reliability
            if writer:
                writer.write_window(window, outcomes)
    return counts, reliability


def _build_warnings(evaluation: Evaluation, held_out_auc: str | None) -> list[str]:
    warnings = ["These scores are honest only if the map was made without these floods."]
    if held_out_auc:
        warnings[0] += f" Its own AUC on held-out ground was {held_out_auc}."
    if evaluation.scores["auc"] < 0.5:
        warnings.append("The AUC is below 0.5. If low values are flood-prone, set LOW_IS_PRONE.")
    return warnings


def _write_report(
    target: ReportTarget,
    raster: SusceptibilityMap,
    floods: FloodInputs,
    labels: Labels,
    evaluation: Evaluation,
    warnings: list[str],
    job: Job,
) -> None:
    from ...report.sections.evaluation import write_evaluation_report

    (values,), grid = raster.read_decimated([raster.band_number], job)
    classes = raster.subsample_array(labels.classes)
    outcomes = _compute_outcomes(values, classes, raster.sign, evaluation.threshold)
    metadata = {
        "Map": raster.layer.name,
        "Floods": floods.layer.name,
        "Reading": labels.description,
    }
    warnings = [*warnings, *labels.warnings]
    write_evaluation_report(target, evaluation, grid, values, outcomes, warnings, metadata, job)
