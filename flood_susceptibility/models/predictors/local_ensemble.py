"""Distance-weighted means of local predictors, blended into a global one outside their support.

The local predictors are stored in batches of neighbours, and each batch is evaluated only at the
locations within its support.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ...core import SILENT, Job, make_slices
from ..checks import require_numbers, require_valid
from .forest import Forest, Trees, compute_vote_log_odds
from .linear import Linear
from .matrix_products import (
    compute_distance_terms,
    compute_product,
    round_up_to_lanes,
    to_augmented_points,
)

BATCH_SIZE = 32
_LOCATION_CHUNK_SIZE = 511 * 64


@dataclass(frozen=True, eq=False)
class LocalEnsemble:
    """A local predictor's weight is (1 - (distance / support radius)²) ** 4, within that radius.

    The kernel's long, low tail makes the transition to the global predictor gradual.
    """

    centres: NDArray  # metres
    support_radii: NDArray
    saturation_weight: float  # the total local weight at which the global weight reaches 0
    global_slope: float  # with `global_shift`, maps the global score to the local scores' scale
    global_shift: float

    def __post_init__(self) -> None:
        require_numbers(self.centres, (max(len(self.support_radii), 1), 2), "centres")
        require_numbers(self.support_radii, (len(self.centres),), "support_radii")
        min_radius = self.support_radii.min()
        require_valid(min_radius > 0, "min(support_radii)", min_radius, "> 0")
        require_valid(self.saturation_weight > 0, "full_weight", self.saturation_weight, "> 0")
        require_valid(self.global_slope > 0, "global_slope", self.global_slope, "> 0")

    def _prepare_inputs(self, features: NDArray) -> tuple[NDArray, NDArray]:
        """Return the global scores, and the local predictors' inputs with a column per location."""
        raise NotImplementedError

    def _predict_batch(self, batch: int, local_inputs: NDArray) -> NDArray:
        """Return the outputs of the batch's predictors, one row each."""
        raise NotImplementedError

    def _to_score(self, mean: NDArray) -> NDArray:
        return mean

    def score(
        self, features: NDArray, locations: NDArray | None = None, job: Job = SILENT
    ) -> NDArray:
        if locations is None:
            raise ValueError("A geographically weighted model needs locations.")
        global_score, local_inputs = self._prepare_inputs(features)
        global_score = global_score * np.float32(self.global_slope) + np.float32(self.global_shift)
        weight_sum, weighted_sum = np.zeros((2, len(features)), np.float32)
        for batch, indices, weights in self.iter_weights(locations):
            job.raise_if_cancelled()
            columns = np.resize(indices, round_up_to_lanes(len(indices)))
            values = self._predict_batch(batch, local_inputs.take(columns, axis=1))
            weight_sum[indices] += weights.sum(axis=0)[: len(indices)]
            weights *= values
            weighted_sum[indices] += weights.sum(axis=0)[: len(indices)]
        local_score = self._to_score(weighted_sum / np.maximum(weight_sum, 1e-30))
        blend = np.sqrt(np.minimum(weight_sum / np.float32(self.saturation_weight), 1))
        return global_score + blend * blend * (3 - 2 * blend) * (local_score - global_score)

    @cached_property
    def _support_bounds(self) -> tuple[NDArray, NDArray]:
        """The minimum and the maximum corner of the bounding box of each batch's support."""
        starts = np.arange(0, len(self.support_radii), BATCH_SIZE)
        radii = self.support_radii[:, None]
        minima = np.minimum.reduceat(self.centres - radii, starts)
        return minima, np.maximum.reduceat(self.centres + radii, starts)

    def iter_weights(self, locations: NDArray) -> Iterator[tuple[int, NDArray, NDArray]]:
        """Yield a batch index, the indices of locations in its bounding box, and their weights.

        The weights have a row per predictor, and their columns are padded for `compute_product`.
        """
        order = np.argsort(locations[:, 1], kind="stable")
        xs, ys = locations[:, 0].take(order), locations[:, 1].take(order)
        minima, maxima = self._support_bounds
        starts, stops = np.searchsorted(ys, minima[:, 1]), np.searchsorted(ys, maxima[:, 1])
        west, east = np.fmin.reduce(xs, initial=np.inf), np.fmax.reduce(xs, initial=-np.inf)
        overlaps_locations = (starts < stops) & (minima[:, 0] < east) & (maxima[:, 0] > west)
        for batch in np.flatnonzero(overlaps_locations):
            strip_xs = xs[starts[batch] : stops[batch]]
            is_inside = (strip_xs > minima[batch, 0]) & (strip_xs < maxima[batch, 0])
            indices = starts[batch] + np.flatnonzero(is_inside)
            members = slice(batch * BATCH_SIZE, (batch + 1) * BATCH_SIZE)
            # Relative to the batch, so that float32 has enough precision.
            origin = (minima[batch] + maxima[batch]) / 2
            max_radius = self.support_radii[members].max()
            terms = -compute_distance_terms((self.centres[members] - origin) / max_radius)
            terms *= (max_radius / self.support_radii[members, None]) ** 2
            terms[:, 2] += 1
            for chunk in make_slices(0, len(indices), _LOCATION_CHUNK_SIZE):
                coordinates = np.stack([xs.take(indices[chunk]), ys.take(indices[chunk])])
                points = to_augmented_points((coordinates - origin[:, None]) / max_radius)
                weights = compute_product(terms.astype(np.float32), points)
                np.clip(weights, 0, 1, out=weights)
                np.square(np.square(weights, out=weights), out=weights)
                yield int(batch), order.take(indices[chunk]), weights


@dataclass(frozen=True, eq=False)
class LocalLinearEnsemble(LocalEnsemble):
    global_predictor: Linear
    coefficients: NDArray  # a row for each centre: the intercept, then those of scaled features

    def __post_init__(self) -> None:
        super().__post_init__()
        shape = len(self.support_radii), 1 + self.column_count
        require_numbers(self.coefficients, shape, "coefficients")

    @property
    def column_count(self) -> int:
        return self.global_predictor.column_count

    def _prepare_inputs(self, features: NDArray) -> tuple[NDArray, NDArray]:
        scaled = self.global_predictor.scaling.scale_features(features)
        ones = np.ones((1, len(features)), np.float32)
        return self.global_predictor.score_scaled(scaled), np.concatenate([ones, scaled.T])

    def _predict_batch(self, batch: int, local_inputs: NDArray) -> NDArray:
        coefficients = self.coefficients[batch * BATCH_SIZE : (batch + 1) * BATCH_SIZE]
        return compute_product(coefficients.astype(np.float32), local_inputs)


@dataclass(frozen=True, eq=False)
class LocalForestEnsemble(LocalEnsemble):
    global_predictor: Forest
    batches: tuple[Trees, ...]  # each holds the forests of BATCH_SIZE centres, concatenated
    tree_count: int  # in each local forest

    def __post_init__(self) -> None:
        super().__post_init__()
        batch_slices = make_slices(0, len(self.support_radii), BATCH_SIZE)
        sizes = [(batch.stop - batch.start) * self.tree_count for batch in batch_slices]
        root_counts = [len(batch.roots) for batch in self.batches]
        require_valid(root_counts == sizes, "len(batches[].roots)", root_counts, sizes)
        index, limit = max(b.feature.max(initial=0) for b in self.batches), self.column_count
        require_valid(index < limit, "max(batches[].feature)", index, f"< {limit}")

    @property
    def column_count(self) -> int:
        return self.global_predictor.column_count

    def _prepare_inputs(self, features: NDArray) -> tuple[NDArray, NDArray]:
        bins = self.global_predictor.binning.assign_bins(features)
        return self.global_predictor.score_bins(bins), bins

    def _predict_batch(self, batch: int, local_inputs: NDArray) -> NDArray:
        trees = self.batches[batch]
        return trees.count_votes(local_inputs, len(trees.roots) // self.tree_count)

    def _to_score(self, mean: NDArray) -> NDArray:
        fraction = np.minimum(mean / self.tree_count, 1)
        return compute_vote_log_odds(fraction, len(self.global_predictor.trees.roots))
