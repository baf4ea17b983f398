"""Build the report of a trained model. Importing this loads Matplotlib."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import maximum_filter
from scipy.special import logit

from ...analysis.zones import Zone
from ...core import Job
from ...core.tiled_array import TiledArray
from ...estimators.linear.threshold import Threshold
from ...estimators.registry import THRESHOLD
from ...explanation.collinearity import compute_collinearity
from ...explanation.importance import compute_importances
from ...explanation.partial_dependence import compute_partial_dependence
from ...features.stack import FeatureReader, open_features
from ...io.palettes import APPLICABILITY_CLASSES, LABEL_CLASSES, ZONE_CLASSES
from ...io.raster.geotiff import CLASS_NODATA
from ...io.raster.reader import Raster
from ...io.report_target import ReportTarget
from ...io.sources import Source
from ...models.model import MEANINGS
from ...models.skill import format_title
from ...prediction import rows as prediction
from ...training.cross_validation import ResultsByMethod, cross_validate
from ...training.fitting import FitCache
from ...training.pipeline import TrainingResult
from ...training.splits import make_splits
from ...training.validation_names import REGIONS, SPATIAL, SPLIT
from ..client_text import simplify_warning
from ..document import Block, Bullets, Figure, Figures, Heading, Section, Table, write_report
from ..maps import MapRenderer, render_point_map
from . import explanation
from .performance import build_performance_section, summarize_performance
from .provenance import build_provenance_section
from .shap import build_shap_blocks

_GENERAL_LIMITATION = (
    "It shows ground like that which is known to flood. It knows nothing of dikes, drains, "
    "rainfall to come or depths, and does not replace a hydraulic study."
)
_SMALL_CLASS_SIZE = 100


class ZoneBlocks(NamedTuple):
    figures: Figures
    table: Table


def write_training_report(
    target: ReportTarget,
    training: TrainingResult,
    stack: Source | FeatureReader | None,
    job: Job,
    zone_blocks: ZoneBlocks | None = None,
) -> None:
    """Cross-validate the model's method and the threshold baseline, and write the report."""
    validation_job, baseline_job, report_job = job.split(20, 1, 10)
    dataset, seed, results = training.samples.examples, training.model.settings["seed"], {}
    if out_of_fold := training.out_of_fold:
        splits = make_splits((SPATIAL, REGIONS, SPLIT), dataset, out_of_fold.folds, 5, seed)
        method = training.model.method
        results[method] = cross_validate(training.fit_cache, splits, seed, validation_job)
        if THRESHOLD not in results:
            baseline = FitCache(Threshold(), dataset)
            results[THRESHOLD] = cross_validate(baseline, splits, seed, baseline_job)
    title = "Flood susceptibility"
    write_model_report(target, title, training, results, stack, report_job, zone_blocks)


def write_model_report(
    target: ReportTarget,
    title: str,
    training: TrainingResult,
    results: ResultsByMethod,
    stack: Source | FeatureReader | None,
    job: Job,
    zone_blocks: ZoneBlocks | None = None,
) -> None:
    map_job, explanation_job = job.split(1, 1)
    model, samples = training.model, training.samples
    maps, outside_fraction = _build_sample_map(training), None
    if stack is not None:
        maps, outside_fraction = _build_stack_maps(training, stack, map_job)
    features = ", ".join(
        f"{band.name} ({band.describe_derivation()})"
        if band.window_m or band.stream_area_km2
        else band.name
        for band in model.encoding.bands
    )
    settings = {
        "method": model.method,
        **model.settings,
        **model.scores,
        "class threshold": model.calibration.threshold,
        "features": features,
    }
    sections = [
        _build_summary(training, results, outside_fraction, zone_blocks and zone_blocks.table),
        Section("Map", maps),
        Section("Zones", [zone_blocks.figures] if zone_blocks else []),
        build_performance_section(results, samples.weighting, samples.grouping),
        Section("What the model depends on", _build_explanation(training, explanation_job)),
        build_provenance_section(
            samples.metadata | {"Warnings": " ".join(samples.raw.warnings)},
            settings,
            job.provenance,
        ),
    ]
    write_report(
        target, title, f'{model.method}, trained on "{samples.raw.layer.name}"', sections, job
    )


def build_zone_blocks(
    path: Path, zones: Sequence[Zone], training: TrainingResult, job: Job
) -> ZoneBlocks:
    with Raster(path) as raster:
        (values,), grid = raster.read_decimated([1], job.disable_progress())
    zone_ids = np.nan_to_num(values).astype(np.uint8)
    image = MapRenderer(grid).render_classes("zones", zone_ids, ZONE_CLASSES, 7.5)
    capture_heading = f"Share of {'the training' if training.auc is None else 'held-out'} floods"
    rows = [
        [z.name, z.range, f"{z.area_km2:,.1f}", f"{z.area_fraction:.1%}", f"{z.flood_capture:.0%}"]
        for z in reversed(zones)
    ]
    table = Table(["Zone", "Values", "Area (km²)", "Share of the map", capture_heading], rows)
    return ZoneBlocks(Figures([Figure(image, "Very low does not mean safe.")]), table)


def _build_summary(
    training: TrainingResult,
    results: ResultsByMethod,
    outside_fraction: float | None,
    zone_table: Table | None,
) -> Section:
    model, dataset = training.model, training.samples.examples
    baseline = results.get(THRESHOLD, []) if model.method != THRESHOLD else []
    weighting, threshold = training.samples.weighting, model.calibration.threshold
    findings = summarize_performance(
        results.get(model.method, []), baseline, weighting, threshold, model.scores
    )
    if len(results) > 2:
        names = sorted(results, key=lambda name: -results[name][0].scores["auc"])
        aucs = ", ".join(f"{name} {results[name][0].scores['auc']:.3f}" for name in names)
        findings.append(
            f"AUC under {results[model.method][0].validation}: {aucs}. The best of several looks "
            "a little better than it is."
        )
    limitations = [
        *filter(None, map(simplify_warning, training.samples.raw.warnings)),
        _GENERAL_LIMITATION,
    ]
    if outside_fraction is not None:
        warning = (
            f"About {outside_fraction:.0%} of the map is unlike the ground that the model learnt "
            "from. The scores do not hold there."
        )
        limitations.insert(0, warning)
    if min(counts := dataset.class_counts) < _SMALL_CLASS_SIZE:
        limitations.insert(0, "It rests on only {:,} flooded and {:,} dry samples.".format(*counts))
    blocks: list[Block] = [Heading("What the map means"), MEANINGS[model.value_kind]]
    blocks += [Heading("Land by zone"), zone_table] if zone_table else []
    blocks += [Heading("How good it is"), Bullets(findings)]
    blocks += [Heading("What limits it"), Bullets(limitations)]
    return Section("Summary", blocks)


def _build_sample_map(training: TrainingResult) -> list[Block]:
    locations = training.samples.examples.locations
    if locations is None or training.out_of_fold is None:
        return []
    scores = training.out_of_fold.scores + logit(training.estimator.fitted_prevalence_)
    values = training.model.calibration.to_probability(scores)
    image = render_point_map(locations, values, format_title(training.model))
    return [Figures([Figure(image, "Each sample's value, from a model that did not see it.")])]


def _build_stack_maps(
    training: TrainingResult, source: Source | FeatureReader, job: Job
) -> tuple[list[Block], float]:
    """Return the maps, and the fraction of cells outside the area of applicability."""
    model, raw = training.model, training.samples.raw
    with open_features(source) as stack:
        band_numbers = stack.match_bands(model.encoding.bands)
        dem_band_numbers = [stack.elevation_band_number] if stack.elevation_band_number else []
        bands, grid = stack.read_decimated(band_numbers + dem_band_numbers, job)
        voids = TiledArray(stack.grid.shape, False, job).replace_cells(
            stack.interpolated_cells, True
        )
        is_interpolated = stack.subsample_array(voids).ravel()
    values = prediction.build_feature_matrix(model, bands[: len(band_numbers)])
    probability = prediction.predict_probabilities(
        model, values, prediction.compute_cell_locations(model, grid, grid.full_window), job
    )
    threshold = model.applicability.threshold
    inside = prediction.compute_dissimilarities(model, values, is_interpolated, job) <= threshold
    applicable = np.where(np.isnan(probability), CLASS_NODATA, inside).reshape(grid.shape)
    evidence = np.full(grid.shape, CLASS_NODATA, np.uint8)
    if raw.points is not None:
        cells = grid.find_cells(raw.points[training.samples.rows], raw.crs)
        radius = max(grid.shape) // (400 if len(cells) > 1000 else 120)
        for label in (0, 1):
            evidence.flat[cells[(training.samples.examples.labels == label) & (cells >= 0)]] = label
        evidence = _dilate_labels(evidence, radius)
    renderer = MapRenderer(grid, bands[-1] if dem_band_numbers else None)
    main_map = renderer.render_values(probability.reshape(grid.shape), format_title(model))
    job.raise_if_cancelled()
    evidence_map = renderer.render_classes("samples", evidence, LABEL_CLASSES)
    applicability_map = renderer.render_classes("applicability", applicable, APPLICABILITY_CLASSES)
    insets = [
        Figure(evidence_map, "The samples that it learnt from."),
        Figure(applicability_map, "Where the scores hold."),
    ]
    main_figure = Figure(main_map, "At reduced resolution.")
    blocks: list[Block] = [Figures([main_figure]), Figures(insets, 2)]
    return blocks, float(1 - inside.sum() / max(np.isfinite(probability).sum(), 1))


def _dilate_labels(evidence: NDArray, radius: int) -> NDArray:
    """Dilate the labels. Floods win overlaps: shifted, they are 2, dry is 1 and CLASS_NODATA 0."""
    return maximum_filter(evidence + np.uint8(1), radius + 1) - np.uint8(1)


def _build_explanation(training: TrainingResult, job: Job) -> list[Block]:
    dataset = training.samples.examples
    seed = training.model.settings["seed"]
    importance_job, dependence_job = job.split(1, 1)
    collinearity, encoding, blocks = compute_collinearity(dataset), dataset.encoding, []
    if out_of_fold := training.out_of_fold:
        importances = compute_importances(out_of_fold, dataset, collinearity, seed, importance_job)
        curves = compute_partial_dependence(training, importances, seed, dependence_job)
        blocks += explanation.build_importance_blocks(importances, encoding)
        blocks += explanation.build_dependence_blocks(curves, encoding)
    blocks += build_shap_blocks(training, seed, job.disable_progress())
    if coefficients := training.estimator.compute_coefficients(dataset.to_fit_data(job)):
        blocks += explanation.build_coefficient_blocks(coefficients, encoding)
    return blocks + explanation.build_collinearity_blocks(collinearity, encoding)
