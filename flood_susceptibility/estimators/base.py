"""The base class of all estimators, their input data, and hyperparameter selection."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, check_X_y

from ..core import SILENT, Job
from ..features.catalog import get_effect_sign, is_site_specific
from ..metrics.ranking import ScoreHistogram
from ..models.encoding import Encoding
from ..models.model import Predictor
from .blas import SerialBlasJob, limit_blas_threads
from .folds import assign_folds
from .options import SEED, Option

if TYPE_CHECKING:
    from .linear.logistic import Coefficients

Candidate = TypeVar("Candidate")
MIN_SAMPLES_FOR_TUNING = 100  # per class; with fewer, noise decides the cross-validation


@dataclass(frozen=True)
class FitData:
    """The validated input of `BaseFloodClassifier.fit_data`."""

    features: NDArray
    labels: NDArray  # 1 flood, 0 dry
    job: Job = SILENT
    names: Sequence[str] = ()  # of the columns
    bands: Sequence[str] = ()  # that the columns belong to
    locations: NDArray | None = None  # metres
    groups: NDArray | None = None  # group ids; the tuning folds never split a group
    unlabeled: NDArray | None = None
    is_presence_only: bool = False  # whether the floods are reports, not a mapped extent
    # The smaller class's size in the whole dataset, so that a fold gets the same kind of model.
    full_class_size: int | None = None

    def select_rows(self, rows: NDArray) -> FitData:
        return replace(
            self,
            features=self.features[rows],
            labels=self.labels[rows],
            locations=None if self.locations is None else self.locations[rows],
            groups=None if self.groups is None else self.groups[rows],
        )

    @property
    def effect_signs(self) -> NDArray:
        """For each column, 1 if flooding can only rise with it, -1 if it can only fall, else 0."""
        return np.array([get_effect_sign(name) for name in self.names])

    @property
    def is_site_specific(self) -> NDArray:
        return np.array([is_site_specific(name) for name in self.names])

    @property
    def balancing_weights(self) -> NDArray:
        """Weights of mean 1 under which both classes count equally."""
        return len(self.labels) / (2 * np.bincount(self.labels))[self.labels]


@dataclass(frozen=True)
class LocalTable:
    """Per-sample diagnostics and overall scores of a geographically weighted estimator."""

    columns: dict[str, NDArray]
    scores: dict[str, float]


class BaseFloodClassifier(ClassifierMixin, BaseEstimator):
    """A two-class estimator whose fitted state is a predictor.

    After `fit`: `predictor_` returns approximate log-odds at the prevalence `fitted_prevalence_`.
    `choices_` holds the settings that were selected from the data. `predict_proba` is uncalibrated.
    `params_` holds the validated parameters. Fitting reads only those, because scikit-learn's
    `clone` requires the constructor's arguments to stay unchanged.
    """

    parameter_options: ClassVar[tuple[Option, ...]] = ()  # one for each parameter but `seed`
    is_local = False  # if True, the last two columns of X are coordinates in metres
    has_fixed_threshold = False  # if True, the class boundary is a score of 0
    supports_parallel_fits = True  # if False, fits run sequentially to bound memory
    max_validation_row_count: int | None = None  # a fit for validation thins its rows to this

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def _more_tags(self) -> dict[str, bool]:  # scikit-learn before 1.6
        return {"binary_only": True}

    def fit(self, X: ArrayLike, y: ArrayLike, unlabeled: ArrayLike | None = None) -> Self:
        """Fit the estimator.

        Parameters
        ----------
        X : array-like of shape (sample_count, feature_count)
            Features. For a geographically weighted estimator, followed by x and y in metres.
        y : array-like of shape (sample_count,)
            Labels of two classes. The greater one means flooded.
        unlabeled : array-like of shape (unlabeled_count, feature_count), optional
            Rows without labels. Only the kernel classifiers use them.

        Returns
        -------
        Self
            The fitted estimator.
        """
        table, target = check_X_y(X, y, ensure_min_features=3 if self.is_local else 1)
        check_classification_targets(target)
        classes, labels = np.unique(target, return_inverse=True)
        if (count := len(classes)) != 2:
            raise ValueError(f"Only binary classification is supported. y has {count} class(es).")
        features, locations = self._split_locations(table)
        names = [f"x{index}" for index in range(features.shape[1])]
        rows = None if unlabeled is None else check_array(unlabeled, dtype=np.float32)
        if rows is not None and rows.shape[1] != table.shape[1]:
            raise ValueError(f"unlabeled has {rows.shape[1]} features; X has {table.shape[1]}.")
        self.fit_data(FitData(features, labels, SILENT, names, names, locations, None, rows))
        self.classes_, self.n_features_in_ = classes, table.shape[1]
        return self

    def validate_parameters(self) -> SimpleNamespace:
        """Return the canonical value of every parameter, or raise InputError."""
        options = {option.key.lower(): option for option in (*self.parameter_options, SEED)}
        params = self.get_params()
        validated = {name: options[name].validate_value(value) for name, value in params.items()}
        return SimpleNamespace(**validated)

    def _split_locations(self, table: NDArray) -> tuple[NDArray, NDArray | None]:
        if self.is_local:
            return table[:, :-2].astype(np.float32), table[:, -2:].astype(np.float64)
        return table.astype(np.float32), None

    def fit_data(self, data: FitData) -> Self:
        """Fit on validated data, with progress and cancellation."""
        self.params_ = self.validate_parameters()
        self.classes_ = np.array([0, 1])
        self.n_features_in_ = data.features.shape[1] + 2 * self.is_local
        self.fitted_prevalence_ = float(data.labels.mean())
        self.choices_: dict[str, Any] = {}
        start_time = time.perf_counter()
        with limit_blas_threads():
            job = SerialBlasJob.from_job(data.job)
            self.predictor_ = self._fit_predictor(replace(data, job=job))
        self.seconds_ = time.perf_counter() - start_time
        return self

    def _fit_predictor(self, data: FitData) -> Predictor:
        raise NotImplementedError

    def reduce_to_band(self, encoding: Encoding) -> tuple[int, Predictor] | None:
        """If the predictor reads one band only, return its index and a predictor of that band."""
        return None

    def compute_coefficients(self, data: FitData) -> Coefficients | None:
        """Return the coefficients for the log and the report, if the method has any."""
        return None

    def decision_function(self, X: ArrayLike) -> NDArray:
        """Return uncalibrated log-odds of shape (sample_count,). `X` is as for `fit`."""
        check_is_fitted(self, "predictor_")
        table = check_array(X)
        if table.shape[1] != self.n_features_in_:
            raise ValueError(
                f"X has {table.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )
        return self.predictor_.score(*self._split_locations(table)).astype(np.float64)

    def predict_proba(self, X: ArrayLike) -> NDArray:
        """Return uncalibrated probabilities of shape (sample_count, 2): dry, then flooded."""
        probability = expit(self.decision_function(X))
        return np.column_stack([1 - probability, probability])

    def predict(self, X: ArrayLike) -> NDArray:
        is_flood = self.decision_function(X) > 0
        return self.classes_[is_flood.astype(int)]


def select_best_candidate(
    candidates: Sequence[Candidate],
    data: FitData,
    fit_and_score: Callable[[Candidate, FitData, NDArray], NDArray],
    max_samples: int,
    seed: int,
) -> Candidate:
    """Return the candidate with the best grouped 3-fold AUC. Near ties go to the first."""
    order = np.random.default_rng(seed).permutation(len(data.labels))
    counts = np.bincount(data.labels)
    if len(candidates) == 1 or counts.min() < MIN_SAMPLES_FOR_TUNING:
        return candidates[0]
    rows = [order[data.labels[order] == label][: max_samples // 2] for label in (0, 1)]
    data = data.select_rows(np.concatenate(rows))
    groups = np.arange(len(data.labels)) if data.groups is None else data.groups
    folds = assign_folds(groups, data.labels, 3, seed)
    if folds is None:
        return candidates[0]

    def compute_cv_auc(candidate: Candidate) -> float:
        scores = np.empty(len(folds))
        for fold in range(folds.max() + 1):
            training = replace(data.select_rows(folds != fold), job=data.job.make_serial())
            scores[folds == fold] = fit_and_score(candidate, training, data.features[folds == fold])
        return ScoreHistogram.from_scores(scores, data.labels).auc

    auc = np.array(data.job.map_items(compute_cv_auc, candidates))
    auc[0] += 0.1 / np.sqrt(len(folds))  # about the noise in a difference of two AUCs
    return candidates[int(auc.argmax())]
