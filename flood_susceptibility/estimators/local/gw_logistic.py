"""Geographically weighted logistic regression, as GWR4 defines it (Nakaya et al., 2005)."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from scipy.special import expit

from ...core import InputError, Job
from ...models.predictors.linear import Linear
from ...models.predictors.local_ensemble import LocalLinearEnsemble
from ..base import BaseFloodClassifier, FitData, LocalTable
from ..blas import SerialBlasJob, limit_blas_threads
from ..folds import assign_blocks
from ..linear.logistic import MIN_PENALTY, Coefficients, LogisticRegression, build_design_matrix
from ..options import ADAPTIVE, BISQUARE, FIXED, GW_LOGISTIC
from .irls import RegressionBatch
from .neighbourhoods import (
    Neighbourhoods,
    compute_spatial_order,
    compute_support_radii,
    split_into_batches,
    thin_evenly,
)

_MAX_SEARCH_BATCHES = 64  # AICc sums over locations, so the search estimates it from a subset
_CENTRES_PER_KERNEL = 48  # more would overlap too much to change the map
_SATURATION_WEIGHT = 2.0
_MAX_EXHAUSTIVE_SAMPLES = 500  # up to this count, the bandwidth search is exhaustive
_MIN_NEIGHBOURS, _MAX_NEIGHBOURS = 16, 20_000
_COARSE_TOL, _FINE_TOL = 1e-3, 1e-10


@dataclass(frozen=True)
class _LocalFits:
    coefficients: NDArray
    radii: NDArray
    deviance: float  # summed over the centres, each under its local regression
    leverage: float  # the centres' contribution to the trace of the hat matrix
    unscaled: Coefficients | None


class _LocalFitter:
    def __init__(
        self, estimator: "GWLogisticRegression", data: FitData, global_fit: Linear
    ) -> None:
        self._data, self._global = data, global_fit
        self._penalty = max(estimator.params_.penalty, MIN_PENALTY)
        self._design = build_design_matrix(global_fit.scaling, data.features)
        is_adaptive = estimator.params_.bandwidth_type == ADAPTIVE
        self.index = Neighbourhoods(data, estimator.params_.kernel, is_adaptive)

    def fit(
        self,
        centres: NDArray,
        bandwidth: float,
        tolerance: float,
        start: NDArray | None = None,
        global_covariance: tuple[NDArray, NDArray] | None = None,
    ) -> _LocalFits:
        local, prior = self.index.find_neighbours(centres, bandwidth), self._global.terms
        rows = self._design[local.members], self._data.labels[local.members]
        regressions = RegressionBatch(*rows, local.weights, prior, self._penalty)
        start = np.tile(prior, (len(centres), 1)) if start is None else start
        coefficients, hessians = regressions.fit(start, tolerance)
        design, signs = self._design[centres], 2 * self._data.labels[centres] - 1
        log_odds = np.sum(design * coefficients, axis=1)
        variances = np.sum(design * np.linalg.solve(hessians, design[..., None])[..., 0], axis=1)
        unscaled = None
        if global_covariance:
            covariances = regressions.compute_covariances(
                coefficients, hessians, *global_covariance
            )
            scaling, features = self._global.scaling, self._data.features[centres]
            unscaled = Coefficients.from_scaled(coefficients, covariances, scaling, features)
        deviance = 2 * float(np.logaddexp(0, -signs * log_odds).sum())
        leverage = float(variances @ (expit(log_odds) * expit(-log_odds)))
        return _LocalFits(coefficients, local.radii, deviance, leverage, unscaled)

    def compute_aicc(self, fits: Sequence[_LocalFits]) -> float:
        n = len(self._design)
        scale = n / sum(len(fit.radii) for fit in fits)
        deviance = scale * sum(fit.deviance for fit in fits)
        trace = scale * sum(fit.leverage for fit in fits)
        return deviance + 2 * trace * n / (n - trace - 1) if trace < n - 1 else math.inf


class GWLogisticRegression(BaseFloodClassifier):
    """Geographically weighted logistic regression.

    X has shape (n_samples, n_features + 2). Its last two columns are the x and y coordinates in
    metres, in `fit` and in prediction.

    Parameters
    ----------
    kernel : {"Bisquare", "Gaussian"}, default="Bisquare"
        Function that maps distance to sample weight.
    bandwidth_type : {"Adaptive", "Fixed"}, default="Adaptive"
        Whether `bandwidth` is a neighbour count or a distance.
    bandwidth : float or None, default=None
        Number of neighbours (an integer of at least 2) if adaptive, else metres. None searches
        for the minimum AICc.
    penalty : float, default=1.0
        Ridge penalty that shrinks each local regression towards the global one. 0 gives the
        unpenalised model of GWR4.
    compress : bool, default=True
        Whether to apply asinh to long-tailed features. Ignored if `penalty` is 0.
    """

    parameter_options = GW_LOGISTIC
    is_local = True

    def __init__(
        self,
        kernel: str = BISQUARE,
        bandwidth_type: str = ADAPTIVE,
        bandwidth: float | None = None,
        penalty: float = 1.0,
        compress: bool = True,
    ) -> None:
        self.kernel = kernel
        self.bandwidth_type = bandwidth_type
        self.bandwidth = bandwidth
        self.penalty = penalty
        self.compress = compress

    def validate_parameters(self) -> SimpleNamespace:
        params = super().validate_parameters()
        is_count = params.bandwidth_type == ADAPTIVE and params.bandwidth is not None
        if is_count and (params.bandwidth < 2 or not params.bandwidth.is_integer()):
            raise InputError(
                f"BANDWIDTH is {params.bandwidth:.12g}, but it counts neighbours: at least 2, and "
                f"an integer. For a distance in metres, set BANDWIDTH_TYPE to {FIXED}."
            )
        return params

    def _fit_predictor(self, data: FitData) -> LocalLinearEnsemble:
        params = self.params_
        search_job, fit_job = data.job.split(0 if params.bandwidth else 4, 1)
        self.global_ = LogisticRegression(params.penalty, params.compress).fit_data(data)
        fitter = _LocalFitter(self, data, self.global_.predictor_)
        locations, is_adaptive = fitter.index.locations, params.bandwidth_type == ADAPTIVE
        bandwidth = params.bandwidth or self._search_bandwidth(fitter, data, search_job)
        bandwidth = min(int(bandwidth), len(locations)) if is_adaptive else bandwidth
        self.choices_ = {**self.global_.choices_, "bandwidth": bandwidth}
        radius_factor = 1 if params.kernel == BISQUARE else 2
        if is_adaptive:
            centres = thin_evenly(locations, bandwidth * radius_factor**2 / _CENTRES_PER_KERNEL)
        else:
            block_size = bandwidth * radius_factor * math.sqrt(math.pi / _CENTRES_PER_KERNEL)
            centres = np.unique(assign_blocks(locations, block_size), return_index=True)[1]
            centres = centres[compute_spatial_order(locations[centres])]
        batches = split_into_batches(centres)
        fits = fit_job.map_items(lambda batch: fitter.fit(batch, bandwidth, 1e-6), batches)
        radii = radius_factor * np.concatenate([fit.radii for fit in fits])
        return LocalLinearEnsemble(
            centres=locations[centres],
            support_radii=compute_support_radii(locations[centres], radii),
            saturation_weight=min(_SATURATION_WEIGHT, bandwidth / 20) if is_adaptive else 1.0,
            global_slope=1.0,
            global_shift=0.0,
            global_predictor=self.global_.predictor_,
            coefficients=np.concatenate([fit.coefficients for fit in fits]),
        )

    def _search_bandwidth(self, fitter: _LocalFitter, data: FitData, job: Job) -> float:
        locations, is_adaptive = fitter.index.locations, self.params_.bandwidth_type == ADAPTIVE
        batches = split_into_batches(compute_spatial_order(locations))
        is_small = len(locations) <= _MAX_EXHAUSTIVE_SAMPLES
        batches = batches[:: -(-len(batches) // _MAX_SEARCH_BATCHES)]
        tolerance, has_ridge = _FINE_TOL if is_small else _COARSE_TOL, self.params_.penalty > 0
        aiccs: dict[float, float] = {}
        starts: dict[float, list[NDArray]] = {}

        def evaluate_bandwidth(bandwidth: float) -> float:
            bandwidth = round(bandwidth) if is_adaptive else bandwidth
            if bandwidth not in aiccs:
                job.report_progress(1 - 0.88 ** len(aiccs))
                # Unpenalised narrow fits can diverge, so warm-start from wider or similar ones.
                usable = [other for other in starts if other > bandwidth / 1.5 or has_ridge]
                nearest = min(usable, key=lambda other: abs(math.log(other / bandwidth)), default=0)
                start = starts.get(nearest, [None] * len(batches))
                fits = job.disable_progress().map_items(
                    lambda i: fitter.fit(batches[i], bandwidth, tolerance, start[i]),
                    range(len(batches)),
                )
                aiccs[bandwidth] = min(fitter.compute_aicc(fits), 1e300)
                starts[bandwidth] = [fit.coefficients for fit in fits]
            return aiccs[bandwidth]

        # Without a ridge, few neighbours separate the classes, and AICc then rewards that.
        min_k = _MIN_NEIGHBOURS if has_ridge else 40 + 2 * data.features.shape[1]
        min_k = min(min_k if self.params_.kernel == BISQUARE else min_k // 3, len(locations))
        low, high = float(min_k), float(min(len(locations), _MAX_NEIGHBOURS))
        if not is_adaptive:
            centres = np.concatenate(batches)[::16]
            low = float(np.median(fitter.index.compute_radii(centres, min_k)))
            high = 2 * float(fitter.index.compute_radii(centres, _MAX_NEIGHBOURS).max())
        _minimize_on_log_grid(evaluate_bandwidth, low, high, exhaustive=is_small)
        if is_adaptive and is_small:  # AICc is not smooth in the neighbour count
            for best in [count for count, aicc in aiccs.items() if aicc < min(aiccs.values()) + 1]:
                for count in range(int(max(best * 0.85, low)), int(min(best * 1.15, high)) + 1):
                    evaluate_bandwidth(count)
        return min(aiccs, key=aiccs.__getitem__)

    def build_local_table(self, data: FitData, job: Job) -> LocalTable:
        fitter = _LocalFitter(self, data, self.global_.predictor_)
        order = compute_spatial_order(fitter.index.locations)
        bandwidth = self.choices_["bandwidth"]
        with limit_blas_threads():
            covariance = self.global_.compute_covariance(data)
            fits = SerialBlasJob.from_job(job).map_items(
                lambda batch: fitter.fit(batch, bandwidth, _FINE_TOL, None, covariance),
                split_into_batches(order),
            )
        unscaled_fits = [fit.unscaled for fit in fits if fit.unscaled]
        values = np.concatenate([part.per_unit for part in unscaled_fits])[np.argsort(order)]
        t_values = np.concatenate([part.t_values for part in unscaled_fits])[np.argsort(order)]
        columns = {"intercept": values[:, 0], "t_intercept": t_values[:, 0]}
        for prefix, table in (("coef", values), ("t", t_values)):
            columns |= {f"{prefix}_{name}": table[:, i] for i, name in enumerate(data.names, 1)}
        aicc = fitter.compute_aicc(fits)
        return LocalTable(columns, {"aicc": aicc} if math.isfinite(aicc) else {})


def _minimize_on_log_grid(
    loss: Callable[[float], float], low: float, high: float, exhaustive: bool
) -> None:
    """Evaluate `loss` on a geometric grid from `low` to `high`, then refine around the minimum.

    Unless `exhaustive`, the scan stops after two consecutive increases. `loss` records the results.
    """
    grid = np.geomspace(low, high, max(math.ceil(math.log2(high / low)), 1) * (1 + exhaustive) + 1)
    losses: list[float] = []
    for value in grid.tolist():
        losses.append(loss(value))
        if not exhaustive and len(losses) > 2 and losses[-3] < losses[-2] < losses[-1]:
            break
    best = int(np.argmin(losses))
    bounds = np.log([grid[max(best - 1, 0)], grid[min(best + 1, len(grid) - 1)]])
    options = {"xatol": 1e-4 if exhaustive else 0.08}
    minimize_scalar(lambda x: loss(math.exp(x)), bounds=np.sort(bounds), options=options)
