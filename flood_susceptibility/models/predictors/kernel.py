"""A sum of Gaussian kernels: equations 4, 6 and 8 of Gnecco et al. (2017), with an intercept."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ...core import SILENT, Job
from ..checks import require_numbers, require_valid
from .matrix_products import compute_distance_terms, compute_product, reduce_products
from .scaling import Scaling


@dataclass(frozen=True, eq=False)
class KernelExpansion:
    scaling: Scaling
    centres: NDArray  # scaled
    sigma: float
    coefficients: NDArray
    intercept: float

    def __post_init__(self) -> None:
        require_numbers(self.centres, (len(self.coefficients), self.column_count), "centres")
        require_numbers(self.coefficients, (len(self.centres),), "coefficients")
        require_valid(self.sigma > 0, "KernelExpansion.sigma", self.sigma, "> 0")

    @property
    def column_count(self) -> int:
        return len(self.scaling.asinh_scale)

    @cached_property
    def _exponent_terms(self) -> NDArray:
        return (compute_distance_terms(self.centres) / (-2 * self.sigma**2)).astype(np.float32)

    def score(
        self, features: NDArray, locations: NDArray | None = None, job: Job = SILENT
    ) -> NDArray:
        coefficients = self.coefficients.astype(np.float32)[None]

        def add_kernels(total: NDArray, exponents: NDArray, rows: slice) -> None:
            total += compute_product(coefficients[:, rows], np.exp(exponents, out=exponents))[0]

        coordinates = self.scaling.scale_features(features).T
        return reduce_products(self._exponent_terms, coordinates, self.intercept, add_kernels)
