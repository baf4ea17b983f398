"""The dissimilarity index and the area of applicability."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist

from builders import make_samples, read_bands, read_metadata, write_raster, write_vector
from flood_susceptibility.training.applicability import (
    MAX_CLUSTER_COUNT,
    MIN_CLUSTER_SIZE,
    assign_clusters,
)
from flood_susceptibility.training.inputs import TrainingInputs
from flood_susceptibility.workflows.predict.predict_raster import predict_raster
from flood_susceptibility.workflows.train.train import train


@pytest.fixture
def training_result():
    geometries, fields = make_samples()
    samples = write_vector("s.gpkg", geometries, **fields, soil=np.arange(400) % 2)
    inputs = TrainingInputs(samples, None, ["a", "b", "c"], ["soil"])
    return train(inputs, "m.floodmodel", method="Logistic regression")


def test_applicability_with_spatial_folds_matches_index_and_limit_definition(training_result):
    applicability, dataset = training_result.model.applicability, training_result.samples.examples
    scaled_rows = (
        applicability.scaling.scale_features(dataset.design_matrix) * applicability.weights
    )
    assert pdist(scaled_rows).mean() == pytest.approx(1)
    probes = np.random.default_rng(0).normal(size=(3000, 5)).astype("f4")
    expected = cdist(
        applicability.scaling.scale_features(probes) * applicability.weights,
        applicability.references,
    ).min(axis=1)
    np.testing.assert_allclose(applicability.compute_index(probes), expected, atol=1e-4)
    folds = training_result.out_of_fold.folds
    indices = np.empty(len(scaled_rows))
    for fold in np.unique(folds):
        training_rows = scaled_rows[folds != fold]
        clusters = assign_clusters(training_rows, MIN_CLUSTER_SIZE, MAX_CLUSTER_COUNT)
        centroids = [training_rows[clusters == index].mean(axis=0) for index in np.unique(clusters)]
        indices[folds == fold] = cdist(scaled_rows[folds == fold], centroids).min(axis=1)
    lower, upper = np.percentile(indices, [25, 75])
    assert applicability.threshold == pytest.approx(upper + 1.5 * (upper - lower), rel=0.03)


def test_dissimilarity_with_discrete_feature_accepts_common_values_and_rejects_distant_ones():
    geometries, _ = make_samples()
    hand = np.repeat([0.0, 1, 2, 3], [250, 100, 30, 20])
    samples = write_vector("s.gpkg", geometries, label=(hand == 0).astype(int), hand=hand)
    model = train(TrainingInputs(samples, None, ["hand"]), "m.floodmodel", method="Threshold").model
    indices = model.compute_dissimilarity(np.float32([[0], [1], [2], [3], [6], [-2]]))
    assert (indices <= model.applicability.threshold).tolist() == [True] * 4 + [False] * 2


def test_applicability_with_distant_important_feature_or_unseen_category_excludes_cell(
    training_result, log
):
    cells = np.array([[0, 0, 0, 1], [6, 0, 0, 1], [0, 0, 3, 1], [0, 0, 0, 7], [np.nan, 0, 0, 1]])
    stack = write_raster("stack.tif", cells.T[:, None], names=["a", "b", "c", "soil"])
    predict_raster("m.floodmodel", stack, "p.tif", output_applicability="a.tif", job=log.job)
    bands = read_bands("a.tif")
    np.testing.assert_array_equal(bands["applicable"][0], [1, 0, 1, 0, np.nan])
    assert (bands["dissimilarity"][0] > float(read_metadata("a.tif")["LIMIT"])).tolist() == [
        0,
        1,
        0,
        1,
        0,
    ]
    assert "Outside the area of applicability: 50.0% of the cells" in log
