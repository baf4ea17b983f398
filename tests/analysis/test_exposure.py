"""Exposure, against QGIS's own sampling, overlay and zonal tools."""

import numpy as np
import pytest
from osgeo import gdal, ogr
from scipy import ndimage

from builders import (
    NORTH,
    WEST,
    make_box,
    make_line,
    make_point,
    make_random_dem,
    read_table,
    to_xy,
    write_raster,
    write_vector,
)
from flood_susceptibility import api
from flood_susceptibility.core import InputError
from flood_susceptibility.workflows.deliver.exposure import exposure

ONES = np.ones((10, 10), "u1")
GENERATOR = np.random.default_rng(0)
ZONES = ndimage.zoom(GENERATOR.integers(1, 6, (12, 16)), 5, order=0).astype("u1")
ZONES[20:30, 20:33] = 255


@pytest.fixture
def zones():
    return write_raster("z.tif", ZONES, nodata=255)


def reproject_to_degrees(path):
    """Reproject to EPSG:4326, segmentized so that the edges coincide in both CRSs."""
    with gdal.config_option("OGR2OGR_USE_ARROW_API", "NO"):  # which fails on a missing geometry
        gdal.VectorTranslate("degrees.gpkg", path, dstSRS="EPSG:4326", segmentizeMaxDist=10).Close()
    return "degrees.gpkg"


def compute_exposure(*arguments, **options):
    exposure(*arguments, "t.gpkg", **options)
    return read_table("t.gpkg")


def polygonize_zones(processing, zones):
    parameters = {"INPUT_RASTER": zones, "RASTER_BAND": 1, "FIELD_NAME": "zone", "OUTPUT": "c.gpkg"}
    cells = processing.run("native:pixelstopolygons", parameters)["OUTPUT"]
    cells += '|subset="zone" BETWEEN 1 AND 5'
    return processing.run("native:dissolve", {"INPUT": cells, "FIELD": "zone", "OUTPUT": "d.gpkg"})[
        "OUTPUT"
    ]


def test_exposure_with_points_in_other_crs_matches_raster_sampling(processing, zones):
    geometries, asset_values = (
        [make_point(*cell) for cell in GENERATOR.uniform(-10, 90, (2000, 2))],
        GENERATOR.random(2000),
    )
    assets = reproject_to_degrees(
        write_vector("a.gpkg", [*geometries[:-1], None], worth=asset_values)
    )
    rows = compute_exposure(zones, assets, value_field="worth", output_assets="tagged.gpkg")
    processing.run(
        "native:rastersampling", {"INPUT": assets, "RASTERCOPY": zones, "OUTPUT": "q.gpkg"}
    )
    reference = read_table("q.gpkg")["SAMPLE_1"]
    reference[reference == 0] = None  # what QGIS reads within a cell beyond the edge
    np.testing.assert_array_equal(read_table("tagged.gpkg")["zone"], reference)
    assert rows["zone"].tolist() == [1, 2, 3, 4, 5, None] and rows["name"][-1] == "Outside the map"
    assert rows["count"].tolist() == [np.sum(reference == zone) for zone in rows["zone"]]
    np.testing.assert_allclose(
        rows["value"], [asset_values[reference == zone].sum() for zone in rows["zone"]]
    )


@pytest.mark.parametrize("measure", ["length_m", "area_m2"])
def test_exposure_with_lines_or_polygons_matches_exact_overlay(processing, zones, measure):
    geometries = [
        ogr.CreateGeometryFromWkt(make_line(*GENERATOR.uniform(-20, 95, (4, 2)))) for _ in range(12)
    ]
    get_size = ogr.Geometry.Length
    if measure == "area_m2":
        geometries, get_size = (
            [geometry.Buffer(GENERATOR.uniform(3, 90), 3) for geometry in geometries],
            ogr.Geometry.GetArea,
        )
    assets = reproject_to_degrees(
        write_vector(
            "a.gpkg", [geometry.ExportToWkt() for geometry in geometries], worth=[7.0] * 12
        )
    )
    districts = write_vector(
        "n.gpkg", [make_box(-50, -50, 200, 37.3), make_box(10.5, 20, 200, 200)], name=["W", "<E>"]
    )
    rows = compute_exposure(zones, assets, value_field="worth", districts=districts)
    reference, (west, east) = (
        read_table(polygonize_zones(processing, zones)),
        read_table(districts)["geometry"],
    )
    for name, district in (("W", west), ("<E>", east.Difference(west))):
        for zone, zone_polygon in zip(reference["zone"], reference["geometry"], strict=True):
            expected = sum(
                get_size(geometry.Intersection(zone_polygon).Intersection(district))
                for geometry in geometries
            )
            actual = rows[measure][(rows["zone"] == zone) & (rows["district"] == name)]
            assert actual == pytest.approx([expected], rel=1e-6)
    assert rows[measure].sum() == pytest.approx(sum(map(get_size, geometries)))
    assert (rows["count"].sum(), rows["value"].sum()) == (12, 84)
    assert rows["spread_value"].sum() == pytest.approx(84)
    assert rows["district"][-1] == "Outside the districts"


def test_exposure_with_subcell_and_invalid_polygons_measures_area(zones):
    bow_tie = "POLYGON (({} {}, {} {}, {} {}, {} {}, {} {}))".format(
        *to_xy(1, 1), *to_xy(2, 2), *to_xy(1, 2), *to_xy(2, 1), *to_xy(1, 1)
    )
    rows = compute_exposure(
        zones, write_vector("a.gpkg", [make_box(0.1, 0.1, 0.3, 0.6), bow_tie, "POLYGON EMPTY"])
    )
    zone_index = ZONES[0, 0] - 1
    assert (rows["count"][zone_index], rows["count"][-1]) == (2, 1)
    assert rows["area_m2"][zone_index] == pytest.approx(90 + 450) == rows["area_m2"].sum()


def test_exposure_with_map_in_degrees_measures_ground_metres():
    zones = write_raster(
        "z.tif", np.full((100, 100), 3, "u1"), "EPSG:4326", (8.5, 0.01, 0, 45.1, 0, -0.01)
    )
    rows = compute_exposure(zones, write_vector("a.gpkg", [make_box(0, 0, 500, 100)]))
    assert rows["area_m2"].sum() == pytest.approx(15_000 * 3000, rel=2e-3)
    assert rows["area_m2"][-1] / rows["area_m2"].sum() == pytest.approx(0.396, abs=0.01)


def test_exposure_with_population_raster_in_other_crs_matches_zonal_statistics(processing, zones):
    population = GENERATOR.random((260, 380)).astype("f4")
    population[:5] = -9999
    counts = write_raster(
        "people.tif", population, "EPSG:4326", (8.997, 1e-4, 0, 45.157, 0, -1e-4), -9999
    )
    rows = compute_exposure(zones, counts)
    parameters = {
        "INPUT": polygonize_zones(processing, zones),
        "INPUT_RASTER": counts,
        "STATISTICS": [1],
    }
    processing.run("native:zonalstatisticsfb", {**parameters, "OUTPUT": "q.gpkg"})
    reference = read_table("q.gpkg")
    np.testing.assert_allclose(
        rows["count"][:5], reference["_sum"][np.argsort(reference["zone"])], rtol=1e-3
    )
    assert rows["count"].sum() == pytest.approx(population[5:].sum(dtype=float))


def test_exposure_with_coarse_counts_apportions_by_area(zones):
    counts = write_raster(
        "people.tif", np.full((4, 4), 900.0), transform=(WEST, 900, 0, NORTH, 0, -900)
    )
    rows = compute_exposure(
        zones, counts, districts=write_vector("n.gpkg", [make_box(0, 0, 15, 200)])
    )
    for district_zones, actual in (
        (ZONES[:15], rows["count"][:5]),
        (ZONES[15:], rows["count"][6:11]),
    ):
        np.testing.assert_allclose(actual, np.bincount(district_zones.ravel())[1:6])
    assert rows["count"].sum() == pytest.approx(16 * 900)


def test_exposure_with_probability_raster_raises_input_error():
    with pytest.raises(InputError, match=r'"p" has values such as 0.25.*Classify zones'):
        compute_exposure(
            write_raster("p.tif", np.full((5, 5), 0.25)), write_vector("a.gpkg", [make_point(1, 1)])
        )


def test_exposure_with_mixed_geometries_apportions_all_values_and_keeps_input_fields(zones):
    degenerate_polygon = "POLYGON (({} {}, {} {}, {} {}, {} {}))".format(
        *to_xy(1, 1), *to_xy(1, 2), *to_xy(1, 1.5), *to_xy(1, 1)
    )
    assets = write_vector(
        "a.gpkg",
        [make_point(1, 1), make_box(0, 0, 1, 1), degenerate_polygon],
        v=[1000, 10, 1],
        zone=[*"abc"],
    )
    rows = compute_exposure(zones, assets, value_field="v", output_assets="o.gpkg")
    assert rows["spread_value"][ZONES[0, 0] - 1] == pytest.approx(1011)
    assert read_table("o.gpkg")["own_zone"].tolist() == [*"abc"]


def test_exposure_with_negative_counts_in_coarser_cells_masks_and_apportions(log):
    zones = write_raster("z.tif", np.tile(np.arange(1, 6, dtype="u1").repeat(4), (20, 1)))
    population = np.ones((15, 14))
    population[-1] = -200
    counts = write_raster(
        "people.tif", population, transform=(WEST, 600 / 14, 0, NORTH, 0, -600 / 14)
    )
    np.testing.assert_allclose(
        compute_exposure(zones, counts, job=log.job)["count"], [39.2] * 5 + [0], rtol=0.1
    )
    assert "holds -200, undeclared" in log


def compute_single_zone_exposure(assets, **options):
    api.exposure(write_raster("z.tif", ONES), assets, "t.gpkg", **options)
    return read_table("t.gpkg")


def test_exposure_with_degenerate_geometries_counts_them_and_keeps_measures():
    degenerate_polygon = "POLYGON (({} {}, {} {}, {} {}, {} {}))".format(
        *to_xy(1, 1), *to_xy(1, 2), *to_xy(1, 3), *to_xy(1, 1)
    )
    degenerate_line = "LINESTRING ({} {})".format(*to_xy(2, 2))
    mixed = f"GEOMETRYCOLLECTION ({make_box(6, 6, 7, 7)}, {make_point(1, 1)})"
    rows = compute_single_zone_exposure(
        write_vector("a.gpkg", [degenerate_polygon, degenerate_line, make_box(2, 2, 4, 5), mixed])
    )
    assert rows["count"][0] == 4 and rows["area_m2"].sum() == pytest.approx(7 * 900)


def test_districts_and_exclusions_outside_grid_log_warning(log):
    disjoint_layer = write_vector("far.gpkg", [make_box(0, 0, 9, 9)], "EPSG:32633")
    compute_single_zone_exposure(
        write_vector("a.gpkg", [make_point(1, 1)]), districts=disjoint_layer, job=log.job
    )
    floods = api.FloodInputs(write_raster("f.tif", np.eye(10, dtype="u1")), exclude=disjoint_layer)
    api.evaluate_map(write_raster("p.tif", make_random_dem((10, 10))), floods, job=log.job)
    assert sum('"far" does not overlap' in line for line in log.lines) == 2


def test_exposure_with_long_district_codes_keeps_them_distinct():
    codes = [12345678901234567, 12345678901234568]
    districts = write_vector("d.gpkg", [make_box(0, 0, 5, 9), make_box(5, 0, 9, 9)], code=codes)
    rows = compute_single_zone_exposure(
        write_vector("a.gpkg", [make_point(1, 1)]), districts=districts, district_field="code"
    )
    assert set(rows["district"]) >= set(map(str, codes))


def test_exposure_without_assets_gives_area_and_percent_by_district():
    zones = write_raster("z.tif", np.uint8([[1, 1, 5, 255], [1, 2, 5, 5]]), nodata=255)
    boxes = [make_box(0, 0, 2, 2), make_box(0, 2, 2, 4)]
    exposure(zones, None, "t.gpkg", districts=write_vector("d.gpkg", boxes, name=["W", "E"]))
    table = read_table("t.gpkg")
    assert table["area_km2"] / 0.0009 == pytest.approx([3, 1, 0, 0, 0, 0, 0, 0, 0, 0, 3, 1])
    assert table["area_percent"].tolist() == pytest.approx(
        [75, 25, 0, 0, 0, None, 0, 0, 0, 0, 100, None]
    )
