"""Fit the sigmoid from scores to probabilities (Platt, 1999), and the class threshold."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit, logit

from ..metrics.ranking import ScoreHistogram
from ..models.calibration import Calibration
from .dataset import TrainingDataset

MIN_SAMPLES_PER_CLASS = 20  # with fewer, a fitted slope is noise and often negative
_MIN_SLOPE = 0.01  # a model without skill gives an almost constant map, never an inverted one


def make_fixed_calibration(dataset: TrainingDataset) -> Calibration:
    """Return a calibration of slope 1 that shifts balanced scores to the dataset's prevalence."""
    prevalence = dataset.prevalence
    return Calibration(1.0, float(logit(prevalence)), prevalence if dataset.has_weights else 0.5)


def fit_calibration(scores: NDArray, dataset: TrainingDataset) -> Calibration:
    """Fit a calibration to the out-of-fold `scores` of `dataset`."""
    calibration = make_fixed_calibration(dataset)
    if min(dataset.class_counts) >= MIN_SAMPLES_PER_CLASS:
        calibration = Calibration(*_fit_sigmoid(scores, dataset), calibration.threshold)
        if dataset.has_weights:
            probability = calibration.to_probability(scores)
            histogram = ScoreHistogram.from_scores(probability, dataset.labels, dataset.weights)
            calibration = replace(calibration, threshold=histogram.best_threshold)
    is_flooded = dataset.labels == 1
    flood_probability = calibration.to_probability(scores[is_flooded])
    percentiles = compute_weighted_percentiles(flood_probability, dataset.weights[is_flooded])
    return replace(calibration, flood_percentiles=tuple(percentiles.tolist()))


def _fit_sigmoid(scores: NDArray, dataset: TrainingDataset) -> tuple[float, float]:
    # One misclassified pseudo-sample per class keeps the slope finite for separable classes.
    labels, weights = dataset.labels, dataset.weights
    pseudo_weight = np.array([weights[labels == label].mean() for label in (0, 1)]).min()
    class_means = [scores[labels == label].mean() for label in (0, 1)]
    scores, labels = np.append(scores, class_means[::-1]).astype(float), np.append(labels, [0, 1])
    weights = np.append(weights, [pseudo_weight, pseudo_weight]) / weights.sum()

    def compute_loss(parameters: NDArray) -> tuple[float, NDArray]:
        log_odds = parameters[0] * scores + parameters[1]
        residuals = weights * (expit(log_odds) - labels)
        loss = weights @ (np.logaddexp(0, log_odds) - labels * log_odds)
        return loss, np.array([residuals @ scores, residuals.sum()])

    initial = [1.0, logit(dataset.prevalence)]
    bounds = [(_MIN_SLOPE, None), (None, None)]
    result = minimize(compute_loss, initial, jac=True, bounds=bounds, method="L-BFGS-B", tol=1e-14)
    return float(result.x[0]), float(result.x[1])


def compute_weighted_percentiles(values: NDArray, weights: NDArray) -> NDArray:
    order = np.argsort(values)
    cdf = np.cumsum(weights[order]) / weights.sum()
    return values[order].take(np.searchsorted(cdf, np.linspace(0, 1, 101), "right"), mode="clip")
