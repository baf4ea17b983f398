"""The width of the interval around a probability."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .checks import require_valid
from .label_distance import LabelDistance, compute_proximity

_Z_SCORE = 1.645  # of a 90% interval


@dataclass(frozen=True, eq=False)
class Uncertainty:
    """The standard deviation of the error in log-odds, near and far from labeled ground.

    The defaults stand in where validation measured none.
    """

    near_deviation: float = 1.0
    far_deviation: float = 1.5
    label_distance: LabelDistance | None = None

    def __post_init__(self) -> None:
        deviations = self.near_deviation, self.far_deviation
        is_ordered = 0 < self.near_deviation <= self.far_deviation
        require_valid(is_ordered, "Uncertainty's deviations", deviations, "0 < near <= far")

    def compute_half_width(
        self, locations: NDArray | None, disagreement: NDArray, dissimilarity: NDArray
    ) -> NDArray:
        """Return it in log-odds. `dissimilarity` is 1 at the limit of the area of applicability."""
        deviation = np.full(len(dissimilarity), self.far_deviation, np.float32)
        if grid := self.label_distance:
            distances = grid.interpolate_nodes(grid.to_positions(locations, len(dissimilarity)))[0]
            deviation -= (self.far_deviation - self.near_deviation) * compute_proximity(distances)
        variance = deviation**2 * np.maximum(dissimilarity, 1) + np.square(disagreement) / 4
        return _Z_SCORE * np.sqrt(variance)
