"""Cross-validate an estimator, with confidence intervals for all scores."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..core import Job
from ..metrics.classification import Reliability, classify_outcomes, compute_class_scores
from ..metrics.intervals import compute_auc_lower_bound, iter_block_resamples
from ..metrics.ranking import ScoreHistogram
from ..models.calibration import Calibration
from .dataset import TrainingDataset
from .fitting import FitCache, compute_balanced_scores
from .splits import CrossValidationSplit


@dataclass(frozen=True)
class CrossValidationResult:
    validation: str
    scores: dict[str, float]
    intervals: dict[str, tuple[float, float]]  # 95%
    fold_aucs: list[float]
    threshold: float  # mean over the folds
    fit_seconds: float  # median duration of one fit
    histogram: ScoreHistogram
    reliability: Reliability


ResultsByMethod = dict[str, list[CrossValidationResult]]


def cross_validate(
    cache: FitCache, splits: Sequence[CrossValidationSplit], seed: int, job: Job
) -> list[CrossValidationResult]:
    steps = job.split(*(split.test_count for split in splits))
    split_jobs = zip(splits, steps, strict=True)
    return [_score_split(cache, split, seed, step) for split, step in split_jobs]


def _score_split(
    cache: FitCache, split: CrossValidationSplit, seed: int, job: Job
) -> CrossValidationResult:
    """Score each test fold with an estimator, calibration and threshold fitted without it."""
    dataset, folds, labels = cache.dataset, split.folds, cache.dataset.labels
    tests = [folds == fold for fold in range(split.test_count)]
    inner_masks = [_select_calibration_folds(labels, folds, fold) for fold in range(len(tests))]
    nested = [
        ~(test | mask) for test, masks in zip(tests, inner_masks, strict=True) for mask in masks
    ]
    fit_job, score_job = job.split(9, 1)
    estimators = cache.fit_subsets([*(~test for test in tests), *nested], fit_job)
    scores, probability, threshold = np.zeros((3, len(folds)), np.float32)
    for estimator, test, masks in zip(estimators[: len(tests)], tests, inner_masks, strict=True):
        job.raise_if_cancelled()
        calibration = _fit_nested_calibration(test, masks, cache, job)
        scores[test] = compute_balanced_scores(estimator, dataset.select_rows(test), job)
        probability[test] = calibration.to_probability(scores[test])
        threshold[test] = calibration.threshold
    scored = folds < split.test_count
    subset = dataset.select_rows(scored)
    scorer = _Scorer(subset, scores[scored], probability[scored], threshold[scored])
    return CrossValidationResult(
        split.name,
        scorer.compute_scores(subset.weights),
        scorer.compute_intervals(seed, score_job),
        [
            ScoreHistogram.from_scores(scores[test], labels[test], dataset.weights[test]).auc
            for test in tests
            if np.ptp(labels[test])
        ],
        float(threshold[scored].mean()),
        float(np.median([estimator.seconds_ for estimator in estimators[: len(tests)]])),
        scorer.make_histogram(subset.weights),
        Reliability.from_probabilities(probability[scored], subset.labels, subset.weights),
    )


def _fit_nested_calibration(
    test: NDArray, inner_masks: list[NDArray], cache: FitCache, job: Job
) -> Calibration:
    dataset = cache.dataset
    if not inner_masks:
        return cache.calibrate_scores(None, dataset.select_rows(~test))
    estimators = cache.fit_subsets([~(test | mask) for mask in inner_masks], job)
    scores = [
        compute_balanced_scores(estimator, dataset.select_rows(mask), job)
        for estimator, mask in zip(estimators, inner_masks, strict=True)
    ]
    subset = dataset.select_rows(np.concatenate([np.flatnonzero(mask) for mask in inner_masks]))
    return cache.calibrate_scores(np.concatenate(scores), subset)


def _select_calibration_folds(labels: NDArray, folds: NDArray, test_fold: int) -> list[NDArray]:
    """Return the masks of the usable folds adjacent to `test_fold`.

    Two adjacent folds calibrate each other with one shared fit, which excludes both.
    """
    count = int(folds.max()) + 1
    adjacent_folds = sorted({(test_fold + 1) % count, (test_fold - 1) % count})
    adjacent = [folds == fold for fold in adjacent_folds]
    usable = [mask for mask in adjacent if len(set(labels[~mask & (folds != test_fold)])) == 2]
    return usable if usable and np.ptp(labels[np.any(usable, axis=0)]) else []


class _Scorer:
    """Score the same predictions under many weightings, sorting them only once."""

    def __init__(
        self, dataset: TrainingDataset, scores: NDArray, probability: NDArray, threshold: NDArray
    ) -> None:
        self.dataset, self._probability = dataset, probability
        self.make_histogram = ScoreHistogram.make_weighted_factory(scores, dataset.labels)
        self._outcomes = classify_outcomes(dataset.labels, probability >= threshold)

    def compute_scores(self, weights: NDArray) -> dict[str, float]:
        labels = self.dataset.labels
        reliability = Reliability.from_probabilities(self._probability, labels, weights)
        class_scores = compute_class_scores(*np.bincount(self._outcomes, weights, 5)[1:])
        return self.make_histogram(weights).scores | class_scores | reliability.scores

    def compute_intervals(self, seed: int, job: Job) -> dict[str, tuple[float, float]]:
        """Return 95% intervals from a block bootstrap, as samples in a block are correlated."""
        labels, weights, groups = self.dataset.labels, self.dataset.weights, self.dataset.groups
        resamples = iter_block_resamples(labels, groups, seed, job)
        resampled = [self.compute_scores(weights * counts) for counts in resamples]
        intervals = {
            name: tuple(np.percentile([scores[name] for scores in resampled], [2.5, 97.5]).tolist())
            for name in resampled[0]
        }
        aucs = [scores["auc"] for scores in resampled]
        lower_bound = compute_auc_lower_bound(self.make_histogram(weights).auc, aucs, labels)
        return intervals | {"auc": (lower_bound, intervals["auc"][1])}
