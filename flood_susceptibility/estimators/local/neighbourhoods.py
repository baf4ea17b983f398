"""Geographic kernel weights for one batch of nearby centres at a time, never an n by n matrix."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from ...core import make_slices
from ...models.predictors.local_ensemble import BATCH_SIZE
from ..base import FitData
from ..options import BISQUARE

_GAUSSIAN_CUTOFF = 5.7  # bandwidths; the weight there is below 1e-7
_MIN_RADIUS = 1e-3  # metres; applies where all neighbours have the same coordinates


def get_locations(data: FitData) -> NDArray:
    if data.locations is None:
        raise ValueError("A geographically weighted model needs locations.")
    return data.locations


def compute_spatial_order(locations: NDArray, size: int = BATCH_SIZE) -> NDArray:
    """Return a permutation in which each run of `size` locations is spatially compact."""
    order, pending = np.arange(len(locations)), [slice(0, len(locations))]
    while pending:
        span = pending.pop()
        if (count := span.stop - span.start) > size:
            points = locations[order[span]]
            longest_axis = np.ptp(points, axis=0).argmax()
            order[span] = order[span][np.argsort(points[:, longest_axis], kind="stable")]
            middle = span.start + -(-count // size) // 2 * size
            pending += [slice(span.start, middle), slice(middle, span.stop)]
    return order


def split_into_batches(order: NDArray) -> list[NDArray]:
    return [order[batch] for batch in make_slices(0, len(order), BATCH_SIZE)]


def thin_evenly(locations: NDArray, factor: float) -> NDArray:
    """Return the index of one location per compact run of `factor` locations, in spatial order."""
    size = max(int(factor), 1)
    rows = compute_spatial_order(locations, max(size, 4))[min(size, len(locations)) // 2 :: size]
    return rows[compute_spatial_order(locations[rows])]


def compute_support_radii(centres: NDArray, radii: NDArray) -> NDArray:
    """Return `radii`, raised to 1% of their batch's extent so that Float32 resolves them."""
    min_radii = [
        np.full(len(radii[batch]), np.ptp(centres[batch], axis=0).max() + radii[batch].max()) / 100
        for batch in make_slices(0, len(radii), BATCH_SIZE)
    ]
    return np.maximum(radii, np.concatenate(min_radii))


@dataclass(frozen=True)
class Neighbours:
    members: NDArray  # indices of the samples within the kernel support of any centre
    weights: NDArray  # a row for each centre, a column for each member
    radii: NDArray


class Neighbourhoods:
    """Kernel neighbour search. A bandwidth counts neighbours, centre included, or is metres."""

    def __init__(self, data: FitData, kernel: str, adaptive: bool = True) -> None:
        self.locations = get_locations(data)
        self._tree = KDTree(self.locations)
        self._is_bisquare, self._adaptive = kernel == BISQUARE, adaptive

    def compute_radii(self, centres: NDArray, neighbour_count: int) -> NDArray:
        """Return the distance from each centre to its neighbour of rank `neighbour_count`."""
        rank = min(neighbour_count, len(self.locations))
        return np.maximum(self._tree.query(self.locations[centres], [rank])[0][:, 0], _MIN_RADIUS)

    def find_neighbours(self, centres: NDArray, bandwidth: float) -> Neighbours:
        points = self.locations[centres]
        centroid = points.mean(axis=0)
        extent = np.hypot(*(points - centroid).T).max()
        rank = min(int(bandwidth), len(self.locations))
        # A centre's radius is at most the centroid's radius plus its distance from the centroid.
        bound = self._tree.query(centroid, [rank])[0][0] + extent if self._adaptive else bandwidth
        cutoff = 1 if self._is_bisquare else _GAUSSIAN_CUTOFF
        indices = self._tree.query_ball_point(centroid, 1.001 * (extent + cutoff * bound) + 1)
        members = np.sort(np.array(indices))
        sq_distances = cdist(points, self.locations[members], "sqeuclidean")
        radii = np.full(len(centres), float(bandwidth))
        if self._adaptive:
            radii = np.sqrt(np.partition(sq_distances, rank - 1)[:, rank - 1])
        radii = np.maximum(radii, _MIN_RADIUS)
        sq_distances /= radii[:, None] ** 2
        in_range = sq_distances.min(axis=0) < cutoff**2
        sq_distances = sq_distances.compress(in_range, axis=1)
        if self._is_bisquare:
            return Neighbours(members[in_range], np.maximum(1 - sq_distances, 0) ** 2, radii)
        return Neighbours(members[in_range], np.exp(-np.minimum(sq_distances, 100) / 2), radii)
