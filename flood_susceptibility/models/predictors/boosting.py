"""Gradient-boosted trees of depth 4, evaluated bit-parallel.

Each split test becomes a mask with one bit per cell. Multiplexers select the test on each level,
which gives the four bits of a cell's leaf index. Four trees' indices form a 16-bit number, which
looks up the sum of their leaf values.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ...core import SILENT, Job, make_slices
from ..checks import require_indices, require_numbers, require_valid
from .binning import BIN_COUNT, Binning
from .bit_masks import build_nibble_masks, get_mask_indices

DEPTH = 4
SPLIT_COUNT, LEAF_COUNT = 2**DEPTH - 1, 2**DEPTH
_TREE_CHUNK_SIZE = 4
_ROW_CHUNK_SIZE = 1 << 18  # measured: fewer add call overhead, and more exceed the CPU cache
_SWAP_MASKS = {
    8: 0x00FF00FF00FF00FF,
    4: 0x0F0F0F0F0F0F0F0F,
    2: 0x3333333333333333,
    1: 0x5555555555555555,
}


@dataclass(frozen=True, eq=False)
class BoostedTrees:
    """Complete trees in heap order: a row goes from node i to 2i + 1 if its bin <= the threshold.

    A shorter branch is padded with tests that every bin passes.
    """

    feature: NDArray  # (trees, SPLIT_COUNT)
    bin_threshold: NDArray  # (trees, SPLIT_COUNT)
    leaf_values: NDArray  # (trees, LEAF_COUNT), in log-odds
    leaf_counts: NDArray  # (trees, LEAF_COUNT): training samples; a node's is its leaves' sum
    intercept: float

    def __post_init__(self) -> None:
        tree_count = max(len(self.leaf_values), 1)
        require_numbers(self.leaf_values, (tree_count, LEAF_COUNT), "BoostedTrees.leaf_values")
        for field, width, limit in (
            ("feature", SPLIT_COUNT, 1 << 16),
            ("bin_threshold", SPLIT_COUNT, BIN_COUNT),
            ("leaf_counts", LEAF_COUNT, 1 << 31),
        ):
            values, shape = getattr(self, field), (tree_count, width)
            require_valid(values.shape == shape, f"BoostedTrees.{field}.shape", values.shape, shape)
            require_indices(values.ravel(), values.size, limit, f"BoostedTrees.{field}")

    def check_column_count(self, count: int) -> None:
        index = self.feature.max()
        require_valid(index < count, "max(trees.feature)", index, f"< {count}, the column count")

    @cached_property
    def _program(self) -> tuple[NDArray, NDArray]:
        """The tests' mask indices by node and tree, and each chunk of trees' 65,536 sums."""
        padding = (0, -len(self.feature) % _TREE_CHUNK_SIZE), (0, 0)
        feature, threshold = np.pad(self.feature, padding), np.pad(self.bin_threshold, padding)
        values = np.pad(self.leaf_values, padding)[:, ::-1]  # a set bit means left
        pairs = (values[1::2, :, None] + values[::2, None, :]).reshape(-1, 256).astype(np.float32)
        tables = (pairs[1::2, :, None] + pairs[::2, None, :]).reshape(-1, 256 * 256)
        return get_mask_indices(feature.T, threshold.T), tables

    def sum_leaves(self, nibble_masks: NDArray) -> NDArray:
        """Return the log-odds of the 64 cells of each word of `nibble_masks`."""
        mask_indices, tables = self._program
        total = np.full((16, 4 * nibble_masks.shape[1]), self.intercept, np.float32)
        # Reused, because new arrays of this size cost more in page faults than in arithmetic.
        buffers = np.empty((2, SPLIT_COUNT, _TREE_CHUNK_SIZE, nibble_masks.shape[1]), np.uint64)
        (passed, operand), leaf_sums = buffers, np.empty_like(total)
        for table, trees in zip(
            tables, make_slices(0, mask_indices.shape[2], _TREE_CHUNK_SIZE), strict=True
        ):
            low_not_above, high_not_above, high_below = mask_indices[..., trees]
            nibble_masks.take(low_not_above, 0, passed, "wrap")
            passed &= nibble_masks.take(high_not_above, 0, operand, "wrap")
            passed |= nibble_masks.take(high_below, 0, operand, "wrap")
            indices = _transpose_bits(_select_leaf_bits(passed))
            total += table.take(indices, out=leaf_sums, mode="wrap")
        return total[np.arange(16) ^ 7].T.ravel()  # a byte's first cell is its highest bit


def blend_trees(first: BoostedTrees, second: BoostedTrees, weight: float) -> BoostedTrees:
    """Return the trees whose log-odds are (1 - `weight`) * `first` + `weight` * `second`."""
    return BoostedTrees(
        np.concatenate([first.feature, second.feature]),
        np.concatenate([first.bin_threshold, second.bin_threshold]),
        np.concatenate([(1 - weight) * first.leaf_values, weight * second.leaf_values]),
        np.concatenate([first.leaf_counts, second.leaf_counts]),
        (1 - weight) * first.intercept + weight * second.intercept,
    )


def _select_leaf_bits(passed: NDArray) -> NDArray:
    """Return the 16 bit planes of four trees' leaf indices, from the masks of all their tests."""
    level_bits: list[NDArray] = []
    for level in range(DEPTH):
        candidates = passed[2**level - 1 : 2 ** (level + 1) - 1]
        for goes_left in reversed(level_bits):
            left, right = candidates[::2], candidates[1::2]
            left ^= right
            left &= goes_left
            left ^= right
            candidates = left
        level_bits.append(candidates[0])
    return np.stack(level_bits[::-1], axis=1).reshape(16, -1)


def _transpose_bits(planes: NDArray) -> NDArray:
    """Transpose each 16 x 16 bit matrix in place: a row then holds every 16th cell's number."""
    for shift, mask in _SWAP_MASKS.items():
        halves = planes.reshape(-1, 2, shift, planes.shape[1])
        low, high = halves[:, 0], halves[:, 1]
        difference = low >> np.uint64(shift)
        difference ^= high
        difference &= np.uint64(mask)
        high ^= difference
        difference <<= np.uint64(shift)
        low ^= difference
    return planes.view(np.uint16)


def score_members(bins: NDArray, *members: BoostedTrees) -> NDArray:
    """Return each member's log-odds, for `bins` of shape (features, rows)."""
    row_count = bins.shape[1]
    scores = np.empty((len(members), row_count), np.float32)
    chunk_count = -(-row_count // _ROW_CHUNK_SIZE) or 1
    for rows in make_slices(0, row_count, -(-row_count // chunk_count) or 1):
        count = rows.stop - rows.start
        masks = build_nibble_masks(bins[:, rows], 1, -(-count // 64))[0]
        for member, member_scores in zip(members, scores, strict=True):
            member_scores[rows] = member.sum_leaves(masks)[:count]
    return scores


@dataclass(frozen=True, eq=False)
class Boosting:
    binning: Binning
    trees: BoostedTrees

    def __post_init__(self) -> None:
        self.trees.check_column_count(self.column_count)

    @property
    def column_count(self) -> int:
        return len(self.binning.centres)

    def score(
        self, features: NDArray, locations: NDArray | None = None, job: Job = SILENT
    ) -> NDArray:
        return score_members(self.binning.assign_bins(features), self.trees)[0]
