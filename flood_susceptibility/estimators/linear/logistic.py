"""Logistic regression on scaled features."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from ...core import Job
from ...models.predictors.linear import Linear
from ...models.predictors.scaling import Scaling
from ..base import BaseFloodClassifier, FitData
from ..options import LOGISTIC

MIN_PENALTY = 1e-7  # keeps separable classes and collinear features finite
_MAX_ITERATIONS = 100
_RELATIVE_TOLERANCE = 1e-10  # of the squared Newton decrement, relative to the loss


class LogisticRegression(BaseFloodClassifier):
    """Logistic regression with a ridge penalty on the scaled coefficients.

    Parameters
    ----------
    penalty : float, default=1.0
        The loss is the log loss plus `penalty` / 2 times the squared scaled coefficients. 0 gives
        the textbook model, and turns `compress` off.
    compress : bool, default=True
        Whether to compress the long tails of features before scaling.
    """

    parameter_options = LOGISTIC
    predictor_: Linear

    def __init__(self, penalty: float = 1.0, compress: bool = True) -> None:
        self.penalty = penalty
        self.compress = compress

    def _fit_predictor(self, data: FitData) -> Linear:
        self.choices_["compress"] = self.params_.compress and self.params_.penalty > 0
        scaling = Scaling.from_features(data.features, self.choices_["compress"])
        design = build_design_matrix(scaling, data.features)
        penalty = max(self.params_.penalty, MIN_PENALTY)
        terms = _minimize_log_loss(design, data.labels, penalty, data.job)
        return Linear(scaling, terms[1:], float(terms[0]))

    def compute_covariance(self, data: FitData) -> tuple[NDArray, NDArray]:
        """Return the inverse Hessian, and the covariance of the intercept and coefficients."""
        terms = self.predictor_.terms
        design = build_design_matrix(self.predictor_.scaling, data.features)
        information = _compute_information(design, terms)
        ridge = max(self.params_.penalty, MIN_PENALTY) * np.diag(np.arange(len(terms)) > 0)
        inverse = np.linalg.inv(information + ridge)
        return inverse, inverse @ information @ inverse

    def compute_coefficients(self, data: FitData) -> "Coefficients":
        """Return the coefficients. For a compressed feature, `per_unit` holds at its median."""
        terms, medians = self.predictor_.terms, np.median(data.features, axis=0)
        _, covariance = self.compute_covariance(data)
        scaling = self.predictor_.scaling
        return Coefficients.from_scaled(terms[None], covariance[None], scaling, medians[None])


@dataclass(frozen=True)
class Coefficients:
    """A row for each regression, with the intercept first."""

    scaled: NDArray
    per_unit: NDArray  # of the tangent at the reference feature values, in feature units
    t_values: NDArray

    def compute_odds_ratios(self) -> list[tuple[float, float]]:
        """Return each feature's step, the power of ten nearest its spread, and its odds ratio."""
        scaled, per_unit = self.scaled[0, 1:], self.per_unit[0, 1:]
        spreads = np.divide(scaled, per_unit, out=np.ones(len(scaled)), where=per_unit != 0)
        steps = 10 ** np.round(np.log10(spreads))
        return list(zip(steps, np.exp(np.clip(per_unit * steps, -300, 300)), strict=True))

    @classmethod
    def from_scaled(
        cls, scaled: NDArray, covariances: NDArray, scaling: Scaling, features: NDArray
    ) -> "Coefficients":
        derivatives = scaling.compute_derivatives(features.astype(float))
        to_intercept = build_design_matrix(scaling, features)
        to_intercept[:, 1:] -= derivatives * features
        intercept = np.sum(to_intercept * scaled, axis=1)
        per_unit = np.column_stack([intercept, scaled[:, 1:] * derivatives])
        intercept_variance = np.einsum("ni,nij,nj->n", to_intercept, covariances, to_intercept)
        slope_variances = np.diagonal(covariances, axis1=1, axis2=2)[:, 1:] * derivatives**2
        variances = np.column_stack([intercept_variance, slope_variances])
        return cls(scaled, per_unit, per_unit / np.sqrt(np.where(variances > 0, variances, np.inf)))


def _minimize_log_loss(design: NDArray, labels: NDArray, penalty: float, job: Job) -> NDArray:
    """Return the intercept and the coefficients, by Newton's method with step halving.

    scikit-learn's solver is not used because no penalty parameter is valid in all its versions.
    """
    signs, ridge = 2.0 * labels - 1, penalty * (np.arange(design.shape[1]) > 0)

    def compute_loss(terms: NDArray) -> float:
        return float(np.logaddexp(0, -signs * (design @ terms)).sum() + ridge @ terms**2 / 2)

    terms = np.zeros(design.shape[1])
    loss = compute_loss(terms)
    for _ in range(_MAX_ITERATIONS):
        job.raise_if_cancelled()
        gradient = ridge * terms - (signs * expit(-signs * (design @ terms))) @ design
        step = np.linalg.solve(_compute_information(design, terms) + np.diag(ridge), gradient)
        if step @ gradient <= _RELATIVE_TOLERANCE * loss:
            return terms - step
        while (next_loss := compute_loss(terms - step)) > loss:
            step /= 2
        terms, loss = terms - step, next_loss
    return terms


def _compute_information(design: NDArray, terms: NDArray) -> NDArray:
    """Return the Hessian of the unpenalised log loss."""
    log_odds = design @ terms
    weighted = design * np.sqrt(expit(log_odds) * expit(-log_odds))[:, None]
    return weighted.T @ weighted


def build_design_matrix(scaling: Scaling, features: NDArray) -> NDArray:
    return np.column_stack([np.ones(len(features)), scaling.scale_features(features, np.float64)])
