"""The exact ground length or area of geometries in each class of a raster.

Edges are split into segments at cell boundaries. Lengths are sums over the segments. Areas follow
from Green's theorem: along the boundary, integrate over y the length of the row up to x that has
the class.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from osgeo import ogr

from ...core import Job, make_slices
from ...core.chunking import expand_ranges, split_runs
from ..grid import Grid
from .operations import list_simple_parts
from .ragged_array import RaggedGeometryArray

_SEGMENT_CHUNK_SIZE = 1 << 20
_PAIR_CHUNK_SIZE = 1 << 21


def measure_by_class(
    geometries: RaggedGeometryArray, classes: NDArray, class_count: int, grid: Grid, job: Job
) -> NDArray:
    """Return metres of line or m² of polygon, by geometry and class.

    `geometries` must be in the grid's CRS, and all lines or all polygons. Class 0 includes
    everything outside the grid.
    """
    measures = np.zeros((len(geometries), class_count))
    are_lines = (geometries.dimensions == 1).any()
    positions = np.column_stack(grid.to_positions(geometries.vertices, grid.crs))
    start, end, edge_geom_index, signs = geometries.compute_edges(positions)
    order = np.argsort(start[:, 0], kind="stable")
    crossings = np.cumsum(1 + np.minimum(np.abs(end - start), grid.shape).sum(axis=1)[order])
    # Any origin gives the same total area. One on the geometry limits rounding error.
    origins = np.zeros(len(geometries))
    origins[edge_geom_index] = start[:, 1]
    for edges in split_runs(order, crossings // _SEGMENT_CHUNK_SIZE):
        job.raise_if_cancelled()
        edge, midpoint, step = _split_edges(start[edges], end[edges], grid.shape)
        edge, (row, column) = edges[edge], np.floor(midpoint).astype(np.intp).T
        geom_index = edge_geom_index[edge]
        on_rows = (row >= 0) & (row < grid.shape[0])
        sizes = grid.compute_sizes_at(np.where(on_rows, row + 0.5, midpoint[:, 0]))
        if are_lines:
            inside = on_rows & (column >= 0) & (column < grid.shape[1])
            class_ids = np.where(inside, classes.take(row * grid.shape[1] + column, mode="clip"), 0)
            lengths = np.hypot(step[:, 0] * sizes.height, step[:, 1] * sizes.width)
            np.add.at(measures, (geom_index, class_ids), lengths)
            continue
        weights = signs[edge] * step[:, 0] * sizes.width * sizes.height
        np.add.at(measures[:, 0], geom_index, weights * (midpoint[:, 1] - origins[geom_index]))
        prefix_sums = _iter_prefix_sums(classes, class_count, row[on_rows], midpoint[on_rows, 1])
        for class_id, prefix_sum in prefix_sums:
            job.raise_if_cancelled()
            np.add.at(measures[:, class_id], geom_index[on_rows], weights[on_rows] * prefix_sum)
    if not are_lines:
        measures[:, 0] -= measures[:, 1:].sum(axis=1)
    return np.where(measures > 1e-7 * measures.sum(axis=1, keepdims=True), measures, 0)


def _split_edges(start: NDArray, end: NDArray, shape: tuple[int, int]) -> tuple[NDArray, ...]:
    """Split edges at cell boundaries; return each segment's edge index, midpoint and vector."""
    indices = np.arange(len(start))
    edges, fractions = [indices, indices], [np.zeros(len(indices)), np.ones(len(indices))]
    for origin, target, size in zip(start.T, end.T, shape, strict=True):
        first = np.maximum(np.floor(np.minimum(origin, target)) + 1, 0)
        last = np.minimum(np.ceil(np.maximum(origin, target)) - 1, size)
        edge, grid_line = expand_ranges(first, np.maximum(last - first + 1, 0).astype(np.intp))
        edges.append(edge)
        fractions.append((grid_line - origin[edge]) / (target - origin)[edge])
    edge, fraction = np.concatenate(edges), np.concatenate(fractions)
    order = np.lexsort([fraction, edge])
    edge, fraction = edge[order], fraction[order, None]
    segments = np.flatnonzero(np.diff(edge) == 0)
    edge, low, high = edge[segments], fraction[segments], fraction[segments + 1]
    edge_vector = (end - start)[edge]
    return edge, start[edge] + edge_vector * (low + high) / 2, edge_vector * (high - low)


def _iter_prefix_sums(
    classes: NDArray, class_count: int, rows: NDArray, columns: NDArray
) -> Iterator[tuple[int, NDArray]]:
    """Yield each class from 1, with its cell count in `rows` up to the fractional `columns`."""
    width, (unique_rows, row) = classes.shape[1], np.unique(rows, return_inverse=True)
    columns = np.clip(columns, 0, width)
    column = np.minimum(columns.astype(np.intp), width - 1)
    class_ids = classes[rows, column]
    strips = make_slices(0, len(unique_rows), _SEGMENT_CHUNK_SIZE // width + 1)
    strip_indices = [np.flatnonzero((row >= strip.start) & (row < strip.stop)) for strip in strips]
    for class_id in range(1, class_count):
        inclusive_sum = np.empty(len(rows))
        for strip, indices in zip(strips, strip_indices, strict=True):
            sums = np.cumsum(classes[unique_rows[strip]] == class_id, axis=1, dtype=np.int32)
            inclusive_sum[indices] = sums[row[indices] - strip.start, column[indices]]
        yield class_id, inclusive_sum - (class_ids == class_id) * (column + 1 - columns)


def iter_points_within(
    geometries: Sequence[ogr.Geometry | None], points: NDArray, job: Job
) -> Iterator[NDArray]:
    """Yield the indices of the points in each geometry. A point on a shared edge is in just one."""
    order = np.argsort(points[:, 1], kind="stable")
    xs, ys = points[order].T.copy()
    for geometry in geometries:
        members = [np.empty(0, np.intp)]
        for polygon in [] if geometry is None else list_simple_parts(geometry):
            job.raise_if_cancelled()
            west, east, south, north = polygon.GetEnvelope()
            first, last = np.searchsorted(ys, [south, north])
            in_box = first + np.flatnonzero((xs[first:last] >= west) & (xs[first:last] <= east))
            if len(in_box) and polygon.GetDimension() == 2:
                members.append(order[in_box[_contains_points(polygon, xs[in_box], ys[in_box])]])
        yield np.unique(np.concatenate(members))


def _contains_points(polygon: ogr.Geometry, xs: NDArray, ys: NDArray) -> NDArray:
    """Apply the even-odd rule. `ys` is sorted, so each edge spans a contiguous range of points."""
    rings = [np.array(ring.GetPoints()) for ring in polygon if not ring.IsEmpty()]
    start = np.concatenate(rings)
    end = np.concatenate([np.roll(ring, -1, axis=0) for ring in rings])
    is_upward = start[:, 1:] < end[:, 1:]
    low, high = np.where(is_upward, start, end), np.where(is_upward, end, start)
    first = np.searchsorted(ys, low[:, 1])
    counts = np.searchsorted(ys, high[:, 1]) - first
    crossings = np.zeros(len(xs), np.intp)
    for edges in split_runs(np.arange(len(counts)), np.cumsum(counts) // _PAIR_CHUNK_SIZE):
        edge_index, point = expand_ranges(first[edges], counts[edges])
        edge = edges[edge_index]
        (x, y), (dx, dy) = low[edge].T, (high - low)[edge].T
        is_crossing = (xs[point] - x) * dy < (ys[point] - y) * dx
        crossings += np.bincount(point[is_crossing], minlength=len(xs))
    return crossings % 2 == 1
