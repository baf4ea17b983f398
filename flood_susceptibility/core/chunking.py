"""Split arrays into runs and ranges."""

import numpy as np
from numpy.typing import NDArray


def split_runs(values: NDArray, keys: NDArray) -> list[NDArray]:
    """Split `values` wherever consecutive `keys` differ."""
    return np.split(values, np.flatnonzero(np.diff(keys)) + 1) if len(values) else []


def expand_ranges(starts: NDArray, counts: NDArray) -> tuple[NDArray, NDArray]:
    """Concatenate the ranges [start, start + count); return each item's range index and value."""
    index = np.repeat(np.arange(len(counts)), counts)
    return index, starts[index] + np.arange(len(index)) - (np.cumsum(counts) - counts)[index]
