"""Training from samples: parsing, cross-validation and calibration."""

from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from builders import (
    make_point,
    make_samples,
    read_table,
    write_raster,
    write_vector,
)
from flood_susceptibility import api
from flood_susceptibility.core import SILENT, InputError
from flood_susceptibility.estimators import folds
from flood_susceptibility.training.inputs import TrainingInputs
from flood_susceptibility.workflows.train.train import train

ONES = np.ones((10, 10), "u1")
PROBES = np.random.default_rng(9).normal(size=(200, 3)).astype(np.float32)
GEOMETRIES, FIELDS = make_samples()


def train_model(samples, method="Logistic regression", job=SILENT, folds=5, **inputs):
    inputs = TrainingInputs(samples, **{"feature_fields": ["a", "b", "c"], **inputs})
    return train(inputs, "m.floodmodel", method=method, folds=folds, job=job)


def train_and_predict(name="s.gpkg", geometries=GEOMETRIES, inputs=None, job=SILENT, **overrides):
    samples = write_vector(name, geometries, **{**FIELDS, **overrides})
    return train_model(samples, job=job, **inputs or {}).model.predict_probability(PROBES)


def test_assign_folds_with_blocks_keeps_blocks_whole_and_stratifies_classes():
    generator = np.random.default_rng(0)
    locations = generator.uniform(0, [4000, 9000], (3000, 2))
    labels = (locations[:, 0] < 800).astype(int)
    assert folds.choose_block_size(locations) == pytest.approx(600, rel=0.01)
    blocks = folds.assign_blocks(locations, 600)
    fold_indices = folds.assign_folds(blocks, labels, 5, 0)
    assert all(len(set(fold_indices[blocks == block])) == 1 for block in set(blocks))
    for label in (0, 1):
        np.testing.assert_allclose(
            np.bincount(fold_indices[labels == label]), sum(labels == label) / 5, rtol=0.1
        )


@pytest.mark.parametrize("folds", [5, 0])
@pytest.mark.parametrize("prevalence_source", ["weights", "prevalence"])
def test_train_with_weights_or_prevalence_recovers_true_probabilities(prevalence_source, folds):
    generator = np.random.default_rng(0)
    features = generator.normal(size=(60_000, 3))
    flooded = generator.random(60_000) < expit(2 * features[:, 0] - 3)
    rows = np.concatenate([np.flatnonzero(flooded == label)[:2000] for label in (0, 1)])
    prevalence, label = flooded.mean(), flooded[rows].astype(int)
    weights = (
        {"area_wt": np.where(label, prevalence, 1 - prevalence)}
        if prevalence_source == "weights"
        else {}
    )
    geometries = [make_point(*cell) for cell in generator.uniform(0, 300, (4000, 2))]
    samples = write_vector(
        "s.gpkg",
        geometries,
        label=label,
        **dict(zip("abc", features[rows].T, strict=True)),
        **weights,
    )
    result = train_model(samples, folds=folds, prevalence=None if weights else prevalence)
    errors = result.model.predict_probability(PROBES) - expit(2 * PROBES[:, 0] - 3)
    assert np.abs(errors).mean() < 0.01
    assert result.model.value_kind == "probability"
    assert result.model.calibration.threshold == pytest.approx(prevalence, abs=0.05)
    assert (result.auc is None) == (folds == 0)


def test_train_without_weights_or_with_hull_gives_relative_score():
    model = train_model(write_vector("s.gpkg", GEOMETRIES, **FIELDS)).model
    assert (model.value_kind, model.calibration.threshold) == ("relative score", 0.5)
    hull = write_vector(
        "t.gpkg", GEOMETRIES, **FIELDS, area_wt=np.ones(400), dry_from=["hull"] * 400
    )
    assert train_model(hull).model.value_kind == "relative score"


def test_train_with_folds_estimates_auc_of_unseen_data():
    _, unseen = make_samples(5000, seed=1)
    result = train_model(write_vector("s.gpkg", GEOMETRIES, **FIELDS), "Random forest")
    values = np.column_stack([unseen[name] for name in "abc"])
    assert result.auc == pytest.approx(
        roc_auc_score(unseen["label"], result.model.predict_probability(values)), abs=0.04
    )


def test_train_without_skill_keeps_positive_slope_and_warns(log):
    result = train_model(
        write_vector("s.gpkg", GEOMETRIES, **FIELDS), feature_fields=["c"], job=log.job
    )
    assert any("no skill" in warning for warning in log.warnings)
    assert result.model.calibration.slope > 0
    assert result.auc == pytest.approx(0.5, abs=0.08)


@pytest.mark.parametrize(
    "spellings",
    [
        (-1, 1),
        (False, True),
        ("0", "1"),
        (" no", "YES "),
        ("False", "true"),
        (0.0, 1.0),
        ("0,0", "1.0"),
    ],
)
def test_train_with_any_label_spelling_gives_same_model(spellings):
    labels = [spellings[label] for label in FIELDS["label"]]
    np.testing.assert_array_equal(train_and_predict("t.gpkg", label=labels), train_and_predict())


def test_train_with_custom_labels_requires_flood_values():
    labels = np.array(["secco", "allagato"])[FIELDS["label"]]
    with pytest.raises(InputError, match=r'"allagato", "secco".*FLOOD_VALUES'):
        train_and_predict("t.gpkg", label=labels)
    np.testing.assert_array_equal(
        train_and_predict("u.gpkg", label=labels, inputs={"flood_values": "Allagato"}),
        train_and_predict(),
    )


@pytest.mark.parametrize(
    "format_number", [repr, lambda x: f" {x!r}".replace(".", ","), lambda x: f"{x:.12E}"]
)
def test_train_with_numbers_in_text_fields_gives_same_model(format_number):
    text = [format_number(value) for value in FIELDS["a"].tolist()]
    np.testing.assert_allclose(train_and_predict("t.gpkg", a=text), train_and_predict(), atol=1e-6)


def test_train_with_missing_values_drops_rows_and_logs_count_by_reason(log):
    a = ["", "NA", "-9999", None, *map(repr, FIELDS["a"][4:].tolist())]
    label = [*FIELDS["label"][:4].tolist(), None, *FIELDS["label"][5:].tolist()]
    actual = train_and_predict(
        "t.gpkg", [*GEOMETRIES[:5], None, *GEOMETRIES[6:]], a=a, label=label, job=log.job
    )
    np.testing.assert_allclose(
        actual,
        train_and_predict(geometries=GEOMETRIES[6:], **{k: v[6:] for k, v in FIELDS.items()}),
        atol=1e-6,
    )
    assert '1 with no label, 1 with no location, 4 with no value for "a"' in log


def test_train_with_shapefile_gives_same_model():
    fields = {
        "label": FIELDS["label"],
        "a_very_long_name": FIELDS["a"],
        "b": FIELDS["b"],
        "c": FIELDS["c"],
    }
    samples = write_vector(
        "s.gpkg", GEOMETRIES, **fields, area_wt=np.where(FIELDS["label"], 0.2, 1.8)
    )
    gdal.VectorTranslate("s.shp", samples).Close()
    models = [
        train_model(name, "Random forest", feature_fields=list(fields)[1:]).model
        for name in (samples, "s.shp")
    ]
    np.testing.assert_allclose(*(model.predict_probability(PROBES) for model in models), atol=1e-6)
    assert models[1].value_kind == "probability"


def test_train_with_missing_weight_uses_class_mean_weight():
    weights = np.where(FIELDS["label"], 0.2, 1.8).tolist()
    np.testing.assert_allclose(
        train_and_predict("t.gpkg", area_wt=[None] * 50 + weights[50:]),
        train_and_predict(area_wt=weights),
        atol=1e-6,
    )


def test_train_with_text_categories_preserves_them():
    soil = np.array(["Torbière", "粘土", "песок"])[np.digitize(FIELDS["a"], [-0.5, 0.5])]
    samples = write_vector("s.gpkg", GEOMETRIES, label=FIELDS["label"], sòl=soil)
    model = train_model(samples, feature_fields=[], categorical_fields=["sòl"]).model
    codes = model.encoding.encode_categories(
        "sòl", np.array(["Torbière", "粘土", "песок", "new"], object)
    )
    low, middle, high, unseen = model.predict_probability(codes[:, None])
    assert low < middle < high and low < unseen < high


def test_train_with_groups_and_repeated_locations_assigns_same_fold():
    event = np.arange(400) % 40
    geometries = [*GEOMETRIES[:-1], GEOMETRIES[0]]
    result = train_model(
        write_vector("s.gpkg", geometries, **FIELDS, event=event), group_field="event"
    )
    fold = result.out_of_fold.folds[np.argsort(result.samples.rows)]
    assert all(len(set(fold[event == number])) == 1 for number in range(40))
    assert fold[0] == fold[-1]


def test_train_without_locations_reports_no_auc(log):
    assert train_model(write_vector("s.gpkg", None, **FIELDS), job=log.job).auc is None
    assert "Not validated" in log


@pytest.mark.parametrize(
    ("overrides", "inputs", "message"),
    [
        ({"label": [1] * 400}, {}, '"s" has 400 flooded and 0 dry'),
        ({"a": ["1,234"] * 400}, {}, '"1,234" in field "a".*decimals or thousands'),
        ({"a": ["1", "clay"] * 200}, {}, '"clay" in row 2 of field "a"'),
        ({"area_wt": [-1.0] * 400}, {}, "negative weights"),
        ({}, {"feature_fields": []}, "exactly one source"),
        ({}, {"feature_fields": ["a", "label"]}, "cannot also be a feature"),
        ({}, {"feature_fields": ["z"]}, 'lacks the fields "z"'),
        ({}, {"categorical_fields": ["a"]}, "400 categories"),
        ({}, {"prevalence": 1}, "PREVALENCE"),
    ],
)
def test_train_with_invalid_samples_raises_with_cause(overrides, inputs, message, tmp_path):
    with pytest.raises(InputError, match=message):
        train_and_predict(inputs=inputs, **overrides)
    assert [path.name for path in tmp_path.iterdir()] == ["s.gpkg"]


@pytest.mark.parametrize(
    ("count", "method", "message"),
    [
        (501, "Random forest", "501 features and categories; the limit is 500"),
        (151, "GW logistic regression", "limit for GW logistic regression is 150"),
    ],
)
def test_train_with_too_many_features_raises_input_error(count, method, message):
    geometries, fields = make_samples(20)
    columns = {f"f{index}": fields["a"] for index in range(count)}
    inputs = api.TrainingInputs(
        write_vector("s.gpkg", geometries, label=fields["label"], **columns), None, list(columns)
    )
    with pytest.raises(api.InputError, match=message):
        api.train(inputs, "m.floodmodel", method=method)


def test_train_with_too_many_samples_raises_input_error():
    Path("s.csv").write_text("label,a\n" + "1,2\n" * 1_000_001)
    with pytest.raises(api.InputError, match="1,000,001 rows; the limit is 1,000,000"):
        api.train(api.TrainingInputs("s.csv", None, ["a"]), "m.floodmodel")


def test_train_with_stack_and_no_locations_raises_input_error():
    inputs = api.TrainingInputs(
        write_vector("s.gpkg", None, label=[0, 1]), write_raster("s.tif", ONES)
    )
    with pytest.raises(api.InputError, match="without geometry"):
        api.train(inputs, "m.floodmodel")


def test_train_with_numerically_equal_codes_keeps_categories_distinct(log):
    samples = write_vector("s.gpkg", None, label=[1, 0] * 20, soil=["1.1", "1.10"] * 20)
    inputs = api.TrainingInputs(samples, categorical_fields=["soil"])
    api.train(inputs, "m.floodmodel", method="Logistic regression", job=log.job)
    api.predict_features("m.floodmodel", write_vector("one.gpkg", None, soil=["1.10"]), "o.gpkg")
    assert read_table("o.gpkg")["probability"][0] < 0.2 and "count as different categories" in log
