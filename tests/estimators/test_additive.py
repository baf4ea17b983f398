"""The additive model of the ensemble's members."""

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit

from flood_susceptibility.estimators.trees.additive import (
    fit_additive_trees,
    fit_constrained_logistic,
)
from flood_susceptibility.models.predictors.boosting import blend_trees, score_members


@pytest.mark.parametrize(("intercept", "scale"), [(0, 1), (-12, 6)])
def test_constrained_logistic_reaches_the_optimum_of_a_general_solver(intercept, scale):
    generator = np.random.default_rng(0)
    design = generator.normal(size=(5000, 6)).astype(np.float32)
    design[:, 1] += design[:, 0]
    log_odds = intercept + scale * design @ [1, -0.5, 0.5, -1, 0, 0.3]
    labels = (log_odds + generator.logistic(size=5000) > 0).astype(int)
    signs = np.array([1, 1, -1, -1, 0, 0])

    def compute_loss(terms):
        scores = design @ terms[:-1] + terms[-1]
        return np.sum(np.logaddexp(0, scores) - labels * scores) + 3 * terms[:-1] @ terms[:-1] / 2

    bounds = [(0 if sign > 0 else None, 0 if sign < 0 else None) for sign in (*signs, 0)]
    expected = minimize(compute_loss, np.zeros(7), bounds=bounds)
    terms = np.append(*fit_constrained_logistic(design, labels, signs, 3))
    assert terms[1] == terms[2] == 0
    assert compute_loss(terms) == pytest.approx(expected.fun, rel=1e-3)


def test_additive_trees_recover_additive_log_odds():
    generator = np.random.default_rng(0)
    bins = generator.integers(0, [[256], [2], [7], [100]], (4, 60_000)).astype(np.uint8)
    expected = np.abs(bins[0] - 128.0) / 64 - 2.0 * bins[1] + bins[2] / 7
    labels = (generator.random(60_000) < expit(expected)).astype(int)
    trees = fit_additive_trees(bins, labels, np.arange(3), np.zeros(4), 1)
    assert np.abs(score_members(bins, trees)[0] - expected).mean() < 0.08
    np.testing.assert_array_equal(trees.leaf_counts[0], np.bincount(bins[0] // 16))
    decreasing = fit_additive_trees(bins, labels, np.array([0, 3]), np.full(4, -1), 1)
    assert np.diff(decreasing.leaf_values).max() <= 0
    first, second, blend = score_members(
        bins, trees, decreasing, blend_trees(trees, decreasing, 0.3)
    )
    np.testing.assert_allclose(blend, 0.7 * first + 0.3 * second, atol=1e-5)
