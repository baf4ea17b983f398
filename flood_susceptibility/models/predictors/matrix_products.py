"""Float32 matrix products that run on the calling thread.

BLAS starts threads for a large product, which compete with the job's threads. So one NumPy call
passes it many products, each below that threshold. The arithmetic for a point is also independent
of its position in a tile.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from ...core import make_slices

LANE_COUNT = 64  # points in one small product
_MAX_TERM_COUNT = 4096  # times LANE_COUNT, the size up to which OpenBLAS uses one thread
_ROW_CHUNK_SIZE = 128
# Fits the CPU cache. A power of two would cause cache conflicts between rows.
_POINT_CHUNK_SIZE = 31 * LANE_COUNT
_MAX_COORDINATE = 1e6  # in scaled units; keeps squares finite


def round_up_to_lanes(count: int) -> int:
    return -(-count // LANE_COUNT) * LANE_COUNT


def compute_product(matrix: NDArray, points: NDArray, out: NDArray | None = None) -> NDArray:
    """Return matrix @ points. The column count of `points` must be a multiple of LANE_COUNT."""
    out = np.empty((len(matrix), points.shape[1]), np.float32) if out is None else out

    def split_lanes(array: NDArray) -> NDArray:
        return array.reshape(len(array), -1, LANE_COUNT).transpose(1, 0, 2)

    for rows in make_slices(0, len(matrix), max(_MAX_TERM_COUNT // len(points), 1)):
        np.matmul(matrix[rows], split_lanes(points), out=split_lanes(out[rows]))
    return out


def to_augmented_points(coordinates: NDArray) -> NDArray:
    """Return columns of (x, 1, |x|²), padded to LANE_COUNT, from a row for each coordinate."""
    points = np.zeros((len(coordinates) + 2, round_up_to_lanes(coordinates.shape[1])), np.float32)
    np.clip(coordinates, -_MAX_COORDINATE, _MAX_COORDINATE, out=points[:-2, : coordinates.shape[1]])
    points[-2] = 1
    np.einsum("ij,ij->j", points[:-2], points[:-2], out=points[-1])
    return points


def compute_distance_terms(centres: NDArray) -> NDArray:
    """Return rows of (-2c, |c|², 1). Times `to_augmented_points`, they give squared distances."""
    centres = centres.astype(np.float64)
    return np.column_stack([-2 * centres, np.sum(centres**2, axis=1), np.ones(len(centres))])


def reduce_products(
    terms: NDArray,
    coordinates: NDArray,
    initial: float,
    accumulate: Callable[[NDArray, NDArray, slice], object],
) -> NDArray:
    """Return a value per point, from `initial`, updated by `accumulate(values, block, rows)`.

    `block` is the product of `terms[rows]` and a chunk of the augmented points.
    """
    point_count = coordinates.shape[1]
    values = np.full(round_up_to_lanes(point_count), initial, np.float32)
    buffer = np.empty((_ROW_CHUNK_SIZE, _POINT_CHUNK_SIZE), np.float32)
    for chunk in make_slices(0, point_count, _POINT_CHUNK_SIZE):
        points = to_augmented_points(coordinates[:, chunk])
        chunk_values = values[chunk.start : chunk.start + points.shape[1]]
        for rows in make_slices(0, len(terms), _ROW_CHUNK_SIZE):
            block = buffer[: rows.stop - rows.start, : len(chunk_values)]
            accumulate(chunk_values, compute_product(terms[rows], points, block), rows)
    return values[:point_count]
