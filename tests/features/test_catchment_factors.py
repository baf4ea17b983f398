"""Catchment delineation and catchment factors."""

import numpy as np
import pytest
from osgeo import gdal, ogr

from builders import (
    make_box,
    make_line,
    make_random_dem,
    make_valley_dem,
    read_table,
    write_raster,
    write_vector,
)
from flood_susceptibility import api
from flood_susceptibility.workflows.features.catchment_factors import catchment_factors

ONES = np.ones((10, 10), "u1")


def test_catchment_factors_with_analytic_basin_match_formulas():
    """Water runs 20 cells down a side, falling 3 m each, then 59 along the floor, at 0.3 m."""
    elevation = make_valley_dem()
    rain, ndvi = np.full_like(elevation, 120), np.indices(elevation.shape, "f4")[0] / 59
    catchment_factors(
        write_raster("dem.tif", elevation),
        "c.gpkg",
        catchment_area=5,
        rainfall=write_raster("rain.tif", rain),
        ndvi=write_raster("ndvi.tif", ndvi),
        rivers=write_vector("r.gpkg", [make_line((0, 20), (59, 20))]),
    )
    columns = read_table("c.gpkg")
    length, area = 79 * 30, 60 * 41 * 900
    gradient = (60 + 59 * 0.3) / length
    minutes = 0.0195 * length**0.77 * gradient**-0.385
    side_gradient, offset = np.hypot(0.1, 0.01), np.abs(np.arange(41) - 20)
    twi_sides = 2 * 60 * np.log(np.arange(1, 21) * 30 / side_gradient).sum()
    twi_floor = np.log(41 * np.arange(1, 61) * 30 / 0.01).sum()
    for name, value in {
        "area_km2": area / 1e6,
        "elevation": 100 - 0.3 * 29.5 + 3 * offset.mean(),
        "slope": np.degrees(40 * np.arctan(side_gradient) + np.arctan(0.01)) / 41,
        "twi": (twi_sides + twi_floor) / elevation.size,
        "shape_factor": area / length**2,
        "concentration_gradient": gradient,
        "time_of_concentration": minutes,
        "rainfall": 120,
        "peak_discharge": 0.5 * (120 / 24) * (24 * 60 / minutes) ** (2 / 3) / 3.6,
        "ndvi": 0.5,
        "river_distance": 30 * offset.mean(),
    }.items():
        assert columns[name].tolist() == pytest.approx([value], rel=1e-4), name


def test_catchment_factors_without_optional_inputs_tile_land_and_omit_fields(log):
    elevation = make_random_dem((150, 200))
    elevation[:20, :30] = np.nan
    catchment_factors(write_raster("dem.tif", elevation), "c.gpkg", catchment_area=0.2, job=log.job)
    columns, land_area = read_table("c.gpkg"), (150 * 200 - 600) * 900
    assert all(geometry.IsValid() for geometry in columns["geometry"])
    union = ogr.Geometry(ogr.wkbGeometryCollection)
    for geometry in columns["geometry"]:
        union.AddGeometry(geometry)
    assert union.Area() == union.UnaryUnion().Area() == land_area
    assert columns["area_km2"].mean() == pytest.approx(0.2, rel=0.15)
    assert not {"rainfall", "peak_discharge", "ndvi"} & set(columns)
    assert "Left out for lack of input: rainfall, peak_discharge, ndvi" in log


def test_catchment_factors_with_overlapping_tiny_or_outside_polygons_keep_every_row(log):
    elevation = make_valley_dem()
    geometries = [
        make_box(0, 0, 60, 41),
        make_box(0, 0, 30, 41),
        make_box(5.1, 5.1, 5.2, 5.2),
        make_box(90, 0, 99, 9),
        None,
    ]
    gdal.VectorTranslate(
        "own.gpkg", write_vector("utm.gpkg", geometries, name=list("abcde")), dstSRS="EPSG:4326"
    ).Close()
    catchment_factors(
        write_raster("dem.tif", elevation), "c.gpkg", catchments="own.gpkg", job=log.job
    )
    columns = read_table("c.gpkg")
    assert columns["name"].tolist() == list("abcde")
    assert columns["elevation"].tolist() == pytest.approx(
        [elevation.mean(), elevation[:30].mean(), elevation[5, 5], None, None]
    )
    assert columns["flow_length"][:2].tolist() == [79 * 30, 49 * 30]
    assert "2 polygons" in log


def test_catchment_factors_with_multiband_rainfall_log_band_used(log):
    rain = write_raster("rain.tif", [ONES, 2 * ONES], names=["January", "February"])
    api.catchment_factors(
        write_raster("d.tif", make_random_dem((10, 10))), "o.gpkg", rainfall=rain, job=log.job
    )
    assert 'The first, "January", is taken' in log
