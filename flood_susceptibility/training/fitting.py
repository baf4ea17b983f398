"""Fit an estimator on all rows, and on folds for scoring and calibration."""

import threading
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import logit
from sklearn.base import clone

from ..core import Job
from ..estimators.base import BaseFloodClassifier
from ..models.calibration import Calibration
from ..models.model import Predictor
from ..models.predictors.local_ensemble import LocalEnsemble
from .calibration import fit_calibration, make_fixed_calibration
from .dataset import TrainingDataset


def compute_balanced_scores(
    estimator: BaseFloodClassifier, dataset: TrainingDataset, job: Job
) -> NDArray:
    """Return log-odds at a prevalence of 0.5, which are comparable between folds."""
    scores = estimator.predictor_.score(dataset.design_matrix, dataset.locations, job)
    return scores - np.float32(logit(estimator.fitted_prevalence_))


def thin_mask(mask: NDArray, labels: NDArray, max_count: int | None) -> NDArray:
    """Return `mask` with at most `max_count` rows, taken evenly from the larger classes."""
    if max_count is None or np.count_nonzero(mask) <= max_count:
        return mask
    thinned = np.zeros(len(mask), bool)
    for rows in (np.flatnonzero(mask & (labels == label)) for label in (0, 1)):
        thinned[rows[np.linspace(0, len(rows) - 1, max_count // 2).astype(int)]] = True
    return thinned


class FitCache:
    """Caches clones of an estimator by the subset of rows that they were fitted on."""

    def __init__(self, estimator: BaseFloodClassifier, dataset: TrainingDataset) -> None:
        self.estimator, self.dataset = estimator, dataset
        self._fitted: dict[bytes, BaseFloodClassifier] = {}

    def fit_subsets(self, masks: Sequence[NDArray], job: Job) -> list[BaseFloodClassifier]:
        """Return a fitted estimator for each row mask."""
        keys = [np.packbits(mask).tobytes() for mask in masks]
        masks_by_key = dict(zip(keys, masks, strict=True))
        missing = {key: mask for key, mask in masks_by_key.items() if key not in self._fitted}
        estimators = self._fit_clones(list(missing.values()), job)
        self._fitted.update(zip(missing, estimators, strict=True))
        return [self._fitted[key] for key in keys]

    def _fit_clones(self, masks: list[NDArray], job: Job) -> list[BaseFloodClassifier]:
        """Fit in parallel if the estimator supports it, dividing the threads among the fits."""
        progress, lock = [0.0] * len(masks), threading.Lock()
        worker_count = min(job.threads, len(masks)) if self.estimator.supports_parallel_fits else 1

        def fit_clone(index: int) -> BaseFloodClassifier:
            def report_progress(fraction: float) -> None:
                with lock:
                    progress[index] = fraction
                    job.on_progress(sum(progress) / len(progress))

            thread_count = -(-job.threads // worker_count)
            fit_job = replace(job, threads=thread_count, on_progress=report_progress)
            mask, dataset = masks[index], self.dataset
            if not mask.all():
                mask = thin_mask(mask, dataset.labels, self.estimator.max_validation_row_count)
            data = dataset.select_rows(mask).to_fit_data(fit_job)
            data = replace(data, full_class_size=min(dataset.class_counts))
            fitted = clone(self.estimator).fit_data(data)
            report_progress(1.0)
            return fitted

        with warnings.catch_warnings():  # on threads, scikit-learn leaks its warning filters
            pool_job = replace(job.disable_progress(), threads=worker_count)
            return pool_job.map_items(fit_clone, range(len(masks)))

    def calibrate_scores(self, scores: NDArray | None, dataset: TrainingDataset) -> Calibration:
        """Fit a calibration to balanced out-of-fold `scores`; a fixed one if they are None."""
        calibration = (
            make_fixed_calibration(dataset) if scores is None else fit_calibration(scores, dataset)
        )
        if self.estimator.has_fixed_threshold:
            return replace(calibration, threshold=float(calibration.to_probability(np.zeros(1))[0]))
        return calibration


@dataclass(frozen=True)
class OutOfFoldPredictions:
    """Each row's fold, the estimator fitted without each fold, and its balanced scores."""

    folds: NDArray
    estimators: list[BaseFloodClassifier]
    scores: NDArray


def fit_calibrated(
    cache: FitCache, folds: NDArray | None, job: Job, extra_masks: Sequence[NDArray] = ()
) -> tuple[BaseFloodClassifier, Predictor, Calibration, OutOfFoldPredictions | None]:
    """Fit on all rows and on each fold. The calibration applies to the predictor's raw scores.

    Without `folds` there are no out-of-fold predictions, and the calibration is fixed. Fits on
    `extra_masks` join the same batch, which keeps all threads busy, and stay in `cache`.
    """
    dataset = cache.dataset
    test_masks = [] if folds is None else [folds == fold for fold in range(folds.max() + 1)]
    train_masks = [np.ones(len(dataset.labels), bool), *(~mask for mask in test_masks)]
    estimators = cache.fit_subsets([*train_masks, *extra_masks], job)[: len(train_masks)]

    def calibrate_estimator(
        final: BaseFloodClassifier, *fold_estimators: BaseFloodClassifier
    ) -> tuple[Calibration, NDArray]:
        scores = np.empty(len(dataset.labels), np.float32)
        for estimator, mask in zip(fold_estimators, test_masks, strict=True):
            job.raise_if_cancelled()
            scores[mask] = compute_balanced_scores(estimator, dataset.select_rows(mask), job)
        balanced = cache.calibrate_scores(scores if test_masks else None, dataset)
        intercept = balanced.intercept - balanced.slope * float(logit(final.fitted_prevalence_))
        return replace(balanced, intercept=intercept), scores

    predictor, (calibration, scores) = estimators[0].predictor_, calibrate_estimator(*estimators)
    if isinstance(predictor, LocalEnsemble):
        # Far from all samples, the probabilities must equal those of the global model alone.
        fallback, _ = calibrate_estimator(*(estimator.global_ for estimator in estimators))
        shift = (fallback.intercept - calibration.intercept) / calibration.slope
        slope = fallback.slope / calibration.slope
        predictor = replace(predictor, global_slope=slope, global_shift=shift)
    out_of_fold = None if folds is None else OutOfFoldPredictions(folds, estimators[1:], scores)
    return estimators[0], predictor, calibration, out_of_fold
