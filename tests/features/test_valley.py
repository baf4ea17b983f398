"""The Extended bands, against analytic cases and slow obvious versions."""

import numpy as np
import pytest

from builders import make_random_dem, make_valley_dem, read_bands, to_tiled, write_raster
from flood_susceptibility import api
from flood_susceptibility.core import Job, tiling
from flood_susceptibility.core.tiled_array import TiledArray
from flood_susceptibility.features.focal_statistics import FocalFilter
from flood_susceptibility.features.valley import compute_elevation_rank, make_disc_offsets
from flood_susceptibility.hydrology.distance import CellSizes
from flood_susceptibility.hydrology.pyramid import interpolate_inverse_distance


def make_dem_with_void():
    elevation = np.round(make_random_dem((30, 40)))
    elevation[5:9, :7] = np.nan
    return elevation


def test_elevation_rank_with_ties_and_void_matches_direct_count():
    elevation, offsets = make_dem_with_void(), make_disc_offsets(12, 50)
    padded, actual = (
        np.pad(elevation, 50, constant_values=np.nan),
        compute_elevation_rank(to_tiled(elevation), offsets, np.s_[3:20, 0:40]),
    )
    for row, column in np.ndindex(actual.shape):
        others = (
            padded[tuple((offsets + np.array([row + 53, column + 50])).T)]
            - elevation[row + 3, column]
        )
        expected = (np.sum(others < 0) + 0.5) / (np.sum(np.abs(others) > 0) + 1)
        assert actual[row, column] == pytest.approx(expected)


@pytest.mark.parametrize("size", [3, 7, 31])
def test_focal_mean_with_void_matches_generic_filter(size, monkeypatch):
    monkeypatch.setattr(tiling, "TILE_SIDE", 16)
    elevation = make_dem_with_void()
    tiled = to_tiled(elevation)
    focal_filter = FocalFilter(
        tiled.__getitem__, tiled, CellSizes.make_uniform(30, 1, 1), size, Job()
    )
    actual = tiled.update_tiles(focal_filter.read_mean, tiled.tiles).to_numpy()
    padded = np.pad(elevation, size // 2, constant_values=np.nan)
    windows = np.lib.stride_tricks.sliding_window_view(padded, (size, size))[~np.isnan(elevation)]
    np.testing.assert_allclose(actual[~np.isnan(elevation)], np.nanmean(windows, axis=(1, 2)), 1e-5)


def test_inverse_distance_between_two_points_is_exact_near_each_and_monotonic():
    cells, values = np.array([8 * 64 + 8, 8 * 64 + 55]), np.array([10.0, 20.0])
    zeros = TiledArray((16, 64), 0.0, Job())
    terms = zeros.replace_cells(cells, values), zeros.replace_cells(cells, 1)
    surface = interpolate_inverse_distance(*terms, 5, Job()).to_numpy()
    assert surface.take(cells) == pytest.approx(values, abs=0.01)
    assert surface[8, 31:33].mean() == pytest.approx(15, abs=0.1)
    assert np.diff(surface[8, 8:56]).min() >= 0


def test_extended_bands_in_valley_in_feet_give_height_above_channel_in_metres():
    elevation = make_valley_dem(300, 81, channel_drop=0.01, side_drop=1)
    api.terrain_features(write_raster("dem.tif", elevation, unit="ft"), "s.tif")
    bands, height = read_bands("s.tif"), np.abs(np.arange(81) - 40) * 0.3048
    for name in ("rem_river", "rem_trunk", "rem_major", "rem_main_stem"):
        np.testing.assert_allclose(bands[name][150], height, atol=0.05, err_msg=name)
    assert bands["hand_smooth"][150, 60] == pytest.approx(height[60], abs=0.01)
    assert bands["slope_broad"][150, 60] == pytest.approx(bands["slope"][150, 60], rel=1e-3)
    assert bands["rank_local"][150, 40] < 0.1 < 0.9 < bands["rank_local"][150, 0]
    window = elevation[83:218].astype(float)
    expected = (elevation[150, 40] - window.mean()) / window.std()
    assert bands["dev_broad"][150, 40] == pytest.approx(expected, rel=0.01)


def test_extended_bands_with_coast_measure_height_above_sea():
    elevation = make_random_dem() / 1000 + (np.arange(120) - 29) / 5
    elevation[:, :30] = 0
    api.terrain_features(write_raster("dem.tif", elevation), "s.tif")
    height = read_bands("s.tif")["rem_main_stem"]
    np.testing.assert_allclose(height[:, 32], elevation[:, 32], atol=0.05)
