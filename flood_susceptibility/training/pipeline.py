"""The pipeline from clean samples to a validated model, shared by all training tools."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core import Job, format_value, validate_range
from ..estimators.base import BaseFloodClassifier
from ..estimators.folds import assign_folds
from ..estimators.linear.logistic import Coefficients
from ..estimators.registry import Method
from ..features.stack import FeatureReader
from ..io.sources import Source
from ..metrics.intervals import compute_auc_lower_bound, iter_block_resamples
from ..metrics.ranking import ScoreHistogram
from ..models.model import MEANINGS, Model
from ..models.predictors.ensemble import Ensemble
from ..models.skill import describe_lack_of_skill, describe_scores, has_no_skill
from .applicability import fit_applicability
from .dataset import TrainingDataset
from .extension import (
    calibrate_far_ground,
    make_half_splits,
    measure_extension_fraction,
    thin_halves,
    validate_extension,
)
from .fitting import FitCache, OutOfFoldPredictions, fit_calibrated
from .held_out import HeldOutPart, collect_gap_part, compute_part_scores, fit_uncertainty
from .samples import Samples


@dataclass(frozen=True)
class TrainingResult:
    model: Model
    samples: Samples
    estimator: BaseFloodClassifier  # fitted on all samples
    out_of_fold: OutOfFoldPredictions | None
    fit_cache: FitCache

    @property
    def auc(self) -> float | None:
        """The AUC of spatial cross-validation, or None if the model was not validated."""
        return self.model.scores.get("auc")

    @property
    def auc_extension(self) -> float | None:
        """The mean AUC from one half of the labeled ground to the other, if it could be scored."""
        return self.model.scores.get("auc_extension")

    @property
    def auc_extension_low(self) -> float | None:
        """The lower end of the 95% interval of the worst half's AUC."""
        return self.model.scores.get("auc_extension_low")


def create_fit_cache(
    samples: Samples, method: Method, options: Mapping[str, Any], seed: int
) -> FitCache:
    """Return an empty cache, or raise InputError if `samples` do not suit `method`."""
    dataset, layer = samples.examples, samples.raw.layer
    if method.local_fields and dataset.locations is None:
        raise layer.make_error(
            f"is a table without geometry, but {method.name} needs locations. Name its coordinate "
            "fields (X_FIELD and Y_FIELD, under Advanced)."
        )
    for count, limit, noun in (
        (len(dataset.labels), method.max_sample_count, "labeled samples"),
        (dataset.encoding.column_count, method.max_column_count, "features and categories"),
    ):
        if limit and count > limit:
            message = f"has {count:,} {noun}; the limit for {method.name} is {limit:,}."
            raise layer.make_error(message)
    return FitCache(method.create_estimator(options, seed), dataset)


def fit_model(
    samples: Samples,
    method: Method,
    cache: FitCache,
    folds: NDArray | None,
    seed: int,
    job: Job,
    stack: Source | FeatureReader | None = None,
) -> TrainingResult:
    """Fit, validate and calibrate. `stack` is the ground that the model will map, if known."""
    dataset, (fit_job, extension_job) = samples.examples, job.split(20, 1)
    masks = [] if folds is None else thin_halves(make_half_splits(samples), dataset.labels)
    estimator, predictor, calibration, out_of_fold = fit_calibrated(cache, folds, fit_job, masks)
    settings = {**estimator.get_params(), **estimator.choices_, "seed": seed}
    settings = {key: value for key, value in settings.items() if value is not None}
    job.log(f"{method.name}: {', '.join(f'{k} {format_value(v)}' for k, v in settings.items())}.")
    settings["flooded_samples"], settings["dry_samples"] = dataset.class_counts
    if coefficients := estimator.compute_coefficients(dataset.to_fit_data(job)):
        job.log(_format_coefficients(coefficients, dataset))
    scores, gaps, halves = {}, None, []
    if out_of_fold:
        gaps = collect_gap_part(cache, out_of_fold)
        halves = validate_extension(samples, cache, out_of_fold, extension_job)
        scores = _collect_scores(gaps, halves, seed, job)
        scores["auc"], scores["auc_low"] = _estimate_auc(out_of_fold.scores, dataset, seed, job)
        if stack and (fraction := measure_extension_fraction(samples, stack, job)) is not None:
            scores["extension_fraction"] = fraction
        settings["validation"] = f"{len(out_of_fold.estimators)} folds of {samples.grouping}"
        if has_no_skill(scores):
            job.warn(describe_lack_of_skill(scores))
        for line in describe_scores(scores, dataset.has_weights):
            job.log(line)
        job.log(f"Gaps are {settings['validation']}; extension is from one half to the other.")
    if isinstance(predictor, Ensemble):
        predictor = calibrate_far_ground(predictor, calibration, halves)
    job.log(f"What the values mean: {MEANINGS[samples.value_kind]}")
    if reduced := estimator.reduce_to_band(dataset.encoding):
        dataset, predictor = dataset.select_band(reduced[0]), reduced[1]
    model = Model(
        method.name,
        dataset.encoding,
        predictor,
        calibration,
        fit_applicability(predictor, dataset, folds, seed, job),
        samples.value_kind,
        samples.crs,
        settings,
        scores,
        fit_uncertainty(dataset, gaps, halves),
    )
    return TrainingResult(model, samples, estimator, out_of_fold, cache)


def _collect_scores(
    gaps: HeldOutPart, halves: list[HeldOutPart], seed: int, job: Job
) -> dict[str, float]:
    scores, half_scores = compute_part_scores(gaps), [compute_part_scores(part) for part in halves]
    if half_scores:
        for name in half_scores[0]:
            scores[f"{name}_extension"] = float(np.mean([half[name] for half in half_scores]))
        worst = halves[np.argmin([half["auc"] for half in half_scores])]
        scores["auc_extension_low"] = _estimate_auc(worst.log_odds, worst.test, seed, job)[1]
    return scores


def _estimate_auc(
    scores: NDArray, dataset: TrainingDataset, seed: int, job: Job
) -> tuple[float, float]:
    """Return the AUC and the lower end of its 95% interval."""
    labels, weights = dataset.labels, dataset.weights
    make_histogram = ScoreHistogram.make_weighted_factory(scores, labels)
    resamples = iter_block_resamples(labels, dataset.groups, seed, job.disable_progress())
    auc = make_histogram(weights).auc
    resampled_aucs = [make_histogram(weights * n).auc for n in resamples]
    return auc, compute_auc_lower_bound(auc, resampled_aucs, labels)


def _format_coefficients(coefficients: Coefficients, dataset: TrainingDataset) -> str:
    names, (intercept, *per_unit) = dataset.encoding.column_names, coefficients.per_unit[0]
    rows = zip(names, per_unit, coefficients.compute_odds_ratios(), strict=True)
    lines = [
        f"  {name}: {value:.5g} (odds ratio {ratio:.3g} per {step:,.12g})"
        for name, value, (step, ratio) in rows
    ]
    return "\n".join(["Coefficients per unit:", f"  intercept: {intercept:.5g}", *lines])


def validate_fold_count(count: int) -> int:
    return count and int(validate_range(2, 20, count, "FOLDS, unless 0,"))


def assign_spatial_folds(samples: Samples, count: int, seed: int, job: Job) -> NDArray | None:
    if count == 0:
        return None
    dataset = samples.examples
    if dataset.groups is None:
        name = samples.raw.layer.name
        job.warn(f'Not validated: "{name}" has neither locations nor a GROUP_FIELD.')
        return None
    folds = assign_folds(dataset.groups, dataset.labels, count, seed)
    if folds is None:
        job.warn(f"Not validated: one class lies within just one of the {samples.grouping}.")
    return folds
