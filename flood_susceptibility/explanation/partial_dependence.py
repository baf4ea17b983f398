"""The mean prediction as one feature varies."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import logit

from ..core import Job
from ..metrics.ranking import ScoreHistogram
from ..models.band import Band
from ..models.calibration import Calibration
from ..training.dataset import TrainingDataset
from ..training.fitting import OutOfFoldPredictions
from ..training.pipeline import TrainingResult
from .importance import Importance, draw_subsample

_SUBSAMPLE_SIZE, _MAX_CURVE_COUNT, _GRID_SIZE = 400, 12, 21


@dataclass(frozen=True)
class PartialDependence:
    """The mean probability if every sample had each of these values (partial dependence)."""

    band: Band
    values: NDArray  # for a categorical band, its categories' indices
    probability: NDArray


def compute_partial_dependence(
    result: TrainingResult, importances: list[Importance], seed: int, job: Job
) -> list[PartialDependence]:
    """Return curves for the bands with the highest importance, discounted by rank in a group."""
    out_of_fold, dataset = result.out_of_fold, result.samples.examples
    if out_of_fold is None:
        return []
    rows = draw_subsample(dataset, _SUBSAMPLE_SIZE, np.random.default_rng(seed))

    def compute_separation(band: int) -> float:
        values = dataset.values[:, band]
        return abs(ScoreHistogram.from_scores(values, dataset.labels, dataset.weights).auc - 0.5)

    priorities: dict[int, float] = {}
    for group in importances:
        bands = sorted(group.bands, key=compute_separation, reverse=True)
        priorities |= {band: group.auc_loss / rank**2 for rank, band in enumerate(bands, start=1)}
    calibration, shift = result.model.calibration, logit(result.estimator.fitted_prevalence_)
    return job.map_items(
        lambda band: _compute_curve(band, dataset, rows, out_of_fold, calibration, shift, job),
        sorted(priorities, key=priorities.__getitem__, reverse=True)[:_MAX_CURVE_COUNT],
    )


def _compute_curve(
    index: int,
    dataset: TrainingDataset,
    rows: NDArray,
    out_of_fold: OutOfFoldPredictions,
    calibration: Calibration,
    shift: float,
    job: Job,
) -> PartialDependence:
    band, column = dataset.encoding.bands[index], dataset.values[:, index]
    quantiles = np.linspace(0.02, 0.98, _GRID_SIZE)
    values = np.unique(column if band.categorical else np.quantile(column, quantiles))
    total = np.zeros(len(values))
    for fold, estimator in enumerate(out_of_fold.estimators):
        if len(fold_rows := rows[out_of_fold.folds[rows] == fold]):
            subsample = dataset.select_rows(fold_rows)
            is_band = np.arange(dataset.values.shape[1]) == index
            variants = [np.where(is_band, np.float32(value), subsample.values) for value in values]
            scores = subsample.score_modified_values(estimator.predictor_, variants, job)
            balanced = scores - logit(estimator.fitted_prevalence_)
            total += calibration.to_probability(balanced + shift) @ subsample.weights
    return PartialDependence(band, values, total / dataset.weights[rows].sum())
