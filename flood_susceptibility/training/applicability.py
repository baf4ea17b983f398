"""Fit the area of applicability: the dissimilarity up to which the validation scores hold."""

import heapq
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import pdist

from ..core import Job
from ..estimators.blas import limit_blas_threads
from ..estimators.folds import assign_folds
from ..models.applicability import Applicability
from ..models.model import Predictor
from ..models.predictors.scaling import Scaling
from .calibration import compute_weighted_percentiles
from .dataset import TrainingDataset

_MEAN_DISTANCE_SAMPLE_SIZE = 2048
_MAX_FOLD_COUNT = 5  # each fold is clustered anew
_PERMUTATION_SIZE, _MAX_SAMPLE_COUNT = 400, 10_000
_MIN_THRESHOLD = 0.01  # above the Float32 rounding error of a distance of 0
MIN_CLUSTER_SIZE = 5
MAX_CLUSTER_COUNT = 128  # each centroid costs prediction time in every cell
_POWER_ITERATIONS = 3
_RADII_PER_OCTAVE = 8


@limit_blas_threads()
def fit_applicability(
    predictor: Predictor, dataset: TrainingDataset, folds: NDArray | None, seed: int, job: Job
) -> Applicability:
    """Fit the reference points (cluster centroids, never samples) and the dissimilarity limit.

    The limit is the upper whisker of the samples' dissimilarities to the other folds' centroids.
    """
    generator, sample_count = np.random.default_rng(seed), len(dataset.labels)
    if folds is None and dataset.groups is not None:
        folds = assign_folds(dataset.groups, dataset.labels, _MAX_FOLD_COUNT, seed)
    if folds is None:
        folds = generator.permutation(sample_count)
    order = generator.permutation(sample_count)[:_MAX_SAMPLE_COUNT]
    dataset, folds = dataset.select_rows(order), folds[order] % _MAX_FOLD_COUNT
    features = dataset.design_matrix
    # Scaled linearly, 1 m and 10 m of relief would be indistinguishable in a range of 500 m.
    scaling = Scaling.from_features(features, by_ratio=True)
    subset = dataset.select_rows(np.arange(len(order))[:_PERMUTATION_SIZE])
    weights = _compute_column_importance(predictor, subset, generator, job)
    points = scaling.scale_features(features) * weights
    mean_distance = pdist(points[:_MEAN_DISTANCE_SAMPLE_SIZE]).mean() or 1.0
    points, weights = points / mean_distance, weights / mean_distance
    # Duplicates count once, or a cluster could consist of repeated claims on one cell.
    distinct_points, point_indices = np.unique(points, axis=0, return_inverse=True)

    def fit_references(is_training: NDArray) -> Applicability:
        job.raise_if_cancelled()
        indices, repeat_counts = np.unique(point_indices.ravel()[is_training], return_counts=True)
        centroids, radii, min_size = aggregate_points(distinct_points[indices], repeat_counts > 1)
        return Applicability(scaling, weights, centroids, 1.0, min_size, radii)

    dissimilarities = np.zeros(len(order))
    for fold in np.unique(folds):
        if (is_training := folds != fold).any():
            applicability = fit_references(is_training)
            dissimilarities[~is_training] = applicability.compute_index(features[~is_training])
    q1, q3 = compute_weighted_percentiles(dissimilarities, dataset.weights)[[25, 75]]
    whisker = min(q3 + 1.5 * (q3 - q1), dissimilarities.max())
    applicability = fit_references(np.ones(len(order), bool))
    return replace(applicability, threshold=float(max(whisker, _MIN_THRESHOLD)))


def _compute_column_importance(
    predictor: Predictor, dataset: TrainingDataset, generator: np.random.Generator, job: Job
) -> NDArray:
    """Return, for each column, the mean absolute score change when its band is permuted."""
    slices = dataset.encoding.column_slices
    band_sets = [(), *((band,) for band in range(len(slices)))]
    scores = dataset.score_permutations(predictor, band_sets, generator, job)
    importance = np.abs(scores[1:] - scores[0]).mean(axis=1, dtype=float)
    widths = [columns.stop - columns.start for columns in slices]
    return np.repeat(importance if importance.any() else importance + 1, widths)


class Clusters(NamedTuple):
    centroids: NDArray
    radii: NDArray
    min_size: int


def aggregate_points(points: NDArray, is_repeated: NDArray) -> Clusters:
    """Cluster distinct `points`. A cluster's radius encloses its members with `is_repeated` set.

    A common value of a discrete feature, such as a HAND of 0, can lie far from its centroid, and
    would be an outlier without the radius.
    """
    cluster_indices = assign_clusters(points, MIN_CLUSTER_SIZE, MAX_CLUSTER_COUNT)
    sizes = np.bincount(cluster_indices)
    sums = np.column_stack([np.bincount(cluster_indices, column) for column in points.T])
    centroids, radii = sums / sizes[:, None], np.zeros(len(sizes))
    offsets = points[is_repeated] - centroids[cluster_indices[is_repeated]]
    np.maximum.at(radii, cluster_indices[is_repeated], np.linalg.norm(offsets, axis=1))
    # Rounded up, because an exact distance from the centroid would identify the member.
    steps = np.ceil(np.log2(radii[radii > 0]) * _RADII_PER_OCTAVE)
    radii[radii > 0] = np.exp2(steps / _RADII_PER_OCTAVE)
    return Clusters(centroids.astype(np.float32), radii, int(sizes.min()))


def assign_clusters(points: NDArray, min_size: int, max_count: int) -> NDArray:
    """Return each point's cluster index, for at most `max_count` clusters.

    The cluster with the largest sum of squares is bisected until none can be. Every cluster has at
    least `min_size` points, unless there are fewer points in all: those form one cluster.
    """
    cluster_indices = np.zeros(len(points), np.intp)
    queue: list[tuple[float, int, NDArray, NDArray]] = []

    def enqueue_cluster(cluster_index: int, members: NDArray) -> None:
        cluster_indices[members] = cluster_index
        if len(members) >= 2 * min_size:
            centred = points[members]
            centred -= centred.mean(axis=0)
            sum_of_squares = float(np.vdot(centred, centred))
            heapq.heappush(queue, (-sum_of_squares, cluster_index, members, centred))

    enqueue_cluster(0, np.arange(len(points)))
    for new_index in range(1, max_count):
        if not queue:
            break
        _, cluster_index, members, centred = heapq.heappop(queue)
        left, right = _bisect_cluster(centred, min_size)
        enqueue_cluster(cluster_index, members[left])
        enqueue_cluster(new_index, members[right])
    return cluster_indices


def _bisect_cluster(centred: NDArray, min_size: int) -> list[NDArray]:
    """Return the indices on each side of the best cut across the first principal axis."""
    projections = centred @ centred[np.einsum("ij,ij->i", centred, centred).argmax()]
    for _ in range(_POWER_ITERATIONS):
        axis = projections @ centred
        projections = centred @ (axis / (np.linalg.norm(axis) or 1))
    order = np.argsort(projections, kind="stable")
    left_sizes = np.arange(min_size, len(order) - min_size + 1)
    # The projections sum to 0, so this is proportional to the sum of squares between the sides.
    left_sums = np.cumsum(projections[order])[left_sizes - 1]
    separations = left_sums**2 / (left_sizes * (len(order) - left_sizes))
    return np.split(order, [left_sizes[separations.argmax()]])
