"""Batched geometry operations equal GDAL's results for single geometries."""

import numpy as np
import pytest
from osgeo import gdal, ogr, osr

from builders import (
    TRANSFORM,
    UTM,
    make_box,
    make_line,
    make_point,
    make_spatial_reference,
    read_table,
    to_xy,
    write_raster,
    write_vector,
)
from flood_susceptibility.core import SILENT
from flood_susceptibility.io.crs import transform_points
from flood_susceptibility.io.geometry import geometry_batches, ragged_array
from flood_susceptibility.io.geometry.overlay import iter_points_within
from flood_susceptibility.io.grid import Grid
from flood_susceptibility.io.vector.reader import Vector
from flood_susceptibility.workflows.deliver.exposure import exposure


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(geometry_batches, "_BATCH_BYTES", 3000)
    monkeypatch.setattr(ragged_array, "_VERTEX_CHUNK_SIZE", 500)


def make_random_polygons(count, seed, extent=3):
    """Return valid polygons: concave, with holes, multipart, and of either winding order."""
    generator, geometries = np.random.default_rng(seed), []
    for origin in generator.uniform(0, 60, (count, 2)):
        path = ogr.CreateGeometryFromWkt(make_line(*origin + generator.uniform(0, extent, (5, 2))))
        geometry = path.Buffer(generator.uniform(0.5, 3) * extent, 2)
        if generator.random() < 0.3:
            geometry = geometry.Union(
                ogr.CreateGeometryFromWkt(make_box(*origin - 1, *origin - 0.5))
            )
        if generator.random() < 0.5 and geometry.GetGeometryName() == "POLYGON":
            rings = (", ".join(f"{x} {y}" for x, y in ring.GetPoints()[::-1]) for ring in geometry)
            geometry = ogr.CreateGeometryFromWkt(f"POLYGON (({'), ('.join(rings)}))")
        geometries.append(ogr.CreateGeometryFromWkt(geometry.ExportToWkt()))
    return geometries


def test_polygon_point_with_centroid_outside_falls_back_to_point_on_surface():
    geometries = make_random_polygons(300, 0)
    is_inside = [geometry.Intersects(geometry.Centroid()) for geometry in geometries]
    expected = [
        (geometry.Centroid() if inside else geometry.PointOnSurface()).GetPoint_2D()
        for geometry, inside in zip(geometries, is_inside, strict=True)
    ]
    layer = Vector(write_vector("a.gpkg", [geometry.ExportToWkt() for geometry in geometries]))
    np.testing.assert_allclose(layer.points, expected, rtol=0, atol=1e-5)
    assert (
        ~np.isnan(layer.read_ragged_array(None).compute_inner_centroids()[:, 0])
    ).tolist() == is_inside
    assert 50 < sum(is_inside) < 250


@pytest.mark.parametrize(
    ("irregular_wkt", "area"),
    [
        (None, None),
        ("POLYGON EMPTY", None),
        ("POLYGON ((-80 0, -79 0, -79 1, -80 0))", None),  # where the projection fails
        ("POLYGON ((9 45, 9.001 45.001, 9.001 45, 9 45.001, 9 45))", 4375),
        (
            "MULTIPOLYGON (((9 45, 9.001 45, 9.001 45.001, 9 45)), "
            "((9 45, 9.001 45, 9 45.001, 9 45)))",
            0.75 * 8750,
        ),
        ("POLYGON Z ((9 45 1, 9.001 45 2, 9.001 45.001 3, 9 45 1))", 4375),
        ("TRIANGLE ((9 45, 9.001 45, 9.001 45.001, 9 45))", 4375),
        (
            "TIN Z (((9 45 0, 9.001 45 0, 9.001 45.001 0, 9 45 0)), "
            "((9 45 0, 9.001 45 0, 9 45 8, 9 45 0)), ((9 45 8, 9.001 45 8, 9 45.001 8, 9 45 8)))",
            0.75 * 8750,
        ),
        ("CURVEPOLYGON (CIRCULARSTRING (9 45, 9.001 45, 9 45))", np.pi / 4 * 8750),
        (
            "GEOMETRYCOLLECTION (POINT (9 44), POLYGON ((9 45, 9.001 45, 9.001 45.001, 9 45)), "
            "POLYGON ((9 45, 9.001 45, 9 45.001, 9 45)))",
            0.75 * 8750,
        ),
        ("POINT (9 45)", 0),
    ],
)
def test_geometry_batch_with_one_irregular_geometry_keeps_others_unchanged(irregular_wkt, area):
    geometries = make_random_polygons(40, 1)
    expected = [geometry.GetArea() for geometry in geometries]
    for geometry in geometries:
        geometry.Transform(
            osr.CoordinateTransformation(
                make_spatial_reference(UTM), make_spatial_reference("EPSG:4326")
            )
        )
    wkts = [geometry.ExportToWkt() for geometry in geometries]
    layer = Vector(write_vector("a.gpkg", [*wkts[:20], irregular_wkt, *wkts[20:]], "EPSG:4326"))
    grid = Grid(TRANSFORM, (60, 80), UTM)
    transformed, ragged = layer.read_geometries(grid, repair=True), layer.read_ragged_array(grid)
    start, end, geometry_index, signs = ragged.compute_edges(ragged.vertices - TRANSFORM[::3])
    areas = np.bincount(geometry_index, signs * (end - start)[:, 0] * (end + start)[:, 1] / 2)
    assert (transformed[20] is None) == (area is None) == np.isnan(layer.read_points(grid)[20, 0])
    assert areas[20] == pytest.approx(area or 0, rel=0.005)
    np.testing.assert_allclose(np.delete(areas, 20), expected, rtol=1e-6)
    np.testing.assert_allclose(
        [s.GetArea() for s in transformed[:20] + transformed[21:]], expected, rtol=1e-6
    )


@pytest.mark.parametrize("are_lines", [False, True])
def test_exposure_with_many_small_geometries_splits_at_district_borders(are_lines):
    geometries, get_size, measure = (
        make_random_polygons(400, 2, extent=1),
        ogr.Geometry.GetArea,
        "area_m2",
    )
    if are_lines:
        geometries, get_size, measure = (
            [s.Boundary() for s in geometries],
            ogr.Geometry.Length,
            "length_m",
        )
    centre = ogr.CreateGeometryFromWkt(make_point(30, 25))
    areas = [
        centre.Buffer(600).Difference(centre.Buffer(200)),
        ogr.CreateGeometryFromWkt(make_box(10, 40, 50, 55)),
        ogr.CreateGeometryFromWkt(make_point(31, 26)).Buffer(5),
    ]
    exposure(
        write_raster("z.tif", np.ones((70, 70), "u1")),
        write_vector("a.gpkg", [geometry.ExportToWkt() for geometry in geometries]),
        "t.gpkg",
        districts=write_vector("n.gpkg", [area.ExportToWkt() for area in areas], name=[*"abc"]),
    )
    rows, areas[1] = read_table("t.gpkg"), areas[1].Difference(areas[0])
    expected = [
        sum(get_size(s.Intersection(area)) for s in geometries if s.Intersects(area))
        for area in areas
    ]
    expected.append(sum(map(get_size, geometries)) - sum(expected))
    np.testing.assert_allclose(rows[measure].reshape(4, 6).sum(axis=1), expected, rtol=1e-6)


def test_transform_points_with_invalid_coordinates_keeps_others_unchanged():
    to_degrees = osr.CoordinateTransformation(
        make_spatial_reference(UTM), make_spatial_reference("EPSG:4326")
    )
    valid_point = to_degrees.TransformPoint(*to_xy(3, 4))[:2]
    actual = transform_points(
        np.array([(0, 95), valid_point, (np.nan, 1), valid_point]), "EPSG:4326", UTM
    )
    np.testing.assert_allclose(actual, [(np.nan, np.nan), to_xy(3, 4)] * 2, rtol=0, atol=1e-6)


def test_exposure_with_multipatch_building_measures_footprint():
    floor, roof = (
        [(*to_xy(*cell), z) for cell in [(1, 1), (1, 2), (3, 2), (3, 1)]] for z in (0, 9)
    )
    walls = [[floor[i - 1], floor[i], roof[i], roof[i - 1]] for i in range(4)]
    triangles = [
        [face[i] for i in (0, n, n + 1, 0)] for face in (floor, roof, *walls) for n in (1, 2)
    ]
    rings = (", ".join("{} {} {}".format(*corner) for corner in ring) for ring in triangles)
    mesh = write_vector("a.gpkg", [f"TIN Z ((({')), (('.join(rings)})))"], worth=[5.0])
    gdal.VectorTranslate("a.shp", mesh, layerCreationOptions=["SHPT=MULTIPATCH"]).Close()
    zones = write_raster("z.tif", np.ones((5, 5), "u1"))
    exposure(zones, "a.shp", "t.gpkg", output_assets="o.gpkg")
    assert read_table("t.gpkg")["area_m2"][0] == pytest.approx(30 * 60)
    assert read_table("o.gpkg")["zone"].tolist() == [1]


@pytest.mark.parametrize("is_polygon", [False, True])
def test_exposure_with_nan_vertex_counts_geometry_as_outside(is_polygon):
    valid_polygon = ogr.CreateGeometryFromWkt(make_box(0, 0, 1, 2))
    source = write_vector(
        "a.gpkg", [(valid_polygon if is_polygon else valid_polygon.Boundary()).ExportToWkt()] * 2
    )
    with ogr.Open(source, update=True) as dataset:
        feature = dataset.GetLayer().GetFeature(2)
        geometry = feature.GetGeometryRef()
        (geometry.GetGeometryRef(0) if is_polygon else geometry).SetPoint_2D(1, np.nan, np.nan)
        dataset.GetLayer().SetFeature(feature)
    exposure(write_raster("z.tif", np.ones((5, 5), "u1")), source, "t.gpkg")
    rows = read_table("t.gpkg")
    assert rows["count"].tolist() == [1, 0, 0, 0, 0, 1]
    assert rows["area_m2" if is_polygon else "length_m"].sum() == (1800 if is_polygon else 180)


def test_iter_points_within_with_complex_polygons_matches_geos():
    ring = ogr.CreateGeometryFromWkt("LINESTRING (0 0, 9 1, 3 8, 7 -3, -2 5)").Buffer(0.7)
    geometries = [ring, ring.Union(ogr.CreateGeometryFromWkt("POINT (9 9)").Buffer(1)), None]
    points = np.random.default_rng(0).uniform(-3, 10, (2000, 2))
    for geometry, members in zip(
        geometries, iter_points_within(geometries, points, SILENT), strict=True
    ):
        inside = [
            bool(geometry) and geometry.Contains(ogr.CreateGeometryFromWkt(f"POINT ({x} {y})"))
            for x, y in points
        ]
        assert members.tolist() == np.flatnonzero(inside).tolist()
