"""A logistic regression for few labels, whose coefficients keep their physical signs."""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

from ...models.predictors.linear import Linear
from ...models.predictors.scaling import Scaling
from ..base import FitData

_PENALTY, _PRIOR_SUM = 10.0, 3.0


def fit_monotonic_regression(data: FitData) -> Linear:
    """Fit with a ridge towards equal weights on the features whose sign (1 or -1) is known.

    Both classes count equally, each as much as the smaller one.
    """
    features, labels, counts = data.features, data.labels, np.bincount(data.labels)
    weights = counts.min() / counts[labels]
    scaling = Scaling.from_features(features)
    design = np.column_stack([np.ones(len(labels)), scaling.scale_features(features, np.float64)])
    signs = np.append(0, data.effect_signs)
    prior = signs * _PRIOR_SUM / max(np.count_nonzero(signs), 1)
    penalties = np.append(0, np.full(features.shape[1], _PENALTY if signs.any() else 1.0))

    def compute_loss(terms: NDArray) -> tuple[float, NDArray]:
        log_odds, offsets = design @ terms, terms - prior
        loss = (
            weights @ (np.logaddexp(0, log_odds) - labels * log_odds) + penalties @ offsets**2 / 2
        )
        return loss, (weights * (expit(log_odds) - labels)) @ design + penalties * offsets

    bounds = [(0 if sign > 0 else None, 0 if sign < 0 else None) for sign in signs]
    terms = minimize(compute_loss, prior, jac=True, bounds=bounds, method="L-BFGS-B", tol=1e-12).x
    return Linear(scaling, terms[1:], float(terms[0]))
