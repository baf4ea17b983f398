"""A weighted sum of scaled features."""

from dataclasses import astuple, dataclass

import numpy as np
from numpy.typing import NDArray

from ...core import SILENT, Job
from ..checks import require_numbers
from .scaling import Scaling


@dataclass(frozen=True, eq=False)
class Linear:
    scaling: Scaling
    coefficients: NDArray
    intercept: float

    def __post_init__(self) -> None:
        require_numbers(self.coefficients, (self.column_count,), "Linear.coefficients")

    @property
    def column_count(self) -> int:
        return len(self.scaling.asinh_scale)

    @property
    def terms(self) -> NDArray:
        return np.append(self.intercept, self.coefficients)

    def select_columns(self, columns: slice) -> "Linear":
        """Return a predictor of `columns` only, equivalent if the other coefficients are 0."""
        scaling = Scaling(*(values[columns] for values in astuple(self.scaling)))
        return Linear(scaling, self.coefficients[columns], self.intercept)

    def score(
        self, features: NDArray, locations: NDArray | None = None, job: Job = SILENT
    ) -> NDArray:
        return self.score_scaled(self.scaling.scale_features(features))

    def score_scaled(self, scaled: NDArray) -> NDArray:
        # einsum, unlike BLAS, starts no additional threads.
        return np.einsum("ij,j->i", scaled, self.coefficients.astype(np.float32)) + self.intercept
