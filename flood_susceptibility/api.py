"""The Python API. Each name is imported on first use, with only the libraries that it needs."""

from importlib import import_module
from typing import TYPE_CHECKING

_WORKFLOWS = {
    "start": ("copy_sample_data", "map_susceptibility", "screen_dem"),
    "features": ("add_factors", "catchment_factors", "drainage", "terrain_features"),
    "samples": ("sample_catchments", "sample_labeled", "sample_unlabeled"),
    "train": ("train",),
    "check": ("compare_models", "evaluate_map", "learning_curve", "screen_factors"),
    "predict": ("explain_raster", "predict_features", "predict_raster"),
    "deliver": ("classify_zones", "exposure"),
    "depth": ("estimate_flood_depth", "map_annual_probability", "compute_expected_loss"),
}
_MODULE_NAMES = {
    "Job": "core.job",
    "CancelledError": "core.errors",
    "InputError": "core.errors",
    "Layer": "io.sources",
    "FloodInputs": "evidence.inputs",
    "Factors": "features.factors",
    "TrainingInputs": "training.inputs",
    "load_model": "models.model_file",
    "Threshold": "estimators.linear.threshold",
    "LogisticRegression": "estimators.linear.logistic",
    "GWLogisticRegression": "estimators.local.gw_logistic",
    "RandomForest": "estimators.trees.forest",
    "GWRandomForest": "estimators.local.gw_forest",
    "GradientBoosting": "estimators.trees.boosting",
    "FloodEnsemble": "estimators.trees.ensemble",
    "SVM": "estimators.kernel.svm",
    "LaplacianSVM": "estimators.kernel.svm",
    **{name: f"workflows.{group}.{name}" for group, names in _WORKFLOWS.items() for name in names},
}

if TYPE_CHECKING:
    from .core import CancelledError, InputError, Job
    from .estimators.kernel.svm import SVM, LaplacianSVM
    from .estimators.linear.logistic import LogisticRegression
    from .estimators.linear.threshold import Threshold
    from .estimators.local.gw_forest import GWRandomForest
    from .estimators.local.gw_logistic import GWLogisticRegression
    from .estimators.trees.boosting import GradientBoosting
    from .estimators.trees.ensemble import FloodEnsemble
    from .estimators.trees.forest import RandomForest
    from .evidence.inputs import FloodInputs
    from .features.factors import Factors
    from .io.sources import Layer
    from .models.model_file import load_model
    from .training.inputs import TrainingInputs
    from .workflows.check.compare_models import compare_models
    from .workflows.check.evaluate_map import evaluate_map
    from .workflows.check.learning_curve import learning_curve
    from .workflows.check.screen_factors import screen_factors
    from .workflows.deliver.classify_zones import classify_zones
    from .workflows.deliver.exposure import exposure
    from .workflows.depth.compute_expected_loss import compute_expected_loss
    from .workflows.depth.estimate_flood_depth import estimate_flood_depth
    from .workflows.depth.map_annual_probability import map_annual_probability
    from .workflows.features.add_factors import add_factors
    from .workflows.features.catchment_factors import catchment_factors
    from .workflows.features.drainage import drainage
    from .workflows.features.terrain_features import terrain_features
    from .workflows.predict.explain_raster import explain_raster
    from .workflows.predict.predict_features import predict_features
    from .workflows.predict.predict_raster import predict_raster
    from .workflows.samples.sample_catchments import sample_catchments
    from .workflows.samples.sample_labeled import sample_labeled
    from .workflows.samples.sample_unlabeled import sample_unlabeled
    from .workflows.start.copy_sample_data import copy_sample_data
    from .workflows.start.map_susceptibility import map_susceptibility
    from .workflows.start.screen_dem import screen_dem
    from .workflows.train.train import train
else:  # hidden from type checkers, so that they report an unknown name
    __all__ = list(_MODULE_NAMES)

    def __getattr__(name: str) -> object:
        if name not in _MODULE_NAMES:
            raise AttributeError(f"The API has no {name}. It has {', '.join(_MODULE_NAMES)}.")
        return getattr(import_module(f".{_MODULE_NAMES[name]}", __package__), name)

    def __dir__() -> list[str]:
        return __all__
