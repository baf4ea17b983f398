"""The logistic solver, against its optimality condition."""

import numpy as np
import pytest
from scipy.special import expit

from builders import make_samples
from flood_susceptibility.estimators.linear.logistic import MIN_PENALTY, LogisticRegression

_, FIELDS = make_samples(300)
FEATURES, LABELS = np.column_stack([FIELDS[name] for name in "abc"]), FIELDS["label"]
CASES = {
    "overlapping": (FEATURES, LABELS),
    "separable": (FEATURES, FIELDS["a"] > 0),
    "one flood": (FEATURES, np.arange(300) == 0),
    "collinear": (np.column_stack([FEATURES, FEATURES, np.ones(300)]), LABELS),
    "one-hot": (np.eye(3)[FEATURES.argmax(axis=1)], LABELS),
    "more features than samples": (FEATURES.reshape(4, -1), np.arange(4) % 2),
}


@pytest.mark.parametrize("penalty", [0, 0.01, 1, 1e6])
@pytest.mark.parametrize(("features", "labels"), CASES.values(), ids=CASES)
def test_fit_for_any_penalty_reaches_zero_gradient(features, labels, penalty):
    predictor = LogisticRegression(penalty).fit(features, labels).predictor_
    scaled = predictor.scaling.scale_features(np.float32(features), np.float64)
    residuals = labels - expit(scaled @ predictor.coefficients + predictor.intercept)
    assert residuals.sum() == pytest.approx(0, abs=1e-7)
    np.testing.assert_allclose(
        residuals @ scaled, max(penalty, MIN_PENALTY) * predictor.coefficients, atol=1e-7
    )
