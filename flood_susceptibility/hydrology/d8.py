"""D8 direction codes and neighbour indexing.

A tile is *padded* with one cell on every side, so that each interior cell has eight neighbours
and a neighbour's flat index is the cell's plus a constant. A direction code is 0 for none, or 1 to
8 clockwise from east.
"""

import math
from collections.abc import Iterable
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

D8_OFFSETS = ((0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1))
INTERIOR = (slice(1, -1), slice(1, -1))


def compute_index_offsets(width: int) -> NDArray:
    """Return the flat-index offset of each direction code in a raster of `width` columns."""
    return np.array([0, *(row * width + column for row, column in D8_OFFSETS)], np.intp)


def pad_tile(values: NDArray, dtype: type | None = None) -> NDArray:
    window = np.zeros((values.shape[0] + 2, values.shape[1] + 2), dtype or values.dtype)
    window[INTERIOR] = values
    return window


def crop_margin(window: NDArray, margin: int) -> NDArray:
    return window[margin : window.shape[0] - margin, margin : window.shape[1] - margin]


@lru_cache(maxsize=4)
def _make_flat_indices(shape: tuple[int, int]) -> NDArray:
    return np.arange(shape[0] * shape[1]).reshape(shape)


def make_pointers(codes: NDArray) -> NDArray:
    """Return downstream flat indices in a padded tile. Paths that leave it end on the padding."""
    pointer = compute_index_offsets(codes.shape[1]).take(codes, mode="wrap")
    pointer += _make_flat_indices(codes.shape)
    return pointer.ravel()


def get_neighbour_views(window: NDArray, distance: int = 1, padding: int = 1) -> list[NDArray]:
    """Return eight views of `window` without its `padding`, each shifted by `distance` cells."""
    height, width = window.shape[0] - 2 * padding, window.shape[1] - 2 * padding
    corners = ((padding + dy * distance, padding + dx * distance) for dy, dx in D8_OFFSETS)
    return [window[top : top + height, left : left + width] for top, left in corners]


def thin_by_distance(cells: Iterable[NDArray], min_distance: float) -> list[tuple[int, int]]:
    """Keep each (row, column) that is more than `min_distance` cells from all kept before it."""
    kept: list[tuple[int, int]] = []
    for row, column in cells:
        if all(math.dist((row, column), other) > min_distance for other in kept):
            kept.append((int(row), int(column)))
    return kept
