"""Annual probabilities from return-period maps, against a river whose level is known."""

import numpy as np
import pytest
from osgeo import gdal

from builders import (
    CELL_SIZE,
    NORTH,
    WEST,
    make_box,
    read_bands,
    read_raster,
    write_raster,
    write_vector,
)
from flood_susceptibility import api

ROWS, COLUMNS = np.indices((120, 100))
BED = 100 - 0.02 * ROWS
GROUND = BED + np.abs(COLUMNS - 50 - 8 * np.sin(ROWS / 15)) / 5
PERIODS = (10, 100, 500)
# The water stands 1 + ln(period) metres above the bed.
DEPTHS = np.float32([np.maximum(BED + 1 + np.log(period) - GROUND, 0) for period in PERIODS])
EXPECTED = np.where(DEPTHS[-1] > 0, np.minimum(np.exp(BED + 1 - GROUND), 0.1), 0)


def map_probability(maps, periods=PERIODS, raster_options=None, **options):
    write_raster("dem.tif", GROUND.astype(np.float32))
    paths = [
        write_raster(f"map_{index}.tif", np.float32(values), **raster_options or {})
        for index, values in enumerate(maps)
    ]
    api.map_annual_probability("dem.tif", paths, periods, "p.tif", output_depths="d.tif", **options)
    return read_raster("p.tif")


@pytest.mark.parametrize(
    ("maps", "options", "tolerance"),
    [
        (DEPTHS, {}, 2e-3),
        (DEPTHS[::-1], {"periods": PERIODS[::-1]}, 2e-3),
        (DEPTHS / 0.3048, {"raster_options": {"unit": "ft"}}, 2e-3),
        (DEPTHS * 100, {"map_unit": "Centimetres"}, 2e-3),
        (np.where(DEPTHS > 0, DEPTHS, np.nan), {"nodata_means": "Dry"}, 2e-3),
        (np.where(DEPTHS > 0, DEPTHS + GROUND, 0), {"map_type": "Water level"}, 2e-3),
        ([BED + 1 + np.log(years) for years in PERIODS], {"map_type": "Water level"}, 2e-3),
        (DEPTHS > 0, {"map_type": "Extent"}, 0.02),
    ],
)
def test_each_kind_of_map_gives_the_analytic_probability(maps, options, tolerance):
    np.testing.assert_allclose(map_probability(maps, **options), EXPECTED, rtol=tolerance)
    bands = read_bands("d.tif")
    assert list(bands) == ["depth_10", "depth_100", "depth_500"]
    np.testing.assert_allclose(list(bands.values()), DEPTHS, atol=tolerance)


def test_maps_on_finer_grid_give_the_same_probability():
    transform = (WEST, CELL_SIZE / 3, 0, NORTH, 0, -CELL_SIZE / 3)
    maps = DEPTHS.repeat(3, 1).repeat(3, 2)
    probability = map_probability(maps, raster_options={"transform": transform})
    np.testing.assert_allclose(probability, EXPECTED, rtol=2e-3)


def test_unstudied_ground_is_nodata():
    area = write_vector("area.gpkg", [make_box(0, 0, 60, 100)])
    published = np.where(DEPTHS > 0, DEPTHS, np.nan)
    expected = np.where(ROWS < 60, EXPECTED, np.nan)
    np.testing.assert_allclose(map_probability(published, study_area=area), expected, rtol=2e-3)
    np.testing.assert_array_equal(np.isnan(read_raster("d.tif")).all(axis=0), ROWS >= 60)
    partial = [DEPTHS[0], np.where(ROWS < 60, DEPTHS[1], np.nan), DEPTHS[2]]
    is_undecided = (ROWS >= 60) & (DEPTHS[2] > 0)
    np.testing.assert_array_equal(np.isnan(map_probability(partial)), is_undecided)
    within_hull = map_probability(published)
    assert np.isnan(within_hull[:, 0]).all() and not np.isnan(within_hull[EXPECTED > 0]).any()


def test_ground_beyond_a_raster_is_not_implied_to_be_dry():
    published = np.where(DEPTHS > 0, DEPTHS, np.nan)
    area = write_vector("area.gpkg", [make_box(0, 0, 120, 100)])
    probability = map_probability([published[0, :60], *published[1:]], study_area=area)
    np.testing.assert_array_equal(np.isnan(probability), (ROWS >= 60) & (DEPTHS[1] > 0))


def test_polders_below_the_datum_and_an_empty_frequent_map_are_valid():
    write_raster("dem.tif", np.float32(np.where(COLUMNS < 50, -4, -1) + ROWS / 1000))
    depths = [np.float32(np.where(COLUMNS % 50 > 5, depth, np.nan)) for depth in (np.nan, 1, 1.5)]
    paths = [write_raster(f"{index}.tif", values) for index, values in enumerate(depths)]
    options = {"zero_means": "Land", "nodata_means": "Dry", "output_depths": "d.tif"}
    api.map_annual_probability("dem.tif", paths, PERIODS, "p.tif", **options)
    np.testing.assert_array_equal(read_raster("d.tif"), np.nan_to_num(depths))


def test_convex_polygons_with_fema_fields_need_all_flooded_and_get_depths():
    write_raster("dem.tif", np.float32(100 + np.abs(COLUMNS - 49.5) / 10))
    inner, outer = make_box(0, 40, 120, 60), make_box(0, 30, 120, 70)
    frequent = write_vector("a.gpkg", [inner], SFHA_TF=["T"])
    rare = write_vector("b.gpkg", [outer, inner], SFHA_TF=["F", "T"])
    arguments = "dem.tif", [frequent, rare], (100, 500), "p.tif"
    with pytest.raises(api.InputError, match="ALL_FLOODED"):
        api.map_annual_probability(*arguments, map_type="Extent")
    api.map_annual_probability(
        *arguments, map_type="Extent", all_flooded=True, output_depths="d.tif"
    )
    np.testing.assert_allclose(read_raster("d.tif")[:, 60, 50], [0.95, 1.95], atol=0.01)


def test_depths_never_fall_with_the_period(log):
    maps = DEPTHS.copy()
    maps[1, :5] = 0
    probability = map_probability(maps, job=log.job)
    np.testing.assert_array_equal(read_raster("d.tif")[1, :5], DEPTHS[0, :5])
    assert (probability[DEPTHS[0] > 0] == np.float32(0.1)).all()
    assert "a rarer flood was the shallower" in log


def test_dry_frequent_map_gives_probability_between_the_periods():
    probability = map_probability([0 * DEPTHS[0], DEPTHS[1]], (10, 100))
    assert ((probability > 0.01) & (probability < 0.1))[DEPTHS[1] > 0].all()


@pytest.mark.parametrize(
    ("maps", "options", "message"),
    [
        (DEPTHS, {"periods": (100, 10, 500)}, "in the order of FLOOD_MAPS"),
        (DEPTHS[::-1] > 0, {"map_type": "Extent"}, "in the order of FLOOD_MAPS"),
        (DEPTHS, {"periods": (10, 100)}, "has 3 layers, but RETURN_PERIODS has 2"),
        (DEPTHS[:1], {"periods": (10,)}, "2 to 30 layers"),
        (DEPTHS, {"periods": (0.1, 0.01, 0.002)}, "numbers of years"),
        (DEPTHS, {"periods": (10, 10, 500)}, "distinct"),
        (DEPTHS > 0, {}, "like masks"),
        (DEPTHS[[0, 1, 1]], {}, "shows the same flood"),
        (np.sum(DEPTHS > 0, axis=0) * (DEPTHS > 0), {"map_type": "Extent"}, "has the classes"),
        (np.where(DEPTHS > 0, DEPTHS + GROUND, 0), {}, "MAP_TYPE"),
        (DEPTHS, {"map_type": "Water level"}, "below the ground"),
        (DEPTHS * 100, {}, "MAP_UNIT"),
        (np.where((DEPTHS > 0) | (ROWS + COLUMNS == 0), DEPTHS, np.nan), {}, "NODATA_MEANS"),
    ],
)
def test_inconsistent_maps_raise_input_error(maps, options, message):
    with pytest.raises(api.InputError, match=message):
        map_probability(maps, **options)


def test_extend_keeps_studied_ground_and_models_nested_floods_beyond_it(sample):
    paths = [sample.depth_10, sample.depth_500]
    expected = np.array([read_raster(path) for path in paths])
    is_studied = ~np.isnan(expected[0]) & (np.indices(expected.shape[1:])[0] < 200)
    with gdal.Translate("area.tif", sample.dem) as dataset:
        dataset.WriteArray(is_studied.astype(np.int16))
    options = {"study_area": "area.tif", "extend": True, "output_depths": "d.tif"}
    api.map_annual_probability(sample.dem, paths, (10, 500), "p.tif", **options)
    (*depths, modelled), bands = read_raster("d.tif"), read_bands("p.tif")
    np.testing.assert_array_equal([modelled, bands["modelled"]], [~is_studied] * 2)
    np.testing.assert_array_equal(depths[0][is_studied], expected[0][is_studied])
    np.testing.assert_array_equal(bands["annual_probability"] > 0, depths[1] > 0)
    assert (depths[1] >= depths[0]).all()
    is_tested = ~is_studied & ~np.isnan(expected[1])
    actual, flooded = depths[1][is_tested] > 0, expected[1][is_tested] > 0
    assert np.sum(actual & flooded) / np.sum(actual | flooded) > 0.55


def test_published_grids_in_feet_equal_prepared_grids(shared_data):
    area, options = shared_data / "muncy", {"z_unit": "US survey feet"}
    published = [area / f"depth_{name}_projected_clipped.tif" for name in ("10pct", "01pct")]
    prepared = [area / f"depth_{period}.tif" for period in (10, 100)]
    with pytest.raises(api.InputError, match="MAP_UNIT"):
        api.map_annual_probability(area / "dem.tif", prepared, (10, 100), "p.tif", **options)
    for name, maps, unit in (("a", published, "Feet"), ("b", prepared, "Metres")):
        options |= {"map_unit": unit, "nodata_means": "Dry", "output_depths": f"{name}_d.tif"}
        api.map_annual_probability(area / "dem.tif", maps, (10, 100), f"{name}.tif", **options)
    np.testing.assert_allclose(read_raster("a.tif"), read_raster("b.tif"), atol=1e-5)
    np.testing.assert_allclose(read_raster("a_d.tif"), read_raster("b_d.tif"), atol=1e-4)
