"""Five zones from a susceptibility raster."""

from itertools import combinations

import numpy as np
import pytest
from osgeo import gdal
from scipy import ndimage

from builders import read_raster, read_table, write_raster
from flood_susceptibility.analysis.zone_rules import compute_natural_breaks, compute_quantile_breaks
from flood_susceptibility.core import InputError
from flood_susceptibility.evidence.inputs import FloodInputs
from flood_susceptibility.workflows.deliver.classify_zones import classify_zones
from flood_susceptibility.workflows.start.map_susceptibility import map_susceptibility

VALUES = np.random.default_rng(0).random((200, 300)).astype("f4") ** 2
VALUES[:20] = np.nan


def test_classify_zones_with_fixed_breaks_writes_nodata_and_attribute_table():
    classify_zones(write_raster("p.tif", VALUES), "z.tif", rule="Probability breaks")
    zones = read_raster("z.tif")
    expected = np.digitize(VALUES, np.float32([0.2, 0.4, 0.6, 0.8])) + 1
    np.testing.assert_array_equal(zones, np.where(np.isnan(VALUES), 255, expected))
    with gdal.Open("z.tif") as dataset:
        band = dataset.GetRasterBand(1)
        rows = band.GetDefaultRAT()
        last_row = {
            rows.GetNameOfCol(i): rows.GetValueAsString(4, i) for i in range(rows.GetColumnCount())
        }
        assert band.GetNoDataValue() == 255 and band.GetColorTable().GetColorEntry(5)[2] == 128
    assert (last_row["zone"], last_row["name"]) == ("5", "Very high")
    assert float(last_row["lowest"]) == pytest.approx(0.8)
    assert float(last_row["area_km2"]) == pytest.approx(np.sum(zones == 5) * 0.0009)


def test_classify_zones_with_quantiles_or_flood_capture_meets_target_fractions():
    flooded = np.random.default_rng(1).random(VALUES.shape) < VALUES
    source, floods = (
        write_raster("p.tif", VALUES),
        FloodInputs(write_raster("f.tif", flooded.astype("u1"))),
    )
    zones = classify_zones(source, "z.tif", rule="Quantiles")
    np.testing.assert_allclose([zone.area_fraction for zone in zones], 0.2, atol=1e-3)
    zones = classify_zones(source, "z.tif", floods=floods)
    captured = np.bincount(read_raster("z.tif")[flooded])[1:] / flooded.sum()
    np.testing.assert_allclose(captured, [0.02, 0.08, 0.15, 0.25, 0.5], atol=1e-3)
    np.testing.assert_allclose([zone.flood_capture for zone in zones], captured)


def test_natural_breaks_with_weights_match_exhaustive_search():
    generator = np.random.default_rng(0)
    values, weights = np.sort(generator.random(14) ** 3), generator.integers(1, 9, 14)

    def sum_squared_deviations(breaks):
        zones, repeated = np.digitize(values.repeat(weights), breaks), values.repeat(weights)
        return sum(repeated[zones == zone].var() * np.sum(zones == zone) for zone in range(5))

    best = min(map(sum_squared_deviations, combinations(values[1:], 4)))
    assert sum_squared_deviations(compute_natural_breaks(values, weights, 4)) == pytest.approx(best)


def test_quantile_breaks_with_ties_leave_no_zone_empty():
    breaks = compute_quantile_breaks(
        np.arange(6.0), np.array([9, 1, 1, 1, 1, 87]), np.array([0.02, 0.1, 0.25, 0.5])
    )
    assert np.unique(np.digitize(np.arange(6), breaks)).tolist() == [0, 1, 2, 3, 4]


def test_classify_zones_with_stored_breaks_matches_map_susceptibility(sample):
    zones = classify_zones(sample.probability, "z.tif")
    np.testing.assert_allclose([zone.flood_capture for zone in zones[:2]], [0.02, 0.08], atol=0.02)
    map_susceptibility(
        sample.dem,
        sample.inputs,
        "p.tif",
        method="Random forest",
        count=1000,
        known_floods="Model only",
        output_zones="one.tif",
    )
    np.testing.assert_array_equal(read_raster("one.tif"), read_raster("z.tif"))
    map_susceptibility(
        sample.dem, sample.inputs, "p.tif", count=400, folds=0, output_zones="two.tif"
    )
    assert np.unique(read_raster("two.tif")).tolist() == [1, 2, 3, 4, 5]


def test_zone_polygons_after_sieving_are_valid_and_cover_map():
    smooth = ndimage.gaussian_filter(np.nan_to_num(VALUES), 1.5) + 0 * VALUES
    classify_zones(
        write_raster("p.tif", smooth), "z.tif", rule="Natural breaks", output_polygons="z.gpkg"
    )
    geometries = read_table("z.gpkg")["geometry"]
    areas = np.array([geometry.GetArea() for geometry in geometries]) / 900
    assert all(geometry.IsValid() for geometry in geometries)
    assert areas.min() >= 4 and areas.sum() == 180 * 300


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        (VALUES, {"rule": "Flood capture"}, "give the known floods"),
        (VALUES, {"rule": "Quantiles", "breaks": [20, 40, 60, 80]}, "shares between 0 and 1"),
        (VALUES, {"rule": "Probability breaks", "breaks": [0.5, 0.2, 0.6, 0.8]}, "four rising"),
        (VALUES * 100, {"rule": "Probability breaks"}, "no probabilities"),
        (VALUES * np.nan, {"rule": "Quantiles"}, "every cell is nodata"),
    ],
)
def test_classify_zones_with_invalid_input_raises_input_error(values, options, message):
    with pytest.raises(InputError, match=message):
        classify_zones(write_raster("p.tif", values), "z.tif", **options)


def test_classify_zones_with_few_classes_keeps_floods_out_of_very_low():
    classes = np.tile(np.arange(1, 6, dtype="u1"), (10, 1))
    flooded = np.arange(10)[:, None] < [0, 0, 2, 3, 5]
    classify_zones(
        write_raster("p.tif", classes),
        "z.tif",
        floods=FloodInputs(write_raster("f.tif", flooded.astype("u1"))),
    )
    np.testing.assert_array_equal(read_raster("z.tif"), classes)


@pytest.mark.parametrize("suffix", ["geojson", "csv", "xlsx", "fgb", "shp"])
def test_zone_polygons_with_custom_crs_are_written_in_each_format(suffix):
    source = write_raster(
        "p.tif", np.float32([[0.1, 0.9]]), "+proj=tmerc +lon_0=9.5 +x_0=500000 +datum=WGS84"
    )
    classify_zones(
        source, "z.tif", rule="Probability breaks", output_polygons=f"z.{suffix}", least_cells=1
    )
    assert read_table(f"z.{suffix}")["name"].tolist() == ["Very low", "Very high"]
    if suffix not in ("csv", "xlsx"):
        gdal.VectorTranslate("degrees.gpkg", f"z.{suffix}", dstSRS="EPSG:4326").Close()
        assert read_table("degrees.gpkg")["geometry"][0].GetEnvelope()[0] == pytest.approx(9.5)
