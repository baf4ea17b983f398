"""An additive logistic model (Hastie and Tibshirani, 1986), stored as one tree per feature.

It varies far less with the sample than boosted trees do, so it steadies a blend with them.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from ...models.predictors.boosting import DEPTH, LEAF_COUNT, BoostedTrees

_MAX_SEGMENT_COUNT, _MAX_TERM_COUNT = 6, 200
_MAX_STEP_COUNT, _TOLERANCE = 20, 0.002  # of Newton's method; a relative fall in the loss
_STEP_FRACTIONS = (1, 0.5, 0.25, 0.1, 0.01)
# For each node of a search tree in heap order, the last leaf of its left subtree.
_LAST_LEFT_LEAVES = np.concatenate(
    [(2 * np.arange(2**level) + 1) * 2 ** (DEPTH - 1 - level) - 1 for level in range(DEPTH)]
)


def fit_additive_trees(
    bins: NDArray, labels: NDArray, columns: NDArray, signs: NDArray, penalty: float
) -> BoostedTrees:
    """Fit a piecewise linear function of the rank of each of `columns`, in LEAF_COUNT steps.

    `signs` constrains each row of `bins`: 1 increasing, -1 decreasing, or 0.
    """
    bin_counts = bins[columns].max(axis=1, keepdims=True).astype(np.intp) + 1
    leaves = bins[columns].astype(np.intp) * LEAF_COUNT // bin_counts
    segment_count = int(np.clip(_MAX_TERM_COUNT // len(columns), 1, _MAX_SEGMENT_COUNT))
    ranks = (np.arange(LEAF_COUNT) + 0.5) / LEAF_COUNT
    ramps = np.clip(ranks[:, None] * segment_count - np.arange(segment_count), 0, 1)
    design = ramps.astype(np.float32).take(leaves.T, axis=0).reshape(len(labels), -1)
    term_signs = np.repeat(signs[columns], segment_count)
    terms, intercept = fit_constrained_logistic(design, labels, term_signs, penalty)
    thresholds = -(-(_LAST_LEFT_LEAVES + 1) * bin_counts // LEAF_COUNT) - 1
    return BoostedTrees(
        np.repeat(columns[:, None], len(_LAST_LEFT_LEAVES), axis=1).astype(np.uint16),
        thresholds.astype(np.uint8),
        terms.reshape(len(columns), -1) @ ramps.T,
        np.array([np.bincount(row, minlength=LEAF_COUNT) for row in leaves], np.int32),
        intercept,
    )


def fit_constrained_logistic(
    design: NDArray, labels: NDArray, signs: NDArray, penalty: float
) -> tuple[NDArray, float]:
    """Return the ridge coefficients that have their `signs` (0: either), and the intercept."""
    means = design.mean(axis=0, dtype=float)
    design = np.column_stack([design - means.astype(np.float32), np.ones(len(labels), np.float32)])
    signs, penalties = np.append(signs, 0), np.append(np.full(len(means), penalty), 1e-6)
    terms = np.append(np.zeros(len(means)), logit(labels.mean()))
    weighted = np.empty_like(design)

    def evaluate_terms(terms: NDArray) -> tuple[float, NDArray]:
        log_odds = design @ terms.astype(np.float32)
        losses = np.logaddexp(0, log_odds) - labels * log_odds
        return losses.sum() + penalties @ terms**2 / 2, expit(log_odds)

    loss, probability = evaluate_terms(terms)
    for _ in range(_MAX_STEP_COUNT):
        gradient = (probability - labels).astype(np.float32) @ design + penalties * terms
        np.multiply(design, np.sqrt(probability * (1 - probability))[:, None], out=weighted)
        hessian = weighted.T @ weighted + np.diag(penalties)
        is_free = (signs == 0) | (terms != 0) | (gradient * signs < 0)
        step = _solve_with_signs(hessian, hessian @ terms - gradient, signs, is_free) - terms
        previous_loss = loss
        for fraction in _STEP_FRACTIONS:  # a full step overshoots if the classes are unbalanced
            loss, probability = evaluate_terms(terms + fraction * step)
            if loss < previous_loss:
                terms = terms + fraction * step
                break
        if loss > previous_loss * (1 - _TOLERANCE):
            break
    return terms[:-1], float(terms[-1] - terms[:-1] @ means)


def _solve_with_signs(
    matrix: NDArray, target: NDArray, signs: NDArray, is_free: NDArray
) -> NDArray:
    """Solve for the `is_free` terms, and again without those that get the wrong sign."""
    while True:
        terms = np.zeros(len(target))
        terms[is_free] = np.linalg.solve(matrix[np.ix_(is_free, is_free)], target[is_free])
        if not (is_wrong := terms * signs < 0).any():
            return terms
        is_free = is_free & ~is_wrong
