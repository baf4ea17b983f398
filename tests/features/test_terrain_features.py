"""Features against analytic surfaces and brute force."""

import numpy as np
import pytest

from builders import derive_bands, make_random_dem, make_valley_dem, route_array
from flood_susceptibility.features.catalog import FEATURES, make_terrain_bands
from flood_susceptibility.models.band import Band

WIDTH, HEIGHT = 10, 20
CELL_KM2 = WIDTH * HEIGHT / 1e6


def derive_band(elevation, measure, **scales):
    elevation, band = elevation.astype("f4"), Band("", measure=measure, **scales)
    return derive_bands(elevation, route_array(elevation, WIDTH, HEIGHT), [band])[0]


def make_coordinates(shape=(21, 31)):
    row, column = np.indices(shape)
    return (column - shape[1] // 2) * WIDTH, (shape[0] // 2 - row) * HEIGHT


def test_slope_and_aspect_on_plane_are_constant_up_to_edges_and_voids():
    east, north = make_coordinates()
    plane = 100 + 0.3 * east - 0.4 * north
    plane[5:8, 5:9] = np.nan
    valid = ~np.isnan(plane)
    expected = {
        "slope": np.degrees(np.arctan(0.5)),
        "aspect_sine": -0.6,
        "aspect_cosine": 0.8,
        "curvature": 0,
    }
    for measure, value in expected.items():
        np.testing.assert_allclose(derive_band(plane, measure)[valid], value, atol=1e-4)


def test_curvature_and_slope_on_paraboloid_match_formulas():
    east, north = make_coordinates()
    paraboloid = 50 + 0.002 * east**2 - 0.0005 * north**2
    np.testing.assert_allclose(derive_band(paraboloid, "curvature")[1:-1, 1:-1], 0.003, atol=1e-6)
    slope = np.degrees(np.arctan(np.hypot(0.004 * east, 0.001 * north)))
    np.testing.assert_allclose(
        derive_band(paraboloid, "slope")[1:-1, 1:-1], slope[1:-1, 1:-1], atol=1e-3
    )


def test_stream_features_in_valley_match_formulas():
    elevation, streams = make_valley_dem(), {"stream_area_km2": 41 * CELL_KM2}
    row, column = np.indices(elevation.shape)
    offset = np.abs(column - 20)
    cells = np.where(offset == 0, 41 * (row + 1), 21 - offset)
    depth = 0.1 * (41 * (row + 1) * CELL_KM2) ** 0.354
    for measure, expected in {
        "hand": 3 * offset,
        "straight_height": 3 * offset,
        "flow_distance": WIDTH * offset,
        "straight_distance": WIDTH * offset,
        "gfi": np.log(depth / np.maximum(3 * offset, 0.1)),
    }.items():
        np.testing.assert_allclose(derive_band(elevation, measure, **streams), expected, atol=1e-4)
    np.testing.assert_allclose(
        derive_band(elevation, "contributing_area"), cells * CELL_KM2, rtol=1e-6
    )
    specific_area, gradient = cells * np.sqrt(WIDTH * HEIGHT), np.hypot(0.3, 0.015)
    side = offset > 0
    np.testing.assert_allclose(
        derive_band(elevation, "wetness_index")[side],
        np.log(specific_area / gradient)[side],
        rtol=1e-4,
    )
    np.testing.assert_allclose(
        derive_band(elevation, "stream_power")[side], (specific_area * gradient)[side], rtol=1e-4
    )
    density = derive_band(elevation, "drainage_density", window_m=110, **streams)
    assert density[30, 20] == pytest.approx(1000 / 110)
    assert density[30, 5] == pytest.approx(0, abs=1e-6)


def test_hand_without_stream_is_measured_to_outlet():
    east, _ = make_coordinates()
    np.testing.assert_allclose(
        derive_band(50 + 0.1 * east, "hand", stream_area_km2=99), 0.1 * (east + 150)
    )


def test_depression_depth_in_pit_equals_fill_depth():
    elevation = np.full((9, 9), 7.0)
    elevation[3:5, 4] = 4.5
    np.testing.assert_array_equal(derive_band(elevation, "depression_depth"), 7 - elevation)


def test_focal_statistics_with_void_match_brute_force():
    elevation = make_random_dem((30, 40)).astype(float) + 3000
    elevation[10:20, 5:25] = np.nan
    padded = np.pad(elevation.astype("f4").astype(float), ((2, 2), (5, 5)), constant_values=np.nan)
    valid = ~np.isnan(elevation)
    windows = np.lib.stride_tricks.sliding_window_view(padded, (5, 11))[valid]
    for measure, expected in {
        "above_mean": elevation[valid] - np.nanmean(windows, axis=(1, 2)),
        "roughness": np.nanstd(windows, axis=(1, 2)),
        "above_lowest": elevation[valid] - np.nanmin(windows, axis=(1, 2)),
    }.items():
        np.testing.assert_allclose(
            derive_band(elevation, measure, window_m=105)[valid], expected, atol=1e-3
        )


@pytest.mark.parametrize(
    "elevation",
    [
        np.full((30, 30), 7.0),
        np.zeros((30, 30)),
        np.array([[3.0]]),
        np.arange(40.0)[None],
        np.round(make_random_dem() / 20),
        np.where(make_random_dem() < 215, 0, make_random_dem() - 220),
        np.where(make_random_dem() < 215, np.nan, make_random_dem() - 220),
        np.where(np.random.default_rng(0).random((90, 120)) < 0.4, np.nan, make_random_dem()),
    ],
    ids=[
        "flat",
        "all sea",
        "one cell",
        "one row",
        "terraces",
        "sea at 0",
        "sea as nodata",
        "voids",
    ],
)
def test_features_with_degenerate_dem_are_finite_on_exactly_valid_cells(elevation):
    for band in make_terrain_bands(FEATURES, 3):
        values = derive_band(
            elevation, band.measure, stream_area_km2=band.stream_area_km2, window_m=band.window_m
        )
        np.testing.assert_array_equal(np.isfinite(values), ~np.isnan(elevation), band.name)


def test_band_names_truncated_for_shapefile_stay_unique():
    assert len({name[:10] for name in FEATURES}) == len(FEATURES)
