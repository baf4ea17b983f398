"""Grows hundreds of small decision trees together, breadth first.

A geographically weighted forest needs tens of thousands of trees on a few dozen rows each, and
scikit-learn's input validation takes longer than growing such a tree.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...models.predictors.forest import MAX_DEPTH, Trees
from .nodes import LEAF, Nodes

_MAX_ATTEMPTS = 3  # feature subsets tried per node, in case a whole subset is constant there


@dataclass(frozen=True)
class _Splits:
    nodes: NDArray  # indices, within the frontier, of the nodes that can be split
    feature: NDArray
    threshold: NDArray
    impurity_decrease: NDArray  # Gini, times the node's size


def grow_small_trees(
    bins: NDArray,
    labels: NDArray,
    bootstraps: list[NDArray],
    min_leaf: NDArray,
    split_features: NDArray,
    generator: np.random.Generator,
) -> tuple[Trees, NDArray]:
    """Return a tree for each bootstrap, and the impurity decrease by tree and column.

    `min_leaf` and `split_features` have one value per tree. `min_leaf` counts repeated rows.
    """
    rows, trees = np.concatenate(bootstraps), np.arange(len(bootstraps))
    row_node = np.repeat(trees, list(map(len, bootstraps)))  # node index within the frontier
    bin_labels = (bins.astype(np.uint16) << 1 | labels[:, None].astype(np.uint16)).ravel()
    capacity = 2 * len(rows) + len(trees)
    feature, threshold, majority = np.zeros((3, capacity), int)
    left, right = np.full((2, capacity), LEAF)
    nodes = Nodes(feature, threshold, left, right, majority, trees)
    frontier, tree_ids, retries, node_count = trees, trees, np.zeros(len(trees), int), len(trees)
    importances = np.zeros((len(trees), bins.shape[1]))
    for _ in range(MAX_DEPTH):
        sizes = np.bincount(row_node, minlength=len(frontier))
        positives = np.bincount(row_node, labels.take(rows), len(frontier)).astype(int)
        # Ties are broken by the parity of the node index, which favours neither class.
        nodes.majority[frontier] = 2 * positives + (frontier & 1) > sizes
        is_impure = (positives > 0) & (positives < sizes)
        active = is_impure & (sizes >= 2 * min_leaf[tree_ids]) & (retries < _MAX_ATTEMPTS)
        if not active.any():
            break
        retained = np.flatnonzero(active.take(row_node))
        rows, row_node = rows.take(retained), (np.cumsum(active) - 1).take(row_node.take(retained))
        frontier, tree_ids, retries, sizes, positives = (
            array[active] for array in (frontier, tree_ids, retries, sizes, positives)
        )
        features = generator.random((len(frontier), bins.shape[1])).argsort(axis=1)
        keys = _build_keys(bin_labels, rows, row_node, features, split_features[tree_ids])
        splits = _find_splits(
            keys, features, sizes, positives, split_features[tree_ids], min_leaf[tree_ids]
        )
        parents, children = frontier[splits.nodes], node_count + 2 * np.arange(len(splits.nodes))
        nodes.feature[parents], nodes.bin_threshold[parents] = splits.feature, splits.threshold
        nodes.left_child[parents], nodes.right_child[parents] = children, children + 1
        np.add.at(importances, (tree_ids[splits.nodes], splits.feature), splits.impurity_decrease)
        node_count += 2 * len(parents)
        # A node without a valid split is retried at the next level.
        is_split = nodes.left_child[frontier] != LEAF
        values = bin_labels.take(rows * bins.shape[1] + nodes.feature[frontier].take(row_node)) >> 1
        goes_right = values > np.where(is_split, nodes.bin_threshold[frontier], 255).take(row_node)
        row_node = 2 * row_node + goes_right
        child_nodes = [nodes.left_child[frontier], nodes.right_child[frontier]]
        frontier = np.where(
            is_split, child_nodes, [frontier, frontier * 0 + capacity - 1]
        ).T.ravel()
        tree_ids = tree_ids.repeat(2)
        retries = ((retries + 1) * ~is_split).repeat(2)
    return nodes.take_first(node_count).to_voting_trees(), importances


def _build_keys(
    bin_labels: NDArray, rows: NDArray, row_node: NDArray, features: NDArray, subset_sizes: NDArray
) -> NDArray:
    """Return a sorted key for each row and candidate feature.

    From the high bits down, a key holds the candidate (a node and one feature of its subset,
    ordered by node), the bin (8 bits) and the label (1 bit).
    """
    first_candidate, keys = (np.cumsum(subset_sizes) - subset_sizes).astype(np.uint32), []
    for rank in range(subset_sizes.max()):
        if rank in subset_sizes:
            retained = np.flatnonzero((subset_sizes > rank).take(row_node))
            rows, row_node = rows.take(retained), row_node.take(retained)
        values = bin_labels.take(rows * features.shape[1] + features[:, rank].take(row_node))
        keys.append(((first_candidate + np.uint32(rank)) << np.uint32(9)).take(row_node) | values)
    merged = np.concatenate(keys)
    for shift in (0, 16):  # NumPy radix-sorts 16-bit integers, several times as fast as 32-bit
        merged = merged.take(np.argsort((merged >> shift).astype(np.uint16), kind="stable"))
    return merged


def _find_splits(
    keys: NDArray,
    features: NDArray,
    sizes: NDArray,
    positives: NDArray,
    subset_sizes: NDArray,
    min_leaf: NDArray,
) -> _Splits:
    candidate_node = np.repeat(np.arange(len(sizes)), subset_sizes)
    rows_before, positives_before = (
        np.cumsum(counts[candidate_node]) - counts[candidate_node] for counts in (sizes, positives)
    )
    ends = np.flatnonzero(keys[1:] ^ keys[:-1] > 1)  # where the bin or the candidate changes
    candidate = (keys.take(ends) >> 9).astype(np.intp)
    node, left_size = candidate_node.take(candidate), ends + 1 - rows_before.take(candidate)
    size = sizes.take(node)
    positive_sums = np.cumsum(keys & 1, dtype=np.int32).take(ends)
    left_positives = positive_sums - positives_before.take(candidate)
    # The difference in prevalence between the children, times both their sizes.
    imbalance = (left_positives * size - positives.take(node) * left_size).astype(np.float32)
    decrease = (
        imbalance
        * imbalance
        / np.maximum(left_size * (size - left_size) * size, 1).astype(np.float32)
    )
    decrease[np.minimum(left_size, size - left_size) < min_leaf.take(node)] = -1
    starts = np.flatnonzero(np.diff(node, prepend=-1))
    max_decrease = np.zeros(len(sizes), np.float32)
    if len(starts):
        max_decrease[node[starts]] = np.maximum(np.maximum.reduceat(decrease, starts), 0)
    argmax = np.flatnonzero(decrease == max_decrease.take(node))
    argmax = argmax[np.diff(node[argmax], prepend=-1) > 0]
    nodes = node[argmax]
    rank = candidate[argmax] - (np.cumsum(subset_sizes) - subset_sizes)[nodes]
    left_bin, right_bin = ((keys[ends[argmax] + step] >> 1) & 255 for step in (0, 1))
    return _Splits(nodes, features[nodes, rank], (left_bin + right_bin) // 2, decrease[argmax])
