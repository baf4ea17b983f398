"""The dissimilarity index and the area of applicability (Meyer and Pebesma, 2021)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from .checks import require_numbers, require_valid
from .predictors.matrix_products import compute_distance_terms, reduce_products
from .predictors.scaling import Scaling


@dataclass(frozen=True, eq=False)
class Applicability:
    """The reference points and the limit of the dissimilarity index.

    Distances are between scaled features times `weights`, which normalize the mean distance to 1.
    """

    scaling: Scaling
    weights: NDArray
    references: NDArray  # centroids of clusters of training samples, scaled and weighted
    threshold: float  # the maximum dissimilarity index at which the validation score holds
    # Format 1 has neither of these: its references are the training samples themselves.
    min_cluster_size: int = 1  # distinct samples in the smallest cluster
    radii: NDArray | None = None  # around each reference, within which the index is 0

    def __post_init__(self) -> None:
        require_numbers(self.weights, self.scaling.asinh_scale.shape, "Applicability.weights")
        shape = max(len(self.references), 1), len(self.weights)
        require_numbers(self.references, shape, "Applicability.references")
        require_valid(self.threshold > 0, "Applicability.limit", self.threshold, "> 0")
        require_valid(self.min_cluster_size >= 1, "min_cluster_size", self.min_cluster_size, ">= 1")
        if self.radii is not None:
            require_numbers(self.radii, shape[:1], "Applicability.radii")

    @cached_property
    def _distance_terms(self) -> NDArray:
        terms = compute_distance_terms(self.references)
        if self.radii is not None:
            terms[:, -2] -= self.radii**2
        return terms.astype(np.float32)

    def compute_index(self, features: NDArray) -> NDArray:
        """Return the minimum sqrt(distance² - radius²) to a reference, or 0 within a radius."""

        def update_minimum(minimum: NDArray, squared_distances: NDArray, _: slice) -> None:
            np.minimum(minimum, squared_distances.min(axis=0), out=minimum)

        coordinates = self.scaling.scale_features(features).T
        coordinates *= self.weights[:, None].astype(np.float32)
        min_squares = reduce_products(self._distance_terms, coordinates, np.inf, update_minimum)
        return np.sqrt(np.maximum(min_squares, 0))
