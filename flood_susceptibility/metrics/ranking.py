"""Ranking metrics, from a histogram of the flooded and the dry weight at each score.

Samples and whole rasters both reduce to such a histogram, so they use the same formulas.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class ScoreHistogram:
    values: NDArray  # distinct and descending
    flooded: NDArray
    dry: NDArray

    @classmethod
    def from_scores(cls, values: NDArray, labels: NDArray, weights: NDArray | float = 1) -> Self:
        return cls.make_weighted_factory(values, labels)(weights)

    @classmethod
    def make_weighted_factory(
        cls, values: NDArray, labels: NDArray
    ) -> Callable[[NDArray | float], Self]:
        """Return a function from sample weights to a histogram. `values` is sorted only once."""
        distinct, rank = np.unique(-values, return_inverse=True)
        return lambda weights: cls(
            -distinct, *(np.bincount(rank, weights * (labels == label)) for label in (1, 0))
        )

    @property
    def recall(self) -> NDArray:
        """The recall with each of `values` as the threshold."""
        return np.cumsum(self.flooded) / self.flooded.sum()

    @property
    def false_positive_rate(self) -> NDArray:
        return np.cumsum(self.dry) / self.dry.sum()

    @property
    def precision(self) -> NDArray:
        return np.cumsum(self.flooded) / np.maximum(np.cumsum(self.flooded + self.dry), 1e-300)

    @property
    def auc(self) -> float:
        floods_above = self.recall - self.flooded / self.flooded.sum() / 2  # ties count half
        return float(np.sum(floods_above * self.dry) / self.dry.sum())

    @property
    def average_precision(self) -> float:
        return float(np.sum(self.precision * self.flooded) / self.flooded.sum())

    @property
    def scores(self) -> dict[str, float]:
        return {"auc": self.auc, "average_precision": self.average_precision}

    @property
    def informedness(self) -> NDArray:
        """Recall minus false-positive rate. Its maximum minimizes the sum of both error rates."""
        return self.recall - self.false_positive_rate

    def get_threshold(self, index: int) -> float:
        """Return the midpoint between `values[index]` and the next lower value."""
        return float(np.mean(self.values[index : index + 2], dtype=float))

    @property
    def best_threshold(self) -> float:
        return self.get_threshold(int(self.informedness.argmax()))
