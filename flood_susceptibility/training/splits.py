"""Cross-validation splits: spatial blocks, regions, random folds and an 80/20 split."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from ..estimators.folds import assign_folds, factorize_rows
from ..estimators.options import validate_choices
from .dataset import TrainingDataset
from .validation_names import DEFAULT_TEST_FRACTION, RANDOM, REGIONS, SPATIAL, SPLIT

_REGION_COUNT, _CALIBRATION_FOLD_COUNT = 3, 4


@dataclass(frozen=True)
class CrossValidationSplit:
    kind: str  # one of VALIDATIONS
    folds: NDArray
    test_count: int  # number of test folds: folds 0 to `test_count` - 1 are held out in turn
    test_fraction: float = DEFAULT_TEST_FRACTION  # of a SPLIT

    @property
    def name(self) -> str:
        percent = round(100 * self.test_fraction)
        return f"{100 - percent}/{percent} split" if self.kind == SPLIT else self.kind


def make_splits(
    names: Sequence[str],
    dataset: TrainingDataset,
    spatial_folds: NDArray | None,
    fold_count: int,
    seed: int,
    test_fraction: float = DEFAULT_TEST_FRACTION,
) -> list[CrossValidationSplit]:
    """Return the splits in `names` that `dataset` supports, skipping the others."""
    location_ids = np.arange(len(dataset.labels))
    if dataset.locations is not None:
        location_ids = factorize_rows(dataset.locations)
    factories = {
        SPATIAL: lambda: spatial_folds,
        REGIONS: lambda: _assign_regions(dataset),
        RANDOM: lambda: assign_folds(location_ids, dataset.labels, fold_count, seed),
        SPLIT: lambda: _assign_split(location_ids, dataset.labels, test_fraction, seed),
    }
    names = validate_choices(factories, names, "VALIDATIONS")
    folds_by_name = {name: factory() for name, factory in factories.items() if name in names}
    return [
        CrossValidationSplit(
            name, folds, 1 if name == SPLIT else int(folds.max()) + 1, test_fraction
        )
        for name, folds in folds_by_name.items()
        if folds is not None and _is_split_scorable(folds, dataset.labels, name)
    ]


def get_skip_reason(name: str, dataset: TrainingDataset, fold_count: int) -> str:
    """Return why `make_splits` omitted the validation `name`."""
    if name == SPATIAL and fold_count == 0:
        return "FOLDS is 0"
    if name == SPATIAL and dataset.groups is None:
        return "the samples have neither locations nor a GROUP_FIELD"
    if name == REGIONS and dataset.locations is None:
        return "the samples have no locations"
    if name == SPLIT:
        return "the training part or the test part would lack a class"
    return "all samples of one class would lie in a single fold"


def _assign_split(groups: NDArray, labels: NDArray, fraction: float, seed: int) -> NDArray | None:
    """Return fold 0 for about `fraction` of the rows. The rest form four folds, to calibrate."""
    ratio = Fraction(round(100 * fraction), 100)
    multiple = -(-_CALIBRATION_FOLD_COUNT // (ratio.denominator - ratio.numerator))
    if (folds := assign_folds(groups, labels, ratio.denominator * multiple, seed)) is None:
        return None
    # Evenly spaced, because a rare class fills only the first folds.
    is_test = np.arange(folds.max() + 1) * ratio.numerator % ratio.denominator < ratio.numerator
    calibration_folds = (np.cumsum(~is_test) - 1) % _CALIBRATION_FOLD_COUNT + 1
    return np.where(is_test, 0, calibration_folds)[folds]


def _is_split_scorable(folds: NDArray, labels: NDArray, name: str) -> bool:
    fold_ids_by_class = [np.unique(folds[labels == label]) for label in (0, 1)]
    return all(len(ids) > 1 and (name != SPLIT or ids[0] == 0) for ids in fold_ids_by_class)


def _assign_regions(dataset: TrainingDataset) -> NDArray | None:
    """Assign regions along the locations' principal axis, at terciles of the minority class."""
    if dataset.locations is None or dataset.groups is None:
        return None
    centred = dataset.locations - dataset.locations.mean(axis=0)
    projections = centred @ np.linalg.eigh(centred.T @ centred)[1][:, -1]
    groups = factorize_rows(dataset.groups)
    projections = (np.bincount(groups, projections) / np.bincount(groups))[groups]
    is_minority = dataset.labels == np.bincount(dataset.labels).argmin()
    boundaries = np.quantile(projections[is_minority], np.arange(1, _REGION_COUNT) / _REGION_COUNT)
    return factorize_rows(np.searchsorted(boundaries, projections))
