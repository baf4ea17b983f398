"""A free and a physical member, blended by the distance to labeled ground."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...core import SILENT, Job
from ..checks import require_valid
from ..label_distance import LabelDistance, compute_proximity
from .binning import Binning
from .boosting import BoostedTrees, score_members
from .local_correction import LocalCorrection, compute_fade

# The free member's weight: on labeled ground, in the same basin, and where it falls to half.
_NEAR_WEIGHT, _BASIN_WEIGHT, _BASIN_BLOCK_COUNT = 0.6, 0.4, 25
_DISTANCE_WITHOUT_GRID = 3


@dataclass(frozen=True, eq=False)
class Ensemble:
    binning: Binning
    free: BoostedTrees
    physical: BoostedTrees
    label_distance: LabelDistance | None
    correction: LocalCorrection | None = None  # on the nodes of `label_distance`
    # Far from labeled ground, the blended log-odds become far_slope * log-odds + far_shift.
    far_slope: float = 1.0
    far_shift: float = 0.0

    def __post_init__(self) -> None:
        self.free.check_column_count(self.column_count)
        self.physical.check_column_count(self.column_count)
        if self.correction:
            grid_shape = self.label_distance.distances.shape if self.label_distance else (-1,)
            self.correction.check_shapes(self.column_count, grid_shape)
        require_valid(self.far_slope > 0, "Ensemble.far_slope", self.far_slope, "> 0")

    @property
    def column_count(self) -> int:
        return len(self.binning.centres)

    def score(
        self, features: NDArray, locations: NDArray | None = None, job: Job = SILENT
    ) -> NDArray:
        bins = self.binning.assign_bins(features)
        free, physical = score_members(bins, self.free, self.physical)
        distances, terms = self.interpolate_grids(locations, len(features))
        blend = physical + compute_free_weight(distances) * (free - physical)
        if self.correction:
            blend += self.correction.compute_offsets(bins, terms)
        remoteness = 1 - compute_proximity(distances)
        return blend + remoteness * ((self.far_slope - 1) * blend + self.far_shift)

    def compute_disagreement(self, features: NDArray) -> NDArray:
        """Return the absolute difference between the members' log-odds."""
        free, physical = score_members(self.binning.assign_bins(features), self.free, self.physical)
        return np.abs(free - physical)

    def interpolate_grids(
        self, locations: NDArray | None, row_count: int
    ) -> tuple[NDArray, NDArray]:
        """Return each row's distance to labeled ground, and its coefficients of the correction."""
        if (grid := self.label_distance) is None:
            return np.full(row_count, _DISTANCE_WITHOUT_GRID, np.float32), np.empty((0, row_count))
        fields = self.correction.coefficients if self.correction else ()
        values = grid.interpolate_nodes(grid.to_positions(locations, row_count), fields)
        return values[0], values[1:] * compute_fade(values[0])


def compute_free_weight(distances: NDArray) -> NDArray:
    weight = (_NEAR_WEIGHT - _BASIN_WEIGHT) * compute_proximity(distances)
    return weight + _BASIN_WEIGHT / (1 + np.square(np.square(distances / _BASIN_BLOCK_COUNT)))
