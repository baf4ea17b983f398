"""A linear correction of log-odds, whose coefficients vary smoothly over the labeled ground."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..checks import require_numbers

_FADE_BLOCK_COUNT = 1.5


@dataclass(frozen=True, eq=False)
class LocalCorrection:
    means: NDArray  # (features,): of the bins
    loadings: NDArray  # (components, features)
    coefficients: NDArray  # (1 + components, nodes along x, nodes along y); the intercept is first

    def check_shapes(self, column_count: int, grid_shape: tuple[int, ...]) -> None:
        count = len(self.loadings)
        require_numbers(self.means, (column_count,), "LocalCorrection.means")
        require_numbers(self.loadings, (count, column_count), "LocalCorrection.loadings")
        require_numbers(self.coefficients, (1 + count, *grid_shape), "LocalCorrection.coefficients")

    def compute_offsets(self, bins: NDArray, terms: NDArray) -> NDArray:
        """Return each row's log-odds, from its interpolated and faded coefficients in `terms`."""
        components = np.einsum("ij,jk->ik", self.loadings, bins)
        components -= (self.loadings @ self.means)[:, None]
        return terms[0] + np.einsum("ij,ij->j", terms[1:], components)


def compute_fade(distances: NDArray) -> NDArray:
    """Return the factor on the correction: 1 on labeled ground and 0 a few blocks from it."""
    return np.exp(-np.square(np.minimum(distances / _FADE_BLOCK_COUNT, 8)))
