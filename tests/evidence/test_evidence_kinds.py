"""Flood layers whose labels, fill values or geometries need interpreting."""

import numpy as np
import pytest
from osgeo import gdal, ogr
from qgis.core import QgsProcessingFeatureSourceDefinition, QgsProject, QgsVectorLayer

from builders import (
    make_box,
    make_line,
    make_point,
    make_valley_dem,
    read_metadata,
    read_raster,
    read_table,
    resolve_path,
    to_xy,
    write_raster,
    write_vector,
)
from flood_susceptibility import api

SHAPE = (60, 41)
ROWS, COLUMNS = np.indices(SHAPE)
IS_FLOODED, IS_UNSTUDIED = abs(COLUMNS - 20) <= 4, ROWS >= 50
EXPECTED = np.where(IS_UNSTUDIED, 255, IS_FLOODED).astype("u1")
DEPTH = np.where(IS_FLOODED, (5 - abs(COLUMNS - 20)) * 0.3 + ROWS / 100, 0).astype("f4")
# The flood, the dry land on both sides of it, and the land that was not studied.
TILES = [
    make_box(0, 16, 50, 25),
    make_box(0, 0, 50, 16),
    make_box(0, 25, 50, 41),
    make_box(50, 0, 60, 41),
]


@pytest.fixture(autouse=True)
def dem(temporary_working_directory):
    return write_raster("dem.tif", make_valley_dem(), names=["elevation"])


def read_labels(floods, log=None, **inputs):
    options = {"job": log.job} if log else {}
    floods = api.FloodInputs(floods, **inputs)
    api.sample_labeled("dem.tif", floods, "s.gpkg", count=40, output_labels="l.tif", **options)
    return read_raster("l.tif")


@pytest.mark.parametrize(
    "fields",
    [
        {"DN": [1, 0, 0, 255]},
        {"gridcode": [255, 0, 0, None]},
        {"FLD_ZONE": ["AE", "X", "X", "AREA NOT INCLUDED"]},
        {"fld_zone": ["VE", "C", "0.2 PCT ANNUAL CHANCE FLOOD HAZARD", "D"]},
        {"SFHA_TF": ["T", "F", "F", "U"]},
    ],
    ids=lambda fields: next(iter(fields)),
)
def test_evidence_with_standard_schema_gives_expected_labels(fields):
    np.testing.assert_array_equal(read_labels(write_vector("f.gpkg", TILES, **fields)), EXPECTED)


def test_evidence_with_unknown_flag_in_study_area_is_not_studied():
    floods = write_vector("f.gpkg", [TILES[0], TILES[3]], state=["Yes", "unknown"])
    area = write_vector("a.gpkg", [make_box(0, 0, 60, 41)])
    np.testing.assert_array_equal(read_labels(floods, field="state", study_area=area), EXPECTED)


LOW_POINTS = [make_point(row, 19 + row % 3) for row in range(0, 60, 2)]
HIGH_POINTS = [make_point(row, (7 * row) % 12 + 29 * (row % 4 > 1)) for row in range(0, 60, 2)]


@pytest.mark.parametrize(
    ("geometries", "field", "values"),
    [
        (TILES, "DN", [1, 2, 2, 3]),
        (TILES, "Klasse", ["nass", "trocken", "trocken", "Wolke"]),
        (TILES[:2], "state", ["Flooded", "Not flooded"]),
        (TILES[:2], "flooded", ["yes", "no"]),
        ([make_box(0, 18, 50, 23), make_box(0, 0, 50, 5)], "grp", ["a", "b"]),
        (LOW_POINTS, "Class", [0, 1] * 15),
        (LOW_POINTS, "Flood_ID", [0, 1] * 15),
        (LOW_POINTS, "FLD_ZONE", ["AE", "X"] * 15),
        (LOW_POINTS + HIGH_POINTS, "CID", [1] * 30 + [0] * 30),
        (LOW_POINTS + HIGH_POINTS, "h_m", [*np.linspace(0.1, 2, 30), *[0.0] * 30]),
        (LOW_POINTS + HIGH_POINTS, "tipo", [1] * 30 + [2] * 30),
        (LOW_POINTS + HIGH_POINTS, "obs", ["b"] * 30 + ["a"] * 30),
    ],
)
def test_evidence_with_label_like_field_raises_unless_all_flooded(geometries, field, values):
    floods = write_vector("f.gpkg", geometries, **{field: values})
    with pytest.raises(api.InputError, match=f'"{field}".*FLOOD_FIELD.*ALL_FLOODED'):
        read_labels(floods)
    if geometries is not TILES:
        area = write_vector("a.gpkg", [make_box(0, 0, 60, 41)])
        actual = read_labels(floods, all_flooded=True, study_area=area)
        np.testing.assert_array_equal(
            actual, read_labels(write_vector("g.gpkg", geometries), study_area=area)
        )


@pytest.mark.parametrize(
    "fields",
    [
        {"verified": [0, 1] * 15},
        {"road_class": [0, 1, 2] * 10, "weather": ["dry", "rain"] * 15},
        {"district": ["upstream"] * 15 + ["downstream"] * 15},
        {"flood_type": ["F", "P"] * 15, "flood_id": [0, 1, 2] * 10, "depth": [0.5, 1.0] * 15},
    ],
)
def test_evidence_with_unrelated_field_gives_same_labels(fields):
    area = write_vector("a.gpkg", [make_box(0, 0, 60, 41)])
    expected = read_labels(write_vector("g.gpkg", LOW_POINTS), study_area=area)
    actual = read_labels(write_vector("f.gpkg", LOW_POINTS, **fields), study_area=area)
    np.testing.assert_array_equal(actual, expected)


def test_evidence_with_several_layers_raises_and_lists_them():
    gdal.VectorTranslate("f.gpkg", write_vector("area.gpkg", TILES[1:2])).Close()
    gdal.VectorTranslate(
        "f.gpkg", write_vector("flood.gpkg", TILES[:1]), accessMode="update"
    ).Close()
    with pytest.raises(api.InputError, match='"area", "flood"'):
        read_labels("f.gpkg")


@pytest.mark.parametrize(
    ("values", "dtype", "fill_value"),
    [
        *((DEPTH, "f4", fill_value) for fill_value in (255, 9999, -999, -99, -1, 5000)),
        (np.round(DEPTH * 80), "u1", 255),
        (np.round(DEPTH * 100), "i2", 9999),
        (IS_FLOODED, "u1", 255),
        (IS_FLOODED, "i2", -999),
    ],
)
def test_evidence_with_undeclared_fill_value_is_not_studied(values, dtype, fill_value):
    floods = write_raster("f.tif", np.where(IS_UNSTUDIED, fill_value, values).astype(dtype))
    np.testing.assert_array_equal(read_labels(floods), EXPECTED)
    np.testing.assert_array_equal(read_labels(floods, flood_values=">0"), EXPECTED)


@pytest.mark.parametrize(
    "values",
    [
        IS_FLOODED * np.uint8(255),
        np.where(ROWS + COLUMNS == 5, -0.02, DEPTH / 2.2).astype("f4"),
        (DEPTH / 2.2).astype("f4"),
        np.round(DEPTH * 1000).astype("i2"),
    ],
    ids=["0 and 255", "slightly negative", "shallow", "millimetres"],
)
def test_evidence_with_ordinary_raster_is_labeled_by_sign(values):
    np.testing.assert_array_equal(read_labels(write_raster("f.tif", values)), IS_FLOODED)


NOISE = np.random.default_rng(0).random(SHAPE, "f4")


@pytest.mark.parametrize(
    ("values", "flood_values"),
    [
        (np.where(IS_FLOODED, 0.95 - NOISE / 5, 0.01 + NOISE / 5), ">0.5"),
        (np.where(IS_FLOODED, 0.99 - NOISE / 5, np.maximum(NOISE / 5 - 0.1, 0)), ">0.5"),
        (np.round(np.where(IS_FLOODED, 100 - 40 * NOISE, 40 * NOISE * (ROWS < 20))), ">50"),
        (np.where(IS_FLOODED, -22, -8) + 10 * NOISE, "<-11"),
        (np.where(IS_FLOODED, 0.001, 0.1) * (1 + NOISE), "<0.05"),
    ],
    ids=["likelihood", "with zeros", "percent", "decibels", "linear backscatter"],
)
def test_evidence_with_non_depth_values_requires_flood_values(values, flood_values):
    floods = write_raster("f.tif", values.astype("f4"))
    with pytest.raises(api.InputError, match="FLOOD_VALUES"):
        read_labels(floods)
    np.testing.assert_array_equal(read_labels(floods, flood_values=flood_values), IS_FLOODED)


@pytest.mark.parametrize("inputs", [{"all_flooded": True}, {"flood_values": ">-10"}])
def test_evidence_with_negative_water_levels_requires_explicit_option(inputs):
    floods = write_raster("f.tif", np.where(IS_FLOODED, 2 - ROWS / 20, np.nan).astype("f4"))
    with pytest.raises(api.InputError, match="FLOOD_VALUES"):
        read_labels(floods)
    area = write_vector("a.gpkg", [make_box(0, 0, 50, 41)])
    np.testing.assert_array_equal(read_labels(floods, study_area=area, **inputs), EXPECTED)


@pytest.mark.parametrize("flood_values", [">0", "1..250"])
@pytest.mark.parametrize("rarest_period", [100, 250])
def test_evidence_with_return_period_classes_detects_no_fill_value(flood_values, rarest_period):
    periods = np.where(COLUMNS == 20, 10, rarest_period) * IS_FLOODED
    actual = read_labels(write_raster("f.tif", periods.astype("i2")), flood_values=flood_values)
    np.testing.assert_array_equal(actual, IS_FLOODED)


def test_evidence_with_class_raster_raises_and_names_dry_values():
    with pytest.raises(api.InputError, match=r"FLOOD_VALUES.*DRY_VALUES"):
        read_labels(write_raster("f.tif", (COLUMNS % 3).astype("u1")))


def test_flood_values_with_comma_parse_as_list():
    values = np.select([COLUMNS == 0, COLUMNS == 1, COLUMNS == 2], [1, 2, 1.2]).astype("f4")
    np.testing.assert_array_equal(
        read_labels(write_raster("f.tif", values), flood_values="1,2"), COLUMNS < 2
    )


def test_evidence_with_raster_study_area_and_exclusion_applies_both():
    area = write_raster("a.tif", (ROWS < 55).astype("u1"))
    water = write_raster(
        "w.tif", np.where((ROWS >= 50) & (ROWS < 55), 1, 255).astype("u1"), nodata=255
    )
    floods = write_vector("f.gpkg", [make_box(0, 16, 60, 25)])
    np.testing.assert_array_equal(read_labels(floods, study_area=area, exclude=water), EXPECTED)
    with pytest.raises(api.InputError, match="EXCLUDE needs a mask"):
        read_labels(floods, exclude=write_raster("c.tif", (COLUMNS % 4).astype("u1")))


def test_study_area_with_selection_in_processing_uses_selected_features(run_algorithm):
    areas = QgsVectorLayer(
        resolve_path(write_vector("a.gpkg", [make_box(0, 0, 50, 41), make_box(50, 0, 60, 41)]))
    )
    QgsProject.instance().addMapLayer(areas).selectByIds([1])
    run_algorithm(
        "samplelabeled",
        STACK=resolve_path("dem.tif"),
        FLOODS=resolve_path(write_vector("f.gpkg", TILES[:1])),
        STUDY_AREA=QgsProcessingFeatureSourceDefinition(areas.id(), True),
        OUTPUT="s.gpkg",
        OUTPUT_LABELS="l.tif",
    )
    np.testing.assert_array_equal(read_raster("l.tif"), EXPECTED)


def test_evidence_with_subcell_polygons_treats_them_as_points():
    cells = [(row, 15 + row % 9) for row in range(0, 60, 2)]
    offsets = np.linspace(0, 0.6, len(cells))  # only some of them cover their cell's centre
    buildings = [
        make_box(r + offset, c + offset, r + offset + 0.4, c + offset + 0.4)
        for (r, c), offset in zip(cells, offsets, strict=True)
    ]
    expected = read_labels(write_vector("p.gpkg", [make_point(*cell) for cell in cells]))
    np.testing.assert_array_equal(read_labels(write_vector("b.gpkg", buildings)), expected)
    assert set(read_table("s.gpkg")["dry_from"]) == {"points"}


def test_evidence_with_polygonized_finer_mask_matches_raster():
    fine = np.random.default_rng(0).random((180, 123)) < 0.02
    fine[:, 48:75] = True
    mask = write_raster(
        "f.tif", fine.astype("u1"), transform=(to_xy(0, 0)[0], 10, 0, to_xy(0, 0)[1], 0, -10)
    )
    with (
        gdal.Open(mask) as source,
        ogr.Open(write_vector("f.gpkg", [make_box(0, 0, 1, 1)], DN=[0]), 1) as target,
    ):
        target.GetLayer().DeleteFeature(1)
        gdal.Polygonize(source.GetRasterBand(1), None, target.GetLayer(), 0)
    np.testing.assert_array_equal(read_labels("f.gpkg"), read_labels(mask))


MIXED_GEOMETRIES = [
    make_box(0, 16, 10, 25),
    *(make_line((row, 18), (row, 22)) for row in (20, 30)),
    make_point(40, 20),
]


def make_expected_mixed_mask():
    expected = IS_FLOODED & (ROWS < 10)
    expected[[20, 30], 18:23] = expected[40, 20] = True
    return expected


@pytest.mark.parametrize("is_collection", [False, True])
def test_evidence_with_mostly_lines_uses_every_geometry_and_gives_relative_score(is_collection):
    geometries = (
        [f"GEOMETRYCOLLECTION ({', '.join(MIXED_GEOMETRIES)})"]
        if is_collection
        else MIXED_GEOMETRIES
    )
    area = write_vector("a.gpkg", [make_box(0, 0, 60, 41)])
    floods = api.FloodInputs(write_vector("f.gpkg", geometries), study_area=area)
    api.map_susceptibility("dem.tif", floods, "p.tif", output_labels="l.tif", folds=0)
    np.testing.assert_array_equal(read_raster("l.tif") == 1, make_expected_mixed_mask())
    assert read_metadata("p.tif")["VALUE"] == "relative score"


@pytest.mark.parametrize("suffix", ["gpkg", "geojson", "kml"])
@pytest.mark.parametrize("order", ["polygon first", "point first", "collection"])
def test_evidence_with_mixed_geometries_in_processing_uses_every_geometry(
    run_algorithm, suffix, order
):
    geometries = {
        "polygon first": MIXED_GEOMETRIES,
        "point first": MIXED_GEOMETRIES[::-1],
        "collection": [f"GEOMETRYCOLLECTION ({', '.join(MIXED_GEOMETRIES)})"],
    }[order]
    gdal.VectorTranslate(
        f"f.{suffix}", write_vector("source.gpkg", geometries), dstSRS="EPSG:4326"
    ).Close()
    outputs = {"OUTPUT": "s.gpkg", "OUTPUT_LABELS": "l.tif"}
    area = write_raster("a.tif", np.ones(SHAPE, "u1"))
    run_algorithm(
        "samplelabeled",
        STACK=resolve_path("dem.tif"),
        FLOODS=resolve_path(f"f.{suffix}"),
        STUDY_AREA=area,
        **outputs,
    )
    np.testing.assert_array_equal(read_raster("l.tif") == 1, make_expected_mixed_mask())


def test_hull_with_point_among_polygons_ignores_point():
    polygons = [make_box(0, 16, 10, 25), make_box(12, 16, 20, 25)]
    labels = read_labels(write_vector("f.gpkg", [*polygons, make_point(55, 20)]))
    assert labels[55, 20] == 1 and (labels[20:55] == 255).all()


def test_evidence_with_unlocated_points_logs_count_by_reason(log):
    invalid_points = [None, "POINT (0 0)", "POINT (0 0)", make_point(500, 500)]
    expected = read_labels(write_vector("g.gpkg", LOW_POINTS + HIGH_POINTS))
    actual = read_labels(write_vector("f.gpkg", LOW_POINTS + HIGH_POINTS + invalid_points), log)
    np.testing.assert_array_equal(actual, expected)
    assert '1 without coordinates, 2 at 0, 0, 1 outside "dem"' in log


def reverse_axes(wkt):
    return "POINT ({1} {0})".format(*wkt[7:-1].split())


@pytest.mark.parametrize("swapped_count", [1, 30])
def test_points_with_swapped_axes_raise_in_every_role(swapped_count):
    geometries = [*map(reverse_axes, LOW_POINTS[:swapped_count]), *LOW_POINTS[swapped_count:]]
    points, message = (
        write_vector("f.gpkg", geometries, label=[1] * 30),
        f"{swapped_count} of 30.*swapped",
    )
    with pytest.raises(api.InputError, match=message):
        read_labels(points)
    with pytest.raises(api.InputError, match=message):
        api.train(api.TrainingInputs(points, "dem.tif"), "m.floodmodel")
    with pytest.raises(api.InputError, match=message):
        api.exposure(write_raster("z.tif", np.ones(SHAPE, "u1")), points, "t.gpkg")


def test_swap_detection_with_widespread_points_accepts_them():
    grid_points = [f"POINT ({x} {y})" for x in np.arange(4.5, 12) for y in np.arange(4.5, 12)]
    zones = write_raster("z.tif", np.ones((10, 10), "u1"), "EPSG:4326", (6, 0.1, 0, 10, 0, -0.1))
    api.exposure(zones, write_vector("a.gpkg", grid_points, "EPSG:4326"), "t.gpkg")
    assert read_table("t.gpkg")["count"].tolist() == [1, 0, 0, 0, 0, 63]


def test_sample_catchments_with_points_gives_relative_score_and_bias_warning(log):
    squares = [make_box(r, c, r + 5, c + 5) for r in range(0, 60, 5) for c in range(0, 40, 5)]
    catchments = write_vector(
        "c.gpkg", squares, distance=[abs(c - 20.0) for _ in range(12) for c in range(0, 40, 5)]
    )
    api.sample_catchments(
        catchments, api.FloodInputs(write_vector("f.gpkg", LOW_POINTS)), "s.gpkg", job=log.job
    )
    trained = api.train(
        api.TrainingInputs("s.gpkg", None, ["distance"]), "m.floodmodel", output_report="r.html"
    )
    assert trained.model.value_kind == "relative score" and "where people and buildings are" in log
    assert "where reports come from" in read_report("r.html")


def read_report(path):
    with open(path, encoding="utf-8") as file:
        return file.read()


def test_evaluate_map_with_main_rivers_only_scores_the_marginal_area():
    dem = write_raster("two.tif", np.hstack([make_valley_dem(100), make_valley_dem(100)[:, ::-1]]))
    floods = api.FloodInputs(
        write_vector("f.gpkg", [make_box(0, 18, 100, 23)]),
        study_area=write_vector("a.gpkg", [make_box(0, 0, 100, 82)]),
        coverage="main rivers only",
    )
    with pytest.raises(api.InputError, match="needs a DEM"):
        api.evaluate_map(dem, floods, low_is_prone=True)
    api.evaluate_map(dem, floods, low_is_prone=True, dem=dem, output="o.tif")
    assert (read_raster("o.tif")[:, :41] != 255).all() and (
        read_raster("o.tif")[:, 41:] == 255
    ).all()


def test_report_without_study_area_states_one_weighting_and_model_threshold(sample):
    trained = api.map_susceptibility(
        sample.dem, sample.floods, "p.tif", count=600, output_report="r.html"
    )
    report = read_report("r.html")
    assert "true shares" not in report and "assumed to be dry" in report
    assert f"from a threshold of {trained.model.calibration.threshold:.3g}" in report
