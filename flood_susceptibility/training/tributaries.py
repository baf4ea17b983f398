"""Rate the valleys of unmapped streams, with features that cannot tell a river's size."""

from dataclasses import replace

import numpy as np
from scipy.special import logit

from ..core import Job
from ..estimators.base import FitData
from ..estimators.trees.boosting import GradientBoosting
from ..features.catalog import can_reveal_river_size
from ..features.vector_features import encode_columns
from ..models.encoding import Encoding
from ..models.predictors.boosting import Boosting
from .samples import RawSamples


def fit_tributary_predictor(raw: RawSamples, encoding: Encoding, seed: int, job: Job) -> Boosting:
    """Return log-odds at the prevalence of `raw`, which holds floods and the marginal area."""
    columns_by_name = dict(zip((band.name for band in raw.bands), raw.columns, strict=True))
    values = encode_columns(encoding, [columns_by_name[name] for name in encoding.names])
    is_usable = [not can_reveal_river_size(name) for name in encoding.column_names]
    features = encoding.expand_categories(values) * is_usable  # a constant column gets no split
    labels = raw.labels.astype(np.intp)
    data = FitData(features, labels, job, encoding.column_names)
    predictor = GradientBoosting(monotonic=True, seed=seed).fit_data(data).predictor_
    shift = float(logit(np.average(labels, weights=raw.weights)) - logit(labels.mean()))
    return replace(
        predictor, trees=replace(predictor.trees, intercept=predictor.trees.intercept + shift)
    )
