"""Split a model's log-odds into a base value and a SHAP value for each band."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..core import InputError, Job
from ..models.label_distance import compute_proximity
from ..models.model import Model
from ..models.predictors.boosting import BoostedTrees, Boosting
from ..models.predictors.ensemble import Ensemble, compute_free_weight
from ..models.predictors.linear import Linear
from .tree_shap import TreeShap

LOCATION, BASE_VALUE = "location", "base_value"
MAX_SAMPLED_ROW_COUNT = 100_000
_BACKGROUND_SIZE = 8  # rows; each gets one permutation and its reverse


@dataclass(frozen=True)
class _Attribution:
    """A predictor's score, less what location adds, is `base` plus the sum of `values`."""

    values: NDArray  # (rows, columns)
    base: float


class Explainer:
    """Its values are exact for boosting, the ensemble and linear models, and else sampled."""

    def __init__(self, model: Model) -> None:
        self.model, predictor = model, model.predictor
        self.is_exact = isinstance(predictor, Boosting | Ensemble | Linear)
        self.names = [*model.encoding.names, *[LOCATION] * model.uses_locations, BASE_VALUE]
        if len({name.casefold() for name in self.names}) < len(self.names):
            raise InputError(f'A feature is named "{LOCATION}" or "{BASE_VALUE}". Rename it.')
        members: list[BoostedTrees] = []
        for part in (predictor, model.tributary_predictor):
            members += [part.trees] if isinstance(part, Boosting) else []
            members += [part.free, part.physical] if isinstance(part, Ensemble) else []
        column_count = model.encoding.column_count
        self._shap_by_trees = {trees: TreeShap.from_trees(trees, column_count) for trees in members}

    def check_row_count(self, count: int, advice: str) -> None:
        if not self.is_exact and count > MAX_SAMPLED_ROW_COUNT:
            raise InputError(
                f"The SHAP values of the method {self.model.method} are sampled, which is slow: "
                f"the limit is {MAX_SAMPLED_ROW_COUNT:,} cells or rows, not {count:,}. {advice}"
            )

    def explain_rows(self, values: NDArray, locations: NDArray | None, job: Job) -> NDArray:
        """Return log-odds by row and by `names`, which add up to the model's. No NaN is allowed."""
        model, calibration = self.model, self.model.calibration
        features = model.encoding.expand_categories(values)
        attribution = self._attribute_score(features, locations, job)
        shap = attribution.values * np.float32(calibration.slope)
        bases = np.full(len(values), calibration.slope * attribution.base + calibration.intercept)
        if model.uses_locations or model.tributary_predictor:
            log_odds = calibration.to_log_odds(model.predictor.score(features, locations, job))
            if floor := model.tributary_predictor:
                rows = np.flatnonzero((floor_odds := floor.score(features)) > log_odds)
                attribution = self._attribute_boosting(floor, features[rows])
                shap[rows], bases[rows] = attribution.values, attribution.base
                log_odds = np.maximum(log_odds, floor_odds)
        if model.encoding.categories:
            starts = [columns.start for columns in model.encoding.column_slices]
            shap = np.add.reduceat(shap, starts, axis=1)
        remainders = [log_odds - bases - shap.sum(axis=1)] if model.uses_locations else []
        return np.concatenate([shap, np.transpose([*remainders, bases])], axis=1, dtype=np.float32)

    def _attribute_score(
        self, features: NDArray, locations: NDArray | None, job: Job
    ) -> _Attribution:
        predictor = self.model.predictor
        if isinstance(predictor, Boosting):
            return self._attribute_boosting(predictor, features)
        if isinstance(predictor, Ensemble):
            return self._attribute_ensemble(predictor, features, locations)
        if isinstance(predictor, Linear):
            scaled = predictor.scaling.scale_features(features)
            return _Attribution(
                scaled * predictor.coefficients.astype(np.float32), predictor.intercept
            )
        return self._sample_permutations(features, locations, job)

    def _attribute_boosting(self, predictor: Boosting, features: NDArray) -> _Attribution:
        shap = self._shap_by_trees[predictor.trees]
        values = shap.compute_values(predictor.binning.assign_bins(features))
        return _Attribution(values, shap.expected_value)

    def _attribute_ensemble(
        self, ensemble: Ensemble, features: NDArray, locations: NDArray | None
    ) -> _Attribution:
        """At a given location, the score is linear in its members and in the correction's bins."""
        bins = ensemble.binning.assign_bins(features)
        free, physical = (
            self._shap_by_trees[trees] for trees in (ensemble.free, ensemble.physical)
        )
        distances, terms = ensemble.interpolate_grids(locations, len(features))
        weights = compute_free_weight(distances)[:, None]
        values = weights * free.compute_values(bins) + (1 - weights) * physical.compute_values(bins)
        if correction := ensemble.correction:
            values += np.einsum("ij,ik->jk", terms[1:], correction.loadings) * (
                bins.T - correction.means
            )
        values *= 1 + (1 - compute_proximity(distances)[:, None]) * (ensemble.far_slope - 1)
        # The base is that of labeled ground. Without a grid, all rows have the same distance.
        distance = np.zeros(1) if ensemble.label_distance else distances[:1]
        base = physical.expected_value
        base += compute_free_weight(distance) * (free.expected_value - base)
        base += (1 - compute_proximity(distance)) * (
            (ensemble.far_slope - 1) * base + ensemble.far_shift
        )
        return _Attribution(values, float(np.mean(base)))

    @cached_property
    def _background(self) -> NDArray:
        """Typical rows of features: reference points of the area of applicability, unscaled."""
        area = self.model.applicability
        indices = np.random.default_rng(0).permutation(len(area.references))[:_BACKGROUND_SIZE]
        scaled = area.references[indices] / np.where(area.weights > 0, area.weights, np.inf)
        return area.scaling.unscale_features(scaled)

    def _sample_permutations(
        self, features: NDArray, locations: NDArray | None, job: Job
    ) -> _Attribution:
        """Move each background row to `features` band by band, in a random order and reversed."""
        predictor, slices = self.model.predictor, self.model.encoding.column_slices
        values, generator = np.zeros(features.shape, np.float32), np.random.default_rng(0)
        for background_row in self._background:
            order = generator.permutation(len(slices))
            for band_indices in (order, order[::-1]):
                rows = np.asfortranarray(np.broadcast_to(background_row, features.shape))
                previous = predictor.score(rows, locations, job)
                for columns in job.iter_cancellable(slices[index] for index in band_indices):
                    rows[:, columns] = features[:, columns]
                    scores = predictor.score(rows, locations, job)
                    values[:, columns.start] += scores - previous
                    previous = scores
        remote = np.full((len(self._background), 2), 1e12) if self.model.is_local else None
        base = float(predictor.score(self._background, remote, job).mean(dtype=float))
        return _Attribution(values / (2 * len(self._background)), base)
