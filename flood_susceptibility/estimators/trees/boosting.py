"""Gradient boosting (Friedman, 2001), fitted by scikit-learn on binned features."""

from dataclasses import replace
from functools import cache
from types import SimpleNamespace

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import HistGradientBoostingClassifier
from threadpoolctl import ThreadpoolController

from ...models.predictors.binning import BIN_COUNT, Binning
from ...models.predictors.boosting import DEPTH, LEAF_COUNT, SPLIT_COUNT, BoostedTrees, Boosting
from ..base import BaseFloodClassifier, FitData
from ..options import BOOSTING

MAX_VALIDATION_ROW_COUNT = 10_000
_FEATURE_FRACTION, _L2_PENALTY = 0.3, 3.0
_MIN_SUBSAMPLED_FEATURE_COUNT = 10
_MAX_MIN_LEAF = 20


class GradientBoosting(BaseFloodClassifier):
    """Gradient-boosted trees of depth 4.

    Parameters
    ----------
    trees : int, default=80
        Number of trees.
    learning_rate : float, default=0.15
        Factor on each tree's contribution, up to 1.
    monotonic : bool, default=False
        Whether terrain features may act only in their physical direction. It needs named
        features, so it has no effect in `fit`.
    seed : int, default=0
        Random seed, from 0 to 2**32 - 1.
    """

    parameter_options = BOOSTING
    max_validation_row_count = MAX_VALIDATION_ROW_COUNT
    predictor_: Boosting

    def __init__(
        self, trees: int = 80, learning_rate: float = 0.15, monotonic: bool = False, seed: int = 0
    ) -> None:
        self.trees = trees
        self.learning_rate = learning_rate
        self.monotonic = monotonic
        self.seed = seed

    def _fit_predictor(self, data: FitData) -> Boosting:
        binning = Binning.from_features(data.features)
        bins = binning.assign_bins(data.features)
        signs = data.effect_signs if self.params_.monotonic else None
        trees = fit_trees(bins, data.labels, self.params_, np.arange(len(bins)), signs)
        return Boosting(binning, trees)


@cache
def _get_openmp_controller() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="openmp")


def fit_booster(
    bins: NDArray, labels: NDArray, signs: NDArray | None, params: SimpleNamespace
) -> HistGradientBoostingClassifier:
    """Fit on `bins` of shape (features, rows), with one thread for reproducible sums."""
    booster = HistGradientBoostingClassifier(
        learning_rate=params.learning_rate,
        max_iter=params.trees,
        max_depth=DEPTH,
        min_samples_leaf=int(np.clip(np.bincount(labels).min() // 10, 1, _MAX_MIN_LEAF)),
        l2_regularization=_L2_PENALTY,
        monotonic_cst=signs,
        early_stopping=False,
        random_state=params.seed,
    )
    # scikit-learn 1.3 cannot subsample features.
    if hasattr(booster, "max_features") and len(bins) >= _MIN_SUBSAMPLED_FEATURE_COUNT:
        booster.set_params(max_features=_FEATURE_FRACTION)
    with _get_openmp_controller().limit(limits=1):
        # With at most `max_bins` distinct values, its own binning merges none.
        return booster.fit(np.minimum(bins, booster.max_bins - 1).T.astype(float), labels)


def convert_booster(booster: HistGradientBoostingClassifier) -> BoostedTrees:
    trees = [tree.nodes.tolist() for (tree,) in booster._predictors]
    field_names = booster._predictors[0][0].nodes.dtype.names
    feature = np.zeros((len(trees), SPLIT_COUNT), np.uint16)
    threshold = np.full(feature.shape, BIN_COUNT - 1, np.uint8)
    values, counts = (
        np.zeros((len(trees), LEAF_COUNT)),
        np.zeros((len(trees), LEAF_COUNT), np.int32),
    )
    for tree_index, nodes in enumerate(trees):
        pending = [(0, 0)]  # a node's index in `nodes`, and in the heap
        for node_index, heap_index in pending:
            node = dict(zip(field_names, nodes[node_index], strict=True))
            if heap_index >= SPLIT_COUNT:
                leaf = tree_index, heap_index - SPLIT_COUNT
                values[leaf], counts[leaf] = node["value"], node["count"]
            elif node["is_leaf"]:
                pending.append((node_index, 2 * heap_index + 1))
            else:
                feature[tree_index, heap_index] = node["feature_idx"]
                threshold[tree_index, heap_index] = int(node["num_threshold"])
                pending += [(node["left"], 2 * heap_index + 1), (node["right"], 2 * heap_index + 2)]
    return BoostedTrees(feature, threshold, values, counts, booster._baseline_prediction.item())


def fit_trees(
    bins: NDArray,
    labels: NDArray,
    params: SimpleNamespace,
    columns: NDArray,
    signs: NDArray | None = None,
    max_bin_count: int = BIN_COUNT,
) -> BoostedTrees:
    """Fit on the `columns` of `bins`, merging adjacent bins to at most `max_bin_count`.

    `signs` constrains each column of `bins`: 1 increasing, -1 decreasing, or 0.
    """
    group_sizes = bins.max(axis=1).astype(np.intp) // max_bin_count + 1
    merged_bins = bins[columns] // group_sizes[columns, None]
    booster = fit_booster(merged_bins, labels, None if signs is None else signs[columns], params)
    trees = convert_booster(booster)
    feature = columns[trees.feature]
    threshold = (trees.bin_threshold.astype(np.intp) + 1) * group_sizes[feature] - 1
    threshold = np.minimum(threshold, BIN_COUNT - 1).astype(np.uint8)
    return replace(trees, feature=feature.astype(np.uint16), bin_threshold=threshold)
