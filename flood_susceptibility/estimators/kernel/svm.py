"""SVM and Laplacian SVM: equations 1 and 7 of Gnecco et al. (2017), with a free intercept."""

from dataclasses import dataclass, replace
from itertools import product
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.linalg import cholesky, solve_triangular
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

from ...core import InputError, Job, make_slices
from ...models.predictors.kernel import KernelExpansion
from ...models.predictors.linear import Linear
from ...models.predictors.scaling import Scaling
from .. import options
from ..base import BaseFloodClassifier, FitData, select_best_candidate
from ..options import BINARY, GAUSSIAN, LINEAR, MUTUAL
from .graph import build_graph_laplacian, find_nearest_neighbours
from .hinge import MAX_EXACT_SAMPLE_COUNT, solve_dual, solve_hinge

# The first value of each is the default where there are too few labels to tune.
_SIGMA_FACTORS = (2.0, 1.0, 0.5)  # sigma / sqrt(total variance of the features)
_C_GRID = (0.35, 2.0, 10.0)  # hinge cost C times the total variance in kernel space
_GRAPH_STRENGTH = 600  # mean penalty per edge, relative to the norm penalty
_FULL_STRENGTH_POINT_COUNT = 2000  # below it, long edges are uninformative: strength is reduced
_SCORE_GAP = 3.0  # between the classes' mean scores, which then resemble log-odds
_JITTER = 1e-7
_MAX_DESIGN_SIZE = 400_000_000
_ROW_CHUNK_SIZE = 2048
_COLUMN_CHUNK_SIZE = 128


@dataclass(frozen=True)
class _Basis:
    """Basis functions: Gaussians centred on `landmarks`, or the features if `sigma` is None."""

    landmarks: NDArray
    sigma: float | None

    def evaluate_at(self, points: NDArray) -> NDArray:
        if self.sigma is None:
            return points
        return rbf_kernel(points, self.landmarks, gamma=0.5 / self.sigma**2)

    def build_design(self, points: NDArray, job: Job) -> NDArray:
        """Return `evaluate_at(points)`, as Float32 above MAX_EXACT_SAMPLE_COUNT points."""
        dtype = np.float64 if len(points) <= MAX_EXACT_SAMPLE_COUNT else np.float32
        design = np.empty((len(points), self.evaluate_at(points[:1]).shape[1]), dtype)
        chunks = make_slices(0, len(points), _ROW_CHUNK_SIZE)
        return job.fill_array(design, lambda rows: self.evaluate_at(points[rows]), chunks)

    @property
    def norm_matrix(self) -> NDArray:
        """The matrix of the quadratic form that maps coefficients to the squared norm."""
        if self.sigma is None:
            return np.eye(self.landmarks.shape[1])
        return self.evaluate_at(self.landmarks) + _JITTER * np.eye(len(self.landmarks))


class SVM(BaseFloodClassifier):
    """Support vector machine. The score is the decision function times `gain_`.

    The `unlabeled` rows passed to `fit` are used only to scale the features.

    Parameters
    ----------
    kernel : {"Gaussian", "Linear"}, default="Gaussian"
        Kernel function.
    sigma : float or None, default=None
        Width of the Gaussian kernel: in standard deviations of the features if `standardise`,
        else in their units. None selects it from the data.
    gamma_a : float or None, default=None
        Weight of the classifier's squared norm; larger is smoother. None selects it from the data.
    balance : bool, default=True
        Whether to weight samples so that both classes count equally.
    standardise : bool, default=True
        Whether to compress long tails and scale each feature to a standard deviation of 1.
    landmarks : int or None, default=None
        Maximum number of kernel centres. With at least one per point, the solution is exact. None
        means exact up to 3,000 points, and at most 1,000 centres above that.
    seed : int, default=0
        Random seed, from 0 to 2**32 - 1.
    """

    parameter_options: ClassVar[tuple[options.Option, ...]] = options.SVM
    supports_parallel_fits = False

    def __init__(
        self,
        kernel: str = GAUSSIAN,
        sigma: float | None = None,
        gamma_a: float | None = None,
        balance: bool = True,
        standardise: bool = True,
        landmarks: int | None = None,
        seed: int = 0,
    ) -> None:
        self.kernel = kernel
        self.sigma = sigma
        self.gamma_a = gamma_a
        self.balance = balance
        self.standardise = standardise
        self.landmarks = landmarks
        self.seed = seed

    def _fit_predictor(self, data: FitData) -> KernelExpansion | Linear:
        tuning_job, graph_job, basis_job, solver_job = data.job.split(2, 1, 2, 3)
        unlabeled = data.features[:0] if data.unlabeled is None else data.unlabeled
        points, n_labels = np.concatenate([data.features, unlabeled]), len(data.labels)
        if self.params_.standardise:
            scaling = Scaling.from_features(points)
        else:
            scaling = Scaling.make_identity(points.shape[1])
        points = scaling.scale_features(points, np.float64)
        scaled = replace(data, features=points[:n_labels], job=tuning_job)
        sigma, c = self._tune_parameters(scaled, float(points.var(axis=0).sum()) or 1.0)
        if not (gamma_a := self.params_.gamma_a):
            gamma_a = _compute_variance(_Basis(points, sigma)) / (2 * c * n_labels)
        laplacian = self._build_graph(points, gamma_a, graph_job)
        points = points[:n_labels] if laplacian is None else points
        basis = _Basis(self._select_landmarks(points, n_labels), sigma)
        design = basis.build_design(points, basis_job)
        costs = data.balancing_weights if self.params_.balance else np.ones(n_labels)
        costs = costs / (2 * gamma_a * n_labels)
        if laplacian is None and sigma is not None and len(basis.landmarks) == n_labels:
            coefficients, intercept = solve_dual(design, data.labels, costs)
            scores = design @ coefficients
        else:
            coefficients, intercept, scores = _solve_regularized(
                design, basis.norm_matrix, laplacian, data.labels, costs, solver_job
            )
        gap = scores[data.labels == 1].mean() - scores[data.labels == 0].mean()
        self.gain_ = float(_SCORE_GAP / max(gap, 1e-3))
        self.fitted_prevalence_ = 0.5 if self.params_.balance else self.fitted_prevalence_
        self.choices_ |= {"gamma_a": gamma_a, "unlabeled_samples": len(unlabeled)}
        coefficients, intercept = coefficients * self.gain_, intercept * self.gain_
        if sigma is None:
            return Linear(scaling, coefficients, intercept)
        active = np.flatnonzero(coefficients)
        self.choices_ |= {"sigma": sigma, "landmarks": len(active)}
        landmarks = basis.landmarks[active]
        return KernelExpansion(scaling, landmarks, sigma, coefficients[active], intercept)

    def _build_graph(self, points: NDArray, gamma_a: float, job: Job) -> sparse.csr_matrix | None:
        """Return the graph Laplacian scaled relative to the norm penalty, or None for no graph."""
        return None

    def _tune_parameters(self, data: FitData, variance: float) -> tuple[float | None, float]:
        sigma, gamma_a = self.params_.sigma, self.params_.gamma_a
        sigmas = [sigma] if sigma else [factor * variance**0.5 for factor in _SIGMA_FACTORS]
        sigma_grid: list[float | None] = [None] if self.params_.kernel == LINEAR else [*sigmas]

        def fit_and_score(candidate: tuple, training: FitData, test_features: NDArray) -> NDArray:
            basis, count = _Basis(training.features, candidate[0]), len(training.labels)
            cost = 0.5 / (gamma_a * count) if gamma_a else candidate[1] / _compute_variance(basis)
            args = {"kernel": "linear"} if basis.sigma is None else {"gamma": 0.5 / basis.sigma**2}
            solver = SVC(C=cost, class_weight="balanced", max_iter=10**6, random_state=0, **args)
            return solver.fit(training.features, training.labels).decision_function(test_features)

        candidates = list(product(sigma_grid, _C_GRID[: 1 if gamma_a else None]))
        return select_best_candidate(candidates, data, fit_and_score, 2400, self.params_.seed)

    def _select_landmarks(self, points: NDArray, n_labels: int) -> NDArray:
        """Return all points, or a random subset with up to half reserved for labeled points."""
        limit = self.params_.landmarks or MAX_EXACT_SAMPLE_COUNT
        if len(points) > limit and not self.params_.landmarks:
            limit = min(300 + n_labels, 1000, _MAX_DESIGN_SIZE // len(points))
        design_size = min(limit, len(points)) * len(points)
        if self.params_.kernel != LINEAR and design_size > _MAX_DESIGN_SIZE:
            raise InputError(
                f"LANDMARKS is {limit:,}, but with {len(points):,} points the limit is "
                f"{_MAX_DESIGN_SIZE // len(points):,}."
            )
        order = np.random.default_rng(self.params_.seed).permutation(len(points))
        reserved = order[order < n_labels][: limit // 2]
        return points[np.sort(np.append(reserved, order[~np.isin(order, reserved)])[:limit])]


class LaplacianSVM(SVM):
    """Semi-supervised SVM that also penalises score differences between graph neighbours.

    The graph covers the rows of X and the `unlabeled` rows passed to `fit`, which have shape
    (n_unlabeled, n_features).

    Parameters
    ----------
    kernel : {"Gaussian", "Linear"}, default="Gaussian"
        Kernel function.
    sigma : float or None, default=None
        Width of the Gaussian kernel: in standard deviations of the features if `standardise`,
        else in their units. None selects it from the data.
    gamma_a : float or None, default=None
        Weight of the classifier's squared norm; larger is smoother. None selects it from the data.
    gamma_i : float or None, default=None
        Weight of the graph penalty. 0 gives the SVM. None makes it proportional to `gamma_a`.
    neighbours : int, default=3
        Number of nearest neighbours of each point in feature space.
    graph : {"Mutual", "Either way"}, default="Mutual"
        Whether an edge needs both points to be among each other's neighbours, or only one.
    graph_weights : {"Gaussian", "Binary"}, default="Gaussian"
        Edge weights: exp(-(distance / (2 t))²), or all 1.
    t : float or None, default=None
        Width of Gaussian edge weights, in the units of `sigma`. None means the median distance to
        a neighbour.
    balance : bool, default=True
        Whether to weight samples so that both classes count equally.
    standardise : bool, default=True
        Whether to compress long tails and scale each feature to a standard deviation of 1.
    landmarks : int or None, default=None
        Maximum number of kernel centres. With at least one per point, the solution is exact. None
        means exact up to 3,000 points, and at most 1,000 centres above that.
    seed : int, default=0
        Random seed, from 0 to 2**32 - 1.
    """

    parameter_options = options.LAPLACIAN_SVM

    def __init__(
        self,
        kernel: str = GAUSSIAN,
        sigma: float | None = None,
        gamma_a: float | None = None,
        gamma_i: float | None = None,
        neighbours: int = 3,
        graph: str = MUTUAL,
        graph_weights: str = GAUSSIAN,
        t: float | None = None,
        balance: bool = True,
        standardise: bool = True,
        landmarks: int | None = None,
        seed: int = 0,
    ) -> None:
        super().__init__(kernel, sigma, gamma_a, balance, standardise, landmarks, seed)
        self.gamma_i = gamma_i
        self.neighbours = neighbours
        self.graph = graph
        self.graph_weights = graph_weights
        self.t = t

    def _build_graph(self, points: NDArray, gamma_a: float, job: Job) -> sparse.csr_matrix | None:
        if self.params_.gamma_i == 0:
            return None
        neighbour_count = min(self.params_.neighbours, len(points) - 1)
        distances, indices = find_nearest_neighbours(points, neighbour_count, job)
        weights = np.ones(distances.shape)
        if self.params_.graph_weights != BINARY:
            self.choices_["t"] = self.params_.t or float(np.median(distances)) or 1.0
            weights = np.exp(-((distances / (2 * self.choices_["t"])) ** 2))
        laplacian = build_graph_laplacian(indices, weights, self.params_.graph == MUTUAL)
        edge_sum, n_pairs = float(laplacian.diagonal().sum()) / 2 or 1.0, len(points) ** 2
        strength = _GRAPH_STRENGTH * min(len(points) / _FULL_STRENGTH_POINT_COUNT, 1)
        if self.params_.kernel == LINEAR:  # the linear norm is in the features' units
            strength /= _SIGMA_FACTORS[0] ** 2 * (points.var(axis=0).sum() or 1)
        gamma_i = self.params_.gamma_i or float(strength * gamma_a * n_pairs / edge_sum)
        self.choices_["gamma_i"] = gamma_i
        return laplacian * (gamma_i / (gamma_a * n_pairs))


def _compute_variance(basis: _Basis) -> float:
    """Return the total variance of the landmarks in the kernel's feature space."""
    subset = basis.landmarks[:: len(basis.landmarks) // 500 + 1]
    if basis.sigma is None:
        return float(subset.var(axis=0).sum()) or 1.0
    return max(1 - float(replace(basis, landmarks=subset).evaluate_at(subset).mean()), 1e-6)


def _compute_graph_penalty(design: NDArray, laplacian: sparse.csr_matrix, job: Job) -> NDArray:
    """Return design.T @ laplacian @ design.

    Threads compute separate blocks of the result, so memory does not grow with their number.
    """
    penalty = np.zeros((design.shape[1], design.shape[1]))

    def add_columns(columns: slice) -> None:
        # The result is symmetric, so only blocks on and below the diagonal are computed.
        lower = slice(columns.start, None)
        for rows, neighbours, block in chunks:
            job.raise_if_cancelled()
            penalty[lower, columns] += design[rows, lower].T @ (block @ design[neighbours, columns])

    chunks = []
    for rows in make_slices(0, len(design), _ROW_CHUNK_SIZE):
        neighbours = np.unique(laplacian[rows].indices)
        chunks.append((rows, neighbours, laplacian[rows][:, neighbours]))
    job.map_items(add_columns, make_slices(0, len(penalty), _COLUMN_CHUNK_SIZE))
    return np.tril(penalty) + np.tril(penalty, -1).T


def _solve_regularized(
    design: NDArray,
    penalty: NDArray,
    laplacian: sparse.csr_matrix | None,
    labels: NDArray,
    costs: NDArray,
    job: Job,
) -> tuple[NDArray, float, NDArray]:
    """Return the basis coefficients, the intercept, and the scores of the labeled points.

    Both penalties form one quadratic form in the coefficients. Whitening by its Cholesky factor
    reduces the problem to an ordinary linear SVM. This overwrites `design` and `penalty`.
    """
    if laplacian is not None:
        penalty += _compute_graph_penalty(design, laplacian, job.disable_progress())
    penalty[np.diag_indices_from(penalty)] += 1e-13 * penalty.trace()
    factor, labeled = cholesky(penalty, lower=True), design[: len(labels)]
    if len(labels) <= _ROW_CHUNK_SIZE:
        labeled[:] = solve_triangular(factor, labeled.T, lower=True).T
    else:  # solve_triangular holds the GIL, whereas products with the inverse run in parallel
        inverse = solve_triangular(factor, np.eye(len(factor)), lower=True).T
        chunks = make_slices(0, len(labels), _ROW_CHUNK_SIZE)
        job.disable_progress().fill_array(labeled, lambda rows: labeled[rows] @ inverse, chunks)
    weights, intercept = solve_hinge(labeled, labels, costs, job)
    scores = labeled @ weights.astype(labeled.dtype)
    return solve_triangular(factor.T, weights), intercept, scores
