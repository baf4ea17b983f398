"""Losses of assets, against integrals computed by hand."""

from pathlib import Path

import numpy as np
import pytest
from osgeo import ogr

from builders import (
    ReportPage,
    make_box,
    make_point,
    read_table,
    to_xy,
    write_raster,
    write_vector,
)
from flood_susceptibility import api

NAMES = ["depth_10", "depth_100", "depth_500"]
# By column: always flooded, only in the rarer two, dry, and not studied.
DEPTHS = np.float32([[0.5, 0, 0, np.nan], [1, 0.25, 0, np.nan], [2, 1.5, 0, np.nan]])
LINEAR_CURVE = "depth,damage\n0,0\n2,1\n"


def compute_losses(geometries, table=LINEAR_CURVE, fields=None, depths=None, **options):
    depths = DEPTHS[:, None].repeat(4, 1) if depths is None else depths
    write_raster("depths.tif", depths, names=[*NAMES, "modelled"])
    Path("assets.gpkg").unlink(missing_ok=True)
    write_vector(
        "assets.gpkg", geometries, **{"value": [1000.0] * len(geometries), **(fields or {})}
    )
    if table:
        Path("curves.csv").write_text(table)
        options["curve_table"] = "curves.csv"
    total = api.compute_expected_loss(
        "depths.tif", "assets.gpkg", "out.gpkg", value_field="value", **options
    )
    return total, read_table("out.gpkg")


def make_points(*columns):
    return [make_point(1, column) for column in columns]


def test_annual_loss_equals_hand_computed_integral():
    total, table = compute_losses(make_points(0, 1, 2))
    assert [table[f"loss_{years}"][0] for years in (10, 100, 500)] == [250, 500, 1000]
    first = 0.4 * 125 + 0.09 * 375 + 0.008 * 750 + 0.002 * 1000
    second = 0.09 * 62.5 + 0.008 * 437.5 + 0.002 * 750
    np.testing.assert_allclose(table["annual_loss"], [first, second, 0])
    assert total == pytest.approx(102.375) and set(table["curve"]) == {"curves"}
    assert compute_losses(make_points(0), no_loss_period=10)[0] == pytest.approx(first - 50)


def test_floor_height_shifts_curve_and_dry_ground_has_no_loss():
    fields = {"floor": [0.5, 1.0, -1.0, None]}
    options = {"curve": "jrc north america residential", "floor_height_field": "floor"}
    _, table = compute_losses(make_points(0, 1, 2, 0), None, fields, **options)
    np.testing.assert_allclose(table["loss_100"], [440, 0, 0, 580])
    np.testing.assert_allclose(table["loss_500"], [680, 440, 0, 780])


def test_assets_without_depth_value_or_curve_are_counted_and_get_no_loss(log):
    curves = "Curve,Depth,Damage\nshop,2,0.5\nhouse,2,1\nHouse,0,0\n"
    fields = {
        "value": [1000.0, 1000.0, 5.0, 5.0, None, 7.0, 9.0],
        "kind": ["house", " Shop", "house", "house", "house", None, "shop"],
    }
    boxes = [make_box(0, 0, 4, 3), make_box(0, 3, 4, 4)]
    districts = write_vector("districts.gpkg", boxes, name=["<b>West</b>", "=East"])
    options = {"districts": districts, "output_summary": "s.gpkg", "output_report": "r.html"}
    total, table = compute_losses(
        [*make_points(0, 0, 3, 9, 2, 0), None],
        curves,
        fields,
        curve_field="kind",
        job=log.job,
        **options,
    )
    assert table["annual_loss"].tolist() == pytest.approx([91.75, 45.875, *[None] * 5])
    assert total == pytest.approx(137.625)
    summary = read_table("s.gpkg")
    counts = [summary[name].tolist() for name in ("count", "outside_map", "no_value", "no_curve")]
    assert counts == [[4, 1, 2], [0, 1, 2], [1, 0, 0], [1, 0, 0]]
    assert summary["annual_loss"].tolist() == pytest.approx([137.625, None, None])
    assert (summary["value"][0], summary["assessed_value"][0]) == (2007, 2000)
    omissions, page = (
        "3 outside the map, 1 without a value, 1 without a curve",
        ReportPage("r.html"),
    )
    assert omissions in log and omissions in page.text and "annual loss is 138" in page.text
    assert "<b>West</b>" in page.text and "b" not in page.tags


def test_footprint_depth_is_mean_of_cells_whose_centres_it_holds():
    generator = np.random.default_rng(0)
    depths = np.sort(generator.random((3, 20, 20), np.float32), axis=0)
    depths[:, :, 10] = np.nan
    polygons = []
    for row, column, radius in generator.uniform((0, 0, 40), (20, 20, 200), (40, 3)):
        centre = ogr.CreateGeometryFromWkt(make_point(row, column))
        polygons.append(centre.Buffer(radius, 2).Difference(centre.Buffer(radius / 4, 1)))
    footprints = [*(polygon.ExportToWkt() for polygon in polygons), make_box(3.1, 4.1, 3.3, 4.3)]
    _, table = compute_losses(footprints, depths=depths)
    centres = [ogr.CreateGeometryFromWkt(make_point(*cell)) for cell in np.ndindex(20, 20)]
    expected = [np.nanmean(depths[1].ravel()[[*map(p.Contains, centres)]]) for p in polygons]
    np.testing.assert_allclose(table["depth_100"], [*expected, depths[1, 3, 4]], rtol=1e-5)


def test_fill_values_are_not_assessed_and_falling_depths_are_raised(log):
    depths = np.float32([[-999, 9999, 2], [-999, 9999, 1], [-999, 9999, 2]])[:, None].repeat(4, 1)
    _, table = compute_losses(make_points(0, 1, 2), depths=depths, job=log.job)
    assert table["loss_100"].tolist() == [None, None, 1000]
    assert "At 1 assets, a rarer flood" in log and "2 outside the map" in log


def test_assets_on_modelled_ground_are_marked():
    depths = np.vstack([DEPTHS, np.float32([[1, 0, 0, np.nan]])])[:, None].repeat(4, 1)
    _, table = compute_losses(make_points(0, 1, 3), depths=depths, output_report="r.html")
    assert table["modelled"].tolist() == [1, 0, None]
    assert (
        "annual loss of 91.8, lie on ground that no flood map studied" in ReportPage("r.html").text
    )


def test_table_with_coordinates_and_numeric_curve_codes_gives_the_same_loss():
    compute_losses(
        make_points(0),
        "curve;depth;damage\n1;0;0\n1;2,0;1\n2;0,5;0,1\n",
        {"kind": [1]},
        curve_field="kind",
    )
    Path("assets.csv").write_text("x,y,value,kind\n{},{},1000,1.0\n".format(*to_xy(0.5, 0.5)))
    options = {"value_field": "Value", "curve_field": "kind", "table_crs": "EPSG:32632"}
    total = api.compute_expected_loss(
        "depths.tif", "assets.csv", None, curve_table="curves.csv", **options
    )
    assert total == pytest.approx(91.75)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"table": None}, "exactly one of CURVE and CURVE_TABLE"),
        ({"curve": "JRC Asia residential"}, "exactly one of CURVE and CURVE_TABLE"),
        ({"table": "depth,damage\n0,0\n2,80\n"}, "fractions from 0 to 1"),
        ({"table": "depth,damage\n0,0\n24,0.8\n"}, "in metres"),
        ({"table": "depth,damage\n1,0.2\n1,0.3\n"}, "two damages for the depth 1"),
        ({"table": "depth,damage\n1,0.4\n2,0.3\n"}, "falls at the depth 2"),
        ({"table": "depth,damage\n1,0.4\n2,\n3,1\n"}, "empty value in row 2"),
        ({"table": "curve,depth,damage\na,1,1\nb,1,1\n"}, "CURVE_FIELD"),
        ({"fields": {"kind": ["barn"]}, "curve_field": "kind"}, 'has "barn" in the field'),
        ({"fields": {"value": [-5.0]}}, "cannot be negative"),
        ({"fields": {"floor": [152.0]}, "floor_height_field": "floor"}, "above the ground"),
        ({"fields": {"value": ["250.000"]}}, "decimals or thousands"),
        ({"no_loss_period": 0.5}, "NO_LOSS_PERIOD"),
        ({"no_loss_period": 20}, "NO_LOSS_PERIOD"),
        ({"depths": np.full((3, 4, 4), np.nan, np.float32)}, "does not overlap"),
    ],
)
def test_invalid_input_raises_input_error(options, message):
    with pytest.raises(api.InputError, match=message):
        compute_losses(make_points(0), **options)
    assert not Path("out.gpkg").exists()


def test_raster_without_depth_bands_raises_input_error(sample):
    with pytest.raises(api.InputError, match="named like depth_100"):
        api.compute_expected_loss(
            sample.probability,
            sample.assets,
            None,
            value_field="value",
            curve="JRC Asia residential",
        )
