"""Vectorised flow routing against naive reference implementations."""

import heapq

import numpy as np
import pytest

from builders import derive_bands, make_random_dem, make_valley_dem, route_array, to_tiled
from flood_susceptibility.core import Job, tiling
from flood_susceptibility.features.catalog import FEATURES, make_terrain_bands
from flood_susceptibility.hydrology.boundary import build_routing_surface
from flood_susceptibility.hydrology.d8 import D8_OFFSETS
from flood_susceptibility.hydrology.sea import find_sea


def route_dem(elevation, threads=1):
    return route_array(elevation, 20, 30, Job(threads))


def make_degenerate_dem(seed):
    """Return a DEM with tied elevations, voids, and sometimes cells at or below sea level."""
    generator = np.random.default_rng(seed)
    shape = generator.integers(1, 45, 2)
    elevation = generator.integers(
        generator.integers(-2, 2), generator.integers(3, 30), shape
    ).astype("f4")
    if seed % 3 == 0:
        elevation = np.round(make_random_dem(shape, seed) / 4)
    elevation[generator.random(shape) < generator.choice([0, 0.03, 0.3])] = np.nan
    elevation.flat[0] = 3
    return elevation


def fill_by_priority_flood(ground, outlet):
    filled = np.where(outlet, ground, np.nan)
    queue = [(ground[row, column], row, column) for row, column in np.argwhere(outlet)]
    heapq.heapify(queue)
    while queue:
        level, row, column = heapq.heappop(queue)
        for row_step, column_step in D8_OFFSETS:
            cell = row + row_step, column + column_step
            is_inside = 0 <= cell[0] < len(ground) and 0 <= cell[1] < ground.shape[1]
            if is_inside and np.isnan(filled[cell]) and not np.isnan(ground[cell]):
                filled[cell] = max(level, ground[cell])
                heapq.heappush(queue, (filled[cell], *cell))
    return filled


def trace_path(direction, cell):
    path = [cell]
    while code := direction[path[-1]]:
        path.append((path[-1][0] + D8_OFFSETS[code - 1][0], path[-1][1] + D8_OFFSETS[code - 1][1]))
        assert len(path) <= direction.size, "a loop"
    return path


@pytest.fixture(params=[7, 512])
def tile_side(request, monkeypatch):
    monkeypatch.setattr(tiling, "TILE_SIDE", request.param)


@pytest.mark.parametrize("seed", range(40))
def test_fill_with_random_dem_matches_priority_flood(seed, tile_side):
    elevation = make_degenerate_dem(seed)
    surface = build_routing_surface(to_tiled(elevation), None, Job())
    expected = fill_by_priority_flood(surface.elevation.to_numpy(), surface.boundary.to_numpy())
    np.testing.assert_array_equal(route_dem(elevation).filled.to_numpy(), expected)


@pytest.mark.parametrize("seed", range(15))
def test_route_flow_with_random_dem_descends_and_accumulates_area_and_length(seed, tile_side):
    elevation = make_degenerate_dem(seed)
    drainage = route_dem(elevation)
    outlet = build_routing_surface(to_tiled(elevation), None, Job()).boundary.to_numpy()
    stop_mask = np.random.default_rng(seed).random(outlet.shape) < 0.05
    indices = to_tiled(np.arange(outlet.size, dtype="f4").reshape(outlet.shape))
    ends = drainage.trace_paths(lambda tile: [stop_mask[tile]], [indices], Job(2))
    window = tuple(slice(0, size) for size in outlet.shape)
    end, length = ends.read_values(window), ends.read_lengths(window)
    filled, direction = drainage.filled.to_numpy(), drainage.direction.to_numpy()
    cells = np.zeros(outlet.shape)
    for cell in map(tuple, np.argwhere(~np.isnan(filled))):
        path = trace_path(direction, cell)
        path_index = tuple(np.transpose(path))
        cells[path_index] += 1
        assert outlet[path[-1]]
        assert (np.diff(filled[path_index]) <= 0).all()
        steps = np.append(np.flatnonzero(stop_mask[path_index]), len(path) - 1)[0]
        assert end[cell] == np.ravel_multi_index(path[steps], outlet.shape)
        path_length = np.hypot(*(np.diff(path[: steps + 1], axis=0) * [30, 20]).T).sum()
        assert length[cell] == pytest.approx(path_length, rel=1e-5)
    np.testing.assert_allclose(drainage.area.to_numpy(), cells * 600 / 1e6, rtol=1e-6)


def test_route_flow_with_several_tiles_conserves_area():
    drainage = route_dem(np.round(make_random_dem((500, 700))), threads=2)
    outflow_area = drainage.area.to_numpy()[drainage.direction.to_numpy() == 0].sum(dtype=float)
    assert outflow_area == pytest.approx(500 * 700 * 600 / 1e6, rel=1e-6)


def test_route_flow_with_any_tile_size_and_thread_count_gives_same_result(monkeypatch):
    elevation = np.round(make_random_dem((330, 400)) / 12)
    elevation[100:120, 50:90] = elevation[:9, :30] = np.nan
    results = []
    for side, threads in ((512, 1), (50, 3), (129, 2)):
        monkeypatch.setattr(tiling, "TILE_SIDE", side)
        drainage = route_dem(elevation, threads)
        bands = derive_bands(elevation, drainage, make_terrain_bands(FEATURES, 8), Job(threads))
        results.append((drainage.filled.to_numpy(), drainage.direction.to_numpy(), bands))
    for filled, direction, bands in results[1:]:
        np.testing.assert_array_equal(filled, results[0][0])
        np.testing.assert_array_equal(direction, results[0][1])
        np.testing.assert_allclose(bands, results[0][2], rtol=1e-5, atol=1e-5)


def test_outlets_with_sea_and_voids_exclude_voids_and_inland_zeros():
    elevation = np.full((9, 12), 5, np.float32)
    elevation[:, :3], elevation[4, 5], elevation[2, 7], elevation[6:, 9] = 0, 0, np.nan, np.nan
    expected = np.ones(elevation.shape, bool)
    expected[1:-1, 3:-1] = False
    expected[5:, 8:11] = True
    expected[6:, 9] = False
    tiled = to_tiled(elevation)
    surface = build_routing_surface(tiled, find_sea(tiled, 1, Job()), Job())
    np.testing.assert_array_equal((surface.boundary | surface.sea).to_numpy(), expected)


def test_route_flow_with_void_keeps_river_connected():
    elevation = make_valley_dem()
    elevation[25:32, 15:26] = np.nan
    assert route_dem(elevation).area.to_numpy()[-1, 20] == pytest.approx(
        elevation.size * 600 / 1e6, rel=1e-5
    )


def test_route_flow_behind_dam_follows_river_bed():
    row, column = np.indices((120, 60))
    bed = 30 + 12 * np.sin(row / 12)
    elevation = (50 - 0.02 * row + 0.5 * np.abs(column - bed)).astype(np.float32)
    elevation[112:114] += 8
    river = route_dem(elevation).area.to_numpy()[10:100].argmax(axis=1)
    assert np.abs(river - bed[10:100, 0]).max() < 2


def test_route_flow_across_wide_flat_converges():
    elevation = np.full((400, 200), 10, np.float32)
    elevation[0], elevation[:, [0, -1]] = 11, 11
    row_areas = np.sort(route_dem(elevation).area.to_numpy()[350])
    assert row_areas[-20:].sum() > 0.7 * row_areas.sum()  # parallel lines would give 0.1
