"""Ground distances on a raster, from the cell sizes of each row."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from .d8 import D8_OFFSETS


@dataclass(frozen=True)
class CellSizes:
    """Ground width and height in metres of the cells in each row."""

    width: NDArray
    height: NDArray

    @classmethod
    def make_uniform(cls, row_count: int, width: float, height: float) -> "CellSizes":
        return cls(np.full(row_count, float(width)), np.full(row_count, float(height)))

    @property
    def area_km2(self) -> NDArray:
        return self.width * self.height / 1e6

    @cached_property
    def mean_side_m(self) -> float:
        """The side in metres of a square with the mean cell's area."""
        return float(np.sqrt(np.mean(self.width * self.height)))

    def compute_area_km2(self, cell_count: float) -> float:
        """Return the area of `cell_count` cells of the mean size."""
        return cell_count * self.mean_side_m**2 / 1e6

    def select_rows(self, rows: slice) -> "CellSizes":
        """Rows beyond the raster get the sizes of its first or last one."""
        indices = np.clip(np.arange(rows.start, rows.stop), 0, len(self.width) - 1)
        return CellSizes(self.width[indices], self.height[indices])

    def compute_step_lengths(self) -> NDArray:
        """Return the distance in metres to each neighbour, indexed by row and direction code."""
        row_steps, column_steps = np.array([(0, 0), *D8_OFFSETS]).T
        return np.hypot(np.outer(self.height, row_steps), np.outer(self.width, column_steps))
