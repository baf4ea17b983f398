"""The bit-parallel predictor against scikit-learn's own trees."""

import numpy as np
import pytest

from flood_susceptibility.estimators.trees.forest import RandomForest
from flood_susceptibility.estimators.trees.nodes import build_voting_trees, grow_tree
from flood_susceptibility.models.predictors import forest
from flood_susceptibility.models.predictors.binning import Binning


def make_dataset(count, seed=0):
    generator = np.random.default_rng(seed)
    features = np.column_stack(
        [
            generator.normal(size=count),
            generator.lognormal(0, 3, count),
            generator.integers(0, 3, count),
            np.ones(count),
            1300 + generator.normal(size=count),
        ]
    ).astype(np.float32)
    return features, (
        features[:, 0] * (features[:, 2] - 1) + generator.normal(0, 0.5, count) > 0
    ).astype(int)


@pytest.mark.parametrize(
    ("cell_count", "min_leaf"), [(1, 1), (63, 1), (5000, 1), (5000, 20), (100, 2000)]
)
def test_count_votes_with_any_tree_size_matches_scikit_learn(cell_count, min_leaf, monkeypatch):
    monkeypatch.setattr(forest, "_WORKING_BYTES", 1 << 16)
    features, labels = make_dataset(1500)
    binning, generator = Binning.from_features(features), np.random.RandomState(0)
    bins = binning.assign_bins(features).T.astype(np.float32)
    trees = [
        grow_tree(bins, labels, generator.randint(0, 1500, 1500), generator, min_leaf, 2)
        for _ in range(12)
    ]
    trees[0] = grow_tree(
        bins, labels, np.flatnonzero(labels), generator, min_leaf, 2
    )  # one class only
    unseen = binning.assign_bins(make_dataset(cell_count, seed=1)[0])
    expected = np.array([tree.predict(unseen.T) for tree in trees])
    np.testing.assert_array_equal(
        build_voting_trees(trees).count_votes(unseen, forest_count=3),
        expected.reshape(3, 4, -1).sum(axis=1),
    )


def test_assign_bins_with_skewed_features_is_monotonic_and_equal_frequency():
    features, _ = make_dataset(20_000)
    binning = Binning.from_features(features)
    extremes = np.array([[-3e38] * 5, [3e38] * 5], np.float32)
    bins = binning.assign_bins(np.sort(np.vstack([features, extremes]), axis=0))
    assert (np.diff(bins.astype(int)) >= 0).all()
    assert max(np.bincount(bins[index]).max() for index in (0, 1, 4)) < 3 * 20_000 / 256
    assert len(set(bins[2])) == 3


def test_random_forest_with_rare_floods_predicts_both_classes():
    generator = np.random.default_rng(0)
    features = generator.normal(size=(3000, 2))
    labels = features[:, 0] + generator.normal(0, 0.5, 3000) > 2.6
    estimator = RandomForest(trees=30).fit(features, labels)
    assert labels.mean() < 0.02
    assert estimator.predict([[2.5, 0], [0, 0]]).tolist() == [True, False]
