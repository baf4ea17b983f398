"""Fits scikit-learn trees on binned features, and converts trees to voting nodes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn import config_context
from sklearn.tree import DecisionTreeClassifier

from ...models.predictors.forest import FIRST_NODE, MAX_DEPTH, Trees

LEAF = _UNDECIDED = -1


class Nodes(NamedTuple):
    """Node arrays of several trees. Parents precede children; a leaf's children are LEAF."""

    feature: NDArray
    bin_threshold: NDArray
    left_child: NDArray
    right_child: NDArray
    majority: NDArray
    roots: NDArray

    def take_first(self, node_count: int) -> "Nodes":
        return Nodes(*(values[:node_count] for values in self))

    def to_voting_trees(self) -> Trees:
        """Return trees whose leaves vote for their majority, with unanimous subtrees collapsed."""
        left, right = self.left_child, self.right_child
        vote = np.where(left == LEAF, self.majority, _UNDECIDED)
        nodes = np.flatnonzero(left != LEAF)[::-1]
        while (prune := (vote[left[nodes]] == vote[right[nodes]]) & (vote[left[nodes]] >= 0)).any():
            vote[nodes[prune]] = vote[left[nodes[prune]]]
            nodes = nodes[~prune]
        node_codes = vote.astype(np.int32)
        node_codes[nodes] = FIRST_NODE + np.arange(len(nodes))
        return Trees(
            feature=self.feature[nodes].astype(np.uint16),
            bin_threshold=self.bin_threshold[nodes].astype(np.uint8),
            left_child=node_codes[left[nodes]],
            right_child=node_codes[right[nodes]],
            roots=node_codes[self.roots],
        )


def grow_tree(
    bins: NDArray,
    labels: NDArray,
    bootstrap: NDArray,
    generator: np.random.RandomState,
    min_leaf: int,
    split_features: int,
) -> DecisionTreeClassifier:
    """Fit a tree on the rows of Float32 `bins` indexed by `bootstrap`, which may repeat rows."""
    rows, repeats = np.unique(bootstrap, return_counts=True)
    tree = DecisionTreeClassifier(
        criterion="entropy",
        max_depth=MAX_DEPTH,
        random_state=generator,
        min_samples_leaf=min_leaf,
        max_features=split_features,
    )
    with config_context(skip_parameter_validation=True):
        return tree.fit(bins[rows], labels[rows], repeats.astype(float), check_input=False)


def build_voting_trees(estimators: Sequence[DecisionTreeClassifier]) -> Trees:
    trees = [tree.tree_ for tree in estimators]
    starts = np.cumsum([0, *(tree.node_count for tree in trees)])
    offset = np.repeat(starts[:-1], np.diff(starts))

    def gather_field(attribute: str) -> NDArray:
        return np.concatenate([getattr(tree, attribute) for tree in trees])

    left, right = (
        np.where(children < 0, LEAF, children + offset)
        for children in (gather_field("children_left"), gather_field("children_right"))
    )
    majority = np.concatenate([e.classes_[e.tree_.value[:, 0].argmax(axis=1)] for e in estimators])
    feature, threshold = gather_field("feature"), gather_field("threshold")
    return Nodes(feature, threshold, left, right, majority, starts[:-1]).to_voting_trees()
