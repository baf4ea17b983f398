"""Compute learning curves: AUC and accuracy against the number of labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.stats import t as student_t
from sklearn.base import clone

from ..core import InputError, Job
from ..estimators.base import BaseFloodClassifier
from ..estimators.folds import assign_folds
from ..metrics.ranking import ScoreHistogram
from .dataset import TrainingDataset
from .fitting import compute_balanced_scores

REDUCED_UNLABELED_SUFFIX = ", a quarter of the unlabeled"
_MAX_TEST_SIZE = 2000  # samples per class
_MIN_AUC_GAIN = 0.005  # a smaller gain is reported as negligible
Estimate = tuple[float, float, float]  # a mean and its 95% interval


@dataclass(frozen=True)
class CurvePoint:
    method: str
    label_count: int
    draw_count: int
    auc: Estimate
    min_auc: float
    accuracy: Estimate  # balanced, at a score of 0
    difference: Estimate  # in AUC from the first method, on the same draws
    gain: Estimate | None  # in AUC from the next smaller number of labels


def compute_learning_curves(
    estimators: Mapping[str, BaseFloodClassifier],
    dataset: TrainingDataset,
    sizes: Sequence[int],
    draws: int,
    seed: int,
    job: Job,
) -> list[CurvePoint]:
    """Return a curve point for each size and estimator, averaged over `draws` random splits.

    An estimator whose name ends in REDUCED_UNLABELED_SUFFIX gets a quarter of the unlabeled rows.
    """
    splits = [_split_dataset(dataset, np.random.default_rng([seed, draw])) for draw in range(draws)]
    max_size = 2 * min(len(pool) for pools, _ in splits for pool in pools)
    sizes = sorted({min(size // 2 * 2, max_size) for size in sizes})
    if sizes[0] < 2:
        raise InputError("Too few samples: each half of the blocks needs both classes.")
    unlabeled = dataset.unlabeled
    if unlabeled is not None:
        unlabeled = np.random.default_rng(seed).permutation(unlabeled)[: len(unlabeled) // 4]

    def run_trial(index: tuple[int, ...]) -> tuple[float, float]:
        size, (pools, test) = sizes[index[0]], splits[index[2]]
        name, estimator = methods[index[1]]
        subset = dataset.select_rows(np.concatenate([pool[: size // 2] for pool in pools]))
        if name.endswith(REDUCED_UNLABELED_SUFFIX):
            subset = replace(subset, unlabeled=unlabeled)
        fitted = clone(estimator).fit_data(subset.to_fit_data(job.make_serial()))
        scores = compute_balanced_scores(fitted, test, job)
        correct_weights = np.bincount(test.labels, test.weights * ((scores > 0) == test.labels))
        accuracy = np.mean(correct_weights / np.bincount(test.labels, test.weights))
        return ScoreHistogram.from_scores(scores, test.labels, test.weights).auc, float(accuracy)

    methods = list(estimators.items())
    shape = len(sizes), len(methods), draws
    trial_scores = job.map_items(run_trial, list(np.ndindex(shape)))
    auc, accuracy = np.transpose(trial_scores).reshape(2, *shape)
    return [
        CurvePoint(
            methods[method][0],
            sizes[size],
            draws,
            _estimate_mean(auc[size, method]),
            float(auc[size, method].min()),
            _estimate_mean(accuracy[size, method]),
            _estimate_mean(auc[size, method] - auc[size, 0], -1.0),
            _estimate_mean(auc[size, method] - auc[size - 1, method], -1.0) if size else None,
        )
        for size, method in np.ndindex(shape[:2])
    ]


def summarize_learning_curves(points: list[CurvePoint]) -> list[str]:
    max_size = points[-1].label_count
    reduced_points = [point for point in points if point.method.endswith(REDUCED_UNLABELED_SUFFIX)]
    candidates = [p for p in points if p.label_count == max_size and p not in reduced_points]
    best = max(candidates, key=lambda point: point.auc[0])
    lines = [f"With {max_size:,} labels, {best.method} does best: an AUC of {best.auc[0]:.3f}."]
    if best.gain is not None:
        mean, lower, upper = best.gain
        conclusion = "would probably help"
        if lower <= 0 or mean < _MIN_AUC_GAIN:
            conclusion = "would add little" if upper < 2 * _MIN_AUC_GAIN else "may or may not help"
        lines.append(
            f"More labels {conclusion}: the last step up in labels changed its AUC by {mean:+.3f} "
            f"({lower:+.3f} to {upper:+.3f})."
        )
    if reduced_aucs := {point.label_count: point.auc[0] for point in reduced_points}:
        name = reduced_points[0].method
        full_points = [p for p in points if p.method + REDUCED_UNLABELED_SUFFIX == name]
        gains = [point.auc[0] - reduced_aucs[point.label_count] for point in full_points]
        mean = sum(gains) / len(gains)
        conclusion = "would probably help" if mean >= _MIN_AUC_GAIN else "would add little"
        lines.append(
            f"More unlabeled points {conclusion}: going from a quarter of them to all changed the "
            f"AUC by {mean:+.3f} on average."
        )
    return lines


def _split_dataset(
    dataset: TrainingDataset, generator: np.random.Generator
) -> tuple[list[NDArray], TrainingDataset]:
    """Halve the groups; return each class's shuffled training rows, and the test dataset."""
    halves = None
    if dataset.groups is not None:
        halves = assign_folds(dataset.groups, dataset.labels, 2, int(generator.integers(1 << 30)))
    if halves is None:
        raise InputError(
            "A learning curve needs separate ground to test on: samples with locations or a "
            "GROUP_FIELD, and each class in at least two blocks or groups."
        )
    is_test = halves == generator.integers(2)
    class_masks = [dataset.labels == label for label in (0, 1)]
    pools = [generator.permutation(np.flatnonzero(~is_test & mask)) for mask in class_masks]
    test_rows = [generator.permutation(np.flatnonzero(is_test & mask)) for mask in class_masks]
    return pools, dataset.select_rows(np.concatenate([rows[:_MAX_TEST_SIZE] for rows in test_rows]))


def _estimate_mean(values: NDArray, minimum: float = 0.0) -> Estimate:
    mean = float(values.mean())
    margin = float(student_t.ppf(0.975, len(values) - 1) * values.std(ddof=1) / len(values) ** 0.5)
    return mean, max(mean - margin, minimum), min(mean + margin, 1.0)
