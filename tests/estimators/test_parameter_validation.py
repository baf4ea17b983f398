"""No argument is misread or dropped: choices match in any case, and invalid values are refused."""

from pathlib import Path

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from builders import LogCapture, make_samples, read_table, write_vector
from flood_susceptibility import api
from flood_susceptibility.estimators.registry import METHODS

GEOMETRIES, FIELDS = make_samples(120)
LABELS = FIELDS["label"]
FEATURES = np.column_stack([FIELDS["a"], FIELDS["b"]])
FEATURES_AND_LOCATIONS = np.hstack([FEATURES, np.random.default_rng(1).uniform(0, 1e4, (120, 2))])
ABSENT_INPUTS = api.TrainingInputs("absent.gpkg", None, ["a"])


def list_invalid_values(option):
    if option.choices:
        values = ["polynomial", "", 0]
    elif option.value_type is bool:
        values = ["false", 2, [False]]
    elif option.value_type is str:
        values = [0]
    else:
        values = [option.minimum - 1, option.maximum * 2, np.nan, np.inf, "5", True]
        values += [option.minimum + 0.5] * (option.value_type is int)
    return values + [None] * (option.default is not None)


def make_estimator(method, **parameters):
    estimator = method.create_estimator({}, 0).set_params(**parameters)
    return estimator, FEATURES_AND_LOCATIONS if estimator.is_local else FEATURES


def make_inputs(geometries=GEOMETRIES, unlabeled=None, **fields):
    path = write_vector("s.gpkg", geometries, **(FIELDS | fields))
    return api.TrainingInputs(path, None, ["a", "b"], unlabeled=unlabeled)


def parametrize_options(predicate):
    return pytest.mark.parametrize(
        ("method", "option"),
        [
            pytest.param(method, option, id=f"{method.name}-{option.key}")
            for method in METHODS.values()
            for option in method.options
            if predicate(option)
        ],
    )


@parametrize_options(lambda option: True)
def test_fit_with_invalid_parameter_raises_input_error(method, option):
    for value in list_invalid_values(option):
        estimator, features = make_estimator(method, **{option.key.lower(): value})
        with pytest.raises(api.InputError, match=f"^{option.key} is"):
            estimator.fit(features, LABELS)
        with pytest.raises(NotFittedError):
            estimator.predict(features)


@pytest.mark.parametrize("seed", [-1, 0.5, None, "1"])
def test_fit_with_invalid_seed_raises_input_error(seed):
    with pytest.raises(api.InputError, match="SEED is"):
        api.SVM(seed=seed).fit(FEATURES, LABELS)


@parametrize_options(lambda option: option.choices)
def test_fit_with_choice_in_other_case_matches_canonical_choice(method, option):
    name, scores = option.key.lower(), []
    fixed_parameters = {"bandwidth": 40} if method.local_fields else {}
    for choice in option.choices:
        for spelling in (choice, f" {choice.swapcase()}"):
            estimator, features = make_estimator(method, **{name: spelling}, **fixed_parameters)
            scores.append(estimator.fit(features, LABELS).decision_function(features))
            assert clone(estimator).get_params()[name] == spelling
        np.testing.assert_array_equal(scores[-1], scores[-2])
    assert not np.allclose(scores[0], scores[-1])


def test_svm_with_lowercase_linear_kernel_fits_affine_function():
    estimator = api.SVM(kernel="linear").fit(FEATURES, LABELS)
    scores = estimator.decision_function(np.outer(np.arange(-4, 5), [1, -1]))
    np.testing.assert_allclose(np.diff(scores, 2), 0, atol=1e-4)


def test_fit_with_numpy_scalars_matches_python_values():
    estimators = (
        api.RandomForest(trees=5, min_leaf=2, tune=False, seed=3),
        api.RandomForest(trees=5.0, min_leaf=np.int8(2), tune=np.False_, seed=np.uint32(3)),
    )
    np.testing.assert_array_equal(
        *(estimator.fit(FEATURES, LABELS).predict_proba(FEATURES) for estimator in estimators)
    )


def test_gw_logistic_with_fractional_neighbour_count_raises_input_error():
    with pytest.raises(api.InputError, match=r"BANDWIDTH is 1964\.2.*BANDWIDTH_TYPE to Fixed"):
        api.GWLogisticRegression(bandwidth=1964.2).fit(FEATURES_AND_LOCATIONS, LABELS)


def test_fit_with_unlabeled_of_other_width_raises_value_error():
    with pytest.raises(ValueError, match="unlabeled has 4 features; X has 2"):
        api.LaplacianSVM().fit(FEATURES, LABELS, unlabeled=FEATURES_AND_LOCATIONS)


@pytest.mark.parametrize("has_unlabeled", [False, True])
def test_train_with_names_in_other_case_writes_same_model_and_log(has_unlabeled):
    inputs = make_inputs(unlabeled="s.gpkg" if has_unlabeled else None)
    logs = LogCapture(), LogCapture()
    for log, path, method, options in (
        (logs[0], "a.floodmodel", "Laplacian SVM", {"kernel": "Linear", "gamma_i": 0}),
        (logs[1], "b.floodmodel", "laplacian svm", {"KERNEL": "LINEAR", "Gamma_I": 0}),
    ):
        api.train(inputs, path, method=method, options=options, job=log.job)
    assert Path("a.floodmodel").read_bytes() == Path("b.floodmodel").read_bytes()
    assert logs[0].lines == logs[1].lines and "no unlabeled points" in logs[1]


@pytest.mark.parametrize(
    ("function", "arguments", "message"),
    [
        (
            api.train,
            {"method": "Random forest", "options": {"tune": "no"}},
            "TUNE is 'no'; expected True or False",
        ),
        (api.train, {"options": {"trees": 2.5}}, "TREES is 2.5; expected an integer"),
        (api.train, {"options": {"trees": 2, "TREES": 3}}, "same parameter twice"),
        (api.compare_models, {"validations": ["regions", "randm"]}, 'VALIDATIONS is "randm"'),
        (api.compare_models, {"validations": []}, "at least one of the VALIDATIONS"),
        (api.learning_curve, {"label_counts": []}, "LABEL_COUNTS is empty"),
        (api.learning_curve, {"draws": 2.5}, "DRAWS is 2.5"),
    ],
)
def test_workflow_with_invalid_argument_raises_before_reading_inputs(function, arguments, message):
    with pytest.raises(api.InputError, match=message):
        function(ABSENT_INPUTS, "output", **arguments)


def test_compare_models_with_names_in_other_case_reports_canonical_names():
    best, results = api.compare_models(
        make_inputs(),
        "t.gpkg",
        methods=["threshold", "THRESHOLD"],
        validations=["Random Folds", "REGIONS"],
    )
    assert (best, list(results)) == ("Threshold", ["Threshold"])
    assert read_table("t.gpkg")["validation"].tolist() == ["regions", "random folds"]


@pytest.mark.parametrize(
    ("geometries", "folds", "expected_reasons"),
    [
        (GEOMETRIES, 5, {}),
        (GEOMETRIES, 0, {"spatial blocks": "FOLDS is 0"}),
        (
            None,
            5,
            {
                "spatial blocks": "the samples have neither locations nor a GROUP_FIELD",
                "regions": "the samples have no locations",
            },
        ),
    ],
)
def test_compare_models_with_impossible_validation_logs_reason(
    log, geometries, folds, expected_reasons
):
    api.compare_models(
        make_inputs(geometries), "t.csv", methods=["Threshold"], folds=folds, job=log.job
    )
    assert [line for line in log.lines if "not possible" in line] == [
        f'The validation "{name}" is not possible: {reason}.'
        for name, reason in expected_reasons.items()
    ]


def test_learning_curve_with_method_in_other_case_matches_canonical_method():
    inputs = make_inputs(label=[*LABELS[:80].tolist(), *[None] * 40])
    expected, actual = (
        api.learning_curve(inputs, "t.csv", methods=[name], label_counts=[10], draws=2)
        for name in ("Laplacian SVM", "laplacian svm")
    )
    assert actual == expected and len(actual) == 2


@pytest.mark.parametrize(
    "setting", [{"folds": 1}, {"prevalence": 1}, {"count": 300_000, "method": "GW random forest"}]
)
def test_map_susceptibility_with_invalid_setting_raises_before_reading_files(setting):
    with pytest.raises(api.InputError, match=next(iter(setting)).upper()):
        api.map_susceptibility("absent.tif", "absent.gpkg", "o.tif", **setting)
