"""Geographically weighted forests, and the local ensemble that both local models predict with."""

from itertools import product

import numpy as np
import pytest
from osgeo import gdal
from sklearn.tree import DecisionTreeClassifier

from builders import (
    NORTH,
    WEST,
    make_point,
    make_samples,
    read_raster,
    read_table,
    write_raster,
    write_vector,
)
from flood_susceptibility.core import Job
from flood_susceptibility.estimators.local.gw_forest import GWRandomForest
from flood_susceptibility.estimators.trees.small_trees import grow_small_trees
from flood_susceptibility.training.inputs import TrainingInputs
from flood_susceptibility.workflows.predict.predict_features import predict_features
from flood_susceptibility.workflows.predict.predict_raster import predict_raster
from flood_susceptibility.workflows.train.train import train


def test_grow_small_trees_with_same_rows_matches_scikit_learn():
    generator = np.random.default_rng(0)
    bins = generator.integers(0, 256, (900, 3)).astype("u1")
    labels = (bins[:, 0] / 256 + bins[:, 1] / 512 + generator.normal(0, 0.3, 900) > 0.8).astype(int)
    draws, leaves = [np.arange(900), np.arange(301), np.arange(400, 900)], np.array([45, 31, 25])
    trees, impurity_decreases = grow_small_trees(
        bins, labels, draws, leaves, np.full(3, 3), generator
    )
    for rows, leaf, votes, decrease in zip(
        draws, leaves, trees.count_votes(bins.T, 3), impurity_decreases, strict=True
    ):
        reference = DecisionTreeClassifier(min_samples_leaf=leaf, random_state=0).fit(
            bins[rows], labels[rows]
        )
        is_untied = reference.predict_proba(bins)[:, 1] != 0.5
        np.testing.assert_array_equal(votes[is_untied], reference.predict(bins)[is_untied])
        np.testing.assert_allclose(
            decrease / decrease.sum(), reference.feature_importances_, atol=1e-5
        )


def compute_bisquare_weights(coordinates, centre, neighbours):
    distances = np.hypot(*(coordinates - centre).T)
    radius = np.sort(distances)[neighbours - 1]
    return np.maximum(1 - (distances / radius) ** 2, 0) ** 2, radius


def predict_with_listing_1(features, coordinates, labels, new_features, new_coordinates):
    generator, folds = np.random.RandomState(0), np.arange(len(labels)) % 5

    def fit_and_vote(weights, leaf, trees, probes):
        draws = generator.choice(
            len(labels), (trees, np.count_nonzero(weights)), p=weights / weights.sum()
        )
        tree = DecisionTreeClassifier(min_samples_leaf=leaf, max_features=1, random_state=generator)
        return np.mean([tree.fit(features[d], labels[d]).predict(probes) for d in draws], axis=0)

    def compute_loss(centre, neighbours, leaf):
        weights = compute_bisquare_weights(coordinates, centre, neighbours)[0]
        loss_weights = weights / weights.sum()
        return sum(
            loss_weights[in_fold]
            @ (fit_and_vote(weights * ~in_fold, leaf, 2, features[in_fold]) - labels[in_fold]) ** 2
            for in_fold in (folds == fold for fold in range(5))
        )

    votes, total = np.zeros((2, len(new_coordinates)))
    for centre in coordinates:
        neighbours, leaf = min(
            product((24, 72, len(labels)), (1, 6)), key=lambda s: compute_loss(centre, *s)
        )
        weights, radius = compute_bisquare_weights(coordinates, centre, neighbours)
        vote_weights = (
            np.maximum(1 - np.sum((new_coordinates - centre) ** 2, axis=1) / radius**2, 0) ** 2
        )
        votes, total = (
            votes + vote_weights * fit_and_vote(weights, leaf, 5, new_features),
            total + vote_weights,
        )
    return votes > total / 2


def compute_accuracies(seed):
    generator = np.random.default_rng(seed)
    features, coordinates = generator.normal(size=(2120, 2)), generator.uniform(0, 1000, (2120, 2))
    labels = (
        np.where(coordinates[:, 0] < 500, 3, -3) * features[:, 0] + generator.logistic(size=2120)
        > 0
    )
    rows = np.column_stack([features, coordinates])
    reference = predict_with_listing_1(
        features[:120], coordinates[:120], labels[:120], features[120:], coordinates[120:]
    )
    accuracy = GWRandomForest().fit(rows[:120], labels[:120]).score(rows[120:], labels[120:])
    return accuracy, np.mean(reference == labels[120:])


def test_gw_forest_with_varying_rule_matches_reference_accuracy():
    accuracy, reference = np.mean([compute_accuracies(seed) for seed in range(3)], axis=0)
    assert accuracy == pytest.approx(reference, abs=0.03) and accuracy > 0.7


def test_gw_forest_with_varying_smoothness_adapts_bandwidth_and_importance():
    generator = np.random.default_rng(0)
    cells, (a, b, c) = generator.uniform(0, 300, (1500, 2)), generator.normal(size=(3, 1500))
    is_smooth = cells[:, 1] < 150
    log_odds = np.where(is_smooth, 2 * a, 5 * np.sign(np.sin(cells[:, 0] / 50 * np.pi)) * b)
    label = (log_odds + generator.logistic(size=1500) > 0).astype(int)
    samples = write_vector(
        "s.gpkg", [make_point(*cell) for cell in cells], label=label, a=a, b=b, c=c
    )
    inputs = TrainingInputs(samples, None, ["a", "b", "c"])
    train(inputs, "m.floodmodel", method="GW random forest", folds=0, output_local="l.gpkg")
    local = read_table("l.gpkg")
    assert np.median(local["bandwidth"][is_smooth]) >= 3 * np.median(local["bandwidth"][~is_smooth])
    assert np.mean((local["importance_a"] > local["importance_b"]) == is_smooth) > 0.9
    np.testing.assert_allclose(sum(local[f"importance_{name}"] for name in "abc"), 1)


@pytest.fixture(
    params=[
        ("GW logistic regression", "Logistic regression"),
        ("GW random forest", "Random forest"),
    ]
)
def stack(request):
    geometries, fields = make_samples(300)
    fields["a"] = fields["a"] * [
        1 if float(wkt[7:].split()[0]) < WEST + 4500 else -1 for wkt in geometries
    ]
    inputs = TrainingInputs(write_vector("s.gpkg", geometries, **fields), None, ["a", "b"])
    for method, name, options in zip(
        request.param, ("local", "global"), ({"bandwidth": 40}, {}), strict=True
    ):
        train(inputs, f"{name}.floodmodel", method=method, options=options, folds=3)
    transform = (WEST - 15_000, 30, 0, NORTH, 0, -30)
    return write_raster(
        "stack.tif", np.ones((2, 300, 1100), "f4"), transform=transform, names=["a", "b"]
    )


def test_local_model_map_far_from_samples_blends_smoothly_into_global_model(stack):
    for name in ("local", "global"):
        predict_raster(f"{name}.floodmodel", stack, f"{name}.tif")
    local = read_raster("local.tif")
    np.testing.assert_allclose(local[:, :100], read_raster("global.tif")[:, :100], atol=1e-5)
    assert local[:, 520:600].mean() > local[:, 700:780].mean() + 0.25
    assert max(np.abs(np.diff(local, axis=axis)).max() for axis in (0, 1)) < 0.03
    predict_raster(
        "local.floodmodel", stack, "part.tif", extent=(WEST + 30, 0, 1e6, NORTH - 90), job=Job(1)
    )
    np.testing.assert_allclose(read_raster("part.tif"), local[3:, 501:], atol=1e-6)


def test_local_model_in_other_crs_gives_same_probability(stack):
    gdal.Warp("degrees.tif", stack, dstSRS="EPSG:4326", dstNodata=np.nan).Close()
    predict_raster("local.floodmodel", "degrees.tif", "p.tif")
    with gdal.Open("p.tif") as dataset:
        west, width, _, north, _, height = dataset.GetGeoTransform()
    cells = np.random.default_rng(0).integers([30, 400], [200, 900], (50, 2))
    geometries = [
        f"POINT ({west + (c + 0.5) * width} {north + (r + 0.5) * height})" for r, c in cells
    ]
    gdal.VectorTranslate(
        "utm.gpkg",
        write_vector("d.gpkg", geometries, "EPSG:4326", a=[1] * 50, b=[1] * 50),
        dstSRS="EPSG:32632",
    ).Close()
    predict_features("local.floodmodel", "utm.gpkg", "scored.gpkg")
    np.testing.assert_allclose(
        read_raster("p.tif")[tuple(cells.T)], read_table("scored.gpkg")["probability"], atol=1e-4
    )
