"""Discretize features into at most 256 quantile bins, with one table lookup per value."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ..checks import require_numbers, require_valid

BIN_COUNT = 256
_DROPPED_BITS = 14  # leaves 9 bits of mantissa: steps of 0.2% of the distance from the centre


def _to_keys(offsets: NDArray) -> NDArray:
    return offsets.view(np.uint32) >> _DROPPED_BITS


def _decode_keys(keys: NDArray) -> NDArray:
    return (keys << _DROPPED_BITS).view(np.float32)


def _compute_edges(offsets: NDArray) -> NDArray:
    values = np.sort(_decode_keys(_to_keys(offsets)))
    distinct = np.unique(values)
    cut_indices = np.arange(max(len(distinct) - 1, 1))
    if len(distinct) > BIN_COUNT:
        quantiles = values[np.arange(1, BIN_COUNT) * len(values) // BIN_COUNT]
        cut_indices = np.unique(np.searchsorted(distinct, quantiles))
    # Midpoints, so that an unseen value is in the bin of its nearest training value.
    return distinct[cut_indices] / 2 + distinct.take(cut_indices + 1, mode="clip") / 2


def _compute_interquartile_mean(values: NDArray) -> np.float32:
    """Return a robust centre. Unlike the median, it does not disclose one sample's value."""
    trim_count = len(values) // 4
    return np.float32(np.sort(values)[trim_count : len(values) - trim_count].mean(dtype=float))


@dataclass(frozen=True, eq=False)
class Binning:
    """A value's bin is the number of edges below its offset from the centre.

    The offset is truncated to its leading bits, which index a lookup table. That is about twenty
    times faster than a binary search.
    """

    centres: NDArray  # (features,)
    edges: NDArray  # (features, BIN_COUNT - 1), ascending; padded with the last edge

    def __post_init__(self) -> None:
        require_numbers(self.centres, (len(self.centres),), "Binning.centres")
        require_numbers(self.edges, (len(self.centres), BIN_COUNT - 1), "Binning.edges")
        min_step = np.diff(self.edges).min(initial=0)
        require_valid(min_step >= 0, "a step of Binning.edges", min_step, ">= 0")

    @classmethod
    def from_features(cls, features: NDArray) -> Self:
        # Resolution is highest near the centre: 0 suits a long tail, the mean a narrow range.
        centres, padded_edges = [], []
        for values in np.asarray(features, np.float32).T:
            candidate_centres = _compute_interquartile_mean(values), np.float32(0)
            candidates = [(centre, _compute_edges(values - centre)) for centre in candidate_centres]
            centre, edges = max(candidates, key=lambda candidate: len(candidate[1]))
            centres.append(centre)
            padded_edges.append(edges.take(np.arange(BIN_COUNT - 1), mode="clip"))
        return cls(np.array(centres, np.float32), np.array(padded_edges, np.float32))

    @cached_property
    def _lookup_tables(self) -> list[NDArray]:
        key_count = 1 << (31 - _DROPPED_BITS)
        magnitudes = _decode_keys(np.arange(key_count, dtype=np.uint32))
        bins = np.arange(BIN_COUNT, dtype=np.uint8)
        tables = []
        for edges in self.edges:
            positive_bounds = np.searchsorted(magnitudes, edges, "right")
            negative_bounds = np.searchsorted(magnitudes, -edges[::-1], "left")
            positive = np.repeat(bins, np.diff(positive_bounds, prepend=0, append=key_count))
            negative = np.repeat(bins[::-1], np.diff(negative_bounds, prepend=0, append=key_count))
            tables.append(np.concatenate([positive, negative]))
        return tables

    def assign_bins(self, features: NDArray) -> NDArray:
        """Return uint8 bin indices of shape (features, samples)."""
        bins = np.empty(features.shape[::-1], np.uint8)
        for index, table in enumerate(self._lookup_tables):
            offsets = np.subtract(features[:, index], self.centres[index], dtype=np.float32)
            table.take(_to_keys(offsets), out=bins[index], mode="wrap")
        return bins
