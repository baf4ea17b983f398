"""The cleaned, encoded training dataset."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ..core import Job
from ..estimators.base import FitData
from ..models.encoding import Encoding
from ..models.model import Predictor


@dataclass(frozen=True)
class TrainingDataset:
    encoding: Encoding
    values: NDArray  # a column for each band
    labels: NDArray  # 1 flood, 0 dry
    weights: NDArray  # for calibration and scores; class-balancing unless `has_weights`
    has_weights: bool
    locations: NDArray | None  # metres
    groups: NDArray | None  # spatial block or user group index; folds never split a group
    unlabeled: NDArray | None = None  # additional rows of `values`, which belong to no fold
    is_presence_only: bool = False  # whether the floods are reports, not a mapped extent

    @property
    def class_counts(self) -> tuple[int, int]:
        """The numbers of flooded and of dry samples."""
        return int(np.sum(self.labels == 1)), int(np.sum(self.labels == 0))

    @property
    def prevalence(self) -> float:
        return float(np.average(self.labels, weights=self.weights))

    @property
    def design_matrix(self) -> NDArray:
        return self.encoding.expand_categories(self.values)

    def select_rows(self, rows: NDArray) -> Self:
        return replace(
            self,
            values=self.values[rows],
            labels=self.labels[rows],
            weights=self.weights[rows],
            locations=None if self.locations is None else self.locations[rows],
            groups=None if self.groups is None else self.groups[rows],
        )

    def select_band(self, index: int) -> Self:
        """Return the dataset with only the band at `index`, and no unlabeled rows."""
        band, categories = self.encoding.bands[index], self.encoding.categories
        band_categories = {band.name: categories[band.name]} if band.categorical else {}
        encoding = Encoding((band,), band_categories)
        return replace(self, encoding=encoding, values=self.values[:, [index]], unlabeled=None)

    def to_fit_data(self, job: Job) -> FitData:
        encoding = self.encoding
        unlabeled = None if self.unlabeled is None else encoding.expand_categories(self.unlabeled)
        names = encoding.column_names, encoding.column_bands
        return FitData(
            self.design_matrix,
            self.labels,
            job,
            *names,
            self.locations,
            self.groups,
            unlabeled,
            self.is_presence_only,
        )

    def score_modified_values(
        self, predictor: Predictor, variants: Sequence[NDArray], job: Job
    ) -> NDArray:
        """Return a row of scores for each matrix in `variants`, used instead of `values`."""
        locations = None if self.locations is None else np.tile(self.locations, (len(variants), 1))
        design_matrix = self.encoding.expand_categories(np.concatenate(variants))
        return predictor.score(design_matrix, locations, job).reshape(len(variants), -1)

    def score_permutations(
        self,
        predictor: Predictor,
        band_sets: Sequence[Sequence[int]],
        generator: np.random.Generator,
        job: Job,
    ) -> NDArray:
        """Return a row of scores for each of `band_sets`, with its bands permuted jointly."""
        variants = [self.values.copy() for _ in band_sets]
        for variant, bands in zip(variants, band_sets, strict=True):
            variant[:, list(bands)] = generator.permutation(self.values[:, list(bands)])
        return self.score_modified_values(predictor, variants, job)


def rescale_to_prevalence(weights: NDArray, labels: NDArray, prevalence: float) -> NDArray:
    """Rescale `weights` within each class to a weighted `prevalence` and a mean of 1."""
    class_totals = np.bincount(labels, weights, 2)
    return weights * (np.array([1 - prevalence, prevalence]) * len(labels) / class_totals)[labels]
