"""The method registry. A new classifier is one module and one row here.

The toolbox imports this module at startup, so it imports no numerical library.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from typing import TYPE_CHECKING, Any

from ..core import InputError, validate_choice
from ..evidence.options import DEFAULT_SAMPLE_COUNT, MAX_SAMPLE_COUNT
from . import options as o
from .options import Option

if TYPE_CHECKING:
    from .base import BaseFloodClassifier


@dataclass(frozen=True)
class Method:
    name: str
    algorithm: str
    estimator_path: str  # module.Class, within this package
    summary: str
    help: str
    options: tuple[Option, ...]
    keywords: str
    uses_unlabeled: bool = False  # at least for scaling and kernel width
    unlabeled_weight_key: str = ""  # the option that weights unlabeled points in the loss
    local_fields: str = ""  # help text for the fields of OUTPUT_LOCAL; empty for a global method
    local_scores: Mapping[str, str] = field(default_factory=dict)  # output key to label
    default_sample_count: int = DEFAULT_SAMPLE_COUNT
    min_background_count: int = 0  # dry samples to draw beside fewer flood points
    max_sample_count: int = MAX_SAMPLE_COUNT
    max_column_count: int | None = None  # only if below the general limit

    @property
    def learns_from_unlabeled(self) -> bool:
        return bool(self.unlabeled_weight_key)

    def create_estimator(self, options: Mapping[str, Any], seed: int) -> BaseFloodClassifier:
        """Return a validated estimator. Keys of `options` ignore case; None means the default."""
        valid_names = [option.key.lower() for option in self.options]
        names = [str(key).strip().lower() for key in options]
        if unknown := sorted(set(names) - set(valid_names)):
            raise InputError(f"{self.name} has no options {unknown}. It has {valid_names}.")
        if len(set(names)) < len(names):
            raise InputError(f"The options {list(options)} name the same parameter twice.")
        module, class_name = self.estimator_path.rsplit(".", 1)
        estimator = getattr(import_module(f".{module}", __package__), class_name)()
        for name, value in zip(names, options.values(), strict=True):
            if value is not None:
                estimator.set_params(**{name: value})
        if hasattr(estimator, "seed"):
            estimator.set_params(seed=seed)
        # Canonical values, because the model file records them.
        return estimator.set_params(**vars(estimator.validate_parameters()))


_FEATURES_PRIVACY_NOTE = (
    "With the Gaussian kernel, the model file contains the feature values of training points, "
    "which can be matched to their cells: share it only where you may share the samples."
)
_LOCATIONS_PRIVACY_NOTE = (
    "The model file contains the locations of training samples: share it only where you may "
    "share the samples."
)

THRESHOLD, SVM, LAPLACIAN_SVM = "Threshold", "SVM", "Laplacian SVM"
LOGISTIC, GW_LOGISTIC = "Logistic regression", "GW logistic regression"
FOREST, GW_FOREST = "Random forest", "GW random forest"
ENSEMBLE, BOOSTING = "Ensemble", "Gradient boosting"

_METHOD_TABLE = (
    Method(
        ENSEMBLE,
        "trainensemble",
        "trees.ensemble.FloodEnsemble",
        "Trains the default model, the most accurate in gaps and beyond the known floods.",
        "It blends two boosted models, and corrects them locally near the samples. Far from "
        "them, one prevails in which more height above water never raises the score. With under "
        "100 samples in a class, it is a logistic regression with the same constraint.",
        o.ENSEMBLE,
        "default,boosting,monotonic,extrapolation",
        min_background_count=1000,
        default_sample_count=60_000,
    ),
    Method(
        BOOSTING,
        "trainboosting",
        "trees.boosting.GradientBoosting",
        "Trains gradient-boosted trees.",
        "Each small tree corrects the errors of those before it. The model does not use location.",
        o.BOOSTING,
        "gbm,gbdt,xgboost,lightgbm,trees",
        default_sample_count=30_000,
    ),
    Method(
        THRESHOLD,
        "trainthreshold",
        "linear.threshold.Threshold",
        "Cuts one feature, such as HAND or GFI, at its best value: the baseline to beat.",
        "The cut lies where the false-positive rate plus the false-negative rate is least. The "
        "model needs only that one band.",
        o.THRESHOLD,
        "hand,gfi,baseline,index",
    ),
    Method(
        LOGISTIC,
        "trainlogistic",
        "linear.logistic.LogisticRegression",
        "Trains a logistic regression, the simplest model to explain.",
        "The log-odds of flooding are a weighted sum of the features. The log and the report give "
        "the coefficients and odds ratios.",
        o.LOGISTIC,
        "lr,logit,odds ratio",
    ),
    Method(
        GW_LOGISTIC,
        "traingwlogistic",
        "local.gw_logistic.GWLogisticRegression",
        "Trains a geographically weighted logistic regression, whose coefficients vary by place.",
        "Each place has its own regression, in which nearby samples count most. Far from all "
        "samples, the map is that of the global regression. Reference: Yao et al. (2023). "
        + _LOCATIONS_PRIVACY_NOTE,
        o.GW_LOGISTIC,
        "gwlr,gwr,geographically weighted,local",
        local_fields="Its intercept, and coef_ and t_ for each feature, in the feature's own unit.",
        local_scores={"AICC": "AICc"},
        max_sample_count=200_000,
        max_column_count=150,
    ),
    Method(
        FOREST,
        "trainforest",
        "trees.forest.RandomForest",
        "Trains a random forest.",
        "Decision trees vote on each place. They find thresholds and interactions between "
        "features by themselves.",
        o.FOREST,
        "rf,trees",
    ),
    Method(
        GW_FOREST,
        "traingwforest",
        "local.gw_forest.GWRandomForest",
        "Trains a geographically weighted random forest: a forest of its own for each place.",
        "Each sample's forest learns mostly from nearby samples, with the bandwidth and tree "
        "shape that do best there. A prediction is the distance-weighted mean of the forests in "
        "reach; far from all samples it is the global forest's. Reference: Yao et al. (2023). "
        + _LOCATIONS_PRIVACY_NOTE,
        o.GW_FOREST,
        "gwrf,geographically weighted,local,trees",
        local_fields="Its bandwidth (neighbours), tree settings, and importance_ for each feature.",
        max_sample_count=200_000,
    ),
    Method(
        SVM,
        "trainsvm",
        "kernel.svm.SVM",
        "Trains a support vector machine, which does well with few labels.",
        "It finds the smoothest boundary that separates flooded from dry features, and works from "
        "2 labels a class. Settings left empty are chosen automatically, and the log says how. "
        "Reference: Gnecco et al. (2017), equation 1. " + _FEATURES_PRIVACY_NOTE,
        o.SVM,
        "support vector machine,kernel,few labels",
        uses_unlabeled=True,
    ),
    Method(
        LAPLACIAN_SVM,
        "trainlapsvm",
        "kernel.svm.LaplacianSVM",
        "Trains a Laplacian SVM, which learns from few labels and many unlabeled points.",
        "Points with similar terrain are linked, and linked points must get similar scores. "
        "Unlabeled points are those that you give and the samples whose label is NULL; if there "
        "are none, they are drawn from the stack. Reference: Gnecco et al. (2017), equation 7. "
        + _FEATURES_PRIVACY_NOTE,
        o.LAPLACIAN_SVM,
        "lapsvm,semi-supervised,manifold,kernel,few labels",
        uses_unlabeled=True,
        unlabeled_weight_key="GAMMA_I",
    ),
)

METHODS = {method.name: method for method in _METHOD_TABLE}
DEFAULT_METHOD = ENSEMBLE
DEFAULT_COMPARED_METHODS, FEW_LABEL_METHODS = (LOGISTIC, FOREST, SVM), (SVM, LAPLACIAN_SVM)
LABEL_COUNTS = (4, 10, 20, 50, 100, 300, 1000)
DEFAULT_FOLDS = 5


def get_method(name: str) -> Method:
    return METHODS[validate_choice(METHODS, name, "METHOD")]


def get_methods(names: Iterable[str]) -> dict[str, Method]:
    """Return the methods by canonical name, in the given order."""
    return {name: METHODS[name] for name in o.validate_choices(METHODS, names, "METHODS")}
