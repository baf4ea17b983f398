"""Detect where rivers enter a DEM from outside, and estimate their upstream area.

A notch is a local minimum of the elevation along the DEM's boundary. It is an inflow if its valley
leads to a lower exit. Valleys are followed on a coarse level of the DEM.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from scipy.spatial import KDTree

from ..core import Job
from ..core.tiled_array import NAN, TiledArray
from .boundary import RoutingSurface
from .d8 import INTERIOR, compute_index_offsets
from .distance import CellSizes
from .fill import fill_depressions
from .flow_directions import compute_flow_directions
from .pyramid import coarsen_array
from .regions import EIGHT_NEIGHBOURS

_COARSE_CELL_COUNT = 150_000
_MAX_NOTCH_COUNT = 256
# Fractions of a notch's depth: the highest obstacle on the way to an exit, the barrier that keeps
# the river from flowing back out, and the descent over which its gradient is measured.
_OBSTACLE_RATIO, _BARRIER_RATIO, _DESCENT_RATIO = 0.25, 0.5, 0.3
# Upstream cells = factor * descent length ** exponent: a regression on windows cut from large DEMs.
_AREA_FACTOR, _AREA_EXPONENT = 150, 1.1
_MIN_AREA_CELLS, _POINT_AREA_CELLS, _MAX_AREA_CELLS = 2e4, 1e5, 1e6


@dataclass(frozen=True)
class Inflow:
    cell: int  # flat index
    area_km2: float  # upstream of the DEM
    is_estimated: bool
    barrier_cells: NDArray  # the boundary cells that routing raises to `barrier_level`
    barrier_level: float


@dataclass(frozen=True)
class InflowPoint:
    """A river that the user says enters the DEM, at a (row, column) position."""

    position: NDArray
    area_km2: float | None


@dataclass(frozen=True)
class _Notch:
    rank: int  # index in the boundary cells, which are sorted by elevation
    depth: float
    barrier_ranks: NDArray
    point: InflowPoint | None = None


class InflowDetector:
    def __init__(self, surface: RoutingSurface, cell_area_km2: float, job: Job) -> None:
        self._cell_area_km2, self._job = cell_area_km2, job.disable_progress().make_local()
        elevation, boundary_cells = surface.elevation, surface.boundary.find_cells()
        padded_size = (elevation.shape[0] + 2) * (elevation.shape[1] + 2)
        self.radius = int(np.clip(np.sqrt(padded_size) / 12, 10, 100))
        self._cells = boundary_cells[np.argsort(elevation.take(boundary_cells), kind="stable")]
        self._elevation = elevation.take(self._cells)
        self._positions = np.column_stack(np.divmod(self._cells, elevation.shape[1]))
        self._tree = KDTree(self._positions, balanced_tree=False)
        self._block_size = size = max(1, int(np.sqrt(padded_size / _COARSE_CELL_COUNT)))
        coarse = coarsen_array(elevation, size, np.fmin).to_numpy()
        self._coarse = np.pad(coarse, 1, constant_values=np.nan)
        self._coarse_sea = np.pad(coarsen_array(surface.sea, size, np.logical_or).to_numpy(), 1)
        self._blocks = (self._positions // size + 1) @ [self._coarse.shape[1], 1]
        self._lowest_ranks = np.unique(self._blocks, return_index=True)[1]  # of each block

    def measure_boundary_distance(self, position: NDArray) -> float:
        """Return the distance in cells to the nearest boundary cell."""
        return float(self._tree.query(position)[0])

    def find_inflows(self, points: Sequence[InflowPoint], automatic: bool) -> list[Inflow]:
        """Return the inflows at `points` and, if `automatic`, the detected ones. Largest first."""
        notches = [self._snap_point(point) for point in points]
        point_ranks = {rank for notch in notches for rank in notch.barrier_ranks.tolist()}
        if automatic and len(self._cells):
            notches += [notch for notch in self._find_notches() if notch.rank not in point_ranks]
        if not notches:
            return []
        filled, direction = self._route_coarse_level(notches)
        inflows = [self._trace_inflow(notch, filled, direction) for notch in notches]
        return sorted(filter(None, inflows), key=lambda inflow: -inflow.area_km2)

    def _find_nearby_ranks(self, rank: int, radius: float) -> NDArray:
        return np.array(self._tree.query_ball_point(self._positions[rank], radius))

    def _measure_depth(self, rank: int) -> float:
        nearby = self._elevation[self._find_nearby_ranks(rank, self.radius)]
        return float(np.quantile(nearby, 0.75) - self._elevation[rank])

    def _snap_point(self, point: InflowPoint) -> _Notch:
        nearest_rank = self._tree.query(point.position)[1]
        rank = int(self._find_nearby_ranks(nearest_rank, self.radius / 4).min())
        # The user's word holds on a plain too, where a notch has no depth to set its barrier.
        depth = max(self._measure_depth(rank), float(np.nanstd(self._coarse)) / 10, 1e-3)
        return _Notch(rank, depth, self._find_nearby_ranks(rank, self.radius), point)

    def _find_notches(self) -> list[_Notch]:
        tile_ids = (self._positions // (self.radius // 2)) @ [1 << 32, 1]
        ranks = np.sort(np.unique(tile_ids, return_index=True)[1])
        close_pairs = KDTree(self._positions[ranks]).query_pairs(self.radius, output_type="ndarray")
        depths = {
            rank: self._measure_depth(rank)
            for rank in self._job.iter_cancellable(np.delete(ranks, close_pairs[:, 1]).tolist())
            if self._find_nearby_ranks(rank, self.radius).min() == rank
        }
        deepest = sorted(depths, key=lambda rank: -depths[rank])[:_MAX_NOTCH_COUNT]
        notches = (self._test_notch(rank, depths[rank]) for rank in deepest if depths[rank] > 0)
        return [notch for notch in self._job.iter_cancellable(notches) if notch]

    def _test_notch(self, rank: int, depth: float) -> _Notch | None:
        """Return the notch if its valley reaches the sea, or a distant and lower boundary cell."""
        level = self._elevation[rank] + _OBSTACLE_RATIO * depth
        regions = ndimage.label(self._coarse <= level, EIGHT_NEIGHBOURS)[0]
        valley = regions == regions.flat[self._blocks[rank]]

        def measure_distances(ranks: NDArray) -> NDArray:
            return np.hypot(*(self._positions[ranks] - self._positions[rank]).T)

        lower = self._lowest_ranks[self._lowest_ranks < rank]
        is_exit = measure_distances(lower[valley.take(self._blocks[lower])]) > 2 * self.radius
        if not is_exit.any() and not self._coarse_sea[valley].any():
            return None
        nearby = self._find_nearby_ranks(rank, 3 * self.radius)
        is_barrier = valley.take(self._blocks[nearby]) | (measure_distances(nearby) <= self.radius)
        return _Notch(rank, depth, nearby[is_barrier & (nearby >= rank)])

    def _get_barrier_level(self, notch: _Notch) -> float:
        return float(self._elevation[notch.rank]) + _BARRIER_RATIO * notch.depth

    def _route_coarse_level(self, notches: Sequence[_Notch]) -> tuple[NDArray, NDArray]:
        raised = self._elevation.copy()
        for notch in notches:
            np.maximum.at(raised, notch.barrier_ranks, self._get_barrier_level(notch))
        coarse, sea, outlet = self._coarse.copy(), self._coarse_sea, self._coarse_sea.copy()
        outlet.flat[self._blocks] = True
        boundary_level = np.full(coarse.size, np.inf, np.float32)
        np.minimum.at(boundary_level, self._blocks, raised)
        barrier_blocks = self._blocks[(raised > self._elevation) & ~sea.take(self._blocks)]
        coarse.flat[barrier_blocks] = boundary_level[barrier_blocks]
        arrays = (coarse, NAN), (outlet & ~sea, False), (sea, False)
        surface = RoutingSurface(
            *(TiledArray.from_numpy(values[INTERIOR], fill, self._job) for values, fill in arrays)
        )
        filled = fill_depressions(surface, self._job)
        sizes = CellSizes.make_uniform(len(coarse), 1, 1)
        direction = compute_flow_directions(surface, filled, sizes, self._job)
        return np.pad(filled.to_numpy(), 1), np.pad(direction.to_numpy(), 1)

    def _trace_inflow(self, notch: _Notch, filled: NDArray, direction: NDArray) -> Inflow | None:
        """Follow the river. One that descends slowly for its valley's depth is a large one."""
        offsets, path = compute_index_offsets(filled.shape[1]), [self._blocks[notch.rank]]
        while code := direction.flat[path[-1]]:
            path.append(path[-1] + offsets[code])
        positions = np.column_stack(np.divmod(path, filled.shape[1])) * self._block_size
        distances = np.maximum.accumulate(np.hypot(*(positions - positions[0]).T))
        descent = (self._elevation[notch.rank] - filled.take(path)) / (_DESCENT_RATIO * notch.depth)
        end = np.argmax(descent >= 1) if descent.max() >= 1 else -1
        descent_length = max(distances[end], 1) / np.clip(descent[end], 0.1, 1)
        area_cells = min(_AREA_FACTOR * descent_length**_AREA_EXPONENT, _MAX_AREA_CELLS)
        if notch.point:
            if distances[-1] <= self.radius / 2:
                self._job.warn(
                    "Water from one of the INFLOW_POINTS leaves the DEM again at once. Check that "
                    "it marks where a river enters, and not where it leaves."
                )
            area_cells = max(area_cells, _POINT_AREA_CELLS)
        elif distances[-1] <= 2 * self.radius or area_cells < _MIN_AREA_CELLS:
            return None
        input_area = notch.point.area_km2 if notch.point else None
        return Inflow(
            int(self._cells[notch.rank]),
            input_area or float(area_cells * self._cell_area_km2),
            input_area is None,
            self._cells[notch.barrier_ranks],
            self._get_barrier_level(notch),
        )


def raise_barriers(
    surface: RoutingSurface, inflows: Sequence[Inflow]
) -> tuple[RoutingSurface, NDArray, NDArray]:
    """Raise the boundary around `inflows`. Return the raised cells and their earlier elevation too.

    A barrier stays an outlet, so a river that finds no other exit spills over it.
    """
    barriers = [inflow.barrier_cells for inflow in inflows]
    cells = np.unique(np.concatenate([np.empty(0, np.intp), *barriers]))
    original = surface.elevation.take(cells)
    raised = original.copy()
    for inflow in inflows:
        np.maximum.at(raised, cells.searchsorted(inflow.barrier_cells), inflow.barrier_level)
    surface = replace(surface, elevation=surface.elevation.replace_cells(cells, raised))
    return surface, cells[raised > original], original[raised > original]
