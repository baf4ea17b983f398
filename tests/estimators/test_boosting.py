"""Gradient boosting and the ensemble."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.spatial import KDTree

from flood_susceptibility.estimators.base import FitData
from flood_susceptibility.estimators.label_distance import fit_label_distance
from flood_susceptibility.estimators.trees import boosting
from flood_susceptibility.estimators.trees.ensemble import FloodEnsemble
from flood_susceptibility.models.predictors.boosting import score_members
from flood_susceptibility.models.predictors.linear import Linear

NAMES = ["hand", "elevation", "slope"]


def make_bins(row_count, seed=0):
    generator = np.random.default_rng(seed)
    bins = generator.integers(0, [[256], [256], [2], [30]], (4, row_count)).astype(np.uint8)
    log_odds = (bins[0] - 100.0) / 30 - (bins[1] > 200) * 3 + 2 * bins[2]
    return bins, (log_odds + generator.logistic(size=row_count) > 0).astype(int)


def make_params(tree_count):
    return SimpleNamespace(trees=tree_count, learning_rate=0.3, seed=0)


def make_fit_data(row_count, **fields):
    """Return floods below a HAND that rises eastward, with a bump that no physics explains."""
    generator = np.random.default_rng(0)
    features = generator.uniform(0, 10, (row_count, 3)).astype(np.float32)
    locations = generator.uniform(0, 1000, (row_count, 2))
    is_flooded = (features[:, 0] < 2 + locations[:, 0] / 250) | (np.abs(features[:, 0] - 8) < 0.3)
    return FitData(features, is_flooded.astype(int), names=NAMES, locations=locations, **fields)


@pytest.mark.parametrize(("tree_count", "train_count"), [(1, 2000), (21, 2000), (8, 30)])
@pytest.mark.parametrize("row_count", [1, 65, 140_000])
def test_boosted_trees_with_any_size_match_scikit_learn(tree_count, train_count, row_count):
    booster = boosting.fit_booster(*make_bins(train_count), None, make_params(tree_count))
    trees, (bins, _) = boosting.convert_booster(booster), make_bins(row_count, seed=1)
    expected = booster.decision_function(bins.T)
    np.testing.assert_allclose(score_members(bins, trees)[0], expected, atol=1e-5)
    assert (trees.leaf_counts.sum(axis=1) == train_count).all()


def test_fit_trees_with_merged_bins_matches_booster_and_keeps_binary_feature():
    (bins, labels), columns = make_bins(3000), np.array([0, 2, 3])
    trees = boosting.fit_trees(bins, labels, make_params(10), columns, max_bin_count=16)
    merged = bins[columns] // np.array([[16], [1], [2]])
    expected = boosting.fit_booster(merged, labels, None, make_params(10)).decision_function(
        merged.T
    )
    np.testing.assert_allclose(score_members(bins, trees)[0], expected, atol=1e-5)
    assert 2 in trees.feature


def test_ensemble_far_from_labels_is_monotonic_and_ignores_elevation():
    predictor = FloodEnsemble().fit_data(make_fit_data(4000)).predictor_
    rows = np.float32([[hand, 5, 5] for hand in np.linspace(0, 10, 200)])
    near, far = (predictor.score(rows, np.full((200, 2), x)) for x in (500.0, 1e7))
    assert np.diff(near).max() > 0.5
    assert np.diff(far).max() < 1e-4 < 3 < far[0] - far[-1]
    np.testing.assert_allclose(predictor.score(rows * np.float32([1, 100, 1])), far, atol=1e-4)


@pytest.mark.parametrize(("is_presence_only", "uses_location"), [(False, True), (True, False)])
def test_ensemble_uses_location_except_for_flood_reports(is_presence_only, uses_location):
    data = make_fit_data(4000, is_presence_only=is_presence_only)
    predictor = FloodEnsemble().fit_data(data).predictor_
    west, east = predictor.score(np.float32([[4, 5, 5]] * 2), np.array([[100.0, 500], [900, 500]]))
    assert (east - west > 2) == uses_location


def test_ensemble_with_few_labels_is_regression_with_physical_signs():
    data = make_fit_data(60)
    predictor = FloodEnsemble().fit_data(data).predictor_
    assert isinstance(predictor, Linear)
    assert predictor.coefficients[0] < -1
    inverted = FloodEnsemble().fit_data(replace(data, labels=1 - data.labels)).predictor_
    assert inverted.coefficients[0] <= 0


def test_label_distance_approximates_nearest_sample_and_hides_each_location():
    generator = np.random.default_rng(0)
    samples = generator.uniform(0, 1000, (20_000, 2)) + 5e6
    probes = generator.uniform(-1500, 2500, (500, 2)) + 5e6
    grid = fit_label_distance(samples)
    actual = grid.interpolate_nodes(grid.to_positions(probes, len(probes)))[0] * grid.block_size
    np.testing.assert_allclose(
        actual, KDTree(samples).query(probes)[0], rtol=0.1, atol=grid.spacing
    )
    moved = fit_label_distance(samples + generator.uniform(-0.5, 0.5, samples.shape))
    assert (moved.spacing, *moved.origin) == (grid.spacing, *grid.origin)
    assert fit_label_distance(samples[:30]).spacing > 400


def test_ensemble_score_is_continuous_in_location():
    predictor = FloodEnsemble().fit_data(make_fit_data(4000)).predictor_
    x = np.arange(-1000, 2000, 0.5)
    scores = predictor.score(np.float32([[4, 5, 5]] * len(x)), np.column_stack([x, x / 2 + 200]))
    assert np.abs(np.diff(scores)).max() < 0.05 < 2 < np.ptp(scores)


def test_halved_label_distance_gives_the_same_distances():
    generator = np.random.default_rng(0)
    grid = fit_label_distance(generator.normal(0, 300, (5000, 2)))
    probes = generator.uniform(-2500, 2500, (500, 2))
    distances = [
        item.interpolate_nodes(item.to_positions(probes, len(probes)))
        for item in (grid, grid.halve_spacing())
    ]
    np.testing.assert_allclose(*distances, atol=2e-3)
