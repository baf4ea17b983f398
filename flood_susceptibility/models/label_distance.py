"""The distance to labeled ground, on a grid too coarse to disclose a sample's location."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from .checks import require_numbers, require_valid

_DECAY_BLOCK_COUNT = 1.5


@dataclass(frozen=True, eq=False)
class LabelDistance:
    origin: NDArray  # x and y of the first node, in metres
    spacing: float  # between nodes, in metres
    block_size: float  # the unit of `distances`: a tenth of the side of the labeled area, in metres
    distances: NDArray  # (nodes along x, nodes along y)

    def __post_init__(self) -> None:
        require_numbers(self.origin, (2,), "LabelDistance.origin")
        shape = tuple(max(size, 2) for size in (*self.distances.shape, 2, 2)[:2])
        require_numbers(self.distances, shape, "LabelDistance.distances")
        minimum = min(self.spacing, self.block_size)
        require_valid(minimum > 0, "LabelDistance.spacing or block_size", minimum, "> 0")
        require_valid(self.distances.min() >= 0, "min(distances)", self.distances.min(), ">= 0")

    def to_positions(self, locations: NDArray | None, row_count: int) -> NDArray:
        """Return fractional node indices of shape (2, rows). An unknown location is remote."""
        if locations is None:
            return np.full((2, row_count), 1e6, np.float32)
        positions = ((locations.T - self.origin[:, None]) / self.spacing).astype(np.float32, "C")
        return np.fmax(np.fmin(positions, np.float32(1e6)), np.float32(-1e6))

    def find_corners(self, positions: NDArray) -> tuple[NDArray, NDArray]:
        """Return the flat indices of the four nodes around each position, and bilinear weights."""
        inside, height = self._clip_positions(positions), self.distances.shape[1]
        nodes = np.floor(inside)
        (dx, dy), index = inside - nodes, (nodes[0] * height + nodes[1]).astype(np.intp)
        weights = np.stack([1 - dx, dx])[:, None] * np.stack([1 - dy, dy])
        return index + np.array([[0], [1], [height], [height + 1]]), weights.reshape(4, -1)

    def interpolate_nodes(self, positions: NDArray, fields: Iterable[NDArray] = ()) -> NDArray:
        """Return a row of distances, then a row for each of `fields`, interpolated bilinearly.

        Beyond the grid, the distances grow and the fields keep their values at its edge.
        """
        nodes, weights = self.find_corners(positions)
        corner_values = (field.take(nodes) for field in (self.distances, *fields))
        values = np.stack([np.einsum("ij,ij->j", corners, weights) for corners in corner_values])
        beyond = np.sqrt(np.square(positions - self._clip_positions(positions)).sum(axis=0))
        values[0] += beyond * np.float32(self.spacing / self.block_size)
        return values

    def halve_spacing(self) -> "LabelDistance":
        """Return the same distances on nodes that are twice as dense."""
        shape = [2 * size - 1 for size in self.distances.shape]
        positions = np.indices(shape, np.float32).reshape(2, -1) / 2
        distances = self.interpolate_nodes(positions)[0].reshape(shape)
        return replace(self, spacing=self.spacing / 2, distances=distances)

    def _clip_positions(self, positions: NDArray) -> NDArray:
        limits = np.array(self.distances.shape, np.float32)[:, None] - np.float32(1.001)
        return np.clip(positions, 0, limits)


def compute_proximity(distances: NDArray) -> NDArray:
    """Return 1 on labeled ground, falling towards 0 within a few blocks."""
    return np.exp(np.minimum(distances, 100) / -_DECAY_BLOCK_COUNT)
