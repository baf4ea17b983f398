"""A batch of weighted logistic regressions on the same rows, fitted by Newton's method."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ...core import make_slices

_MAX_NEWTON_STEPS = 60
_CHUNK_SIZE = 1 << 22


class RegressionBatch:
    """Each row of `weights` is one regression, shrunk towards `prior` by the ridge `penalty`."""

    def __init__(
        self, design: NDArray, labels: NDArray, weights: NDArray, prior: NDArray, penalty: float
    ) -> None:
        self._signed_design = design * (1 - 2 * labels)[:, None]  # for log-odds of the wrong label
        self._weights, self._prior, self._penalty = weights, prior, penalty
        self._triu = np.triu_indices(design.shape[1])
        self._chunks = make_slices(0, len(design), max(_CHUNK_SIZE // len(self._triu[0]), 1))

    def fit(self, start: NDArray, tolerance: float) -> tuple[NDArray, NDArray]:
        """Return the coefficients and Hessians. `tolerance` bounds the squared Newton decrement."""
        coefficients, active = start.copy(), np.arange(len(start))
        hessians = np.empty((len(start), start.shape[1], start.shape[1]))
        weights = self._weights
        loss, errors = self._compute_loss(coefficients, weights)
        for _ in range(_MAX_NEWTON_STEPS):
            current, factors = coefficients[active], weights * errors
            gradient = factors @ self._signed_design + self._penalty * (current - self._prior)
            factors *= 1 - errors
            hessians[active] = self._compute_gram(factors) + self._penalty * np.eye(start.shape[1])
            step = np.linalg.solve(hessians[active], gradient[..., None])[..., 0]
            unfinished = np.sum(step * gradient, axis=1) > tolerance
            coefficients[active] = current - step
            if not unfinished.all():
                active, current, step, weights, loss = (
                    array[unfinished] for array in (active, current, step, weights, loss)
                )
            if len(active) == 0:
                break
            next_loss, errors = self._compute_loss(current - step, weights)
            while (worse := next_loss > loss + 1e-9).any():
                step[worse] /= 3
                retried = (current - step)[worse]
                next_loss[worse], errors[worse] = self._compute_loss(retried, weights[worse])
            coefficients[active], loss = current - step, next_loss
        return coefficients, hessians

    def compute_covariances(
        self,
        coefficients: NDArray,
        hessians: NDArray,
        prior_inverse: NDArray,
        prior_covariance: NDArray,
    ) -> NDArray:
        """Return the sandwich estimate, in which the weights enter twice (Nakaya et al., 2005).

        The prior is fitted to the same labels, with inverse Hessian `prior_inverse` and covariance
        `prior_covariance`. Without those terms, a coefficient that the prior determines would have
        too small a variance.
        """
        errors = self._compute_loss(coefficients, self._weights)[1]
        inverse = np.linalg.inv(hessians)
        local = self._compute_gram(self._weights**2 * errors * (1 - errors))
        ridge = self._penalty * np.eye(len(self._prior))
        cross = self._penalty * (hessians - ridge) @ prior_inverse
        prior = self._penalty**2 * prior_covariance
        return inverse @ (local + cross + cross.transpose(0, 2, 1) + prior) @ inverse

    def _compute_loss(self, coefficients: NDArray, weights: NDArray) -> tuple[NDArray, NDArray]:
        """Return each regression's loss, and its probability of the wrong label for each row."""
        odds = coefficients @ self._signed_design.T
        np.exp(np.clip(odds, -300, 300, out=odds), out=odds)
        denominator = odds + 1
        odds /= denominator
        loss = np.einsum("ij,ij->i", weights, np.log(denominator, out=denominator))
        return loss + self._penalty / 2 * np.sum((coefficients - self._prior) ** 2, axis=1), odds

    def _iter_products(self) -> Iterator[NDArray]:
        for rows in self._chunks:
            columns = self._signed_design[rows].T.copy()
            yield columns[self._triu[0]] * columns[self._triu[1]]

    @cached_property
    def _cached_products(self) -> list[NDArray]:
        return list(self._iter_products()) if len(self._chunks) <= 4 else []

    def _compute_gram(self, weights: NDArray) -> NDArray:
        """Return X'WX for each row of `weights`, from the pairwise products of the columns."""
        pairs = zip(self._chunks, self._cached_products or self._iter_products(), strict=True)
        upper = sum(weights[:, rows] @ products.T for rows, products in pairs)
        gram = np.empty((len(weights), len(self._prior), len(self._prior)))
        gram[:, self._triu[0], self._triu[1]] = gram[:, self._triu[1], self._triu[0]] = upper
        return gram
