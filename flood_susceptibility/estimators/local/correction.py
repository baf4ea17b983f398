"""Fit a smooth local correction of log-odds, by geographically weighted logistic regression."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from scipy.sparse import csr_array
from scipy.special import expit

from ...models.label_distance import LabelDistance
from ...models.predictors.local_correction import LocalCorrection

_COMPONENT_COUNT = 3
_BANDWIDTHS, _STEP_COUNT = (8.0, 2.8, 1.2), 2  # Gaussian, in nodes; Newton steps for each
_PENALTY, _MAX_STEP = 5.0, 1.5


def fit_local_correction(
    bins: NDArray, labels: NDArray, log_odds: NDArray, grid: LabelDistance, locations: NDArray
) -> LocalCorrection:
    """Fit an intercept and slopes on the leading components of `bins` at each node of `grid`."""
    means, loadings = bins.mean(axis=1), _compute_loadings(bins)
    design = np.column_stack([np.ones(len(labels)), (bins.T - means) @ loadings.T])
    products = (design[:, :, None] * design[:, None]).reshape(len(labels), -1)
    shape, term_count = grid.distances.shape, design.shape[1]
    nodes, node_weights = grid.find_corners(grid.to_positions(locations, len(labels)))
    rows = node_weights.T.ravel(), nodes.T.ravel(), 4 * np.arange(len(labels) + 1)
    interpolation = csr_array(rows, (len(labels), grid.distances.size), dtype=float)

    def sum_locally(columns: NDArray, sigma: float) -> NDArray:
        """Return each column's sum around each node, under a Gaussian kernel with a peak of 1."""
        sums = (interpolation.T @ columns).reshape(*shape, -1)
        sums = ndimage.gaussian_filter(sums, (sigma, sigma, 0), mode="constant")
        return 2 * np.pi * sigma**2 * sums.reshape(grid.distances.size, -1)

    total = np.zeros((grid.distances.size, term_count))
    for sigma in _BANDWIDTHS:
        terms = np.zeros_like(total)
        for _ in range(_STEP_COUNT):
            probability = expit(log_odds)[:, None]
            gradients = sum_locally(design * (labels[:, None] - probability), sigma)
            hessians = sum_locally(products * (probability * (1 - probability)), sigma)
            hessians = hessians.reshape(-1, term_count, term_count) + _PENALTY * np.eye(term_count)
            step = np.linalg.solve(hessians, (gradients - _PENALTY * terms)[..., None])[..., 0]
            terms += np.clip(step, -_MAX_STEP, _MAX_STEP, out=step)
            log_odds = log_odds + np.einsum("ij,ij->i", interpolation @ step, design)
        total += terms
    coefficients = total.T.reshape(term_count, *shape)
    arrays = means, loadings, coefficients
    return LocalCorrection(*(np.ascontiguousarray(array, np.float32) for array in arrays))


def _compute_loadings(bins: NDArray) -> NDArray:
    """Return the loadings of the leading principal components, scaled to a variance of 1."""
    covariance = np.atleast_2d(np.cov(bins))
    deviations = np.sqrt(np.diag(covariance)) + 1e-6
    variances, axes = np.linalg.eigh(covariance / np.outer(deviations, deviations))
    leading = slice(-_COMPONENT_COUNT, None)
    return axes.T[leading] / deviations / np.sqrt(np.maximum(variances[leading, None], 1))
