"""A DEM in several files gives the same result as in one."""

import os

import numpy as np
import pytest
from osgeo import gdal

from builders import (
    CELL_SIZE,
    UTM,
    make_random_dem,
    make_spatial_reference,
    read_raster,
    to_xy,
    write_raster,
)
from flood_susceptibility import api

ELEVATION = np.round(make_random_dem((60, 80))) + 200


def write_dem_tile(name, elevation, top, left, **options):
    west, north = to_xy(top, left)
    return write_raster(
        name, elevation, transform=(west, CELL_SIZE, 0, north, 0, -CELL_SIZE), **options
    )


def test_dem_tiles_of_different_types_with_overlap_and_gap_match_one_file():
    elevation = np.round(make_random_dem((80, 100)))
    first = write_dem_tile("a.tif", elevation[39:, :51], 39, 0)
    with_nodata = elevation[:41].astype("i2")
    with_nodata[40] = -5
    others = [write_dem_tile("b.tif", with_nodata, 0, 0, nodata=-5)]
    others.append(write_dem_tile("c.tif", elevation[40:60, 50:].astype("f8"), 40, 50))
    elevation[60:, 51:] = np.nan
    api.drainage(write_raster("dem.tif", elevation), "expected.tif")
    api.drainage(first, "actual.tif", dem_tiles=[*others, first])
    np.testing.assert_array_equal(read_raster("actual.tif"), read_raster("expected.tif"))


@pytest.mark.parametrize(
    ("options", "message"), [({"crs": "EPSG:32633"}, "another CRS"), ({"unit": "ft"}, 'in "ft"')]
)
def test_dem_tile_that_cannot_be_joined_raises_and_leaves_nothing(options, message):
    tiles = [write_dem_tile("b.tif", make_random_dem(), 90, 0, **options)]
    with pytest.raises(api.InputError, match=f'"b" .*{message}'):
        api.drainage(
            write_raster("a.tif", make_random_dem(), unit="m"), "area.tif", dem_tiles=tiles
        )
    assert sorted(os.listdir()) == ["a.tif", "b.tif"]


def assert_joins_to_elevation(dem, *tiles):
    for name, source, dem_tiles in (
        ("e", write_raster("dem.tif", ELEVATION), ()),
        ("a", dem, tiles),
    ):
        api.terrain_features(
            source, f"{name}_stack.tif", feature_set="Classic six", dem_tiles=dem_tiles
        )
    np.testing.assert_array_equal(read_raster("a_stack.tif"), read_raster("e_stack.tif"))


@pytest.mark.parametrize("collar", [-9999, np.nan, 0, "range", "alpha"])
def test_collar_of_first_file_does_not_hide_second(collar):
    values = ELEVATION[:, :50].copy()
    values[:, 40:] = 77 if isinstance(collar, str) else collar
    dem = write_raster("a.tif", np.stack([values, values != 77]) if collar == "alpha" else values)
    if collar == "alpha":
        with gdal.Open(dem, gdal.GA_Update) as dataset:
            dataset.GetRasterBand(2).SetColorInterpretation(gdal.GCI_AlphaBand)
    elif collar == "range":
        dem = api.Layer(dem, "a", nodata_ranges={1: [(77, 77)]})
    assert_joins_to_elevation(dem, write_dem_tile("b.tif", ELEVATION[:, 35:], 0, 35))


@pytest.mark.parametrize(
    ("first", "second"),
    [({"unit": "m"}, {"unit": "metre"}), ({}, {"unit": "m"}), ({}, {"crs": f"{UTM}+5773"})],
)
def test_spellings_of_one_unit_are_joined(first, second):
    dem = write_raster("a.tif", ELEVATION[:30], **first)
    assert_joins_to_elevation(dem, write_dem_tile("b.tif", ELEVATION[30:], 30, 0, **second))


def test_dem_listed_among_tiles_keeps_its_crs_override_and_south_up_tile_is_joined():
    path, (west, south) = write_raster("a.tif", ELEVATION[:30], crs="EPSG:3857"), to_xy(60, 0)
    tile = write_raster(
        "b.tif", ELEVATION[:29:-1], transform=(west, CELL_SIZE, 0, south, 0, CELL_SIZE)
    )
    dem = api.Layer(path, "a", make_spatial_reference(UTM).ExportToWkt())
    assert_joins_to_elevation(dem, "a.tif", tile)


def test_coarser_tile_is_interpolated_to_finest_cells():
    plane, (west, north) = 500 - np.arange(60, dtype="f4") + np.zeros((20, 1), "f4"), to_xy(0, 30)
    transform = west, 3 * CELL_SIZE, 0, north, 0, -2 * CELL_SIZE
    coarse = write_raster("b.tif", plane[::2, 31::3], transform=transform)
    api.terrain_features(
        coarse, "s.tif", bands=["elevation"], dem_tiles=[write_raster("a.tif", plane[:, :30])]
    )
    np.testing.assert_allclose(read_raster("s.tif")[:, 31:59], plane[:, 31:59], atol=1e-3)


def test_distant_tile_is_warned_about(log):
    tiles = [write_dem_tile("b.tif", ELEVATION, 1000, 1500)]
    api.drainage(write_raster("a.tif", ELEVATION), "area.tif", dem_tiles=tiles, job=log.job)
    assert "check DEM_TILES for a file of another area" in log
    area = read_raster("area.tif")
    np.testing.assert_array_equal(np.isnan(area).sum(), area.size - 2 * ELEVATION.size)
