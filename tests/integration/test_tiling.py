"""Whole tools give the same result with tiny tiles in files as with one tile in memory."""

import os
import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from osgeo import gdal

from builders import (
    make_line,
    make_point,
    make_random_dem,
    read_bands,
    read_raster,
    read_table,
    write_raster,
    write_vector,
)
from flood_susceptibility import api
from flood_susceptibility.core import Job, tiling
from flood_susceptibility.features.catalog import FEATURES
from flood_susceptibility.io.raster import geotiff

NO_MEMORY = 0.001


def make_terrain(seed):
    """Return terraces with a lake, a long flat, voids, a collar and a river from the north."""
    generator = np.random.default_rng(seed)
    shape = generator.integers(70, 110, 2)
    rows, columns = np.indices(shape)
    elevation = np.round(make_random_dem(shape, seed) / generator.choice([1, 4, 10])) + 20
    top, left = generator.integers(10, 35, 2)
    elevation[np.hypot(rows - top - 15, columns - left - 15) < 18] = np.quantile(elevation, 0.2)
    elevation[55:58, 4:-4] = np.median(elevation)
    elevation[:, 60:62] = elevation.min() - 0.05 * rows[:, :2]
    elevation[40:52, left : left + 17] = elevation[rows + columns < top + 10] = np.nan
    elevation[generator.random(shape) < 0.002] = np.nan
    if seed % 3 == 0:
        elevation[-8:] = 0
    return elevation.astype("f4")


@pytest.fixture
def run_with_both_tilings(monkeypatch):
    def run_twice(run_tool, side):
        run_tool(Path("whole"), job=Job(1))
        monkeypatch.setattr(tiling, "TILE_SIDE", side)
        run_tool(Path("tiled"), memory_limit=NO_MEMORY)
        assert sorted(os.listdir("tiled")) == sorted(os.listdir("whole"))

    return run_twice


def assert_same_bands(name, tolerance=0.0):
    expected, actual = read_bands(f"whole/{name}"), read_bands(f"tiled/{name}")
    for band, values in expected.items():
        np.testing.assert_allclose(actual[band], values, tolerance, tolerance, err_msg=band)


@pytest.mark.parametrize("seed", range(8))
def test_drainage_and_features_with_tiny_tiles_match_one_tile(seed, run_with_both_tilings):
    dem = write_raster("dem.tif", make_terrain(seed))
    inputs = {"inflow_points": write_vector("in.gpkg", [make_point(0, 60)], km2=[30.0])}
    inputs |= {"inflow_area_field": "km2", "inflows": "Automatic"}
    if seed % 2:
        inputs["rivers"] = write_vector("rivers.gpkg", [make_line((0, 45), (35, 30), (60, 10))])

    def run_tool(directory, **options):
        outputs = {f"output_{name}": directory / f"{name}.tif" for name in ("filled", "direction")}
        outputs["output_streams"] = directory / "streams.gpkg"
        api.drainage(dem, directory / "area.tif", stream_area=0.05, **outputs, **inputs, **options)
        api.terrain_features(dem, directory / "s.tif", bands=[*FEATURES], **inputs, **options)

    run_with_both_tilings(run_tool, 17 + 3 * seed)
    for name, tolerance in {"filled": 0, "direction": 0, "area": 1e-6, "s": 1e-4}.items():
        assert_same_bands(f"{name}.tif", tolerance)
    expected, actual = read_table("whole/streams.gpkg"), read_table("tiled/streams.gpkg")
    assert list(actual["strahler"]) == list(expected["strahler"])


@pytest.mark.parametrize("seed", range(4))
def test_depths_and_annual_probability_with_tiny_tiles_match_one_tile(seed, run_with_both_tilings):
    dem = write_raster("dem.tif", elevation := make_terrain(seed))
    maps = [
        write_raster(
            f"{fraction}.tif", (elevation < np.nanquantile(elevation, fraction)).astype("u1")
        )
        for fraction in (0.3, 0.6)
    ]

    def run_tool(directory, **options):
        api.estimate_flood_depth(
            dem, maps[0], directory / "d.tif", output_uncertainty=directory / "u.tif", **options
        )
        api.map_annual_probability(
            dem, maps, [10, 100], directory / "p.tif", map_type="Extent", **options
        )

    run_with_both_tilings(run_tool, 13 + 5 * seed)
    for name in ("d.tif", "u.tif", "p.tif"):
        assert_same_bands(name, 1e-6)


@pytest.mark.parametrize(
    ("layer", "coverage"),
    [("floods", "All rivers"), ("floods", "Main rivers only"), ("events", "All rivers")],
)
def test_map_susceptibility_with_tiny_tiles_matches_one_tile(
    layer, coverage, sample, run_with_both_tilings
):
    floods = api.FloodInputs(getattr(sample, layer), coverage=coverage)
    settings = {"method": "Logistic regression", "feature_set": "Classic six", "count": 600}

    def run_tool(directory, **options):
        outputs = {f"output_{name}": directory / f"{name}.tif" for name in ("labels", "zones")}
        api.map_susceptibility(
            sample.dem, floods, directory / "p.tif", **outputs, **settings, **options
        )

    run_with_both_tilings(run_tool, 50)
    assert_same_bands("labels.tif")
    assert_same_bands("p.tif", 1e-4)
    assert np.mean(read_raster("whole/zones.tif") != read_raster("tiled/zones.tif")) < 1e-4


def test_cancel_removes_tiles_and_keeps_earlier_output(monkeypatch):
    monkeypatch.setattr(tiling, "TILE_SIDE", 32)
    Path("area.tif").write_text("earlier")
    job = Job(is_cancelled=lambda: len([*Path("work").glob("*/*")]) > 20)
    with pytest.raises(api.CancelledError):
        api.drainage(
            write_raster("dem.tif", make_random_dem()),
            "area.tif",
            memory_limit=NO_MEMORY,
            work_directory="work",
            job=job,
        )
    assert (os.listdir("work"), Path("area.tif").read_text()) == ([], "earlier")


def test_disk_check_counts_tiles_beyond_memory_but_no_empty_ones(monkeypatch):
    monkeypatch.setattr(tiling, "TILE_SIDE", 32)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=500_000))
    dem = write_raster("dem.tif", elevation := make_random_dem((256, 256)))
    api.drainage(dem, "area.tif")
    with pytest.raises(api.InputError, match=r"free disk space.*WORK_DIRECTORY"):
        api.drainage(dem, "area.tif", memory_limit=NO_MEMORY)
    elevation[30:] = np.nan
    api.drainage(write_raster("corridor.tif", elevation), "area.tif", memory_limit=NO_MEMORY)
    assert np.isnan(read_raster("area.tif")[30:]).all()


def test_large_output_is_tiled_bigtiff_with_overviews(monkeypatch):
    monkeypatch.setattr(geotiff, "_LARGE_CELL_COUNT", 1000)
    api.drainage(write_raster("dem.tif", make_random_dem((300, 600))), "area.tif")
    assert Path("area.tif").read_bytes()[:3] == b"II+"
    with gdal.Open("area.tif") as dataset:
        band = dataset.GetRasterBand(1)
        assert (band.GetBlockSize(), band.GetOverviewCount()) == ([256, 256], 2)


def test_progress_of_tiled_job_rises_in_small_steps(sample, monkeypatch):
    monkeypatch.setattr(tiling, "TILE_SIDE", 64)
    fractions = [0]
    api.terrain_features(sample.dem, "s.tif", job=Job(on_progress=fractions.append))
    assert fractions[-1] == pytest.approx(1)
    assert -1e-9 <= np.diff(fractions).min() <= np.diff(fractions).max() < 0.1
