"""The end-to-end workflow: from a DEM and flood evidence to a probability raster."""

from collections.abc import Sequence
from dataclasses import replace

from ...analysis.susceptibility_map import SusceptibilityMap
from ...analysis.zone_choices import KNOWN_FLOOD_RULES, MINIMUM_HIGH
from ...analysis.zone_rules import ZoneRule
from ...analysis.zones import write_zones
from ...core import SILENT, InputError, Job, validate_choice
from ...estimators.registry import DEFAULT_FOLDS, DEFAULT_METHOD, get_method
from ...evidence.inputs import FloodInputs
from ...evidence.options import MAIN_RIVERS
from ...evidence.sampling.labeled import validate_sample_count
from ...evidence.sampling.unlabeled import draw_unlabeled
from ...features import catalog
from ...features.catalog import CLASSIC_SIX, EXTENDED
from ...features.factors import Factors
from ...features.river_inputs import RiverInputs
from ...features.stack import write_stack
from ...features.terrain_bands import get_feature_names
from ...io.dem.choices import AUTOMATIC
from ...io.dem.mosaic import mosaic_dem
from ...io.dem.reader import DemOptions
from ...io.gdal_errors import enable_gdal_exceptions
from ...io.output_transaction import GEOTIFF_SUFFIXES, OutputTransaction
from ...io.report_target import stage_report
from ...io.resource_limits import attach_workspace
from ...io.sources import PathLike, Source
from ...io.vector.writer import stage_vector
from ...models.model import RELATIVE
from ...models.model_file import MODEL_SUFFIX, save_model
from ...models.skill import describe_lack_of_skill, has_no_skill
from ...prediction.raster import PredictionPaths, write_prediction
from ...training import pipeline
from ...training.inputs import check_prevalence
from ...training.pipeline import TrainingResult
from ...training.preparation import FeatureInputs, build_features_and_labels, draw_raw_samples
from ...training.samples import clean_samples
from ...training.tributaries import fit_tributary_predictor


@enable_gdal_exceptions()
def map_susceptibility(
    dem: Source,
    floods: FloodInputs | Source,
    output: PathLike,
    *,
    method: str = DEFAULT_METHOD,
    rivers: Source | None = None,
    inflows: str | None = None,
    inflow_points: Source | None = None,
    inflow_area_field: str | None = None,
    factors: Factors | None = None,
    feature_set: str | None = None,
    z_unit: str = AUTOMATIC,
    zero_means: str = AUTOMATIC,
    dem_tiles: Sequence[Source] = (),
    memory_limit: float | None = None,
    work_directory: PathLike | None = None,
    scheduler: str | None = None,
    count: int | None = None,
    prevalence: float | None = None,
    folds: int = DEFAULT_FOLDS,
    known_floods: str = MINIMUM_HIGH,
    output_zones: PathLike | None = None,
    output_applicability: PathLike | None = None,
    output_uncertainty: PathLike | None = None,
    output_labels: PathLike | None = None,
    output_inflows: PathLike | None = None,
    output_stack: PathLike | None = None,
    output_model: PathLike | None = None,
    output_report: PathLike | None = None,
    title: str | None = None,
    output_figures: PathLike | None = None,
    seed: int = 0,
    job: Job = SILENT,
) -> TrainingResult:
    """Derive terrain features, sample, train and predict, as the individual workflows do.

    Parameters
    ----------
    dem : Source
        Elevation raster in any CRS. It needs no filling or reprojection.
    floods : FloodInputs or Source
        Flood evidence. A bare source is read with the default options.
    output : PathLike
        GeoTIFF on the grid of `dem`, from 0 to 1: the probability that a cell lies inside the
        reference flood extent, or a relative score if the prevalence is unknown.
    method : str
        Name of the method, such as "Ensemble", "Random forest" or "SVM".
    rivers : Source, optional
        Mapped river lines that flow routing must follow.
    inflows : str, optional
        "Automatic" detects and routes the rivers that enter the DEM; "None" does not. Default:
        "Automatic" for the "Extended" features, else "None".
    inflow_points : Source, optional
        Points where rivers enter the DEM. They are routed under either setting of `inflows`.
    inflow_area_field : str, optional
        Field of `inflow_points` with the upstream area in km². Default: estimated.
    factors : Factors, optional
        Features to add to the terrain features.
    feature_set : str, optional
        "Extended", "Multi-scale" or "Classic six". Default: "Classic six" if the coverage of
        `floods` is "Main rivers only", else "Extended".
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
    count : int, optional
        Number of samples, half flooded and half dry. Default: 60,000 for the ensemble, 30,000 for
        gradient boosting, else 10,000.
    prevalence : float, optional
        Flooded fraction of the studied area, from 0 to 1. Overrides that of the samples.
    folds : int
        Number of spatial cross-validation folds, from 2 to 20. 0 skips validation and the fitted
        calibration.
    known_floods : str
        "At least High" raises flooded cells to that zone in `output_zones`; "Model only" does not.
    output_zones : PathLike, optional
        GeoTIFF of zones from 1 (very low) to 5 (very high).
    output_applicability : PathLike, optional
        GeoTIFF. Band 1 is the dissimilarity index; band 2 is 1 inside the area of applicability,
        else 0.
    output_uncertainty : PathLike, optional
        GeoTIFF with the bands lower and upper: a 90% interval for each cell's value.
    output_labels : PathLike, optional
        GeoTIFF of the flood evidence as read: 1 flooded, 0 dry, nodata not studied.
    output_inflows : PathLike, optional
        Points where rivers enter the DEM, with area_km2, estimated and routed (1 or 0).
    output_stack : PathLike, optional
        GeoTIFF of the features, with which `output_model` can score other layers.
    output_model : PathLike, optional
        Model file (.floodmodel).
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
    TrainingResult
        The model, its samples and its scores `auc`, `auc_extension` and
        `auc_extension_low` (None where not validated).

    Raises
    ------
    InputError
        If an input is invalid, or if `output_zones` is requested and the model shows no skill. In
        the latter case the other outputs are written first.
    """
    floods = floods if isinstance(floods, FloodInputs) else FloodInputs(floods)
    spec, factors = get_method(method), factors or Factors()
    count = validate_sample_count(
        spec.default_sample_count if count is None else count, spec.max_sample_count
    )
    folds = pipeline.validate_fold_count(folds)
    check_prevalence(prevalence)
    known_floods = validate_choice(KNOWN_FLOOD_RULES, known_floods, "KNOWN_FLOODS")
    # With main-river labels, multi-scale features would learn that only large rivers flood.
    feature_set = feature_set or (CLASSIC_SIX if floods.coverage == MAIN_RIVERS else EXTENDED)
    river_inputs = RiverInputs(rivers, inflows, inflow_points, inflow_area_field)
    dem_options = DemOptions(z_unit, zero_means)
    band_names = get_feature_names(feature_set)
    river_inputs = river_inputs.resolve_inflows(catalog.has_extended_band(band_names))
    job = attach_workspace(job, output, memory_limit, work_directory, scheduler)
    has_report = bool(output_report or output_figures)
    (
        prepare_job,
        stack_job,
        sample_job,
        unlabeled_job,
        fit_job,
        predict_job,
        zone_job,
        report_job,
    ) = job.split(
        6, 8 * bool(output_stack), 5, spec.uses_unlabeled, 4, 8, bool(output_zones), 5 * has_report
    )
    sources = dem, *dem_tiles, *river_inputs.sources, *floods.sources, *factors.sources
    with OutputTransaction(*sources) as outputs, job.workspace:
        path = outputs.stage_file(output, *GEOTIFF_SUFFIXES)
        inflow_output = None if output_inflows is None else stage_vector(outputs, output_inflows)
        stack_path, uncertainty_path, zones_path, applicability_path, labels_path = map(
            outputs.stage_raster,
            (output_stack, output_uncertainty, output_zones, output_applicability, output_labels),
        )
        model_path = outputs.stage_file(output_model, MODEL_SUFFIX)
        report = stage_report(outputs, output_report, output_figures, title)
        dem = mosaic_dem(dem, dem_tiles, job)
        band_counts = {path: 1.3, uncertainty_path: 2.6, applicability_path: 1.4}  # with overviews
        inputs = FeatureInputs(
            dem, dem_options, river_inputs, band_names, factors, stack_path, band_counts
        )
        stack, prepared = build_features_and_labels(
            inputs, floods, spec, inflow_output, prepare_job
        )
        labels, marginal_labels = prepared.labels, prepared.marginal_labels
        if stack_path:
            write_stack(stack_path, stack, stack_job)
        raw = draw_raw_samples(
            stack, labels, floods, count, seed, sample_job, spec.min_background_count
        )
        raw = replace(raw, metadata={"DEM": f'"{dem.name}"', **raw.metadata})
        if spec.uses_unlabeled:
            raw = replace(raw, unlabeled=list(draw_unlabeled(stack, seed, unlabeled_job)[1].T))
        samples = clean_samples(raw, prevalence, None, job)
        if marginal_labels:
            samples = replace(samples, value_kind=RELATIVE)
        fit_cache = pipeline.create_fit_cache(samples, spec, {}, seed)
        fold_ids = pipeline.assign_spatial_folds(samples, folds, seed, job)
        result = pipeline.fit_model(samples, spec, fit_cache, fold_ids, seed, fit_job, stack)
        if marginal_labels:
            quiet_job = replace(job.disable_progress(), log=SILENT.log)
            raw = draw_raw_samples(stack, marginal_labels, floods, count, seed, quiet_job)
            predictor = fit_tributary_predictor(raw, result.model.encoding, seed, quiet_job)
            result = replace(result, model=replace(result.model, tributary_predictor=predictor))
        paths = PredictionPaths(path, None, applicability_path, uncertainty_path)
        write_prediction(result.model, stack, paths, predict_job)
        zones, zone_error = [], _describe_zone_error(result, folds)
        if zones_path and not zone_error:
            with SusceptibilityMap(path, job) as source:
                label_classes = labels.classes if result.auc is None else None
                min_high_mask = prepared.known_floods if known_floods == MINIMUM_HIGH else None
                rule = ZoneRule()
                zones = write_zones(
                    source, zones_path, rule, zone_job, label_classes, min_high_mask
                )
        if labels_path:
            labels.write_raster(labels_path, stack.grid, job.disable_progress())
        if model_path:
            save_model(result.model, model_path)
        if report:
            from ...report.sections.training import build_zone_blocks, write_training_report

            blocks = (
                build_zone_blocks(zones_path, zones, result, job) if zones_path and zones else None
            )
            write_training_report(report, result, stack, report_job, blocks)
    if output_zones and zone_error:
        raise InputError(
            f"{zone_error} Hazard zones would mislead, so OUTPUT_ZONES was not written; the "
            "other outputs were. Give more or better flood evidence."
        )
    return result


def _describe_zone_error(result: TrainingResult, requested_fold_count: int) -> str | None:
    if has_no_skill(result.model.scores):
        return describe_lack_of_skill(result.model.scores)
    if requested_fold_count and result.auc is None:
        return "The model shows no skill, because its samples are too few or too close to test it."
    return None
