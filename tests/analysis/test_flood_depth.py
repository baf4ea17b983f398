"""Water levels and depths from a flood extent, against analytic surfaces."""

import numpy as np
import pytest
from osgeo import gdal

from builders import (
    CELL_SIZE,
    NORTH,
    WEST,
    make_box,
    make_point,
    read_raster,
    to_tiled,
    write_raster,
    write_vector,
)
from flood_susceptibility import api
from flood_susceptibility.analysis.depth.shoreline import find_adjacent_cells

ROWS, COLUMNS = np.indices((150, 100))
BOWL = 50 + (np.hypot(ROWS - 70.3, COLUMNS - 48.6) / 10) ** 2 / 2
VALLEY = 100 + ((COLUMNS - 50) / 10) ** 2 / 2 - 0.02 * ROWS
VALLEY_LEVEL = 104 - 0.03 * ROWS


def estimate_depth(ground, classes, **options):
    write_raster("dem.tif", ground.astype(np.float32))
    write_raster("floods.tif", classes.astype(np.uint8), nodata=255)
    api.estimate_flood_depth("dem.tif", "floods.tif", "depth.tif", **options)
    return read_raster("depth.tif")


def test_find_adjacent_cells_equals_loop_over_cells():
    first = np.random.default_rng(0).random((7, 5)) < 0.5
    cells = [divmod(cell, 5) for cell in range(35)]
    expected = [
        (5 * a[0] + a[1], 5 * b[0] + b[1])
        for a in cells
        for b in cells
        if first[a] and not first[b] and abs(a[0] - b[0]) + abs(a[1] - b[1]) == 1
    ]
    assert (
        sorted(map(tuple, find_adjacent_cells(to_tiled(first), ~to_tiled(first)).T.tolist()))
        == expected
    )


@pytest.mark.parametrize(
    ("ground", "level", "tolerance"), [(BOWL, 56.33, 0.01), (VALLEY, VALLEY_LEVEL, 0.05)]
)
def test_depth_of_lake_or_sloping_plane_is_exact(ground, level, tolerance):
    flooded = ground < level
    depth = estimate_depth(ground, flooded, output_level="level.tif", output_uncertainty="u.tif")
    np.testing.assert_allclose(depth, np.maximum(level - ground, 0), atol=tolerance)
    np.testing.assert_array_equal(depth > 0, flooded)
    expected_level = np.where(flooded, level, np.nan)
    np.testing.assert_allclose(read_raster("level.tif"), expected_level, atol=tolerance + 0.001)
    np.testing.assert_array_equal(read_raster("u.tif") < 0.3, flooded)


def test_depth_of_long_river_follows_its_changing_slope():
    rows, columns = np.indices((1200, 80))
    bed = 300 * np.exp(-rows / 400) + 2 * np.sin(rows / 50)
    ground = bed + 0.6 * np.abs(columns - 40 - 20 * np.sin(rows / 50))
    expected = np.maximum(bed + 5 - ground, 0)
    errors = (estimate_depth(ground, expected > 0) - expected)[expected > 0]
    assert np.sqrt(np.mean(errors**2)) < 0.15


@pytest.mark.parametrize("offsets", [COLUMNS - 49, COLUMNS - ROWS + 25])
def test_two_sides_of_narrow_dike_keep_their_own_levels(offsets):
    ground = np.where(offsets == 0, 108, 100 + np.abs(offsets) / 7 + np.sin(ROWS / 5) / 2)
    level = np.where(offsets < 0, 105, 102)
    depth = estimate_depth(ground, ground < level)
    np.testing.assert_allclose(depth, np.maximum(level - ground, 0), atol=0.02)


def test_border_with_unstudied_land_is_no_shoreline(log):
    classes = np.where(COLUMNS > 55, 255, VALLEY < VALLEY_LEVEL)
    classes[40:44, 70:74] = 1
    depth = estimate_depth(VALLEY, classes, job=log.job)
    expected = np.where(COLUMNS > 55, np.nan, np.maximum(VALLEY_LEVEL - VALLEY, 0))
    np.testing.assert_allclose(depth, expected, atol=0.15)
    assert "has no shoreline" in log.warnings[0]


def test_flipped_cells_leave_the_level_almost_unchanged():
    flooded = BOWL < 56.33
    noisy = flooded ^ (np.random.default_rng(0).random(BOWL.shape) < 0.02)
    depth = estimate_depth(BOWL, noisy)
    np.testing.assert_allclose(depth[flooded & noisy], (56.33 - BOWL)[flooded & noisy], atol=0.05)


@pytest.mark.parametrize("noise", [0, 0.1])
def test_permanent_water_missing_from_the_mask_is_no_shoreline(noise):
    offsets = np.abs(COLUMNS - 50)
    ground = 100 + 0.3 * np.maximum(offsets - 30, 0) - 0.2 * (offsets < 4) + 0.002 * ROWS
    expected = np.maximum(102 + 0.002 * ROWS - ground, 0) * (offsets >= 4)
    errors = np.random.default_rng(0).normal(0, noise, ground.shape)
    depth = estimate_depth(ground + errors, expected > 0)
    assert np.abs(depth - expected)[expected > 0].mean() < 0.15


def test_walls_that_hardly_fix_the_level_give_a_warning(log):
    is_polder = (np.abs(ROWS - 70) < 30) & (np.abs(COLUMNS - 50) < 30)
    estimate_depth(np.where(is_polder, 10, 16), is_polder, job=log.job)
    assert "hardly fixes the depth" in log.warnings[0]


def test_uncertainty_grows_with_a_ragged_outline():
    means = []
    for amplitude in (0, 0.5):
        flooded = amplitude * np.sin(ROWS + COLUMNS) + BOWL < 56.33
        estimate_depth(BOWL, flooded, output_uncertainty="u.tif")
        means.append(np.nanmean(read_raster("u.tif")))
    assert means[1] > 1.5 * means[0]


def test_convex_polygon_without_study_area_uses_its_whole_outline(log):
    ground = 50 + np.maximum(np.abs(ROWS - 69.5), np.abs(COLUMNS - 49.5)) / 10
    write_raster("dem.tif", ground.astype(np.float32))
    floods = write_vector("lake.gpkg", [make_box(50, 30, 90, 70)])
    api.estimate_flood_depth("dem.tif", floods, "depth.tif", job=log.job)
    window = np.s_[50:90, 30:70]
    np.testing.assert_allclose(read_raster("depth.tif")[window], 52 - ground[window], atol=0.01)
    assert "give a STUDY_AREA" in log


def test_probability_map_is_cut_at_half_unless_values_are_given(sample):
    probability = read_raster(sample.probability)
    for flood_values, limit in ((None, 0.5), (">=0.8", 0.8)):
        floods = api.FloodInputs(sample.probability, flood_values=flood_values)
        api.estimate_flood_depth(sample.dem, floods, "depth.tif")
        np.testing.assert_array_equal(read_raster("depth.tif") == 0, probability < limit)


def test_south_up_dem_in_feet_gives_the_same_depths_in_metres():
    expected = estimate_depth(VALLEY, VALLEY < VALLEY_LEVEL)
    transform = (WEST, CELL_SIZE, 0, NORTH - 150 * CELL_SIZE, 0, CELL_SIZE)
    feet = (VALLEY[::-1] / 0.3048).astype(np.float32)
    write_raster("feet.tif", feet, transform=transform, unit="ft")
    api.estimate_flood_depth("feet.tif", "floods.tif", "again.tif", job=api.Job(threads=1))
    np.testing.assert_allclose(read_raster("again.tif")[::-1], expected, atol=1e-3)
    with gdal.Open("again.tif") as dataset:
        assert dataset.GetRasterBand(1).GetUnitType() == "m"


def test_crs_in_feet_without_stated_unit_asks_for_z_unit():
    options = {"crs": "EPSG:2271", "transform": (2e6, 100, 0, 4e5, 0, -100)}
    write_raster("dem.tif", BOWL.astype(np.float32), **options)
    write_raster("floods.tif", (BOWL < 56.33).astype(np.uint8), **options)
    with pytest.raises(api.InputError, match="Z_UNIT"):
        api.estimate_flood_depth("dem.tif", "floods.tif", "depth.tif")
    api.estimate_flood_depth("dem.tif", "floods.tif", "depth.tif", z_unit="Metres")
    assert read_raster("depth.tif").max() == pytest.approx(6.33, abs=0.01)


def test_points_or_floods_without_shoreline_raise_input_error():
    with pytest.raises(api.InputError, match="has no shoreline"):
        estimate_depth(BOWL, np.select([BOWL < 52, BOWL < 55], [1, 255], 0))
    points = write_vector("points.gpkg", [make_point(70, 48), make_point(60, 40)])
    with pytest.raises(api.InputError, match="Give flooded areas"):
        api.estimate_flood_depth("dem.tif", points, "depth.tif")
