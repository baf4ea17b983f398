"""Fit the water surface to the shoreline, by robust local planes within each water body."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from ...core import Job
from ...core.blocks import run_pass
from ...core.tiled_array import NAN, TiledArray
from ...core.tiling import Window
from ...io.resource_limits import check_untiled_memory
from .shoreline import Shoreline, find_shoreline
from .water_graph import WaterGraph
from .water_patches import WaterPatches, choose_block_side

_BYTES_PER_PATCH, _BYTES_PER_PAIR = 700, 300  # of memory: the fit is one solve over all tiles
MIN_DEPTH_M = 0.01  # of a flooded cell, so that it stays flooded where the fit is below the ground
# Residuals below these count as equal, in metres. Each is one step of reweighted least squares.
_LOCAL_TOLERANCES = (1, 0.3, 0.1, 0.1, 0.05, 0.05)
_BODY_TOLERANCES = tuple(np.geomspace(0.3, 0.001, 20))
_RADII_M = (300, 3000)  # of the narrow and the wide kernel
_MISFIT_RATIOS = (2, 4)  # wide over narrow: between them, the narrow fit takes over
_MISFIT_TOLERANCE_M = 0.01
# Of the mean normal: opposite banks give 0, and one shore gives 0.7 to 1.
_ONE_SIDED_NORMAL_RANGE = (0.35, 0.65)
_NORMAL_PENALTY = 2.0  # times the variance of the positions
# Ridges on the slopes, in cells². The second one for a water body leaves only a level.
_LOCAL_SLOPE_PENALTY, _BODY_SLOPE_PENALTIES = 1.0, (0.01, 1e20)


@dataclass(frozen=True)
class WaterSurface:
    """Metres on flooded cells; NaN elsewhere, and in water bodies without a shoreline."""

    levels: TiledArray
    deviations: TiledArray  # of the nearby shoreline's levels from the surface

    def compute_depths(self, elevation: TiledArray) -> TiledArray:
        return self.levels.update_tiles(
            lambda tile: np.maximum(self.levels[tile] - elevation[tile], np.float32(MIN_DEPTH_M)),
            self.levels.tiles,
        )


def fit_water_surface(
    elevation: TiledArray,
    flooded: TiledArray,
    dry: TiledArray,
    cell_size_m: float,
    job: Job,
    known_levels: TiledArray | None = None,
) -> WaterSurface:
    """Return the surface of `flooded`. Only its borders with `dry` or `known_levels` inform it."""
    shore_job, patch_job, fit_job, level_job = job.split(1, 2, 6, 1)
    surface = WaterSurface(*(TiledArray(flooded.shape, NAN, job) for _ in range(2)))
    side = choose_block_side(cell_size_m)
    byte_count = _BYTES_PER_PATCH * flooded.count_cells() / side**2
    remedy = "Clip it to one basin, or raise MEMORY_LIMIT."
    check_untiled_memory("The flood's water surface", byte_count, remedy, job)
    shoreline = find_shoreline(elevation, flooded, dry, shore_job, known_levels)
    if len(shoreline.cells) == 0:
        return surface
    patches = WaterPatches(flooded, side, patch_job)
    byte_count = _BYTES_PER_PATCH * len(patches.first_cells) + _BYTES_PER_PAIR * len(
        shoreline.cells
    )
    check_untiled_memory("The flood's water surface", byte_count, remedy, job)
    graph, nodes = (
        WaterGraph.from_patches(patches, cell_size_m),
        patches.find_cell_patches(shoreline.cells),
    )
    planes, deviations = _fit_node_planes(shoreline, nodes, graph, fit_job)

    def evaluate_tile(tile: Window) -> list[NDArray]:
        is_flooded = flooded[tile]
        results = np.full((2, *is_flooded.shape), NAN)
        indices, rows, columns = patches.find_tile_patches(tile, is_flooded)
        results[0][is_flooded] = _evaluate_planes(planes, indices, rows, columns)
        results[1][is_flooded] = deviations[indices]
        return [*results]

    targets = surface.levels, surface.deviations
    run_pass(evaluate_tile, flooded.tiles, level_job.make_local(), *targets)
    return surface


def _fit_node_planes(
    shoreline: Shoreline, nodes: NDArray, graph: WaterGraph, job: Job
) -> tuple[NDArray, NDArray]:
    """Return each node's plane and deviation.

    A wide kernel averages out errors of the outline, and a narrow one follows a changing slope. The
    wide one prevails unless it fits far worse. A whole water body gets one plane, or one level, if
    that fits about as well.
    """
    bodies = graph.bodies
    narrow_fitter, wide_fitter = (
        _PlaneFitter(
            shoreline, nodes, len(bodies), job, partial(graph.spread_sums, radius_m=radius)
        )
        for radius in _RADII_M
    )
    body_fitter = _PlaneFitter(shoreline, bodies[nodes], bodies.max() + 1, job)
    fits = [
        *(
            partial(fitter.fit_planes, _LOCAL_TOLERANCES, _LOCAL_SLOPE_PENALTY)
            for fitter in (narrow_fitter, wide_fitter)
        ),
        *(
            partial(body_fitter.fit_planes, _BODY_TOLERANCES, penalty)
            for penalty in _BODY_SLOPE_PENALTIES
        ),
    ]
    narrow_planes, wide_planes, *simpler_fits = job.map_items(lambda fit: fit(), fits)
    narrow_misfits, wide_misfits = (
        wide_fitter.average_pairs(wide_fitter.compute_misfits(planes)) + _MISFIT_TOLERANCE_M
        for planes in (narrow_planes, wide_planes)
    )
    weights = np.interp(wide_misfits / narrow_misfits, _MISFIT_RATIOS, (0, 1))
    planes = wide_planes + weights * (narrow_planes - wide_planes)
    max_misfits = (
        body_fitter.average_pairs(wide_fitter.compute_misfits(planes)) + _MISFIT_TOLERANCE_M
    )
    for body_planes in simpler_fits:
        is_adequate = (
            body_fitter.average_pairs(body_fitter.compute_misfits(body_planes)) <= max_misfits
        )
        planes = np.where(is_adequate[bodies], body_planes[:, bodies], planes)
    low, high = wide_fitter.compute_residuals(planes)
    mean_squares = (low * low + low * high + high * high) / 3  # of a level anywhere between them
    return planes, np.sqrt(narrow_fitter.average_pairs(mean_squares))


def _evaluate_planes(planes: NDArray, indices: NDArray, rows: NDArray, columns: NDArray) -> NDArray:
    return planes[0, indices] + planes[1, indices] * rows + planes[2, indices] * columns


@dataclass(frozen=True)
class _PlaneFitter:
    """Fits a plane for each group of shoreline pairs: a level at cell 0, 0 and two slopes."""

    shoreline: Shoreline
    groups: NDArray
    group_count: int
    job: Job
    spread_sums: Callable[[NDArray], NDArray] = np.asarray  # adds other groups' sums to each

    def fit_planes(self, tolerances: tuple[float, ...], slope_penalty: float) -> NDArray:
        """Minimise the absolute distances to both bounds, whose sum is constant between them."""
        bounds, (row, column) = self.shoreline.bounds, self.shoreline.positions
        terms = 1, row, column, row * row, row * column, column * column
        residuals, shore_normals = np.zeros_like(bounds), self._find_one_sided_normals()
        for tolerance in self.job.iter_cancellable(tolerances):
            weights = self.shoreline.weights / np.maximum(np.abs(residuals), tolerance)
            weight_sums, level_sums = weights.sum(axis=0), (weights * bounds).sum(axis=0)
            moments = chain(
                (term * weight_sums for term in terms), (term * level_sums for term in terms[:3])
            )
            planes = _solve_planes(self._sum_pairs(moments), slope_penalty, shore_normals)
            residuals = self.compute_residuals(planes)
        return planes

    def compute_residuals(self, planes: NDArray) -> NDArray:
        rows, columns = self.shoreline.positions
        return self.shoreline.bounds - _evaluate_planes(planes, self.groups, rows, columns)

    def compute_misfits(self, planes: NDArray) -> NDArray:
        """Return the distance by which `planes` pass outside each pair's bounds."""
        residuals = self.compute_residuals(planes)
        return np.maximum(residuals.min(axis=0), 0) - np.minimum(residuals.max(axis=0), 0)

    def average_pairs(self, values: NDArray) -> NDArray:
        weights = self.shoreline.weights
        value_sums, weight_sums = self._sum_pairs([weights * values, weights]).T
        return value_sums / np.where(weight_sums > 0, weight_sums, np.nan)

    def _find_one_sided_normals(self) -> NDArray:
        """Return the mean normal where the shoreline lies on one side only, fading to 0 elsewhere.

        One shore cannot show a slope away from it: a surface along the ground would fit as well.
        """
        normals = np.array([*map(self.average_pairs, self.shoreline.normals)])
        return normals * np.interp(np.hypot(*normals), _ONE_SIDED_NORMAL_RANGE, (0, 1))

    def _sum_pairs(self, columns: Iterable[NDArray]) -> NDArray:
        sums = [np.bincount(self.groups, column, self.group_count) for column in columns]
        return self.spread_sums(np.column_stack(sums))


def _solve_planes(moments: NDArray, penalty: float, normals: NDArray) -> NDArray:
    """Solve least squares, with a ridge on both slopes and a strong one along `normals`."""
    weights = moments[:, 0]
    y, x, yy, xy, xx, z, zy, zx = moments.T[1:] / np.where(weights > 0, weights, np.nan)
    yy, xy, xx = yy - y * y, xy - x * y, xx - x * x
    normal_y, normal_x = normals * np.sqrt(_NORMAL_PENALTY * np.maximum(xx + yy, 0))
    yy, xx = yy + penalty + normal_y**2, xx + penalty + normal_x**2
    xy = xy + normal_x * normal_y
    zy, zx, determinant = zy - z * y, zx - z * x, xx * yy - xy * xy
    row_slope, column_slope = (zy * xx - zx * xy) / determinant, (zx * yy - zy * xy) / determinant
    return np.stack([z - row_slope * y - column_slope * x, row_slope, column_slope])
