"""Convert a predictor's score to a probability, and to a class."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .checks import require_valid


def compute_sigmoid(log_odds: NDArray) -> NDArray:
    return 1 / (1 + np.exp(-np.clip(log_odds, -80, 80)))


@dataclass(frozen=True)
class Calibration:
    """A strictly increasing sigmoid, which preserves the ranking of cells."""

    slope: float
    intercept: float
    threshold: float  # the minimum probability of a flood-prone cell
    # The probabilities below which 0%, 1%, ... 100% of held-out floods lie. Empty if unvalidated.
    flood_percentiles: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        require_valid(self.slope > 0, "Calibration.slope", self.slope, "> 0")
        require_valid(0 <= self.threshold <= 1, "Calibration.threshold", self.threshold, "0 to 1")
        count, steps = len(self.flood_percentiles), np.diff([0, *self.flood_percentiles, 1])
        require_valid(count in (0, 101), "len(flood_percentiles)", count, "0 or 101")
        require_valid(steps.min() >= 0, "a step of [0, *flood_percentiles, 1]", steps.min(), ">= 0")

    def to_log_odds(self, score: NDArray) -> NDArray:
        return self.slope * score.astype(np.float64) + self.intercept

    def to_probability(self, score: NDArray) -> NDArray:
        return compute_sigmoid(self.to_log_odds(score)).astype(np.float32)
