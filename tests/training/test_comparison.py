"""Cross-validation without leakage, model comparison, baselines and explanations."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score, roc_curve

from builders import make_point, make_samples, read_raster, read_table, write_raster, write_vector
from flood_susceptibility.core import SILENT, InputError
from flood_susceptibility.estimators.linear.logistic import LogisticRegression
from flood_susceptibility.estimators.registry import METHODS
from flood_susceptibility.explanation import importance
from flood_susceptibility.explanation.collinearity import compute_collinearity
from flood_susceptibility.explanation.partial_dependence import compute_partial_dependence
from flood_susceptibility.models.model_file import load_model
from flood_susceptibility.training.cross_validation import cross_validate
from flood_susceptibility.training.fitting import FitCache
from flood_susceptibility.training.inputs import TrainingInputs, read_samples
from flood_susceptibility.training.pipeline import assign_spatial_folds
from flood_susceptibility.training.splits import CrossValidationSplit, make_splits
from flood_susceptibility.training.validation_names import VALIDATIONS
from flood_susceptibility.workflows.check.compare_models import compare_models
from flood_susceptibility.workflows.predict.predict_raster import predict_raster
from flood_susceptibility.workflows.train.train import train

GEOMETRIES, FIELDS = make_samples()


def make_inputs(geometries=GEOMETRIES, **overrides):
    fields = {**FIELDS, **overrides}
    return TrainingInputs(write_vector("s.gpkg", geometries, **fields), None, list(fields)[1:])


def test_threshold_without_band_maximizes_youden_index_on_best_band():
    model = train(make_inputs(a=-FIELDS["a"]), "m.floodmodel", method="Threshold").model
    false_positives, recall, _ = roc_curve(FIELDS["label"], FIELDS["a"])
    assert (model.encoding.names, model.settings["floods_lie"]) == (["a"], "below")
    predict_raster(
        "m.floodmodel",
        write_raster("s.tif", [-FIELDS["a"]], names=["a"]),
        "p.tif",
        output_class="c.tif",
    )
    is_prone, flooded = read_raster("c.tif")[0], FIELDS["label"] == 1
    assert is_prone[flooded].mean() - is_prone[~flooded].mean() == pytest.approx(
        max(recall - false_positives)
    )
    assert roc_auc_score(flooded, read_raster("p.tif")[0]) == pytest.approx(
        roc_auc_score(flooded, FIELDS["a"])
    )


def test_threshold_with_band_option_uses_it_or_raises_input_error():
    inputs = make_inputs()
    assert train(
        inputs, "m.floodmodel", method="Threshold", options={"band": "B "}
    ).model.encoding.names == ["b"]
    with pytest.raises(InputError, match=r'BAND is "hand".*\'a\', \'b\', \'c\''):
        train(inputs, "m.floodmodel", method="Threshold", options={"band": "hand"})


@pytest.mark.parametrize("method", METHODS)
def test_train_with_shuffled_labels_gives_chance_auc(method):
    shuffled = np.random.default_rng(0).permutation(FIELDS["label"])
    auc = train(make_inputs(label=shuffled), "m.floodmodel", method=method, folds=3).auc
    assert auc == pytest.approx(0.5, abs=0.08)


def test_compare_models_with_clustered_samples_inflates_only_random_fold_auc():
    generator = np.random.default_rng(0)
    cells = generator.uniform(0, 3000, (200, 2)).repeat(6, axis=0) + generator.uniform(
        0, 3, (1200, 2)
    )
    features = generator.normal(size=(3, 200)).repeat(6, axis=1) + generator.normal(
        0, 0.01, (3, 1200)
    )
    inputs = make_inputs(
        [make_point(*cell) for cell in cells],
        label=(np.arange(200) % 2).repeat(6),
        **dict(zip("abc", features, strict=True)),
    )
    validations = ["spatial blocks", "random folds"]
    _, results = compare_models(
        inputs, "t.csv", methods=["Random forest"], validations=validations, folds=3
    )
    spatial_auc, random_auc = (result.scores["auc"] for result in results["Random forest"])
    assert spatial_auc == pytest.approx(0.5, abs=0.08) and random_auc > 0.95


def test_compare_models_with_defaults_lists_validations_and_baselines_and_saves_best():
    inputs, methods = (
        make_inputs(elevation=FIELDS["b"] + FIELDS["c"]),
        ["SVM", "Logistic regression"],
    )
    best, _ = compare_models(inputs, "t.gpkg", methods=methods, output_model="best.floodmodel")
    rows = read_table("t.gpkg")
    assert rows["method"].tolist() == [*methods, "Threshold", "Elevation alone"] * 4
    assert rows["validation"].tolist() == list(np.repeat(VALIDATIONS, 4))
    assert best == rows["method"][rows["auc"][:4].argmax()]
    assert ((rows["low_auc"] < rows["auc"]) & (rows["auc"] < rows["high_auc"])).all()
    assert (rows["high_auc"] - rows["low_auc"])[0] == pytest.approx(0.07, abs=0.03)
    single_result = train(inputs, "m.floodmodel", method=best)
    assert rows["auc"][:4].max() == pytest.approx(single_result.auc)
    assert load_model("best.floodmodel").calibration == single_result.model.calibration


def test_cross_validate_with_flipped_fold_labels_keeps_fold_predictions():
    samples = read_samples(make_inputs(), SILENT)
    dataset, folds = samples.examples, assign_spatial_folds(samples, 5, 0, SILENT)

    def cross_validate_first_fold():
        (result,) = cross_validate(
            FitCache(LogisticRegression(), dataset),
            [CrossValidationSplit("", folds, 1)],
            0,
            SILENT,
        )
        return result.histogram.values, result.reliability.predicted

    before = cross_validate_first_fold()
    dataset.labels[folds == 0] ^= 1
    for first, second in zip(before, cross_validate_first_fold(), strict=True):
        np.testing.assert_array_equal(first, second)


def test_make_splits_with_repeated_locations_assigns_same_fold():
    samples = read_samples(make_inputs(GEOMETRIES[:200] * 2), SILENT)
    splits = make_splits(
        VALIDATIONS, samples.examples, assign_spatial_folds(samples, 5, 0, SILENT), 5, 0
    )
    assert len(splits) == 4
    for split in splits:
        np.testing.assert_array_equal(*split.folds[np.argsort(samples.rows)].reshape(2, 200))


def test_compare_models_without_locations_runs_only_random_validations():
    _, results = compare_models(make_inputs(None), "t.csv", methods=["Threshold"])
    assert [result.validation for result in results["Threshold"]] == ["random folds", "80/20 split"]
    with pytest.raises(InputError, match="GW random forest needs locations"):
        compare_models(TrainingInputs("s.gpkg", None, ["a"]), "t.csv", methods=["GW random forest"])


def test_explanations_with_collinear_bands_group_and_rank_them():
    collinear = FIELDS["a"] + 0.1 * np.random.default_rng(5).normal(size=400)
    trained = train(make_inputs(d=collinear), "m.floodmodel", method="Logistic regression")
    dataset = trained.samples.examples
    collinearity = compute_collinearity(dataset)
    importances = importance.compute_importances(
        trained.out_of_fold, dataset, collinearity, 0, SILENT
    )
    assert [group.bands for group in importances] == [[0, 3], [1], [2]]
    assert abs(importances[-1].auc_loss) < 0.01
    others = np.column_stack([np.ones(400), FIELDS["b"], FIELDS["c"], collinear])
    unexplained = np.linalg.lstsq(others, FIELDS["a"], rcond=None)[1][0] / 400 / FIELDS["a"].var()
    assert collinearity.vif[0] == pytest.approx(1 / unexplained, rel=1e-4)
    curves = {
        r.band.name: r.probability
        for r in compute_partial_dependence(trained, importances, 0, SILENT)
    }
    assert (np.diff(curves["a"]) > 0).all() and (np.diff(curves["b"]) < 0).all()
    assert np.ptp(curves["c"]) < 0.15 < np.ptp(curves["b"])


def test_logistic_coefficients_with_contingency_table_match_closed_form(log):
    flooded = np.repeat([1, 0, 1, 0], [30, 10, 20, 60])
    samples = write_vector("t.gpkg", None, label=flooded, x=np.repeat([5.0, 3.0], [40, 80]))
    trained = train(
        TrainingInputs(samples, None, ["x"]),
        "m.floodmodel",
        method="Logistic regression",
        options={"penalty": 0},
        job=log.job,
    )
    coefficients = trained.estimator.compute_coefficients(
        trained.samples.examples.to_fit_data(SILENT)
    )
    assert "x: 1.0986 (odds ratio 3 per 1)" in log
    assert coefficients.t_values[0, 1] == pytest.approx(
        np.log(9) / np.sqrt(1 / 30 + 1 / 10 + 1 / 20 + 1 / 60)
    )


def test_forest_tuning_with_noisy_labels_selects_larger_leaves():
    geometries, fields = make_samples(3000)
    inputs = TrainingInputs(write_vector("t.gpkg", geometries, **fields), None, ["b", "c"])
    assert (
        train(
            inputs,
            "m.floodmodel",
            method="Random forest",
            options={"tune": True, "trees": 5},
            folds=0,
        ).model.settings["min_leaf"]
        > 3
    )
