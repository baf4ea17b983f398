"""Vector files with deleted records, big-endian geometries or long edges."""

import struct

import numpy as np
import pytest
from osgeo import gdal, ogr

from builders import (
    UTM,
    make_point,
    make_random_dem,
    make_spatial_reference,
    read_table,
    to_xy,
    write_raster,
    write_vector,
)
from flood_susceptibility import api

ONES = np.ones((10, 10), "u1")


def compute_single_zone_exposure(assets, **options):
    api.exposure(write_raster("z.tif", ONES), assets, "t.gpkg", **options)
    return read_table("t.gpkg")


@pytest.mark.parametrize("bounds", [(8, 10), (0, 18), (-180, 180)])
def test_reprojection_with_long_edges_follows_parallel(bounds):
    to_degrees = ogr.osr.CoordinateTransformation(
        make_spatial_reference(UTM), make_spatial_reference("EPSG:4326")
    )
    (west, east), south = bounds, to_degrees.TransformPoint(*to_xy(4, 5))[1]
    area = f"POLYGON (({west} {south}, {east} {south}, {east} 89, {west} 89, {west} {south}))"
    api.sample_unlabeled(
        write_raster("s.tif", make_random_dem((10, 10))),
        "u.gpkg",
        area=write_vector("a.gpkg", [area], "EPSG:4326"),
    )
    assert len(read_table("u.gpkg")["label"]) == 40


def test_read_shapefile_with_deleted_records_skips_them():
    gdal.VectorTranslate(
        "a.shp", write_vector("a.gpkg", [make_point(i, i) for i in range(4)], n=range(4))
    ).Close()
    with gdal.OpenEx("a.shp", gdal.OF_UPDATE, open_options=["AUTO_REPACK=NO"]) as dataset:
        dataset.GetLayer().DeleteFeature(1)
    assert compute_single_zone_exposure("a.shp", output_assets="o.gpkg")["count"].sum() == 3
    assert read_table("o.gpkg")["n"].tolist() == [0, 2, 3]


def test_read_geopackage_with_big_endian_points_locates_them():
    write_vector("a.gpkg", [make_point(50, 50)])
    with gdal.OpenEx("a.gpkg", gdal.OF_UPDATE) as dataset:
        blob = b"GP\0\0" + struct.pack(">iBIdd", 32632, 0, 1, *to_xy(1.5, 1.5))
        dataset.ExecuteSQL(f"UPDATE a SET geom = x'{blob.hex()}'")
    assert compute_single_zone_exposure("a.gpkg")["count"][0] == 1
