"""Exact SHAP values of boosted trees (Lundberg et al., 2020), from lookup tables.

What half a tree adds to a row's values depends only on eight tests: the root's and its own seven.
So each half has a table of 256 rows, and one sparse product sums the rows that apply.
"""

from dataclasses import dataclass
from itertools import combinations
from math import factorial
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from ..core import InputError, make_slices
from ..models.predictors.boosting import DEPTH, LEAF_COUNT, BoostedTrees

_PATTERN_COUNT, _ROW_CHUNK_SIZE, _MAX_TABLE_SIZE = 256, 4096, 1 << 27
_LEVELS, _LEAVES = np.arange(DEPTH), np.arange(LEAF_COUNT)
# For each leaf and level: the node on its path, in heap order, and whether the path turns right.
_PATH_NODES = (_LEAVES[:, None] + LEAF_COUNT >> DEPTH - _LEVELS) - 1
_PATH_TURNS = _LEAVES[:, None] >> DEPTH - 1 - _LEVELS & 1
_HALF_NODES = np.array([np.unique(paths) for paths in np.split(_PATH_NODES, 2)])


@dataclass(frozen=True)
class TreeShap:
    """A feature that is left out follows each split as the training samples did."""

    feature: NDArray  # (halves, 8): of each half's tests
    bin_threshold: NDArray
    table: NDArray  # (halves * 256, columns); bit i of a row's index is set if test i goes right
    expected_value: float

    @classmethod
    def from_trees(cls, trees: BoostedTrees, column_count: int) -> Self:
        tree_count = len(trees.feature)
        if (size := 2 * tree_count * _PATTERN_COUNT * column_count) > _MAX_TABLE_SIZE:
            raise InputError(
                f"The model is too large to explain: {tree_count:,} trees on {column_count} "
                f"features. Train it with at most {tree_count * _MAX_TABLE_SIZE // size:,} trees."
            )
        path_features, fractions = trees.feature[:, _PATH_NODES], _compute_fractions(trees)
        values = _compute_path_values(path_features, fractions) * trees.leaf_values[..., None, None]
        table = np.zeros((tree_count, 2, column_count, _PATTERN_COUNT), np.float32)
        patterns, tree_indices = np.arange(_PATTERN_COUNT)[:, None], np.arange(tree_count)
        for leaf, half in enumerate(_LEAVES * 2 // LEAF_COUNT):
            turns = patterns >> np.searchsorted(_HALF_NODES[half], _PATH_NODES[leaf]) & 1
            path_patterns = (turns == _PATH_TURNS[leaf]) @ (1 << _LEVELS)
            for level in _LEVELS:
                columns = path_features[:, leaf, level]
                table[tree_indices, half, columns] += values[:, leaf, level, path_patterns]
        return cls(
            trees.feature[:, _HALF_NODES].reshape(2 * tree_count, -1),
            trees.bin_threshold[:, _HALF_NODES].reshape(2 * tree_count, -1),
            np.ascontiguousarray(table.swapaxes(2, 3).reshape(-1, column_count)),
            trees.intercept + float(np.sum(trees.leaf_values * fractions.prod(axis=2))),
        )

    def compute_values(self, bins: NDArray) -> NDArray:
        """Return the values of `bins` of shape (columns, rows), in shape (rows, columns)."""
        values, half_count = np.empty(bins.shape[::-1], np.float32), len(self.feature)
        first_rows = np.arange(half_count, dtype=np.int32) * _PATTERN_COUNT
        ones = np.ones(_ROW_CHUNK_SIZE * half_count, np.float32)
        for rows in make_slices(0, len(values), _ROW_CHUNK_SIZE):
            chunk, row_count = np.ascontiguousarray(bins[:, rows]), rows.stop - rows.start
            patterns = np.zeros((half_count, row_count), np.uint8)
            for features, thresholds in zip(
                self.feature.T[::-1], self.bin_threshold.T[::-1], strict=True
            ):
                patterns += patterns
                patterns += (chunk.take(features, axis=0) > thresholds[:, None]).view(np.uint8)
            indices = (np.ascontiguousarray(patterns.T) + first_rows).ravel()
            starts = np.arange(row_count + 1, dtype=np.int32) * half_count
            selection = csr_array(
                (ones[: len(indices)], indices, starts), (row_count, len(self.table))
            )
            values[rows] = selection @ self.table
        return values


def _compute_fractions(trees: BoostedTrees) -> NDArray:
    """Return the fraction of a node's samples that follow each path, by tree, leaf and level."""
    counts = [
        trees.leaf_counts.reshape(len(trees.feature), 2**level, -1).sum(axis=2, dtype=float)
        for level in range(DEPTH + 1)
    ]
    on_path = np.stack([c[:, _LEAVES >> DEPTH - level] for level, c in enumerate(counts)], axis=2)
    parents, children = on_path[..., :-1], on_path[..., 1:]
    return np.divide(children, parents, out=np.full(parents.shape, 0.5), where=parents > 0)


def _compute_path_values(features: NDArray, fractions: NDArray) -> NDArray:
    """Return the Shapley values of reaching a leaf, by tree, leaf, level and pattern.

    Bit i of a pattern is set if the row follows the path on level i. A feature that a path tests
    twice acts on its first level only.
    """
    follows = (np.arange(2**DEPTH) >> _LEVELS[:, None] & 1).astype(float)
    first_levels = (features[..., None] == features[..., None, :]).argmax(axis=3)
    is_merged = (first_levels[..., None, :] == _LEVELS[:, None])[..., None]
    present = np.where(is_merged, follows, 1).prod(axis=3)
    absent = np.where(is_merged, fractions[..., None, :, None], 1).prod(axis=3)
    values = np.zeros_like(present)
    for level in range(DEPTH):
        others = [other for other in range(DEPTH) if other != level]
        for size in range(DEPTH):
            weight = factorial(size) * factorial(DEPTH - 1 - size) / factorial(DEPTH)
            for subset in combinations(others, size):
                product = weight * (present - absent)[:, :, level]
                for other in others:
                    product = product * (present if other in subset else absent)[:, :, other]
                values[:, :, level] += product
    return values
