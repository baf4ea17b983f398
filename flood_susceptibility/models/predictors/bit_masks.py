"""Split tests (bin <= threshold) as masks with one bit per cell."""

import numpy as np
from numpy.typing import NDArray

ALL_SET = np.uint64(2**64 - 1)
_MASKS_PER_NIBBLE = 17


def build_nibble_masks(bins: NDArray, chunk_count: int, word_count: int) -> NDArray:
    """Return each chunk's masks of "nibble <= n", by feature, nibble (low first) and n + 1."""
    padded = np.zeros((len(bins), chunk_count * word_count * 64), np.uint8)
    padded[:, : bins.shape[1]] = bins
    bit_planes = np.stack([np.packbits(padded & np.uint8(1 << bit), axis=1) for bit in range(8)])
    inverted = (~bit_planes).view(np.uint64).reshape(2, 4, len(bins), chunk_count, word_count)
    inverted = inverted.transpose(1, 3, 2, 0, 4)
    masks = np.empty((chunk_count, len(bins), 2, _MASKS_PER_NIBBLE, word_count), np.uint64)
    masks[..., 0, :], masks[..., 1, :] = 0, ALL_SET
    for bit in range(4):
        lower_masks, is_clear = masks[..., 1 : 1 + (1 << bit), :], inverted[bit][..., None, :]
        np.bitwise_or(lower_masks, is_clear, out=masks[..., 1 + (1 << bit) : 1 + (2 << bit), :])
        lower_masks &= is_clear
    return masks.reshape(chunk_count, -1, word_count)


def get_mask_indices(feature: NDArray, threshold: NDArray) -> NDArray:
    """Return the indices of three nibble masks A, B and C, such that a test is (A & B) | C."""
    feature, (high_nibble, low_nibble) = feature.astype(np.intp), np.divmod(threshold, 16)
    high_below = (2 * feature + 1) * _MASKS_PER_NIBBLE + high_nibble
    low_not_above = 2 * feature * _MASKS_PER_NIBBLE + low_nibble + 1
    return np.array([low_not_above, high_below + 1, high_below])
