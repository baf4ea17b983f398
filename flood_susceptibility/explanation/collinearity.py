"""Correlations and variance inflation factors of features."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata

from ..training.dataset import TrainingDataset

_MAX_ROW_COUNT = 20_000


@dataclass(frozen=True)
class Collinearity:
    """Statistics of the numeric, non-constant bands."""

    band_indices: list[int]
    correlation: NDArray  # Spearman's
    vif: NDArray  # the variance inflation factors; infinite for an exact combination


def compute_collinearity(dataset: TrainingDataset) -> Collinearity:
    values = dataset.values[:: len(dataset.values) // _MAX_ROW_COUNT + 1].astype(float)
    band_indices = [
        index
        for index, band in enumerate(dataset.encoding.bands)
        if not band.categorical and np.ptp(values[:, index]) > 0
    ]

    def correlate_columns(columns: NDArray) -> NDArray:
        z_scores = (columns - columns.mean(axis=0)) / columns.std(axis=0)
        return z_scores.T @ z_scores / len(z_scores)

    pearson = correlate_columns(values[:, band_indices])
    vif = np.linalg.inv(pearson + 1e-12 * np.eye(len(band_indices))).diagonal()
    spearman = correlate_columns(rankdata(values[:, band_indices], axis=0))
    return Collinearity(band_indices, spearman, np.where(vif > 1e9, np.inf, vif))
