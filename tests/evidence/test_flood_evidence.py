"""Labeling cells as flooded, dry or not studied, and sampling from the labels."""

import numpy as np
import pytest
from osgeo import gdal

from builders import (
    CELL_SIZE,
    NORTH,
    WEST,
    make_box,
    make_point,
    make_valley_dem,
    read_raster,
    read_table,
    to_xy,
    write_raster,
    write_vector,
)
from flood_susceptibility.core import SILENT, InputError
from flood_susceptibility.evidence.inputs import FloodInputs
from flood_susceptibility.workflows.samples.sample_labeled import sample_labeled

SHAPE = (40, 50)
FLOODED, STUDIED = np.s_[10:20, 10:15], np.s_[5:30, 5:40]


def make_array(*areas, base=255, dtype=np.uint8):
    values = np.full(SHAPE, base, dtype)
    for area, value in areas:
        values[area] = value
    return values


EXPECTED = make_array((STUDIED, 0), (FLOODED, 1))


@pytest.fixture(autouse=True)
def stack(temporary_working_directory):
    write_raster("stack.tif", np.indices(SHAPE, "f4"), names=["row_", "column_"])


def read_labels(floods, count=100, job=SILENT, **inputs):
    sample_labeled(
        "stack.tif",
        FloodInputs(floods, **inputs),
        "s.gpkg",
        count=count,
        output_labels="l.tif",
        job=job,
    )
    return read_raster("l.tif")


def write_study_area():
    return write_vector("area.gpkg", [make_box(5, 5, 30, 40)])


@pytest.mark.parametrize(
    ("floods", "inputs"),
    [
        (lambda: write_raster("f.tif", EXPECTED, nodata=255), {}),
        (
            lambda: write_raster(
                "f.tif", make_array((STUDIED, 0), (FLOODED, 0.4), base=-9999, dtype="f4")
            ),
            {},
        ),
        (
            lambda: write_raster(
                "f.tif", make_array((STUDIED, -1), (FLOODED, 1), base=np.nan, dtype="f4")
            ),
            {},
        ),
        (
            lambda: write_raster("f.tif", make_array((STUDIED, 4), (FLOODED, 2), base=9)),
            {"flood_values": "1, 2", "dry_values": "4"},
        ),
        (
            lambda: write_raster(
                "f.tif", make_array((STUDIED, 0), (np.s_[25, 5:9], 1), (FLOODED, 2)), nodata=255
            ),
            {"flood_values": ">1,5"},
        ),
        (
            lambda: write_raster(
                "f.tif",
                EXPECTED.repeat(3, 0).repeat(3, 1),
                transform=(WEST, 10, 0, NORTH, 0, -10),
                nodata=255,
            ),
            {},
        ),
        (
            lambda: write_raster(
                "f.tif",
                make_array((FLOODED, 1))[STUDIED],
                transform=(to_xy(5, 5)[0], CELL_SIZE, 0, to_xy(5, 5)[1], 0, -CELL_SIZE),
                nodata=255,
            ),
            {"nodata_means": "Dry"},
        ),
        (
            lambda: write_vector(
                "f.gpkg", [make_box(5, 5, 30, 40), make_box(10, 10, 20, 15)], SFHA_TF=["F", " t"]
            ),
            {"field": "SFHA_TF"},
        ),
        (
            lambda: write_vector(
                "f.gpkg",
                [make_box(5, 5, 30, 40), make_box(10, 10, 20, 15), make_box(0, 0, 3, 3)],
                zone=["X", "AE", "D"],
            ),
            {"field": "zone", "flood_values": "A,AE", "dry_values": "x"},
        ),
    ],
    ids=["0/1", "depths", "-1/1", "classes", "range", "finer", "nodata dry", "yes/no", "zones"],
)
def test_evidence_with_explicit_dry_land_gives_expected_labels(floods, inputs):
    np.testing.assert_array_equal(read_labels(floods(), **inputs), EXPECTED)


def make_multipolygon(*polygons):
    return f"MULTIPOLYGON ({', '.join(geometry.removeprefix('POLYGON ') for geometry in polygons)})"


@pytest.mark.parametrize(
    "geometries",
    [
        [make_box(10, 10, 20, 15)],
        [make_box(10, 10, 17, 15), make_box(13, 10, 20, 15), None, "POLYGON EMPTY"],
        [make_multipolygon(make_box(10, 10, 17, 15), make_box(13, 10, 20, 15))],
        [
            make_box(10, 10, 20, 15)
            .replace("POLYGON", "POLYGON ZM")
            .replace(",", " 1 2,")
            .replace("))", " 1 2))")
        ],
        [make_box(10, 10, 20, 15).replace("POLYGON (", "CURVEPOLYGON (COMPOUNDCURVE (") + ")"],
    ],
    ids=["plain", "overlapping and empty", "invalid multipart", "ZM", "curved"],
)
@pytest.mark.parametrize("crs", ["EPSG:32632", "EPSG:4326"])
def test_evidence_with_polygons_in_study_area_gives_expected_labels(geometries, crs):
    gdal.VectorTranslate("moved.gpkg", write_vector("f.gpkg", geometries), dstSRS=crs).Close()
    np.testing.assert_array_equal(
        read_labels("moved.gpkg", study_area=write_study_area()), EXPECTED
    )


def test_evidence_without_study_area_uses_hull_of_each_part(log):
    part = [(np.s_[2:12, 2:12], 0), (np.s_[2:12, [2, 11]], 1), (np.s_[2, 2:12], 1)]
    expected = make_array(*part)
    np.testing.assert_array_equal(
        read_labels(write_raster("f.tif", np.where(expected, expected, 255), nodata=255)), expected
    )
    expected[28:38, 38:48] = expected[2:12, 2:12]
    floods = write_raster("f.tif", np.where(expected, expected, 255), nodata=255)
    np.testing.assert_array_equal(read_labels(floods, job=log.job), expected)
    assert "2 separate parts" in log
    assert set(read_table("s.gpkg")["dry_from"]) == {"hull"}


def test_evidence_with_exclusion_and_oversized_study_area_masks_and_warns(log):
    actual = read_labels(
        write_vector("f.gpkg", [make_box(10, 10, 20, 15)]),
        study_area=write_study_area(),
        exclude=write_vector("x.gpkg", [make_box(0, 0, 12, 50)]),
        job=log.job,
    )
    np.testing.assert_array_equal(actual, make_array((STUDIED, 0), (FLOODED, 1), (np.s_[:12], 255)))
    assert "times as large as the hull" in log
    assert "Flooded 0.04 km², dry 0.53 km²" in log


def test_sample_labeled_with_rare_floods_balances_classes_and_weights_by_area():
    read_labels(write_raster("f.tif", EXPECTED, nodata=255), count=60)
    samples = read_table("s.gpkg")
    assert np.bincount(samples["label"]).tolist() == [30, 30]
    assert samples["area_wt"].mean() == pytest.approx(1)
    assert np.average(samples["label"], weights=samples["area_wt"]) == pytest.approx(50 / 875)
    rows, columns = samples["row_"].astype(int), samples["column_"].astype(int)
    np.testing.assert_array_equal(EXPECTED[rows, columns], samples["label"])
    assert [geometry.GetPoint_2D() for geometry in samples["geometry"]] == list(
        zip(*to_xy(rows + 0.5, columns + 0.5), strict=True)
    )


def test_sample_labeled_with_fewer_cells_than_count_returns_all_cells(log):
    read_labels(write_raster("f.tif", EXPECTED, nodata=255), count=1000, job=log.job)
    assert (
        len(set(zip(read_table("s.gpkg")["row_"], read_table("s.gpkg")["column_"], strict=True)))
        == 875
    )
    assert "fewer cells than COUNT" in log


def test_sample_labeled_with_points_deduplicates_cells_and_buffers_dry_samples(log):
    values = np.ones(SHAPE, "f4")
    values[30, 5:] = values[31:] = np.nan
    write_raster("stack.tif", values)
    floods = write_vector(
        "f.gpkg", [make_point(5, 5), make_point(5.2, 5.2), make_point(5, 40), make_point(31, 20)]
    )
    actual = read_labels(floods, job=log.job)
    assert np.argwhere(actual == 1).tolist() == [[5, 5], [5, 40], [29, 20]]
    assert [actual[5, 8], actual[5, 9], actual[2, 20]] == [255, 0, 255]
    assert read_table("s.gpkg")["label"].tolist() == [1, 1, 1, 0, 0, 0]
    assert set(read_table("s.gpkg")["area_wt"]) == {None}
    assert "BACKGROUND" in log
    houses = write_vector("houses.gpkg", [make_point(5, 6), make_point(1, 20), make_point(20, 48)])
    assert np.argwhere(read_labels(floods, background=houses) == 0).tolist() == [[1, 20], [20, 48]]


def test_evidence_with_main_rivers_only_leaves_unmapped_valleys_unstudied():
    write_raster(
        "stack.tif",
        np.hstack([make_valley_dem(100), make_valley_dem(100)[:, ::-1]]),
        names=["elevation"],
    )
    floods = write_vector("f.gpkg", [make_box(0, 18, 100, 23)])
    actual = read_labels(floods, coverage="Main rivers only")
    assert (actual[:, :18] == 0).all() and (actual[:, 23:41] == 0).all()
    assert (actual[:, 41:] == 255).all()


def write_depths_with_few_zeros():
    depths = make_array((STUDIED, 0.7), (np.s_[5, 5:9], 0), base=np.nan, dtype="f4")
    return write_raster("f.tif", depths)


@pytest.mark.parametrize(
    ("floods", "inputs", "message"),
    [
        (
            lambda: write_raster("f.tif", make_array((STUDIED, 1), (FLOODED, 2), base=0)),
            {},
            "classes 0, 1, 2.*FLOOD_VALUES",
        ),
        (write_depths_with_few_zeros, {}, "NODATA_MEANS"),
        (
            lambda: write_vector("f.gpkg", [make_box(1, 1, 5, 5)] * 2, Flooded=["yes", "NO"]),
            {},
            "Flooded.*FLOOD_FIELD",
        ),
        (
            lambda: write_vector("f.gpkg", [make_box(1, 1, 5, 5)] * 2, zone=["A", "X"]),
            {"field": "zone"},
            '"A", "X".*FLOOD_VALUES',
        ),
        (
            lambda: write_vector("f.gpkg", [make_box(1, 1, 5, 5)], zone=["A"]),
            {"field": "zone", "flood_values": "B"},
            "none of the flooded values",
        ),
        (
            lambda: write_vector("f.gpkg", [make_box(1, 1, 5, 5)], crs=None),
            {},
            "no coordinate reference system",
        ),
        (lambda: write_raster("f.tif", EXPECTED, crs=None), {}, "no coordinate reference system"),
        (
            lambda: write_vector("f.gpkg", [make_box(100, 100, 105, 105)]),
            {},
            'does not overlap "stack".*x 9.038°.*x 9.000°',
        ),
        (lambda: write_raster("f.tif", EXPECTED, "EPSG:32618"), {}, "does not overlap"),
        (
            lambda: write_raster("f.tif", make_array(base=0)),
            {},
            "one class.*0 flooded and 2,000 dry",
        ),
        (
            lambda: write_vector("f.gpkg", [make_box(1, 1, 5, 5)]),
            {},
            "one class.*16 flooded and 0 dry.*STUDY_AREA",
        ),
    ],
)
def test_evidence_with_ambiguous_layer_raises_with_layer_name_and_remedy(
    floods, inputs, message, tmp_path
):
    with pytest.raises(InputError, match=f'Layer "f" .*{message}'):
        read_labels(floods(), **inputs)
    assert {path.stem for path in tmp_path.iterdir()} == {"f", "stack"}
