"""Validate the extension of a map: train on one half of the labeled ground, test on the other."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.spatial import KDTree
from scipy.special import expit

from ..core import Job
from ..estimators.folds import choose_block_size
from ..features.stack import FeatureReader, open_features
from ..io.crs import project_to_metres
from ..io.sources import Source
from ..models.calibration import Calibration
from ..models.predictors.ensemble import Ensemble
from .fitting import FitCache, OutOfFoldPredictions, compute_balanced_scores, thin_mask
from .held_out import HeldOutPart, make_held_out_part
from .samples import Samples

_MIN_CLASS_SIZE = 10  # on each side of a cut
_MAX_ROW_COUNT = 8000  # of a training half
# The slope and shift of the log-odds far from labels, and the ridge that holds each to its prior.
_FAR_PRIOR, _FAR_PENALTIES = np.array([0.87, 0.0]), np.array([2.0, 0.1])
_PROBE_COUNT = 60  # cells along each side of a map
_GAP_BLOCK_COUNT = 0.5  # a held-out block's cells lie within this many blocks of training samples


def make_half_splits(samples: Samples) -> list[tuple[NDArray, NDArray]]:
    """Return training and test masks: each side of the median flood, along x and along y.

    A user's group that reaches into the training half is left out of the test half.
    """
    dataset, halves = samples.examples, []
    if (locations := dataset.locations) is None:
        return []
    for is_before in (locations < np.median(locations[dataset.labels == 1], axis=0)).T:
        for train in (is_before, ~is_before):
            test = ~train
            if samples.raw.groups is not None and dataset.groups is not None:
                test = ~np.isin(dataset.groups, dataset.groups[train])
            counts = [np.bincount(dataset.labels[mask], minlength=2) for mask in (train, test)]
            if np.min(counts) >= _MIN_CLASS_SIZE:
                halves.append((train, test))
    return halves


def validate_extension(
    samples: Samples, cache: FitCache, out_of_fold: OutOfFoldPredictions, job: Job
) -> list[HeldOutPart]:
    """Return the predictions for each half, or none if the samples cannot be cut."""
    dataset, halves = cache.dataset, make_half_splits(samples)
    estimators = cache.fit_subsets(thin_halves(halves, dataset.labels), job)

    def score_half(index: int) -> HeldOutPart:
        mask, test_mask = halves[index]
        train, test = dataset.select_rows(mask), dataset.select_rows(test_mask)
        scores = compute_balanced_scores(estimators[index], test, job.make_serial())
        calibration = cache.calibrate_scores(out_of_fold.scores[mask], train)
        return make_held_out_part(train, test, scores, calibration)

    return job.disable_progress().map_items(score_half, range(len(halves)))


def thin_halves(halves: list[tuple[NDArray, NDArray]], labels: NDArray) -> list[NDArray]:
    return [thin_mask(mask, labels, _MAX_ROW_COUNT) for mask, _ in halves]


def calibrate_far_ground(
    ensemble: Ensemble, calibration: Calibration, parts: list[HeldOutPart]
) -> Ensemble:
    """Temper and shift the log-odds far from labels, to suit the Brier score of `parts`."""

    def compute_brier(terms: NDArray) -> float:
        errors = (expit(terms[0] * part.log_odds + terms[1]) - part.test.labels for part in parts)
        pairs = zip(errors, parts, strict=True)
        return sum(np.average(error**2, weights=part.test.weights) for error, part in pairs)

    slope, shift = _FAR_PRIOR
    if parts:
        prior_brier = compute_brier(_FAR_PRIOR) + 1e-9
        slope, shift = minimize(
            lambda terms: (
                compute_brier(terms) / prior_brier + _FAR_PENALTIES @ (terms - _FAR_PRIOR) ** 2
            ),
            _FAR_PRIOR,
            bounds=[(0.1, 1), (None, None)],
        ).x
    raw_shift = ((slope - 1) * calibration.intercept + shift) / calibration.slope
    return replace(ensemble, far_slope=float(slope), far_shift=float(raw_shift))


def measure_extension_fraction(
    samples: Samples, source: Source | FeatureReader, job: Job
) -> float | None:
    """Return the fraction of the stack's land that is further from samples than a gap would be."""
    if (locations := samples.examples.locations) is None:
        return None
    with open_features(source) as stack:
        grid = stack.grid
        rows, columns = (np.linspace(0, size - 1, _PROBE_COUNT).astype(int) for size in grid.shape)
        cells = grid.convert_north_up_cells(np.unique(rows[:, None] * grid.shape[1] + columns))
        cells = cells[~np.isnan(stack.read_cells([1], cells, job.disable_progress())[:, 0])]
    if len(cells) == 0:
        return None
    points = grid.get_centres(cells)
    points = project_to_metres(points, grid.crs, samples.crs) if samples.crs else points
    distances = KDTree(locations).query(np.nan_to_num(points, nan=1e12))[0]
    return float(np.mean(distances > _GAP_BLOCK_COUNT * choose_block_size(locations)))
