"""Scores of a flood map at a threshold, and the reliability of its probabilities."""

from dataclasses import astuple, dataclass

import numpy as np
from numpy.typing import NDArray


def compute_class_scores(
    hits: float, misses: float, false_alarms: float, true_negatives: float
) -> dict[str, float]:
    """Return scores from the weights of the confusion matrix. A score of 0 / 0 is 0."""

    def compute_fraction(part: float, rest: float) -> float:
        return float(part / (part + rest)) if part else 0.0

    recall = compute_fraction(hits, misses)
    false_positive_rate = compute_fraction(false_alarms, true_negatives)
    agreement = float(hits) * true_negatives - float(misses) * false_alarms
    chance_disagreement = float(hits + false_alarms) * (false_alarms + true_negatives)
    chance_disagreement += float(hits + misses) * (misses + true_negatives)
    return {
        "accuracy": compute_fraction(hits + true_negatives, misses + false_alarms),
        "recall": recall,
        "precision": compute_fraction(hits, false_alarms),
        "f1": compute_fraction(2 * hits, misses + false_alarms),
        "kappa": float(2 * agreement / chance_disagreement) if chance_disagreement else 0.0,
        "false_positive_rate": false_positive_rate,
        "csi": compute_fraction(hits, misses + false_alarms),
        "balanced_accuracy": (recall + 1 - false_positive_rate) / 2,
        "balanced_precision": compute_fraction(recall, false_positive_rate),
    }


def classify_outcomes(is_flooded: NDArray, is_prone: NDArray) -> NDArray:
    """Return 1 for a hit, 2 for a miss, 3 for a false alarm and 4 for a true negative."""
    return 4 - 2 * is_flooded.astype(np.uint8) - is_prone.astype(np.uint8)


@dataclass(frozen=True)
class Reliability:
    """Weighted sums in ten equal-width probability bins, additive across a raster's windows."""

    weight: NDArray
    predicted: NDArray
    flooded: NDArray
    squared_error: NDArray

    @classmethod
    def from_probabilities(
        cls, probability: NDArray, labels: NDArray, weights: NDArray | float = 1
    ) -> "Reliability":
        bin_index = np.minimum(probability * 10, 9).astype(np.intp)
        probability = probability.astype(float)
        terms = np.ones(len(bin_index)), probability, labels, (probability - labels) ** 2
        return cls(*(np.bincount(bin_index, weights * term, 10) for term in terms))

    def __add__(self, other: "Reliability") -> "Reliability":
        return Reliability(*np.add(astuple(self), astuple(other)))

    @property
    def scores(self) -> dict[str, float]:
        """The calibration scores. Brier skill is relative to always predicting the prevalence."""
        total_weight = self.weight.sum()
        brier = self.squared_error.sum() / total_weight
        prevalence = self.flooded.sum() / total_weight
        return {
            "brier": float(brier),
            "brier_skill": float(1 - brier / (prevalence * (1 - prevalence))),
            "calibration_error": float(np.abs(self.predicted - self.flooded).sum() / total_weight),
        }
