"""Gradient and curvature of a padded window of a DEM, exact for planes even at edges and voids."""

import numpy as np
from numpy.typing import NDArray


def compute_gradient(window: NDArray, width: NDArray, height: NDArray) -> tuple[NDArray, NDArray]:
    """Return the rise per metre towards the right and the top, with Horn's (1981) weights."""
    return _average_steps(window) / width, -_average_steps(window.T).T / height


def _average_steps(window: NDArray) -> NDArray:
    """Return the weighted mean of the six x differences around each cell, ignoring NaN."""

    def sum_weighted(steps: NDArray) -> NDArray:
        pair_sums = steps[:, 1:] + steps[:, :-1]
        return pair_sums[:-2] + 2 * pair_sums[1:-1] + pair_sums[2:]

    steps = window[:, 1:] - window[:, :-1]
    missing = np.isnan(steps)
    steps[missing] = 0
    return sum_weighted(steps) / np.maximum(sum_weighted((~missing).view(np.uint8)), np.uint8(1))


def compute_laplacian(window: NDArray, width: NDArray, height: NDArray) -> NDArray:
    """Return the Laplacian, positive where concave. An axis with a NaN neighbour contributes 0."""
    centre = window[1:-1, 1:-1]
    d2_dx2 = ((window[1:-1, :-2] - centre) + (window[1:-1, 2:] - centre)) / width**2
    d2_dy2 = ((window[:-2, 1:-1] - centre) + (window[2:, 1:-1] - centre)) / height**2
    d2_dx2[np.isnan(d2_dx2)] = 0
    d2_dy2[np.isnan(d2_dy2)] = 0
    return d2_dx2 + d2_dy2
