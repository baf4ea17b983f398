"""Standardize features for the models that use distances or coefficients."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ..checks import require_numbers, require_valid

_MAX_SKEWNESS = 1.5  # skewness beyond which a feature is compressed
_ASINH_QUANTILE, _RATIO_ASINH_QUANTILE = 0.25, 0.005
_STEPS_PER_OCTAVE = 16


@dataclass(frozen=True, eq=False)
class Scaling:
    """(g(x) - centre) / scale, where g(x) is asinh(x / asinh_scale), or x if `asinh_scale` is 0.

    asinh is linear below `asinh_scale` and logarithmic above it, and is defined for x <= 0.
    """

    asinh_scale: NDArray
    centre: NDArray
    scale: NDArray

    def __post_init__(self) -> None:
        for field in ("asinh_scale", "centre", "scale"):
            require_numbers(getattr(self, field), (len(self.asinh_scale),), f"Scaling.{field}")
        min_asinh_scale, min_scale = self.asinh_scale.min(initial=0), self.scale.min(initial=1)
        require_valid(min_asinh_scale >= 0, "min(Scaling.asinh_scale)", min_asinh_scale, ">= 0")
        require_valid(min_scale > 0, "min(Scaling.scale)", min_scale, "> 0")

    @classmethod
    def from_features(
        cls, features: NDArray, compress: bool = True, by_ratio: bool = False
    ) -> Self:
        """Fit a standardization of each feature. Binary columns keep scale 1, however imbalanced.

        `by_ratio` makes magnitudes logarithmic almost down to their minimum.
        """
        asinh_scale, centre, scale = np.zeros((3, features.shape[1]))
        for index in range(features.shape[1]):
            values = features[:, index].astype(np.float64)
            is_binary = np.isin(values, (0, 1)).all()
            is_magnitude = by_ratio and np.mean(values < 0) < 0.25 and values.any()
            if compress and not is_binary and (is_magnitude or _is_skewed(values)):
                quantile = _RATIO_ASINH_QUANTILE if is_magnitude else _ASINH_QUANTILE
                asinh_scale[index] = _compute_asinh_scale(np.abs(values[values != 0]), quantile)
                values = np.arcsinh(values / asinh_scale[index])
            centre[index] = values.mean()
            scale[index] = 1 if is_binary or np.ptp(values) == 0 else values.std()
        return cls(asinh_scale, centre, scale)

    @classmethod
    def make_identity(cls, column_count: int) -> Self:
        return cls(np.zeros(column_count), np.zeros(column_count), np.ones(column_count))

    def scale_features(self, features: NDArray, dtype: type = np.float32) -> NDArray:
        scaled: NDArray = np.array(features, dtype, order="F")
        parameters = self.asinh_scale.tolist(), self.centre.tolist(), self.scale.tolist()
        for column, asinh_scale, centre, scale in zip(scaled.T, *parameters, strict=True):
            if asinh_scale:
                column /= asinh_scale
                np.arcsinh(column, out=column)
            column -= centre
            column /= scale
        return scaled

    def unscale_features(self, scaled: NDArray) -> NDArray:
        values = scaled * self.scale + self.centre
        is_compressed = self.asinh_scale > 0
        values[:, is_compressed] = (
            np.sinh(values[:, is_compressed]) * self.asinh_scale[is_compressed]
        )
        return values.astype(np.float32)

    def compute_derivatives(self, features: NDArray) -> NDArray:
        """Return the derivative of each scaled value with respect to its feature, at `features`."""
        asinh_divisor = np.where(self.asinh_scale > 0, np.hypot(features, self.asinh_scale), 1)
        return 1 / (asinh_divisor * self.scale)


def _compute_asinh_scale(magnitudes: NDArray, quantile: float) -> float:
    """Return the quantile to about 2%: the exact one is a sample's value, which identifies a cell.

    It is rounded relative to the geometric mean, so that the feature's unit has no effect.
    """
    log_mean = np.log2(magnitudes).mean()
    octaves = np.log2(np.quantile(magnitudes, quantile)) - log_mean
    return float(np.exp2(log_mean + np.round(octaves * _STEPS_PER_OCTAVE) / _STEPS_PER_OCTAVE))


def _is_skewed(values: NDArray) -> bool:
    deviation = values - values.mean()
    exceeds_limit = abs(np.mean(deviation**3)) > _MAX_SKEWNESS * deviation.std() ** 3
    return bool(exceeds_limit and np.ptp(values) > 0)
