"""Random forest (Breiman, 2001) with voting trees."""

from dataclasses import replace
from itertools import product

import numpy as np
from numpy.typing import NDArray
from sklearn.tree import DecisionTreeClassifier

from ...models.predictors.binning import Binning
from ...models.predictors.forest import Forest
from ..base import BaseFloodClassifier, FitData, select_best_candidate
from ..options import FOREST
from .nodes import build_voting_trees, grow_tree

# Neighbouring cells are correlated, so larger bootstraps were slower but no more accurate.
_BASE_BOOTSTRAP_SIZE, _BOOTSTRAP_FRACTION = 4000, 0.2
_TUNING_TREE_COUNT = 40


class RandomForest(BaseFloodClassifier):
    """Random forest with class-balanced bootstraps, so that a rare flood class still gets votes.

    Parameters
    ----------
    trees : int, default=100
        Number of trees.
    min_leaf : int or None, default=None
        Minimum number of samples in a leaf. None means 3, or 1 if a class has fewer than 500
        samples.
    split_features : int or None, default=None
        Number of features tried at each split. None means the square root of the feature count.
    tune : bool, default=False
        Whether to select `min_leaf` and `split_features`, where None, by cross-validation.
    seed : int, default=0
        Random seed, from 0 to 2**32 - 1.
    """

    parameter_options = FOREST
    predictor_: Forest

    def __init__(
        self,
        trees: int = 100,
        min_leaf: int | None = None,
        split_features: int | None = None,
        tune: bool = False,
        seed: int = 0,
    ) -> None:
        self.trees = trees
        self.min_leaf = min_leaf
        self.split_features = split_features
        self.tune = tune
        self.seed = seed

    def _fit_predictor(self, data: FitData) -> Forest:
        row_count, n_features = data.features.shape
        tuning_job, tree_job = data.job.split(4 * self.params_.tune, 1)
        binning = Binning.from_features(data.features)
        bins = binning.assign_bins(data.features).T.astype(np.float32)
        class_rows = [np.flatnonzero(data.labels == label) for label in (0, 1)]
        bootstrap_size = max(_BASE_BOOTSTRAP_SIZE, int(row_count * _BOOTSTRAP_FRACTION))
        samples_per_class = min(bootstrap_size // 2, *map(len, class_rows))
        self.fitted_prevalence_ = 0.5
        leaf_sizes = [3 if min(map(len, class_rows)) >= 500 else 1, 1, 3, 8, 20]
        subset_sizes = [int(np.sqrt(n_features)), -(-n_features // 2), max(n_features // 8, 1)]
        if self.params_.min_leaf:
            leaf_sizes = [self.params_.min_leaf]
        if self.params_.split_features:
            subset_sizes = [min(self.params_.split_features, n_features)]
        grid = list(product(dict.fromkeys(leaf_sizes), dict.fromkeys(subset_sizes)))
        candidates = grid if self.params_.tune else grid[:1]
        min_leaf, split_features = select_best_candidate(
            candidates, replace(data, job=tuning_job), self._fit_and_score, 6000, self.params_.seed
        )
        self.choices_ = {"min_leaf": min_leaf, "split_features": split_features}

        def fit_tree(tree_index: int) -> DecisionTreeClassifier:
            generator = np.random.RandomState([self.params_.seed, tree_index])
            bootstrap = np.concatenate(
                [generator.choice(rows, samples_per_class) for rows in class_rows]
            )
            return grow_tree(bins, data.labels, bootstrap, generator, **self.choices_)

        trees = tree_job.map_items(fit_tree, range(self.params_.trees))
        return Forest(binning, build_voting_trees(trees))

    def _fit_and_score(
        self, candidate: tuple[int, int], data: FitData, test_features: NDArray
    ) -> NDArray:
        forest = RandomForest(_TUNING_TREE_COUNT, *candidate, seed=self.params_.seed)
        return forest.fit_data(data).predictor_.score(test_features)
