"""The drainage job, streams, and mapped rivers."""

import numpy as np
import pytest

from builders import (
    make_line,
    make_random_dem,
    make_valley_dem,
    read_bands,
    read_raster,
    read_table,
    to_xy,
    write_raster,
    write_vector,
)
from flood_susceptibility.core import InputError
from flood_susceptibility.hydrology.streams import compute_strahler_order
from flood_susceptibility.models.model_file import load_model
from flood_susceptibility.workflows.features.drainage import drainage
from flood_susceptibility.workflows.features.terrain_features import terrain_features
from flood_susceptibility.workflows.predict.predict_raster import predict_raster

CELL_KM2 = 30 * 30 / 1e6


def test_drainage_with_pit_and_void_writes_expected_outputs():
    elevation = make_valley_dem()
    elevation[10, 5], elevation[40, 0] = 120, np.nan
    dem = write_raster("dem.tif", elevation, unit="ft")
    drainage(
        dem,
        "a.tif",
        output_filled="f.tif",
        output_direction="d.tif",
        output_streams="s.gpkg",
        stream_area=200 * CELL_KM2,
    )
    expected = elevation.copy()
    expected[10, 5] = elevation[11, 6]
    np.testing.assert_array_equal(read_raster("f.tif"), expected)
    assert read_raster("d.tif")[[30, 30, 30, 59, 40], [3, 20, 35, 20, 0]].tolist() == [
        1,
        4,
        16,
        0,
        255,
    ]
    assert read_raster("a.tif")[59, 20] == pytest.approx((elevation.size - 1) * CELL_KM2)
    streams = read_table("s.gpkg")
    assert streams["geometry"][0].GetPoints() == [to_xy(row + 0.5, 20.5) for row in range(4, 60)]
    assert (streams["strahler"].tolist(), streams["length_m"].tolist()) == ([1], [55 * 30])


@pytest.mark.parametrize("seed", range(5))
def test_strahler_order_with_random_tree_matches_recursive_definition(seed):
    generator = np.random.default_rng(seed)
    downstream_index = np.array([generator.integers(max(node, 1)) for node in range(300)])

    def compute_order(node):
        upstream_orders = [
            compute_order(other)
            for other in np.flatnonzero(downstream_index == node)
            if other != node
        ]
        return (
            max(upstream_orders) + (upstream_orders.count(max(upstream_orders)) > 1)
            if upstream_orders
            else 1
        )

    assert compute_strahler_order(downstream_index).tolist() == [
        compute_order(node) for node in range(300)
    ]


def test_stream_links_with_sea_connect_and_stay_on_land():
    elevation = np.maximum(make_random_dem() - 215, 0)
    elevation[:, :10] = 0
    drainage(
        write_raster("dem.tif", elevation),
        "a.tif",
        output_streams="s.gpkg",
        stream_area=30 * CELL_KM2,
    )
    links = [geometry.GetPoints() for geometry in read_table("s.gpkg")["geometry"]]
    starts = {link[0] for link in links}
    assert read_table("s.gpkg")["strahler"].max() >= 2
    for link in links:
        row, column = (
            int((to_xy(0, 0)[1] - link[-1][1]) / 30),
            int((link[-1][0] - to_xy(0, 0)[0]) / 30),
        )
        assert link[-1] in starts or elevation[row, column] == 0 or row in (0, 89) or column == 119
        assert min(x for x, _ in link) > to_xy(0, 9)[0]


def make_level_river_dem():
    """Return a DEM with a north-to-south river that is level except for its last cells."""
    elevation = make_valley_dem(150, 81, channel_drop=0, side_drop=0.5)
    elevation[140:] -= 0.2
    return elevation


def test_drainage_with_level_river_flows_downstream_and_logs_inflow(log):
    drainage(write_raster("dem.tif", make_level_river_dem()), "a.tif", job=log.job)
    assert read_raster("a.tif")[139, 40] >= 139 * 81 * CELL_KM2
    assert "appears to cut the catchment of rivers that enter it at x 501215, y 4999985." in log


def test_drainage_with_complete_catchment_logs_no_inflow(log):
    elevation = make_valley_dem(150, 81, channel_drop=1, side_drop=1.5)
    drainage(write_raster("dem.tif", elevation), "a.tif", job=log.job)
    assert "cut" not in log


@pytest.mark.parametrize("step", [1, -1])
def test_drainage_with_rivers_in_either_direction_follows_them_through_dam(step, log):
    elevation = make_valley_dem(150, 81, channel_drop=0.01, side_drop=0.05)
    elevation[70:73] += 5
    elevation[100:130, 40:70] = np.nan
    dem, rivers = (
        write_raster("dem.tif", elevation),
        write_vector("r.gpkg", [make_line(*[(-20, 55), (170, 55)][::step])]),
    )
    drainage(
        dem, "a.tif", output_direction="d.tif", output_filled="f.tif", rivers=rivers, job=log.job
    )
    assert set(read_raster("d.tif")[:-1, 55]) == {4, 255}
    assert "cuts the catchment of mapped rivers that enter it at x 501665, y 4999985." in log
    assert not (read_raster("f.tif") < elevation).any()
    terrain_features(dem, "s.tif", rivers=rivers)
    bands = read_bands("s.tif")
    for name in ("hand", "hand_trunk", "stream_distance", "trunk_distance"):
        assert np.nanmax(bands[name][:, 55]) == 0
    assert bands["hand_trunk"][5, 65] == pytest.approx(0.5, abs=1e-4)
    assert np.nanmax(bands["hand_trunk"]) < 8


def test_drainage_with_rivers_outside_dem_raises_input_error():
    with pytest.raises(InputError, match='"r" does not overlap'):
        drainage(
            write_raster("dem.tif", make_valley_dem()),
            "a.tif",
            rivers=write_vector("r.gpkg", [make_line((900, 0), (999, 0))]),
        )


def test_terrain_features_with_bands_or_extra_bands_write_requested_bands():
    dem = write_raster("dem.tif", make_random_dem())
    terrain_features(dem, "s.tif", bands=["twi", "hand"])
    assert list(read_bands("s.tif")) == ["hand", "twi"]
    terrain_features(dem, "s.tif", feature_set="Classic six", extra_bands=["aspect_sin"])
    assert len(read_bands("s.tif")) == 7


def test_terrain_features_with_model_use_its_ground_scales(sample):
    elevation = make_valley_dem(400, 41) + 100
    terrain_features(write_raster("dem.tif", elevation), "s.tif", model=sample.model)
    assert sorted(read_bands("s.tif")) == load_model(sample.model).encoding.names
    first_stream_row = np.flatnonzero(read_bands("s.tif")["stream_distance"][:, 20] == 0)[0]
    assert first_stream_row == int(6.896 / (41 * CELL_KM2))
    predict_raster(sample.model, "s.tif", "p.tif")
    assert np.isfinite(read_raster("p.tif")).all()
