"""SHAP values, against Shapley's formula over all subsets of the features."""

from functools import partial
from itertools import combinations
from math import comb
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.special import expit

from builders import (
    ROOT,
    make_samples,
    read_bands,
    read_metadata,
    read_raster,
    read_table,
    write_vector,
)
from flood_susceptibility import api
from flood_susceptibility.core import SILENT
from flood_susceptibility.estimators.trees.boosting import fit_trees
from flood_susceptibility.explanation.drivers import DriverGroups
from flood_susceptibility.explanation.shap_values import Explainer
from flood_susceptibility.explanation.tree_shap import TreeShap
from flood_susceptibility.features.catalog import make_terrain_bands
from flood_susceptibility.models.band import Band
from flood_susceptibility.models.encoding import Encoding

MODEL_PATHS = sorted((ROOT / "tests" / "models").glob("*/*.floodmodel"))


def compute_shapley_values(evaluate_subset, count):
    return [
        sum(
            (evaluate_subset({*subset, player}) - evaluate_subset(set(subset)))
            / (count * comb(count - 1, size))
            for size in range(count)
            for subset in combinations(set(range(count)) - {player}, size)
        )
        for player in range(count)
    ]


def compute_tree_expectation(trees, row, known):
    """Return the mean score if unknown features follow each split as the training samples did."""

    def visit_node(tree, node, leaves):
        if len(leaves) == 1:
            return trees.leaf_values[tree, leaves[0]]
        halves, feature = np.split(leaves, 2), trees.feature[tree, node]
        counts = np.array([trees.leaf_counts[tree, half].sum() for half in halves])
        if feature in known:
            counts = np.eye(2)[int(row[feature] > trees.bin_threshold[tree, node])]
        sides = np.flatnonzero(counts)
        values = [visit_node(tree, 2 * node + 1 + side, halves[side]) for side in sides]
        return np.average(values, weights=counts[sides])

    return trees.intercept + sum(visit_node(t, 0, np.arange(16)) for t in range(len(trees.feature)))


@pytest.mark.parametrize("row_count", [60, 2000])
def test_tree_shap_equals_brute_force(row_count):
    generator = np.random.default_rng(0)
    bins = generator.integers(0, [[256], [256], [2], [30], [9]], (5, row_count)).astype(np.uint8)
    log_odds = (bins[0] - 100.0) / 30 * (1 - 2.0 * bins[2]) - (bins[1] > 200) * bins[3] / 5
    labels = (log_odds + generator.logistic(size=row_count) > 0).astype(int)
    trees = fit_trees(
        bins, labels, SimpleNamespace(trees=5, learning_rate=0.5, seed=0), np.arange(5)
    )
    shap = TreeShap.from_trees(trees, 5)
    expected = [
        compute_shapley_values(
            lambda known, row=row: compute_tree_expectation(trees, row, known), 5
        )
        for row in bins.T[:4]
    ]
    np.testing.assert_allclose(shap.compute_values(bins)[:4], expected, atol=1e-5)
    assert shap.expected_value == pytest.approx(compute_tree_expectation(trees, None, set()))


def train_on_samples(method, **options):
    geometries, fields = make_samples(1500)
    inputs = api.TrainingInputs(write_vector("s.gpkg", geometries, **fields), None, ["a", "b", "c"])
    trained = api.train(inputs, "m.floodmodel", method=method, options=options, folds=2)
    return trained.model, trained.samples.examples


def test_ensemble_values_equal_brute_force_at_each_location():
    model, dataset = train_on_samples("Ensemble", trees=3)
    ensemble, values = model.predictor, dataset.values[:3]
    locations = dataset.locations[:3] + np.array([[0], [4000], [40_000]])
    distances, terms = ensemble.interpolate_grids(locations, 3)
    shap = Explainer(model).explain_rows(values, locations, SILENT)
    for index, row in enumerate(ensemble.binning.assign_bins(values).T):
        proximity, correction = np.exp(-distances[index] / 1.5), ensemble.correction
        weight = 0.2 * proximity + 0.4 / (1 + (distances[index] / 25) ** 4)
        slope = model.calibration.slope * (1 + (1 - proximity) * (ensemble.far_slope - 1))
        linear_terms = terms[1:, index] @ correction.loadings * (row - correction.means)

        def evaluate_subset(known, row=row, weight=weight, linear_terms=linear_terms):
            free = compute_tree_expectation(ensemble.free, row, known)
            physical = compute_tree_expectation(ensemble.physical, row, known)
            return weight * free + (1 - weight) * physical + linear_terms[list(known)].sum()

        expected = slope * np.array(compute_shapley_values(evaluate_subset, 3))
        np.testing.assert_allclose(shap[index, :3], expected, atol=1e-5)


@pytest.mark.parametrize(("method", "tolerance"), [("Logistic regression", 1e-5), ("SVM", 0.1)])
def test_linear_or_sampled_values_match_brute_force_over_the_background(method, tolerance):
    model, dataset = train_on_samples(method)
    explainer, values = Explainer(model), dataset.values[:5]
    background = dataset.values if explainer.is_exact else explainer._background

    def evaluate_subset(known, row):
        rows = np.where([column in known for column in range(3)], row, background)
        return model.calibration.to_log_odds(model.predictor.score(rows)).mean()

    expected = [compute_shapley_values(partial(evaluate_subset, row=row), 3) for row in values]
    shap = explainer.explain_rows(values, None, SILENT)
    np.testing.assert_allclose(shap[:, :3], expected, atol=tolerance)
    assert np.abs(background).max() < 5 and background.std(axis=0).min() > 0.3


@pytest.mark.parametrize("path", MODEL_PATHS, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_values_of_each_saved_model_add_up_to_its_probability(path):
    model, generator = api.load_model(path), np.random.default_rng(0)
    values = generator.integers(0, 2, (20, len(model.encoding.bands))).astype(np.float32)
    locations = np.array([500_000.0, 4_991_000]) + generator.uniform(0, 9000, (20, 2))
    shap = Explainer(model).explain_rows(values, locations, SILENT)
    expected = model.predict_probability(values, locations)
    np.testing.assert_allclose(expit(shap.sum(axis=1)), expected, atol=1e-5)


def test_explain_raster_and_features_add_up_to_the_default_map(sample):
    outputs = {"output_model": "m.floodmodel", "output_stack": "stack.tif"}
    api.map_susceptibility(sample.dem, sample.inputs, "p.tif", count=2000, folds=2, **outputs)
    api.explain_raster("m.floodmodel", "stack.tif", "shap.tif", output_driver="driver.tif")
    bands = read_bands("shap.tif")
    assert set(bands) == {*read_bands("stack.tif"), "location", "base_value"}
    np.testing.assert_allclose(expit(sum(bands.values())), read_raster("p.tif"), atol=1e-5)
    names = [name for key, name in read_metadata("driver.tif").items() if key.startswith("CLASS_")]
    is_elevation = read_raster("driver.tif") == 1 + names.index("elevation")
    assert names[0] == "height above the river" and names[-1] == "location"
    assert (np.abs(bands["elevation"]) >= np.abs(bands["location"]))[is_elevation].all()
    api.predict_features("m.floodmodel", sample.assets, "o.gpkg", stack="stack.tif", explain=True)
    table = read_table("o.gpkg")
    log_odds = sum(column for name, column in table.items() if name.startswith("shap_"))
    np.testing.assert_allclose(expit(log_odds), table["probability"], atol=1e-5)
    assert table["reason_1"][table["probability"].argmin()].startswith("Lowered by: ")
    assert table["reason_1"][table["probability"].argmax()].startswith("Raised by: ")


def test_sampled_values_beyond_the_limit_raise_input_error(sample):
    with pytest.raises(api.InputError, match="limit is 100,000 cells"):
        api.explain_raster(sample.model, sample.stack, "shap.tif")


def test_reasons_name_the_strongest_band_of_the_strongest_groups():
    bands = (*make_terrain_bands(["hand", "hand_river", "tpi_local"], 20), Band("soil", "", True))
    groups = DriverGroups.from_encoding(Encoding(bands, {"soil": ("clay", "sand")}), True)
    shap = np.array([[0.4, 0.7, 0.3, -0.8, 0.1], [0, 0, 0, 0, -2]])
    reasons = groups.describe_reasons(shap, np.array([[9, 1.24, -3, 1], [0, 0, 0, 0]]))
    assert reasons[0].tolist() == [
        "Raised by: 1.2 m above the river",
        "Lowered by: soil is sand",
        "Raised by: 3.0 m below the mean ground within 150 m",
    ]
    fields = DriverGroups.from_encoding(Encoding((Band("hand"), Band("gfi")), {}), False)
    assert fields.names == ["height above the river"]
    assert "its location" in reasons[1, 0] and reasons[1, 1] is None
