"""Rivers that enter the DEM from outside."""

import numpy as np
import pytest

from builders import (
    make_point,
    make_valley_dem,
    read_bands,
    read_raster,
    read_table,
    to_xy,
    write_raster,
    write_vector,
)
from flood_susceptibility import api

CELL_KM2 = 30 * 30 / 1e6


def make_dammed_river_dem():
    """Return a gentle river, whose upper reach a low dam would send back out to the north."""
    elevation = make_valley_dem(150, 81, channel_drop=0.002, side_drop=0.5)
    elevation[60:62] += 0.3
    return elevation


@pytest.mark.parametrize("turn_count", range(4))
def test_terrain_features_with_entering_river_routes_it_as_trunk(turn_count):
    elevation = np.rot90(make_dammed_river_dem(), turn_count)
    api.terrain_features(write_raster("dem.tif", elevation), "s.tif")
    bands = {name: np.rot90(band, -turn_count) for name, band in read_bands("s.tif").items()}
    assert bands["contributing_area"][1:, 40].min() > 20_000 * CELL_KM2
    assert bands["hand_river"][:, 40].max() < 0.01


def test_drainage_with_automatic_inflows_reports_measured_area_and_true_fill():
    dem = write_raster("dem.tif", make_dammed_river_dem())
    api.drainage(dem, "cut.tif", output_filled="f0.tif", output_inflows="cut.gpkg")
    api.drainage(dem, "a.tif", output_filled="f1.tif", inflows="automatic", output_inflows="i.gpkg")
    assert read_raster("cut.tif")[-1, 40] < 91 * 81 * CELL_KM2
    assert read_raster("a.tif")[-1, 40] == pytest.approx(150 * 81 * CELL_KM2, rel=1e-4)
    np.testing.assert_array_equal(read_raster("f0.tif"), read_raster("f1.tif"))
    inflows = read_table("i.gpkg")
    assert [point.GetPoint_2D() for point in inflows["geometry"]] == [to_xy(0.5, 40.5)]
    assert [*inflows["estimated"], *inflows["routed"], *read_table("cut.gpkg")["routed"]] == [
        1,
        1,
        0,
    ]


@pytest.mark.parametrize("mode", ["Automatic", "None"])
def test_drainage_with_inflow_point_adds_its_area_once(mode):
    points = write_vector("p.gpkg", [make_point(-2, 41)], km2=np.array([250.0]))
    dem = write_raster("dem.tif", make_dammed_river_dem())
    api.drainage(dem, "a.tif", inflows=mode, inflow_points=points, inflow_area_field="km2")
    assert read_raster("a.tif")[-1, 40] == pytest.approx(250 + 150 * 81 * CELL_KM2, rel=1e-4)


def test_drainage_with_headwater_valley_finds_no_inflow():
    dem = write_raster("dem.tif", make_valley_dem(150, 81, channel_drop=1, side_drop=1.5))
    api.drainage(dem, "a.tif", inflows="Automatic", output_inflows="i.gpkg")
    assert read_table("i.gpkg")["geometry"] == []


@pytest.mark.parametrize(
    ("cell", "area", "message"),
    [((75, 40), 5.0, "from the DEM's edge"), ((0, 40), -5.0, 'area of -5 in "km2"')],
)
def test_drainage_with_invalid_inflow_point_raises_input_error(cell, area, message):
    points = write_vector("p.gpkg", [make_point(*cell)], km2=np.array([area]))
    dem = write_raster("dem.tif", make_dammed_river_dem())
    with pytest.raises(api.InputError, match=message):
        api.drainage(dem, "a.tif", inflow_points=points, inflow_area_field="km2")


def test_predict_raster_with_other_inflow_setting_names_the_remedy(sample):
    api.terrain_features(sample.dem, "plain.tif", inflows="None")
    with pytest.raises(api.InputError, match=r"with INFLOWS.*terrainfeatures MODEL="):
        api.predict_raster(sample.model, "plain.tif", "p.tif")
    api.terrain_features(sample.dem, "s.tif", model=sample.model)
    api.predict_raster(sample.model, "s.tif", "p.tif")
    np.testing.assert_array_equal(read_raster("p.tif"), read_raster(sample.probability))
    with pytest.raises(api.InputError, match="trained with inflows"):
        api.terrain_features(sample.dem, "s.tif", model=sample.model, inflows="None")


def test_terrain_features_with_model_without_inflows_routes_none(sample):
    api.terrain_features(sample.dem, "old.tif", feature_set="Multi-scale")
    api.train(api.TrainingInputs(sample.samples, "old.tif"), "m.floodmodel", folds=0)
    with pytest.raises(api.InputError, match="terrainfeatures MODEL="):
        api.predict_raster("m.floodmodel", sample.stack, "p.tif")
    api.terrain_features(sample.dem, "s.tif", model="m.floodmodel")
    np.testing.assert_equal(read_bands("s.tif"), read_bands("old.tif"))


def test_drainage_with_inflow_point_at_outlet_warns(log):
    dem = write_raster("dem.tif", make_valley_dem(150, 81, channel_drop=1, side_drop=1.5) + 100)
    points = write_vector("p.gpkg", [make_point(149, 40)])
    api.drainage(dem, "a.tif", inflow_points=points, job=log.job)
    assert any("leaves the DEM again" in warning for warning in log.warnings)


def test_terrain_features_with_model_of_inflow_points_needs_them_again():
    elevation, points = make_dammed_river_dem(), write_vector("p.gpkg", [make_point(0, 40)])
    dem, floods = write_raster("dem.tif", elevation), (elevation < 103).astype("u1")
    options = {"inflow_points": points, "output_model": "m.floodmodel", "count": 100, "folds": 0}
    api.map_susceptibility(dem, write_raster("f.tif", floods), "p.tif", **options)
    with pytest.raises(api.InputError, match="trained with INFLOW_POINTS"):
        api.terrain_features(dem, "s.tif", model="m.floodmodel")
    api.terrain_features(dem, "s.tif", model="m.floodmodel", inflow_points=points)
    api.predict_raster("m.floodmodel", "s.tif", "again.tif")
    np.testing.assert_array_equal(read_raster("again.tif"), read_raster("p.tif"))
