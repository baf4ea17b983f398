"""Spatial blocks and grouped folds, which keep nearby samples in the same fold."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components

_BLOCKS_PER_SIDE = 10


def choose_block_size(locations: NDArray) -> float:
    """Return a tenth of the square root of the bounding box's area.

    The box's width counts as at least a tenth of its length.
    """
    width, length = np.sort(np.ptp(locations, axis=0))
    return float(np.sqrt(length * max(width, length / 10)) / _BLOCKS_PER_SIDE) or 1.0


def factorize_rows(rows: NDArray) -> NDArray:
    """Return an integer code from 0 for each row; equal rows get equal codes."""
    return np.unique(rows, axis=0, return_inverse=True)[1].ravel()


def assign_blocks(locations: NDArray, block_size: float) -> NDArray:
    # The tolerance keeps rounding from splitting a row of cell centres on a block boundary.
    return factorize_rows(np.floor((locations - locations.min(axis=0)) / block_size + 1e-6))


def merge_groups(first: NDArray, second: NDArray) -> NDArray:
    """Return the finest grouping that splits no group of `first` or `second`."""
    size = first.max() + second.max() + 2
    edges = coo_matrix((np.ones(len(first)), (first, first.max() + 1 + second)), (size, size))
    return factorize_rows(connected_components(edges, directed=False)[1][first])


def assign_folds(groups: NDArray, labels: NDArray, fold_count: int, seed: int) -> NDArray | None:
    """Return each sample's fold index, keeping groups whole and stratifying by class.

    Return None if the training set of some fold would lack a class.
    """
    groups = factorize_rows(groups)
    fractions = np.column_stack([np.bincount(groups, labels == label) for label in (0, 1)])
    fractions /= np.maximum(fractions.sum(axis=0), 1)
    # Large groups go first, so that small ones can balance the folds; `seed` varies the order.
    priority = fractions.max(axis=1) * np.random.default_rng(seed).uniform(0.5, 1, len(fractions))
    fold_totals = np.zeros((min(fold_count, len(fractions)), 2))
    fold_of_group = np.empty(len(fractions), int)
    for group in np.argsort(-priority):
        fold = np.argmin(fold_totals @ fractions[group] + 1e-12 * fold_totals.sum(axis=1))
        fold_totals[fold] += fractions[group]
        fold_of_group[group] = fold
    if not (np.count_nonzero(fold_totals, axis=0) > 1).all():
        return None
    return factorize_rows(fold_of_group)[groups]
