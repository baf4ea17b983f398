"""Validate a model's fields, so that a predictor from an untrusted file is safe to run."""

import reprlib

import numpy as np
from numpy.typing import NDArray


def require_valid(condition: object, field: str, actual: object, expected: object) -> None:
    """Raise ValueError unless `condition`. `actual` is abbreviated, as a file can make it huge."""
    if not condition:
        text = actual if isinstance(actual, np.generic) else reprlib.repr(actual)
        raise ValueError(f"{field} is {text}; expected {expected}")


def require_numbers(values: NDArray, shape: tuple[int, ...], field: str) -> None:
    _require_array(values, np.floating, shape, field)
    if not (is_finite := np.isfinite(values)).all():
        raise ValueError(f"{field} contains {values[~is_finite][0]}; expected finite numbers")


def require_indices(values: NDArray, length: int, limit: int | NDArray, field: str) -> None:
    _require_array(values, np.integer, (length,), field)
    if not (is_valid := (values >= 0) & (values < limit)).all():
        index = is_valid.argmin()
        stop = np.broadcast_to(limit, length)[index]
        raise ValueError(f"{field}[{index}] is {values[index]}; expected >= 0 and < {stop}")


def _require_array(values: NDArray, dtype: type, shape: tuple[int, ...], field: str) -> None:
    require_valid(isinstance(values, np.ndarray), field, values, "a NumPy array")
    if not issubclass(values.dtype.type, dtype):
        raise ValueError(f"{field}.dtype is {values.dtype}; expected {dtype.__name__}")
    require_valid(values.shape == shape, f"{field}.shape", values.shape, shape)
