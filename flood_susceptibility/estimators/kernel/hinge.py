"""Minimises |w|² / 2 plus the cost-weighted hinge loss, with an unpenalised intercept."""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cho_factor, cho_solve
from scipy.optimize import brentq
from sklearn.svm import SVC

from ...core import Job, make_slices

MAX_EXACT_SAMPLE_COUNT = 3000  # libsvm's time is more than quadratic in the sample count
_MAX_LIBSVM_ITERATIONS = 2_000_000
_HUBER_WIDTHS = (1.0, 0.3, 0.05)
_MAX_NEWTON_STEPS, _MAX_HESSIAN_ROWS = 30, 20_000
_MIN_CHUNK_SIZE = 1024


def solve_dual(gram: NDArray, labels: NDArray, costs: NDArray) -> tuple[NDArray, float]:
    """Return the dual coefficient of each sample, and the intercept."""
    solver = SVC(kernel="precomputed", tol=1e-4, max_iter=_MAX_LIBSVM_ITERATIONS, random_state=0)
    solver.fit(gram, labels, sample_weight=costs)
    coefficients = np.zeros(len(labels))
    coefficients[solver.support_] = solver.dual_coef_[0]
    return coefficients, float(solver.intercept_[0])


def solve_hinge(
    features: NDArray, labels: NDArray, costs: NDArray, job: Job
) -> tuple[NDArray, float]:
    """Return the feature weights and the intercept."""
    if len(labels) > MAX_EXACT_SAMPLE_COUNT:
        return solve_primal(features, labels, costs, job)
    coefficients, intercept = solve_dual(features @ features.T, labels, costs)
    return coefficients @ features, intercept


def solve_primal(
    features: NDArray, labels: NDArray, costs: NDArray, job: Job
) -> tuple[NDArray, float]:
    """Return the feature weights and the intercept, in time linear in the sample count.

    Newton's method minimises a Huber-smoothed hinge loss, for each of the decreasing _HUBER_WIDTHS.
    `violation` is 1 minus each sample's margin.
    """
    signs, column_count = 2.0 * labels - 1, features.shape[1]
    solution, violation = np.zeros(column_count + 1), np.ones(len(labels))
    ridge = np.append(np.ones(column_count), 1e-9)

    def compute_loss_slopes(violation: NDArray, width: float) -> NDArray:
        return costs * np.clip(violation / (2 * width) + 0.5, 0, 1)

    def compute_slope(step_size: float, step: NDArray, margin_step: NDArray, width: float) -> float:
        loss_slopes = compute_loss_slopes(violation - step_size * margin_step, width)
        return float((ridge * (solution + step_size * step)) @ step - loss_slopes @ margin_step)

    for stage, width in enumerate(_HUBER_WIDTHS):
        for _ in range(_MAX_NEWTON_STEPS):
            job.report_progress(stage / len(_HUBER_WIDTHS))
            residuals = signs * compute_loss_slopes(violation, width)
            neg_gradient = np.append(residuals.astype(features.dtype) @ features, residuals.sum())
            neg_gradient -= ridge * solution
            curvature = np.where(np.abs(violation) <= width, costs / (2 * width), 0)
            step = cho_solve(cho_factor(_compute_hessian(features, curvature, job)), neg_gradient)
            margin_step = signs * (features @ step[:-1].astype(features.dtype) + step[-1])
            args = step, margin_step, width
            tolerance = 1e-5 * (costs @ np.maximum(violation, 0) + solution @ solution)
            if -compute_slope(0, *args) < tolerance:
                break
            step_size = 1 if compute_slope(1, *args) <= 0 else brentq(compute_slope, 0, 1, args)
            solution += step_size * step
            violation -= step_size * margin_step
    return solution[:-1], float(solution[-1])


def _compute_hessian(features: NDArray, curvature: NDArray, job: Job) -> NDArray:
    rows = np.flatnonzero(curvature)
    stride = len(rows) // _MAX_HESSIAN_ROWS + 1
    rows = rows[::stride]

    def compute_gram(chunk: slice) -> NDArray:
        weighted = np.column_stack([features[rows[chunk]], np.ones(len(rows[chunk]))])
        weighted *= np.sqrt(stride * curvature[rows[chunk], None])
        return weighted.T @ weighted

    hessian = np.eye(features.shape[1] + 1)
    # A chunk has at least as many rows as its Gram matrix, which bounds the memory of the results.
    chunks = make_slices(0, len(rows), max(_MIN_CHUNK_SIZE, len(hessian)))
    for gram in job.disable_progress().stream_results(compute_gram, chunks):
        hessian += gram
    return hessian
