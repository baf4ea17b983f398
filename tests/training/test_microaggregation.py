"""Clusters with a guaranteed minimum size."""

import numpy as np
import pytest

from flood_susceptibility.training.applicability import (
    MAX_CLUSTER_COUNT,
    MIN_CLUSTER_SIZE,
    aggregate_points,
    assign_clusters,
)


@pytest.mark.parametrize("point_count", [1, 4, 5, 9, 10, 11, 137, 3000])
def test_assign_clusters_with_outliers_keeps_minimum_size_and_maximum_count(point_count):
    points = np.random.default_rng(point_count).standard_cauchy((point_count, 3))
    sizes = np.bincount(assign_clusters(points, 5, 50))
    assert sizes.min() >= min(point_count, 5)
    assert len(sizes) == 50 or (len(sizes) < 50 and sizes.max() < 10)


def test_assign_clusters_with_separated_groups_recovers_them():
    generator = np.random.default_rng(0)
    groups = generator.permutation(np.repeat([0, 1, 2], [7, 40, 100]))
    points = np.array([[0, 0], [30, 5], [10, 60]])[groups] + generator.normal(size=(147, 2))
    clusters = assign_clusters(points, 5, 3)
    np.testing.assert_array_equal(clusters[:, None] == clusters, groups[:, None] == groups)


def test_aggregate_points_with_repeated_members_returns_means_and_enclosing_radii():
    points, is_repeated = np.random.default_rng(0).normal(size=(200, 3)), np.arange(200) < 30
    cluster_indices = assign_clusters(points, MIN_CLUSTER_SIZE, MAX_CLUSTER_COUNT)
    clusters = aggregate_points(points, is_repeated)
    assert len(clusters.centroids) == cluster_indices.max() + 1
    for index, radius in enumerate(clusters.radii):
        is_member = cluster_indices == index
        mean = points[is_member].mean(axis=0)
        np.testing.assert_allclose(clusters.centroids[index], mean, atol=1e-6)
        distance = np.linalg.norm(points[is_member & is_repeated] - mean, axis=1).max(initial=0)
        assert distance == radius == 0 or distance < radius < 1.1 * distance
