"""Every estimator follows the scikit-learn API."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from builders import make_samples
from flood_susceptibility.estimators.registry import METHODS

_, FIELDS = make_samples(100)
FEATURES = np.column_stack(
    [FIELDS["a"], FIELDS["b"], np.random.default_rng(1).uniform(0, 1e4, (100, 2))]
)
CLASS_NAMES = np.array(["dry", "flooded"])[FIELDS["label"]]


@pytest.mark.parametrize("method", METHODS.values(), ids=METHODS)
def test_estimator_in_pipeline_clones_fits_and_predicts(method):
    estimator = method.create_estimator({}, 0)
    defaults = {option.key.lower(): option.default for option in method.options}
    assert {
        key: value for key, value in estimator.get_params().items() if key != "seed"
    } == defaults
    with pytest.raises(NotFittedError):
        estimator.predict(FEATURES)
    pipeline = make_pipeline(FunctionTransformer(), clone(estimator))
    assert cross_val_score(pipeline, FEATURES, CLASS_NAMES, cv=2, scoring="roc_auc").mean() > 0.7
    assert estimator.fit(FEATURES, CLASS_NAMES) is estimator
    np.testing.assert_array_equal(
        estimator.predict(FEATURES) == "flooded", estimator.predict_proba(FEATURES)[:, 1] > 0.5
    )
    with pytest.raises(ValueError, match=r"3 features, but .* is expecting 4"):
        estimator.predict(FEATURES[:, :3])
