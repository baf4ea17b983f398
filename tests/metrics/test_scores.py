"""Scores equal scikit-learn's, from samples and from whole rasters."""

import numpy as np
import pytest
from osgeo import gdal
from sklearn import metrics

from builders import make_box, read_raster, write_raster, write_vector
from flood_susceptibility.core import InputError
from flood_susceptibility.evidence.inputs import FloodInputs
from flood_susceptibility.metrics.classification import (
    Reliability,
    classify_outcomes,
    compute_class_scores,
)
from flood_susceptibility.metrics.ranking import ScoreHistogram
from flood_susceptibility.workflows.check.evaluate_map import evaluate_map


def compute_reference_scores(labels, values, threshold, weights=None):
    is_prone, weighted = values >= threshold, {"sample_weight": weights}
    scores = {
        "auc": metrics.roc_auc_score(labels, values, **weighted),
        "average_precision": metrics.average_precision_score(labels, values, **weighted),
        "accuracy": metrics.accuracy_score(labels, is_prone, **weighted),
        "balanced_accuracy": metrics.balanced_accuracy_score(labels, is_prone, **weighted),
        "recall": metrics.recall_score(labels, is_prone, **weighted),
        "precision": metrics.precision_score(labels, is_prone, **weighted),
        "f1": metrics.f1_score(labels, is_prone, **weighted),
        "csi": metrics.jaccard_score(labels, is_prone, **weighted),
        "false_positive_rate": 1 - metrics.recall_score(labels, is_prone, pos_label=0, **weighted),
    }
    if values.min() >= 0 and values.max() <= 1:
        scores["brier"] = metrics.brier_score_loss(labels, values.astype(float), **weighted)
    return scores


def test_scores_with_weights_and_ties_match_scikit_learn():
    generator = np.random.default_rng(0)
    values, weights = generator.random(3000).round(2), generator.uniform(0.1, 5, 3000)
    labels = (generator.random(3000) < values**3).astype(int)
    actual = (
        ScoreHistogram.from_scores(values, labels, weights).scores
        | Reliability.from_probabilities(values, labels, weights).scores
    )
    actual |= compute_class_scores(
        *np.bincount(classify_outcomes(labels, values >= 0.4), weights)[1:]
    )
    for name, expected in compute_reference_scores(labels, values, 0.4, weights).items():
        assert actual[name] == pytest.approx(expected, abs=1e-12), name


def test_reliability_with_worked_example_gives_calibration_error_and_skill():
    scores = Reliability.from_probabilities(
        np.repeat([0.25, 0.95], 4), np.array([0, 0, 0, 1, 0, 1, 1, 1])
    ).scores
    assert scores["calibration_error"] == pytest.approx(0.1)
    assert scores["brier_skill"] == pytest.approx(1 - (0.75 + 0.91) / 8 / 0.25)


@pytest.mark.parametrize(
    ("transform", "threshold"),
    [
        (lambda p: p, 0.3),
        (lambda p: np.ceil(5 * p), 3),
        (lambda p: 1000 + p, 1000.3),
        (lambda p: -1 / (p + 1e-3), -3),
    ],
)
def test_evaluate_map_with_any_value_range_matches_scikit_learn(transform, threshold):
    generator = np.random.default_rng(1)
    probability = generator.random((700, 1300)) ** 8
    labels = np.where(
        generator.random(probability.shape) < 0.2,
        255,
        generator.random(probability.shape) < probability,
    )
    values = transform(probability).astype("f4")
    values[:9] = np.nan
    floods = FloodInputs(write_raster("f.tif", labels.astype("u1"), nodata=255))
    actual = evaluate_map(
        write_raster("p.tif", values), floods, threshold=threshold, output="o.tif"
    )
    is_scored = (labels != 255) & ~np.isnan(values)
    expected = compute_reference_scores(labels[is_scored], values[is_scored], np.float32(threshold))
    assert {name: actual.scores[name] for name in expected} == pytest.approx(expected, abs=1e-4)
    assert ("brier" in actual.scores) == ("brier" in expected)
    is_prone = values >= np.float32(threshold)
    cases = [~is_scored, (labels == 1) & is_prone, labels == 1, is_prone]
    np.testing.assert_array_equal(read_raster("o.tif"), np.select(cases, [255, 1, 2, 3], 4))


def test_evaluate_map_with_low_is_prone_and_other_crs_inverts_ranking(log):
    index_raster = write_raster("index.tif", np.tile(np.arange(40, dtype="f4"), (30, 1)))
    gdal.VectorTranslate(
        "f.gpkg", write_vector("utm.gpkg", [make_box(0, 0, 30, 10)]), dstSRS="EPSG:4326"
    ).Close()
    floods = FloodInputs("f.gpkg", study_area=write_vector("a.gpkg", [make_box(0, 0, 30, 40)]))
    assert evaluate_map(index_raster, floods, job=log.job).scores["auc"] == 0
    assert "LOW_IS_PRONE" in log
    actual = evaluate_map(index_raster, floods, low_is_prone=True)
    assert (actual.scores["auc"], actual.scores["csi"], actual.threshold) == (1, 1, 9.5)


def test_evaluate_map_with_tagged_map_uses_stored_threshold_and_warns(sample, log):
    assert (
        evaluate_map(sample.probability, sample.inputs, job=log.job).threshold_source
        == "the map's own"
    )
    assert "Its own AUC on held-out ground was 0.9" in log
    with pytest.raises(InputError, match="does not overlap"):
        evaluate_map(write_raster("far.tif", np.ones((5, 5))), sample.inputs)
