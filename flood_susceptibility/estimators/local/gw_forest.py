"""Geographically weighted random forest: Listing 1 of Yao et al. (2023)."""

from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from ...core import Job
from ...models.predictors.forest import Trees
from ...models.predictors.local_ensemble import LocalForestEnsemble
from ..base import BaseFloodClassifier, FitData, LocalTable
from ..folds import factorize_rows
from ..options import BISQUARE, GW_FOREST
from ..trees.forest import RandomForest
from ..trees.small_trees import grow_small_trees
from .neighbourhoods import (
    Neighbourhoods,
    compute_spatial_order,
    compute_support_radii,
    get_locations,
    split_into_batches,
    thin_evenly,
)

_FOLD_COUNT = 5
_MIN_BANDWIDTH, _MAX_BANDWIDTH, _BANDWIDTH_RATIO = 24, 2000, 3  # neighbours
_MAX_NEIGHBOURHOODS = 64  # sample count / minimum bandwidth; bounds the tuning time
_MAX_BOOTSTRAP_SIZE = 256
_TOTAL_TREES, _TREES_PER_KERNEL = 8000, 256
_SUPPORT_FACTOR = 1.45  # gives the ensemble's steeper kernel the width of a bisquare
_TUNING_TREES_PER_KERNEL = 16
_SCORING_NEIGHBOURS = 200
_GLOBAL_LOSS_WEIGHT = 0.25


class _Params(NamedTuple):
    """The hyperparameters of one local forest."""

    bandwidth: int
    min_leaf: int
    split_features: int


class _TreeBuilder:
    """Grows trees on class-balanced bootstraps that are sampled by kernel weight."""

    def __init__(self, data: FitData, bins: NDArray, kernel: str) -> None:
        self.labels, self.bins, self._class_weights = data.labels, bins, data.balancing_weights
        self.index = Neighbourhoods(data, kernel)
        self._draws_per_neighbour = 1 if kernel == BISQUARE else 3

    def draw_bootstraps(
        self, members: NDArray, weights: NDArray, bandwidth: int, generator: Generator
    ) -> NDArray:
        """Return a bootstrap of `members` for each row of `weights`."""
        size = min(bandwidth * self._draws_per_neighbour, _MAX_BOOTSTRAP_SIZE)
        probabilities = weights * self._class_weights[members] + 1e-30
        # Row i's cumulative distribution spans [i, i + 1], so one search samples all rows.
        cumulative = np.cumsum(probabilities / probabilities.sum(axis=1, keepdims=True))
        uniforms = np.sort(generator.random((len(weights), size)))
        uniforms += np.arange(len(weights))[:, None]
        return members[np.searchsorted(cumulative, uniforms) % len(members)]

    def grow_trees(
        self, bootstraps: list[NDArray], params_list: list[_Params], generator: Generator
    ) -> tuple[Trees, NDArray]:
        rows, inverse = np.unique(np.concatenate(bootstraps), return_inverse=True)
        bootstraps = np.split(inverse, np.cumsum([len(b) for b in bootstraps[:-1]], dtype=int))
        _, min_leaf, split_features = np.transpose(params_list)
        bins, labels = self.bins[rows], self.labels[rows]
        return grow_small_trees(bins, labels, bootstraps, min_leaf, split_features, generator)


class GWRandomForest(BaseFloodClassifier):
    """Geographically weighted random forest: one locally tuned forest per training location.

    X has shape (n_samples, n_features + 2). Its last two columns are the x and y coordinates in
    metres, in `fit` and in prediction.

    Parameters
    ----------
    kernel : {"Bisquare", "Gaussian"}, default="Bisquare"
        Function that maps distance to sample weight.
    bandwidth : int or None, default=None
        Number of neighbours. None tunes it for each location.
    trees : int or None, default=None
        Number of trees per location. A prediction averages dozens of forests, so each needs only a
        few. None means from 8 for few samples down to 2 for many.
    min_leaf : int or None, default=None
        Minimum number of samples in a leaf. None tunes it for each location.
    split_features : int or None, default=None
        Number of features tried at each split. None tunes it for each location.
    seed : int, default=0
        Random seed, from 0 to 2**32 - 1.
    """

    parameter_options = GW_FOREST
    is_local = True
    predictor_: LocalForestEnsemble

    def __init__(
        self,
        kernel: str = BISQUARE,
        bandwidth: int | None = None,
        trees: int | None = None,
        min_leaf: int | None = None,
        split_features: int | None = None,
        seed: int = 0,
    ) -> None:
        self.kernel = kernel
        self.bandwidth = bandwidth
        self.trees = trees
        self.min_leaf = min_leaf
        self.split_features = split_features
        self.seed = seed

    def _fit_predictor(self, data: FitData) -> LocalForestEnsemble:
        row_count, candidates = len(data.labels), self._list_candidates(*data.features.shape)
        global_job, tuning_job, tree_job = data.job.split(1, 8 * (len(candidates) > 1), 8)
        self.global_ = RandomForest(seed=self.params_.seed).fit_data(replace(data, job=global_job))
        bins = self.global_.predictor_.binning.assign_bins(data.features).T.copy()
        builder = _TreeBuilder(data, bins, self.params_.kernel)
        order = compute_spatial_order(builder.index.locations)
        selection = self._select_candidates(candidates, builder, data, order, tuning_job)
        n_trees = self.params_.trees or int(np.clip(round(_TOTAL_TREES / row_count), 2, 8))
        forests = tree_job.map_items(
            lambda batch: self._grow_forests(
                builder, batch, [candidates[i] for i in selection[batch]], n_trees
            ),
            split_into_batches(order),
        )
        self.settings_ = np.array(candidates)[selection]
        self._local_importances = np.concatenate([importances for _, importances in forests])
        self.fitted_prevalence_ = 0.5
        medians = np.median(self.settings_, axis=0).astype(int).tolist()
        self.choices_ = {"trees": n_trees} | {
            f"median_{name}": value for name, value in zip(_Params._fields, medians, strict=True)
        }
        max_rank = max(_TREES_PER_KERNEL // n_trees, _MIN_BANDWIDTH)
        ranks = np.minimum(self.settings_[order, 0], max_rank)
        radii = np.empty(row_count)
        for rank in np.unique(ranks).tolist():
            data.job.raise_if_cancelled()
            mask = ranks == rank
            radii[mask] = builder.index.compute_radii(order[mask], rank)
        data.job.raise_if_cancelled()
        centres = builder.index.locations[order]
        return LocalForestEnsemble(
            centres=centres,
            support_radii=compute_support_radii(centres, radii * _SUPPORT_FACTOR),
            saturation_weight=float(np.median(ranks)) / 4,
            global_slope=1.0,
            global_shift=0.0,
            global_predictor=self.global_.predictor_,
            batches=tuple(batch for batch, _ in forests),
            tree_count=n_trees,
        )

    def _list_candidates(self, n_samples: int, n_features: int) -> list[_Params]:
        """Return the candidates by descending bandwidth, so that ties select the widest."""
        start = max(_MIN_BANDWIDTH, n_samples // _MAX_NEIGHBOURHOODS)
        start = min(start, _MAX_BANDWIDTH // _BANDWIDTH_RATIO**2)
        fixed_bandwidth = self.params_.bandwidth
        grid = [fixed_bandwidth] if fixed_bandwidth else start * _BANDWIDTH_RATIO ** np.arange(4)
        bandwidths = {min(int(count), n_samples) for count in grid if count <= _MAX_BANDWIDTH}
        low = int(np.sqrt(n_features))
        high = min(-(-2 * n_features // 3), 2 * low)
        pairs = dict.fromkeys(
            (self.params_.min_leaf or leaf, min(self.params_.split_features or split, n_features))
            for leaf, split in ((1, low), (1, high), (6, low))
        )
        fallback_bandwidth = min(fixed_bandwidth or n_samples, n_samples)
        descending = sorted(bandwidths or [fallback_bandwidth], reverse=True)
        return [_Params(bandwidth, *pair) for bandwidth, pair in product(descending, pairs)]

    def _select_candidates(
        self, grid: list[_Params], builder: _TreeBuilder, data: FitData, order: NDArray, job: Job
    ) -> NDArray:
        """Return each location's candidate index: minimum held-out loss under a common kernel."""
        selection = np.zeros(len(order), np.intp)
        if len(grid) == 1:
            return selection
        ids = factorize_rows(builder.index.locations)
        generator = np.random.default_rng(self.params_.seed)
        folds = generator.permutation(ids.max() + 1)[ids] % _FOLD_COUNT
        jobs = job.split(*(1 / params.bandwidth for params in grid))
        tasks = zip(grid, jobs, strict=True)
        losses = np.column_stack(
            [self._compute_losses(params, builder, folds, subjob) for params, subjob in tasks]
        )
        losses *= data.balancing_weights[:, None]
        # Where local differences are only noise, this selects the globally best candidate.
        losses += _GLOBAL_LOSS_WEIGHT * losses.mean(axis=0)
        scoring_index = Neighbourhoods(data, BISQUARE)
        scoring_bandwidth = max(_SCORING_NEIGHBOURS, 2 * grid[-1].bandwidth)
        for batch in split_into_batches(order):
            job.raise_if_cancelled()
            local = scoring_index.find_neighbours(batch, scoring_bandwidth)
            selection[batch] = np.round(local.weights @ losses[local.members], 9).argmin(axis=1)
        return selection

    def _compute_losses(
        self, params: _Params, builder: _TreeBuilder, folds: NDArray, job: Job
    ) -> NDArray:
        """Return each sample's squared error under the nearby trees grown without its fold.

        Neighbourhoods overlap so much that trees at a thinned subset of the locations suffice.
        """
        centres = thin_evenly(builder.index.locations, params.bandwidth / _TUNING_TREES_PER_KERNEL)

        def sum_votes(batch: NDArray) -> tuple[NDArray, NDArray]:
            local = builder.index.find_neighbours(batch, params.bandwidth)
            generator = np.random.default_rng([self.params_.seed, batch[0]])
            fold_ids = folds[local.members]
            masked = np.concatenate([local.weights * (fold_ids != i) for i in range(_FOLD_COUNT)])
            bootstraps = builder.draw_bootstraps(local.members, masked, params.bandwidth, generator)
            trees, _ = builder.grow_trees(list(bootstraps), [params] * len(bootstraps), generator)
            votes = trees.count_votes(builder.bins[local.members].T, len(bootstraps))
            votes = votes.reshape(_FOLD_COUNT, len(batch), -1)
            votes = votes[fold_ids, :, np.arange(len(fold_ids))].T
            # A centre with no neighbour outside a fold gets zero weight for that fold.
            has_training = masked.any(axis=1).reshape(_FOLD_COUNT, -1)
            weights = local.weights * has_training[fold_ids].T
            return local.members, np.stack([weights * votes, weights, weights**2]).sum(axis=1)

        sums = np.zeros((3, len(folds)))
        for members, batch_sums in job.stream_results(sum_votes, split_into_batches(centres)):
            sums[:, members] += batch_sums
        flood_votes, total, squares = sums + np.array([[5e-7], [1e-6], [1e-12]])
        mean_vote, concentration = flood_votes / total, np.minimum(squares / total**2, 0.5)
        # Subtract the sampling variance of these few trees, which the final ensemble averages out.
        variance = mean_vote * (1 - mean_vote) * concentration / (1 - concentration)
        return (mean_vote - builder.labels) ** 2 - variance * (total > 1e-5)

    def _grow_forests(
        self, builder: _TreeBuilder, batch: NDArray, params_list: list[_Params], n_trees: int
    ) -> tuple[Trees, NDArray]:
        """Return the batch's forests, and the impurity decrease by forest and column."""
        generator = np.random.default_rng([self.params_.seed, batch[0], 1])
        by_centre: dict[int, NDArray] = {}
        for bandwidth in sorted({params.bandwidth for params in params_list}):
            indices = [i for i, params in enumerate(params_list) if params.bandwidth == bandwidth]
            local = builder.index.find_neighbours(batch[indices], bandwidth)
            samples = builder.draw_bootstraps(
                local.members, local.weights.repeat(n_trees, axis=0), bandwidth, generator
            )
            by_centre |= dict(zip(indices, samples.reshape(len(indices), n_trees, -1), strict=True))
        bootstraps = [bootstrap for index in range(len(batch)) for bootstrap in by_centre[index]]
        tree_params = [params for params in params_list for _ in range(n_trees)]
        trees, importances = builder.grow_trees(bootstraps, tree_params, generator)
        return trees, importances.reshape(len(batch), n_trees, -1).sum(axis=1)

    def build_local_table(self, data: FitData, job: Job) -> LocalTable:
        """Return each sample's hyperparameters and ensemble importances, which sum to 1."""
        ensemble, importances = self.predictor_, np.zeros(self._local_importances.shape)
        batches = split_into_batches(self._local_importances)
        for batch, rows, weights in ensemble.iter_weights(get_locations(data)):
            job.report_progress(batch / len(batches))
            importances[rows] += weights[:, : len(rows)].T @ batches[batch]
        total = importances.sum(axis=1)
        columns = dict(zip(_Params._fields, self.settings_.T, strict=True))
        fractions = importances.T / np.where(total, total, np.nan)
        for band, column in zip(data.bands, fractions, strict=True):
            columns[f"importance_{band}"] = columns.get(f"importance_{band}", 0) + column
        return LocalTable(columns, {})
