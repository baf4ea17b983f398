"""Voting forests, evaluated bit-parallel for 64 cells at a time.

Every split test (bin <= threshold) becomes a mask with one bit per cell. A node's vote is its left
child's where the mask is set and its right child's elsewhere, which takes a few bitwise operations.
Nodes of equal height above the leaves are computed together, bottom-up.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ...core import SILENT, Job
from ..checks import require_indices, require_valid
from .binning import BIN_COUNT, Binning
from .bit_masks import ALL_SET, build_nibble_masks, get_mask_indices

DRY, FLOOD, FIRST_NODE = 0, 1, 2
MAX_DEPTH = 64
_WORKING_BYTES = 14 << 20  # measured: more exceeds the CPU cache, less adds call overhead


@dataclass(frozen=True, eq=False)
class Trees:
    """The nodes of any number of trees. A child or root is DRY, FLOOD, or FIRST_NODE + its index.

    Children come before their parents, so there are no cycles.
    """

    feature: NDArray
    bin_threshold: NDArray
    left_child: NDArray
    right_child: NDArray
    roots: NDArray

    def __post_init__(self) -> None:
        count = len(self.feature)
        require_indices(self.feature, count, 1 << 16, "Trees.feature")
        require_indices(self.bin_threshold, count, BIN_COUNT, "Trees.bin_threshold")
        require_indices(self.left_child, count, FIRST_NODE + np.arange(count), "Trees.left_child")
        require_indices(self.right_child, count, FIRST_NODE + np.arange(count), "Trees.right_child")
        require_indices(self.roots, max(len(self.roots), 1), FIRST_NODE + count, "Trees.roots")
        depth = self.heights.max()
        require_valid(depth <= MAX_DEPTH, "the tree depth", depth, f"<= {MAX_DEPTH}")

    @cached_property
    def heights(self) -> NDArray:
        heights = np.zeros(FIRST_NODE + len(self.feature), np.int16)
        for _ in range(MAX_DEPTH + 1):
            updated = 1 + np.maximum(heights.take(self.left_child), heights.take(self.right_child))
            if np.array_equal(updated, heights[FIRST_NODE:]):
                break
            heights[FIRST_NODE:] = updated
        return heights

    @cached_property
    def _program(self) -> "_BitwiseProgram":
        return _BitwiseProgram(self)

    def count_votes(self, bins: NDArray, forest_count: int = 1) -> NDArray:
        """Return flood votes by forest and cell. All forests have the same tree count."""
        program, cell_count = self._program, bins.shape[1]
        word_count = max(-(-cell_count // 64), 1)
        chunk_count = -(-word_count // max(_WORKING_BYTES // (8 * program.row_count), 8))
        rows = np.empty((program.row_count, -(-word_count // chunk_count)), np.uint64)
        votes = np.empty((len(self.roots), chunk_count, rows.shape[1]), np.uint64)
        for chunk, masks in enumerate(build_nibble_masks(bins, chunk_count, rows.shape[1])):
            votes[:, chunk] = program.compute_votes(masks, rows)
        forest_size = len(self.roots) // forest_count
        bits = np.unpackbits(votes.view(np.uint8).reshape(forest_count, forest_size, -1), axis=2)
        return bits.sum(axis=1, dtype=np.min_scalar_type(forest_size))[:, :cell_count]


class _BitwiseProgram:
    """Trees compiled to steps over bit rows: two constants, the tests, their negations, the nodes.

    A node is (passed AND left) OR (failed AND right). With two leaf children that reduces to a
    test, and with one to a single OR or AND. Each height takes only four NumPy calls, because short
    calls do not run in parallel. A step's operands are in rows that later steps overwrite.
    """

    def __init__(self, trees: Trees) -> None:
        left, right = trees.left_child.astype(np.intp), trees.right_child.astype(np.intp)
        test_keys = trees.feature.astype(np.intp) * BIN_COUNT + trees.bin_threshold
        tests, test_index = np.unique(test_keys, return_inverse=True)
        self._mask_indices = get_mask_indices(*np.divmod(tests, BIN_COUNT))
        passed, failed = FIRST_NODE + test_index, FIRST_NODE + len(tests) + test_index
        min_child, max_child = np.minimum(left, right), np.maximum(left, right)
        mask_row = np.where((left == DRY) | (right == FLOOD), failed, passed)
        node_row = np.concatenate([[DRY, FLOOD], mask_row])
        is_test = (min_child == DRY) & (max_child == FLOOD)
        start = FIRST_NODE + 2 * len(tests)
        self.row_count = start + len(tests)
        self._steps = []
        for height in range(1, trees.heights.max() + 1):
            nodes = np.flatnonzero((trees.heights[FIRST_NODE:] == height) & ~is_test)
            or_nodes, and_nodes = nodes[min_child[nodes] == FLOOD], nodes[min_child[nodes] == DRY]
            mux_nodes = nodes[min_child[nodes] >= FIRST_NODE]  # multiplexers: no leaf child
            operands = (
                *(mask_row[or_nodes], passed[mux_nodes], mask_row[and_nodes]),
                *(node_row[left[mux_nodes]], node_row[max_child[and_nodes]]),
                *(node_row[max_child[or_nodes]], failed[mux_nodes]),
                node_row[right[mux_nodes]],
            )
            node_counts = len(or_nodes), len(mux_nodes), len(nodes)
            self._steps.append((start, np.concatenate(operands), *node_counts))
            self.row_count = max(self.row_count, start + sum(map(len, operands)))
            ordered_nodes = np.concatenate([or_nodes, mux_nodes, and_nodes])
            node_row[FIRST_NODE + ordered_nodes] = start + np.arange(len(nodes))
            start += len(nodes)
        self._root_rows = node_row.take(trees.roots)

    def compute_votes(self, nibble_masks: NDArray, rows: NDArray) -> NDArray:
        """Return each tree's votes as a row of bits."""
        rows[DRY], rows[FLOOD] = 0, ALL_SET
        self._run_tests(nibble_masks, rows[FIRST_NODE:])
        for start, operands, or_count, mux_count, node_count in self._steps:
            step = rows[:start].take(operands, 0, rows[start : start + len(operands)], "wrap")
            second_terms = step[2 * node_count - or_count :]
            step[or_count:node_count] &= step[node_count : 2 * node_count - or_count]
            second_terms[or_count : or_count + mux_count] &= second_terms[or_count + mux_count :]
            step[: or_count + mux_count] |= second_terms[: or_count + mux_count]
        return rows.take(self._root_rows, axis=0)

    def _run_tests(self, nibble_masks: NDArray, rows: NDArray) -> None:
        """Compute bin <= b: its high nibble is below b's, or both nibbles are at most b's."""
        indices = self._mask_indices
        buffer = rows[: indices.size].reshape(*indices.shape, rows.shape[1])
        passed, high_not_above, high_below = nibble_masks.take(indices, 0, buffer, "wrap")
        passed &= high_not_above
        passed |= high_below
        np.invert(passed, out=high_not_above)


def compute_vote_log_odds(fraction: NDArray, tree_count: int) -> NDArray:
    """Return the log-odds of a vote `fraction`. Half a vote per class keeps 0 and 1 finite."""
    odds = (fraction * tree_count + 0.5) / ((1 - fraction) * tree_count + 0.5)
    return np.log(odds, dtype=np.float32)


@dataclass(frozen=True, eq=False)
class Forest:
    binning: Binning
    trees: Trees

    def __post_init__(self) -> None:
        index, limit = self.trees.feature.max(initial=0), self.column_count
        require_valid(index < limit, "max(trees.feature)", index, f"< {limit}, the column count")

    @property
    def column_count(self) -> int:
        return len(self.binning.centres)

    def score(
        self, features: NDArray, locations: NDArray | None = None, job: Job = SILENT
    ) -> NDArray:
        return self.score_bins(self.binning.assign_bins(features))

    def score_bins(self, bins: NDArray) -> NDArray:
        tree_count, votes = len(self.trees.roots), self.trees.count_votes(bins)[0]
        return compute_vote_log_odds(np.arange(tree_count + 1) / tree_count, tree_count).take(votes)
