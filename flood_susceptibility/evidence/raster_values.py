"""Summarize a flood raster's values, to find undeclared fill values and what the values measure."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ..io.raster.reader import Raster

MAX_CLASS_COUNT = 32  # more distinct integers than this are depths, as in centimetres
_EXTREME_COUNT = MAX_CLASS_COUNT + 4
_MAX_FILL_VALUE_COUNT = 3
_SLIGHT_NEGATIVE_DEPTH, _MAX_NEGATIVE_FRACTION = -0.1, 0.05
_MAX_FLOODED_FRACTION = 0.9
_LIKELIHOOD_SCALES = (100, 255, 1000, 10_000)
_SENTINEL = re.compile(r"9{2,}(\.9*)?|127|25[3-5]|8{4,}|6553\d")
_NOT_DEPTH_NAME = re.compile(
    r"likelihood|probabilit|confidence|suscept|occurrence|backscatter|sigma_?0|gamma_?0", re.I
)


@dataclass(frozen=True)
class ValueSummary:
    values: NDArray  # the lowest and the highest distinct values, ascending
    counts: NDArray
    sample: NDArray  # a strided sample of the values
    value_count: int
    nodata_count: int

    @classmethod
    def from_values(cls, values: NDArray, stride: int) -> Self:
        """`values` has NaN for nodata, and infinity beyond the raster's extent."""
        finite = values[np.isfinite(values)]
        extremes = _keep_extremes(*np.unique(finite, return_counts=True))
        return cls(*extremes, finite[::stride].copy(), len(finite), int(np.isnan(values).sum()))

    @classmethod
    def from_parts(cls, parts: Sequence[Self]) -> Self:
        values, index = np.unique(np.concatenate([p.values for p in parts]), return_inverse=True)
        counts = np.bincount(index, np.concatenate([part.counts for part in parts]))
        return cls(
            *_keep_extremes(values, counts),
            np.concatenate([part.sample for part in parts]),
            sum(part.value_count for part in parts),
            sum(part.nodata_count for part in parts),
        )

    @property
    def are_classes(self) -> bool:
        return len(self.values) <= MAX_CLASS_COUNT and not (self.values % 1).any()


def _keep_extremes(values: NDArray, counts: NDArray) -> tuple[NDArray, NDArray]:
    middle = slice(_EXTREME_COUNT, -_EXTREME_COUNT)
    return np.delete(values, middle), np.delete(counts, middle)


def _is_sentinel(value: float, raster: Raster) -> bool:
    band = raster.get_band()
    stored_value = (value - (band.GetOffset() or 0)) / (band.GetScale() or 1)
    return bool(_SENTINEL.fullmatch(f"{stored_value:g}"))


def find_fill_values(summary: ValueSummary, raster: Raster) -> list[float]:
    """Return the extreme values that a wide gap separates from all the others."""
    values = summary.values.tolist()
    fill_values: list[float] = []
    for count in range(min(_MAX_FILL_VALUE_COUNT, len(values) - 1), 0, -1):
        low, rest = values[:count], values[count:]
        # -1 is the usual code for dry land, unless zeros and depths leave it no other meaning.
        is_code = low == [-1] and rest[0] == 0 and not summary.are_classes
        if is_code or low[-1] <= min(-9, 4 * rest[0]):
            fill_values, values = low, rest
            break
    # Of only two values, as in a mask of 0 and 255, the higher is the flood.
    for count in range(min(_MAX_FILL_VALUE_COUNT, len(values) - 2), 0, -1):
        rest, high = values[:-count], values[-count:]
        are_sentinels = all(_is_sentinel(value, raster) for value in high)
        # Classes such as return periods are far apart by nature.
        is_outlier = not summary.are_classes and high[0] >= max(10 * rest[-1], 100)
        if is_outlier or (are_sentinels and high[0] >= 1.25 * rest[-1]):
            return fill_values + high
    return fill_values


def describe_non_depths(summary: ValueSummary, raster: Raster) -> str | None:
    """Return why continuous values cannot be taken as depths, or None if they can."""
    values, counts, sample = summary.values, summary.counts, summary.sample
    if len(values) <= 2:
        return None
    value_range = f"values from {values[0]:.4g} to {values[-1]:.4g}"
    nonzero = sample[sample != 0]
    negative = nonzero[nonzero < _SLIGHT_NEGATIVE_DEPTH]
    if len(np.unique(negative)) > 2 and len(negative) > _MAX_NEGATIVE_FRACTION * len(nonzero):
        return f"{value_range}, many of them below 0, like water levels or radar backscatter"
    positive_count = summary.value_count * np.mean(sample > 0)
    if positive_count > _MAX_FLOODED_FRACTION * (summary.value_count + summary.nodata_count):
        return f"{value_range}, nearly all above 0, like a likelihood or radar backscatter"
    names = f"{raster.layer.name} {raster.get_band().GetDescription()}".casefold()
    if "depth" not in names and (_NOT_DEPTH_NAME.search(names) or _is_likelihood(summary)):
        return f"{value_range}, like a likelihood"
    if _is_sentinel(values[-1], raster) and counts[-1] > 20 * counts[-2]:
        return f"{counts[-1]:,.0f} cells of {values[-1]:g}, which may be a depth or a fill value"
    return None


def _is_likelihood(summary: ValueSummary) -> bool:
    """Test for values that end exactly at 1 or 100, or that cluster at both ends of a scale."""
    lowest, highest = summary.values[[0, -1]]
    if lowest < 0 or not (highest <= 1 or any(0.9 * n <= highest <= n for n in _LIKELIHOOD_SCALES)):
        return False
    counts, _ = np.histogram(summary.sample[summary.sample > 0], 10, (0, highest))
    return bool(highest in (1, 100) or min(counts[0], counts[-2:].max()) > 2 * counts[3:7].mean())
