"""Scores and error deviations from predictions on held-out ground."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree
from scipy.special import expit

from ..estimators.folds import factorize_rows
from ..estimators.label_distance import fit_label_distance
from ..metrics.classification import Reliability, classify_outcomes, compute_class_scores
from ..metrics.ranking import ScoreHistogram
from ..models.calibration import Calibration
from ..models.uncertainty import Uncertainty
from .dataset import TrainingDataset
from .fitting import FitCache, OutOfFoldPredictions, thin_mask

_NEIGHBOUR_COUNT, _MAX_BASELINE_ROW_COUNT = 3, 10_000
_MAX_OFFSET, _MIN_DEVIATION = 4.0, 0.1  # in log-odds
_MIN_CLASS_SIZE_FOR_DEVIATION = 100


@dataclass(frozen=True)
class HeldOutPart:
    test: TrainingDataset
    log_odds: NDArray  # calibrated without `test`
    location_scores: NDArray | None  # of the location-only baseline


def make_held_out_part(
    train: TrainingDataset, test: TrainingDataset, scores: NDArray, calibration: Calibration
) -> HeldOutPart:
    return HeldOutPart(test, calibration.to_log_odds(scores), score_by_location(train, test))


def score_by_location(train: TrainingDataset, test: TrainingDataset) -> NDArray | None:
    """Return how much nearer each test row is to flooded than to dry training rows, from 0 to 1."""
    all_rows = np.ones(len(train.labels), bool)
    train = train.select_rows(thin_mask(all_rows, train.labels, _MAX_BASELINE_ROW_COUNT))
    if train.locations is None:
        return None
    neighbours = range(1, min(_NEIGHBOUR_COUNT, *train.class_counts) + 1)
    trees = (
        KDTree(train.locations[train.labels == label], balanced_tree=False) for label in (0, 1)
    )
    to_dry, to_flood = (tree.query(test.locations, neighbours)[0].mean(axis=1) for tree in trees)
    return to_dry / (to_dry + to_flood + 1e-9)


def collect_gap_part(cache: FitCache, out_of_fold: OutOfFoldPredictions) -> HeldOutPart:
    """Pool the folds, each calibrated on the others."""
    dataset, folds, scores = cache.dataset, out_of_fold.folds, out_of_fold.scores
    log_odds, location_scores = np.empty((2, len(folds)))
    for is_test in (folds == fold for fold in np.unique(folds)):
        train, test = dataset.select_rows(~is_test), dataset.select_rows(is_test)
        calibration = cache.calibrate_scores(scores[~is_test], train)
        part = make_held_out_part(train, test, scores[is_test], calibration)
        log_odds[is_test], location_scores[is_test] = part.log_odds, part.location_scores
    return HeldOutPart(dataset, log_odds, None if dataset.locations is None else location_scores)


def compute_part_scores(part: HeldOutPart) -> dict[str, float]:
    """Return the AUC, the CSI at a probability of 0.5, the Brier skill and the baseline's AUC."""
    labels, weights, probability = part.test.labels, part.test.weights, expit(part.log_odds)
    outcome_weights = np.bincount(classify_outcomes(labels, probability >= 0.5), weights, 5)
    reliability = Reliability.from_probabilities(probability, labels, weights)
    scores = {
        "auc": ScoreHistogram.from_scores(part.log_odds, labels, weights).auc,
        "csi": compute_class_scores(*outcome_weights[1:])["csi"],
        "brier_skill": reliability.scores["brier_skill"],
    }
    if part.location_scores is not None:
        baseline = ScoreHistogram.from_scores(part.location_scores, labels, weights)
        scores["location_auc"] = baseline.auc
    return scores


def fit_uncertainty(
    dataset: TrainingDataset, gaps: HeldOutPart | None, halves: list[HeldOutPart]
) -> Uncertainty:
    grid = None if dataset.locations is None else fit_label_distance(dataset.locations)
    if gaps is None or min(dataset.class_counts) < _MIN_CLASS_SIZE_FOR_DEVIATION:
        return Uncertainty(label_distance=grid)
    near = max(_measure_deviation(gaps), _MIN_DEVIATION)
    far = np.mean([_measure_deviation(part) for part in halves] or Uncertainty.far_deviation)
    return Uncertainty(near, max(float(far), 1.1 * near), grid)


def _measure_deviation(part: HeldOutPart) -> float:
    """Return the RMS of the shifts in log-odds that would make each block's flooded share right.

    Each block counts by its Fisher information, so one that is clearly dry has no weight.
    """
    labels, weights = part.test.labels, part.test.weights
    blocks = factorize_rows(np.asarray(part.test.groups))
    offsets = np.zeros(blocks.max() + 1)
    for step in _MAX_OFFSET / 2.0 ** np.arange(1, 9):  # bisection
        residuals = np.bincount(blocks, weights * (labels - expit(part.log_odds + offsets[blocks])))
        offsets += step * np.sign(residuals)
    probability = expit(part.log_odds + offsets[blocks] / 2)
    information = np.bincount(blocks, weights * probability * (1 - probability)) + 1e-12
    return float(np.sqrt(np.average(offsets**2, weights=information)))
