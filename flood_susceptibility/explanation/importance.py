"""Grouped permutation importance, measured on held-out folds."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform
from scipy.special import logit

from ..core import Job
from ..metrics.ranking import ScoreHistogram
from ..training.dataset import TrainingDataset
from ..training.fitting import OutOfFoldPredictions
from .collinearity import Collinearity

MIN_GROUP_CORRELATION = 0.8  # the rank correlation from which bands are shuffled together
_SUBSAMPLE_SIZE, _SHUFFLE_COUNT = 2500, 3


@dataclass(frozen=True)
class Importance:
    bands: list[int]
    auc_loss: float
    loss_std: float  # standard deviation across permutations


def compute_importances(
    out_of_fold: OutOfFoldPredictions,
    dataset: TrainingDataset,
    collinearity: Collinearity,
    seed: int,
    job: Job,
) -> list[Importance]:
    """Return the AUC lost by permuting each group of correlated bands, largest first."""
    groups = _group_correlated_bands(collinearity, len(dataset.encoding.bands))
    generator = np.random.default_rng(seed)
    permuted_bands = [[], *(group for group in groups for _ in range(_SHUFFLE_COUNT))]
    rows = draw_subsample(dataset, _SUBSAMPLE_SIZE, generator)
    subsample, scores = dataset.select_rows(rows), np.empty((len(permuted_bands), len(rows)))
    for fold, estimator in enumerate(out_of_fold.estimators):
        job.report_progress(fold / len(out_of_fold.estimators))
        if (in_fold := out_of_fold.folds[rows] == fold).any():
            held_out, predictor = subsample.select_rows(in_fold), estimator.predictor_
            fold_scores = held_out.score_permutations(predictor, permuted_bands, generator, job)
            scores[:, in_fold] = fold_scores - logit(estimator.fitted_prevalence_)
    labels, weights = subsample.labels, subsample.weights
    aucs = np.array([ScoreHistogram.from_scores(row, labels, weights).auc for row in scores])
    losses = aucs[0] - aucs[1:].reshape(len(groups), _SHUFFLE_COUNT)
    order = np.argsort(-losses.mean(axis=1), kind="stable")
    return [Importance(groups[i], float(losses[i].mean()), float(losses[i].std())) for i in order]


def draw_subsample(dataset: TrainingDataset, count: int, generator: np.random.Generator) -> NDArray:
    """Return about `count` row indices, stratified by class, with at least 2 of each."""
    fraction = count / len(dataset.labels)
    classes = [np.flatnonzero(dataset.labels == label) for label in (0, 1)]
    return np.concatenate([generator.permutation(c)[: int(len(c) * fraction) + 2] for c in classes])


def _group_correlated_bands(collinearity: Collinearity, band_count: int) -> list[list[int]]:
    group_ids = -1 - np.arange(band_count)
    if len(collinearity.band_indices) > 1:
        distances = squareform(np.maximum(1 - np.abs(collinearity.correlation), 0), checks=False)
        dendrogram = linkage(distances, "average")
        cluster_ids = fcluster(dendrogram, 1 - MIN_GROUP_CORRELATION, "distance")
        group_ids[collinearity.band_indices] = cluster_ids
    return [np.flatnonzero(group_ids == index).tolist() for index in np.unique(group_ids)]
