"""GeoPackage outputs are valid, complete and indexed, whatever the state of the input."""

import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal, ogr
from osgeo_utils.samples import validate_gpkg

from builders import make_box, make_point, read_table, to_xy, write_vector
from flood_susceptibility.core import SILENT
from flood_susceptibility.io.gdal_errors import enable_gdal_exceptions
from flood_susceptibility.io.sources import Layer
from flood_susceptibility.io.vector.reader import Vector
from flood_susceptibility.io.vector.writer import VectorOutput, copy_features

CELLS = np.random.default_rng(0).uniform(0, 50, (3000, 2))


def execute_sql(path, script):
    with closing(sqlite3.connect(path)) as database, database:
        return [database.execute(statement).fetchall() for statement in script.split(";")][-1]


@pytest.fixture
def source():
    """Write a GeoPackage with gaps in its feature ids and a row without geometry."""
    geometries = [make_point(*cell - 0.5) for cell in CELLS]
    path = write_vector(
        "a.gpkg", [*geometries[:5], None, *geometries[6:]], number=range(len(CELLS))
    )
    with ogr.Open(path, update=True) as dataset:
        dataset.ExecuteSQL("DELETE FROM a WHERE number % 7 = 3")
    return path


@enable_gdal_exceptions()
def copy_to_geopackage(source, name="o", keep=None):
    layer = Vector(source)
    added_column = np.arange(layer.row_count)[slice(None) if keep is None else keep] / 2
    copy_features(VectorOutput(Path("o.gpkg"), name), layer, {"added": added_column}, SILENT, keep)
    return read_table("o.gpkg")


def assert_valid_geopackage(rows):
    assert validate_gpkg.check("o.gpkg", abort_at_first_error=False) == []
    assert execute_sql("o.gpkg", "SELECT rtreecheck('rtree_o_geom')") == [("ok",)]
    assert execute_sql("o.gpkg", "SELECT feature_count FROM gpkg_ogr_contents") == [
        (len(rows["number"]),)
    ]
    numbers = rows["number"][rows["number"] != 5]
    east, north = np.transpose([to_xy(*cell) for cell in CELLS[numbers]])
    extent = execute_sql("o.gpkg", "SELECT min_x, max_x, min_y, max_y FROM gpkg_contents")[0]
    assert extent == pytest.approx((east.min(), east.max(), north.min(), north.max()), abs=1)
    with ogr.Open("o.gpkg", update=True) as dataset:
        layer = dataset.GetLayer()
        new_feature = ogr.Feature(layer.GetLayerDefn())
        new_feature.SetGeometry(ogr.CreateGeometryFromWkt(make_point(15, 15)))
        new_feature["number"] = -1
        layer.CreateFeature(new_feature)
        layer.SetSpatialFilter(ogr.CreateGeometryFromWkt(make_box(10, 10, 20, 30)))
        inside = ((CELLS[numbers] > 10) & (CELLS[numbers] < [20, 30])).all(axis=1)
        assert sorted(feature["number"] for feature in layer) == [-1, *numbers[inside]]


@pytest.mark.parametrize("journal", ["delete", "wal"])
def test_copy_features_any_journal_mode_leaves_input_unchanged(source, journal):
    execute_sql(source, f"PRAGMA journal_mode = {journal}")
    before = Path(source).read_bytes()
    rows = copy_to_geopackage(source)
    assert Path(source).read_bytes() == before
    np.testing.assert_array_equal(rows["number"], read_table(source)["number"])
    assert_valid_geopackage(rows)


def test_copy_features_with_row_subset_rebuilds_spatial_index(source):
    keep = np.arange(Vector(source).row_count) % 2 == 0
    rows = copy_to_geopackage(source, keep=keep)
    np.testing.assert_array_equal(rows["number"], read_table(source)["number"][keep])
    assert_valid_geopackage(rows)


@pytest.mark.parametrize(
    "corrupting_sql",
    [
        "DELETE FROM rtree_a_geom WHERE id = 1000",
        "UPDATE rtree_a_geom SET minx = minx + 500, maxx = maxx + 500",
        "UPDATE rtree_a_geom SET minx = minx + 5000, maxx = maxx + 5000 WHERE id % 97 != 1",
        "UPDATE rtree_a_geom_node SET data = x'00'",
    ],
)
def test_copy_features_stale_input_index_keeps_every_feature(source, corrupting_sql):
    execute_sql(source, corrupting_sql)
    assert_valid_geopackage(copy_to_geopackage(source))


def test_copy_features_from_zip_or_shapefile_gives_same_rows(source):
    with zipfile.ZipFile("a.gpkg.zip", "w") as archive:
        archive.write(source)
    gdal.VectorTranslate("a.shp", source).Close()
    for other in ("a.gpkg.zip", "/vsizip/a.gpkg.zip/a.gpkg", "a.shp"):
        Path("o.gpkg").unlink(missing_ok=True)
        rows = copy_to_geopackage(other)
        np.testing.assert_array_equal(rows["number"], read_table(source)["number"])
        assert_valid_geopackage(rows)


def test_copy_features_with_assigned_crs_writes_its_srs_id(source):
    assert_valid_geopackage(copy_to_geopackage(Layer(source, "a", crs="EPSG:25832")))
    assert execute_sql("o.gpkg", "SELECT srs_id FROM gpkg_geometry_columns") == [(25832,)]


@pytest.mark.parametrize("name", ['it\'s "a" {0}', "a -- b; ", "Čaj\nx", "order by"])
def test_copy_features_special_names_and_every_field_type_preserves_values(name):
    with gdal.GetDriverByName("GPKG").Create(f"{name}.gpkg", 0, 0, 0, gdal.GDT_Unknown) as dataset:
        layer = dataset.CreateLayer(
            name, ogr.osr.SpatialReference(ogr.osr.SRS_WKT_WGS84_LAT_LONG), 1
        )
        values = {
            ogr.OFTString: "=1 -- 'x'",
            ogr.OFTInteger64: 2**60 + 1,
            ogr.OFTReal: 0.1,
            ogr.OFTDate: "2020-02-29",
            ogr.OFTDateTime: "2020-02-29T10:11:12.500+01:00",
            ogr.OFTBinary: b"\x00\xff",
        }
        for kind in values:
            layer.CreateField(ogr.FieldDefn(f"{name}{kind}", kind))
        for is_filled in (True, False):
            feature = ogr.Feature(layer.GetLayerDefn())
            for index, value in enumerate(values.values() if is_filled else ()):
                feature[index] = value
            feature.SetGeometry(ogr.CreateGeometryFromWkt("POINT (1 2)"))
            layer.CreateFeature(feature)

    def read_features(path):
        with ogr.Open(path) as dataset:
            return [
                [*map(row.GetFieldAsString, range(len(values))), row.GetGeometryRef().ExportToWkt()]
                for row in dataset.GetLayerByName(name)
            ]

    copy_to_geopackage(f"{name}.gpkg", name)
    rows = read_features("o.gpkg")
    assert rows == read_features(f"{name}.gpkg")
    assert "=1 -- 'x'" in rows[0] and "00FF" in rows[0]


def test_copy_features_with_nested_curves_registers_extension():
    arcs = "MULTISURFACE (CURVEPOLYGON (CIRCULARSTRING (0 0, 2 0, 0 0)))"
    copy_to_geopackage(write_vector("a.gpkg", [arcs], number=[1]))
    assert ("gpkg_geom_CURVEPOLYGON",) in execute_sql(
        "o.gpkg", "SELECT extension_name FROM gpkg_extensions"
    )


def test_read_geometries_with_padded_blobs_returns_geometries():
    source = write_vector("a.gpkg", [make_box(0, 0, 1, 1), make_box(2, 2, 3, 4)])
    with ogr.Open(source, update=True) as dataset:
        dataset.ExecuteSQL("UPDATE a SET geom = CAST(geom || zeroblob(8) AS BLOB)")
    assert [geometry.GetArea() for geometry in Vector(source).read_geometries()] == [900, 1800]
