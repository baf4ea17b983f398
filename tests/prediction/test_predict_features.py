"""Scoring points, polygons and table rows."""

from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal

from builders import (
    linux_only,
    make_box,
    make_point,
    make_random_dem,
    make_samples,
    read_metadata,
    read_raster,
    read_table,
    run_in_subprocess,
    write_raster,
    write_vector,
)
from flood_susceptibility import api
from flood_susceptibility.core import InputError
from flood_susceptibility.estimators.registry import METHODS
from flood_susceptibility.training.inputs import TrainingInputs
from flood_susceptibility.workflows.predict.predict_features import predict_features
from flood_susceptibility.workflows.train.train import train

GEOMETRIES, FIELDS = make_samples(120)


def train_model(geometries=GEOMETRIES, method="Logistic regression"):
    inputs = TrainingInputs(write_vector("s.gpkg", geometries, **FIELDS), None, ["a", "b"])
    return train(inputs, "m.floodmodel", method=method, folds=0).model


def test_predict_features_from_stack_or_fields_matches_raster(sample):
    predict_features(
        sample.model, sample.samples, "by_stack.gpkg", stack=sample.stack, threshold=0.3
    )
    predict_features(sample.model, sample.samples, "by_fields.shp")
    rows, original = read_table("by_stack.gpkg"), read_table(sample.samples)
    assert np.isin(rows["probability"].astype("f4"), read_raster(sample.probability)).all()
    np.testing.assert_allclose(read_table("by_fields.shp")["probabilit"], rows["probability"])
    np.testing.assert_array_equal(rows["flood_prone"], rows["probability"] >= 0.3)
    np.testing.assert_array_equal(rows["hand"], original["hand"])


@pytest.mark.parametrize("method", METHODS)
def test_predict_features_with_more_rows_than_samples_keeps_order(method):
    model, (geometries, fields) = train_model(method=method), make_samples(1000, seed=1)
    predict_features("m.floodmodel", write_vector("new.gpkg", geometries, **fields), "out.gpkg")
    rows = read_table("out.gpkg")
    values = np.column_stack([fields[name] for name in model.encoding.names]).astype("f4")
    coordinates = np.array([geometry.GetPoint_2D() for geometry in rows["geometry"]])
    np.testing.assert_allclose(
        rows["probability"], model.predict_probability(values, coordinates), atol=1e-6
    )
    assert np.mean(rows["flood_prone"] == fields["label"]) > 0.7


def test_predict_features_with_missing_values_keeps_rows_and_writes_null(log):
    train_model()
    Path("rows.csv").write_text("\ufeffname;B;a\n=cmd();0;2,5\nÉ;NA;1\nx;0;-40\n", "utf-8")
    predict_features("m.floodmodel", "rows.csv", "out.csv", job=log.job)
    rows = read_table("out.csv")
    assert rows["name"].tolist() == ["'=cmd()", "É", "x"]
    assert rows["flood_prone"].tolist() == ["1", "", "0"] and rows["applicable"][2] == "0"
    assert "1 of 3 rows lack a value" in log


def test_predict_features_with_polygons_rasterizes_scores_and_checks_stack_bands():
    squares = [
        make_box(row, column, row + 10, column + 10)
        for row in range(0, 100, 10)
        for column in range(0, 120, 10)
    ]
    train_model(squares)
    predict_features("m.floodmodel", "s.gpkg", "out.gpkg", output_raster="p.tif", cell_size=30)
    expected = read_table("out.gpkg")["probability"].reshape(10, 12).repeat(10, 0).repeat(10, 1)
    np.testing.assert_array_equal(read_raster("p.tif")[:100, :120], expected)
    assert read_metadata("p.tif")["METHOD"] == "Logistic regression"
    with pytest.raises(InputError, match='lacks the bands "b"'):
        predict_features(
            "m.floodmodel", "s.gpkg", "o.gpkg", stack=write_raster("s.tif", expected, names=["a"])
        )


def test_predict_features_without_required_geometry_raises_input_error():
    train_model(method="GW logistic regression")
    with pytest.raises(InputError, match='"rows" is a table without geometry'):
        predict_features("m.floodmodel", write_vector("rows.gpkg", None, **FIELDS), "out.csv")
    with pytest.raises(InputError, match='"s" has no polygons'):
        predict_features("m.floodmodel", "s.gpkg", "out.csv", output_raster="p.tif")


def test_predict_features_with_scored_shapefile_replaces_scores():
    parts = f"MULTIPOLYGON ({make_box(0, 0, 1, 1)[8:]}, {make_box(2, 2, 3, 3)[8:]})"
    train_model()
    predict_features(
        "m.floodmodel",
        write_vector("p.gpkg", [make_box(5, 5, 6, 6), parts], a=[1, 2], b=[0, 0]),
        "first.shp",
    )
    Path("s.gpkg").unlink()
    model = train_model(method="SVM")
    predict_features("m.floodmodel", "first.shp", "second.fgb")
    rows = read_table("second.fgb")
    assert [name for name in rows if name.startswith("probab")] == ["probability"]
    np.testing.assert_allclose(
        rows["probability"], model.predict_probability(np.float32([[1, 0], [2, 0]]))
    )


@linux_only
def test_predict_features_exceeding_memory_raises_with_estimate(sample):
    with gdal.OpenEx(write_vector("a.gpkg", [make_point(1, 1)]), gdal.OF_UPDATE) as dataset:
        dataset.ExecuteSQL("UPDATE gpkg_ogr_contents SET feature_count = 50000000")
    call = f"api.predict_features({sample.model!r}, 'a.gpkg', 'o.csv')"
    assert (
        "50,000,000 rows need about 20.0 GB" in run_in_subprocess(call, "RLIMIT_AS", 3 << 30).stderr
    )


@pytest.mark.parametrize(
    ("names", "is_unambiguous"),
    [(["降水量平均", "précipitàtion x"], True), (["rainfall_2020", "rainfall_2021"], False)],
)
def test_predict_features_with_truncated_field_names_matches_or_raises(names, is_unambiguous):
    stack = write_raster(
        "s.tif", [make_random_dem((20, 20)), make_random_dem((20, 20), 1)], names=names
    )
    floods = api.FloodInputs(
        write_raster(
            "f.tif", (read_raster(stack)[1] < np.median(read_raster(stack)[1])).astype("u1")
        )
    )
    for name in ("s.gpkg", "s.shp"):
        api.sample_labeled(stack, floods, name, count=40)
    api.train(api.TrainingInputs("s.gpkg", None, names[1:]), "m.floodmodel", folds=0)
    if is_unambiguous:
        for name in ("gpkg", "shp"):
            api.predict_features("m.floodmodel", f"s.{name}", f"{name}.gpkg")
        np.testing.assert_allclose(
            read_table("shp.gpkg")["probability"], read_table("gpkg.gpkg")["probability"]
        )
    else:
        with pytest.raises(api.InputError, match="too few letters"):
            api.predict_features("m.floodmodel", "s.shp", "o.gpkg")
