"""The default estimator: a free and a physically monotonic model, with a local correction."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ...models.predictors.binning import Binning
from ...models.predictors.boosting import BoostedTrees, blend_trees
from ...models.predictors.ensemble import Ensemble
from ...models.predictors.linear import Linear
from ..base import BaseFloodClassifier, FitData
from ..label_distance import fit_label_distance
from ..linear.monotonic import fit_monotonic_regression
from ..local.correction import fit_local_correction
from ..options import ENSEMBLE
from .additive import fit_additive_trees
from .boosting import MAX_VALIDATION_ROW_COUNT, fit_trees

# Samples in the smaller class that trees need, and that a local correction needs.
MIN_SAMPLES_FOR_TREES, MIN_SAMPLES_FOR_LOCATION = 100, 500
_PHYSICAL_BIN_COUNT = 16  # fine thresholds fit the site, and transfer less well


class FloodEnsemble(BaseFloodClassifier):
    """Two boosted models, blended by the distance to the samples and corrected near them.

    The last two columns of X are coordinates in metres. With fewer than 100 samples in a class,
    it is a logistic regression instead. Physical constraints need named features, so they apply
    in the training workflows, and not in `fit`.

    Parameters
    ----------
    trees : int, default=60
        Number of trees in each member.
    learning_rate : float, default=0.15
        Factor on each tree's contribution, up to 1.
    seed : int, default=0
        Random seed, from 0 to 2**32 - 1.
    """

    parameter_options = ENSEMBLE
    is_local = True
    max_validation_row_count = MAX_VALIDATION_ROW_COUNT

    def __init__(self, trees: int = 60, learning_rate: float = 0.15, seed: int = 0) -> None:
        self.trees = trees
        self.learning_rate = learning_rate
        self.seed = seed

    def _fit_predictor(self, data: FitData) -> Ensemble | Linear:
        class_size = data.full_class_size or np.bincount(data.labels).min()
        if class_size < MIN_SAMPLES_FOR_TREES:
            self.choices_ = {"members": "one monotonic regression, as labels are few"}
            self.fitted_prevalence_ = 0.5
            return fit_monotonic_regression(data)
        binning = Binning.from_features(data.features)
        bins = binning.assign_bins(data.features)
        fits = self._fit_free_member, self._fit_physical_member
        members = data.job.map_items(lambda fit: fit(bins, data), fits)
        self.choices_ = {"members": "physical and free, without location"}
        if data.locations is None:
            return Ensemble(binning, members[0], members[1], None)
        grid = fit_label_distance(data.locations)
        ensemble = Ensemble(binning, members[0], members[1], grid)
        # With flood reports, a correction would learn where the reports come from.
        if class_size < MIN_SAMPLES_FOR_LOCATION or data.is_presence_only:
            return ensemble
        self.choices_ = {"members": "physical and free, corrected locally"}
        log_odds = ensemble.score(data.features, data.locations)
        grid = grid.halve_spacing()
        correction = fit_local_correction(bins, data.labels, log_odds, grid, data.locations)
        return replace(ensemble, label_distance=grid, correction=correction)

    def _fit_free_member(self, bins: NDArray, data: FitData) -> BoostedTrees:
        columns, signs = np.arange(len(bins)), np.zeros(len(bins))
        return blend_trees(
            fit_trees(bins, data.labels, self.params_, columns),
            fit_additive_trees(bins, data.labels, columns, signs, penalty=10),
            weight=0.3,
        )

    def _fit_physical_member(self, bins: NDArray, data: FitData) -> BoostedTrees:
        columns = np.flatnonzero(~data.is_site_specific | data.is_site_specific.all())
        signs = data.effect_signs
        return blend_trees(
            fit_trees(bins, data.labels, self.params_, columns, signs, _PHYSICAL_BIN_COUNT),
            fit_additive_trees(bins, data.labels, columns, signs, penalty=3),
            weight=0.4,
        )
