"""scikit-learn's estimator checks, run on every estimator."""

from unittest import SkipTest

import pytest
from sklearn.base import clone
from sklearn.utils.estimator_checks import parametrize_with_checks

from flood_susceptibility.estimators.registry import METHODS

# These fit on two columns. A local estimator needs a feature and two coordinate columns.
INAPPLICABLE_TO_LOCAL_ESTIMATORS = {
    "check_classifier_data_not_an_array",
    "check_classifiers_classes",
    "check_classifiers_train",
    "check_decision_proba_consistency",
    "check_estimators_fit_returns_self",
    "check_estimators_overwrite_params",
    "check_fit_check_is_fitted",
    "check_fit_idempotent",
    "check_n_features_in",
    "check_readonly_memmap_input",
}


@pytest.mark.parametrize("method", METHODS.values(), ids=METHODS)
def test_estimator_checks_for_each_method_fail_only_as_listed(method):
    estimator = method.create_estimator({}, 0)
    check_names, errors = set(), {}
    for instance, check in parametrize_with_checks([estimator]).args[1]:
        name = getattr(check, "func", check).__name__
        check_names.add(name)
        try:
            check(clone(instance))
        except SkipTest:  # needs pandas or the array API
            pass
        except Exception as error:
            errors[name] = error
    inapplicable_names = INAPPLICABLE_TO_LOCAL_ESTIMATORS if estimator.is_local else set()
    assert len(check_names) > 30
    assert set(errors) == check_names & inapplicable_names, errors
    for name in inapplicable_names & check_names:
        assert "a minimum of 3 is required" in str(errors[name]), name
