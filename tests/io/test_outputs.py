"""Outputs are complete at every kind of destination, and preserve existing data."""

import os
import shutil
import sqlite3
from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal, ogr
from qgis.core import (
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProject,
    QgsRasterLayer,
    QgsVectorLayer,
)

from builders import (
    UTM,
    linux_only,
    make_box,
    make_point,
    make_random_dem,
    read_raster,
    read_table,
    resolve_path,
    write_raster,
    write_vector,
)
from flood_susceptibility import api
from flood_susceptibility.io.vector import joining
from flood_susceptibility.io.vector.writer import DRIVERS

ZONES = np.indices((5, 5))[0].astype("u1") + 1
POINTS = [make_point(row, 1) for row in range(5)]


def make_layer_uri(file, name):
    return f"ogr:dbname='{resolve_path(file)}' table=\"{name}\" (geom)"


def run_exposure(run_algorithm, assets, destination, feedback=None):
    zones = write_raster("z.tif", ZONES)
    results = run_algorithm(
        "exposure",
        feedback,
        ZONES=zones,
        ASSETS=assets,
        OUTPUT="TEMPORARY_OUTPUT",
        OUTPUT_ASSETS=destination,
    )
    return results["OUTPUT_ASSETS"]


@pytest.mark.parametrize("suffix", ["gpkg", "shp", "geojson", "fgb", "csv", "xlsx", "ods"])
@pytest.mark.parametrize("source", ["a.gpkg", "a.geojson"])
def test_vector_output_over_several_batches_preserves_rows_fields_and_nulls(
    source, suffix, monkeypatch
):
    monkeypatch.setattr(joining, "_ROW_CHUNK_SIZE", 2)
    names, years = ["Zoë", "it's", '"b"', "水", "e"], [1, None, 3, 2**40, 5]
    write_vector("a.gpkg", POINTS[::-1], **{"odd 'name": names, "year": years})
    gdal.VectorTranslate("a.geojson", "a.gpkg").Close()
    Path("it's here").mkdir()
    output = f"it's here/o'.{suffix}"
    api.exposure(write_raster("z.tif", ZONES), source, "t.csv", output_assets=output)
    columns = read_table(output)
    assert columns["odd 'name"].tolist() == names
    assert [int(year) if year else None for year in columns["year"]] == years
    assert columns["zone"].astype(int).tolist() == [5, 4, 3, 2, 1]


def test_geopackage_output_with_assigned_crs_keeps_coordinates_and_has_index():
    assets = api.Layer(write_vector("a.gpkg", POINTS, "EPSG:32618", n=range(5)), "assets", UTM)
    api.exposure(write_raster("z.tif", ZONES), assets, "t.csv", output_assets="o.gpkg")
    assert [geometry.ExportToWkt() for geometry in read_table("o.gpkg")["geometry"]] == [
        ogr.CreateGeometryFromWkt(wkt).ExportToWkt() for wkt in POINTS
    ]
    assert sqlite3.connect("o.gpkg").execute("SELECT count(*) FROM rtree_o_geom").fetchone() == (5,)


@pytest.mark.parametrize(("suffix", "text"), [("csv", "=1+1"), ("ods", "of:=1+1")])
def test_spreadsheet_output_with_formula_is_escaped(suffix, text):
    assets = write_vector("a.gpkg", POINTS[:2], name=[text, "plain"])
    api.exposure(write_raster("z.tif", ZONES), assets, "t.csv", output_assets=f"o.{suffix}")
    assert read_table(f"o.{suffix}")["name"].tolist() == ["'" + text, "plain"]


@pytest.mark.parametrize("text", [" =1+1", "  @SUM(A1)", "\n+A1", "\u00a0-A1", "\t=1"])
def test_csv_output_formula_after_whitespace_is_escaped(text):
    assets = write_vector("a.gpkg", POINTS[:3], name=[text, " -1.5", " plain"])
    api.exposure(write_raster("z.tif", ZONES), assets, "t.csv", output_assets="o.csv")
    assert read_table("o.csv")["name"].tolist() == ["'" + text, " -1.5", " plain"]


@pytest.mark.parametrize(
    ("file_name", "layer_name"),
    [
        ("(1) a.gpkg", "layer_(1) a"),
        ("#2.gpkg", "layer_#2"),
        ("SQLite_x.gpkg", "layer_SQLite_x"),
        ("GPKG_contents.gpkg", "layer_GPKG_contents"),
        ("_2 (a).gpkg", "_2 (a)"),
        ("SQLite_x.sqlite", "layer_sqlite_x"),
        ("geometry_columns.sqlite", "layer_geometry_columns"),
        ("(1) a.geojson", "(1) a"),
        (f"[1] {'a' * 40}.xlsx", f"_1_ {'a' * 27}"),
    ],
)
def test_vector_output_reserved_file_name_gets_valid_layer_name(
    run_algorithm, file_name, layer_name
):
    run_exposure(
        run_algorithm, resolve_path(write_vector("a.gpkg", POINTS)), resolve_path(file_name)
    )
    with ogr.Open(file_name) as dataset:
        assert [layer.GetName() for layer in dataset] == [layer_name]
    assert read_table(file_name)["zone"].tolist() == [1, 2, 3, 4, 5]


def test_vector_output_reserved_explicit_layer_name_is_rejected(run_algorithm):
    with pytest.raises(QgsProcessingException, match=r'OUTPUT_ASSETS.*"#2".*"layer_#2"'):
        run_exposure(
            run_algorithm,
            resolve_path(write_vector("a.gpkg", POINTS)),
            resolve_path("o.gpkg|layername=#2"),
        )


def test_outputs_zero_inodes_rejects_only_the_input(monkeypatch):
    zones, assets = write_raster("z.tif", ZONES), write_vector("a.gpkg", POINTS)
    Path("t.csv").write_text("earlier result")
    get_status = Path.stat

    def get_status_without_inode(path, **options):
        mode, _, *other_fields = get_status(path, **options)
        return os.stat_result((mode, 0, *other_fields))

    monkeypatch.setattr(Path, "stat", get_status_without_inode)
    api.exposure(zones, assets, "t.csv")
    assert read_table("t.csv")["count"].astype(int).sum() == 5
    with pytest.raises(api.InputError, match="also the input"):
        api.exposure(zones, assets, "./a.gpkg")


def test_vector_output_with_single_and_multipart_polygons_keeps_both():
    geometries = [make_box(0, 0, 1, 1), f"MULTIPOLYGON ({make_box(2, 2, 3, 3)[8:]})"]
    api.exposure(
        write_raster("z.tif", ZONES),
        write_vector("a.gpkg", geometries),
        "t.csv",
        output_assets="o.fgb",
    )
    assert [geometry.GetArea() for geometry in read_table("o.fgb")["geometry"]] == [900, 900]


def test_table_output_over_shapefile_removes_old_geometry():
    assets = write_vector("a.gpkg", POINTS)
    gdal.VectorTranslate("old.shp", assets).Close()
    api.exposure(write_raster("z.tif", ZONES), assets, "old.shp")
    assert not Path("old.shp").exists() and read_table("old.dbf")["count"].tolist() == [1] * 5 + [0]


@pytest.mark.parametrize(
    "destination", ["o.kml", "o.sqlite", "o", "keep.gpkg|layername=t", make_layer_uri]
)
def test_vector_output_to_other_format_or_geopackage_layer_preserves_data(
    run_algorithm, destination
):
    write_vector("keep.gpkg", POINTS[:1], mine=[7])
    assets = resolve_path(write_vector("a.gpkg", POINTS, fid=list("abcde")))
    destination = (
        make_layer_uri("keep.gpkg", "t") if callable(destination) else resolve_path(destination)
    )
    layer = QgsVectorLayer(run_exposure(run_algorithm, assets, destination))
    assert [int(feature["zone"]) for feature in layer.getFeatures()] == [1, 2, 3, 4, 5]
    assert [feature["fid"] for feature in layer.getFeatures()] == list("abcde")
    assert read_table("keep.gpkg")["mine"].tolist() == [7]


@pytest.mark.parametrize(
    "destination", ["o.gpkg", "o.kml", "keep.gpkg|layername=t", "TEMPORARY_OUTPUT"]
)
def test_vector_output_on_load_has_style(processing, qgis_new_project, destination):
    parameters = {
        "STACK": write_raster("s.tif", make_random_dem((9, 9))),
        "OUTPUT": destination if destination.isupper() else resolve_path(destination),
    }
    processing.runAndLoadResults("floodsusceptibility:sampleunlabeled", parameters)
    (layer,) = QgsProject.instance().mapLayers().values()
    assert layer.featureCount() == 81 and layer.renderer().classAttribute() == "label"


def test_geopackage_layer_output_on_cancel_keeps_old_layer(run_algorithm, monkeypatch):
    from flood_susceptibility.io.vector import conversion

    write_vector("keep.gpkg", POINTS[:1], mine=[7])
    feedback, store = QgsProcessingFeedback(), conversion.store_as_layer
    monkeypatch.setattr(
        conversion, "store_as_layer", lambda *arguments: (feedback.cancel(), store(*arguments))
    )
    with pytest.raises(QgsProcessingException, match="Cancelled"):
        run_exposure(
            run_algorithm,
            resolve_path(write_vector("a.gpkg", POINTS)),
            make_layer_uri("keep.gpkg", "keep"),
            feedback,
        )
    assert read_table("keep.gpkg")["mine"].tolist() == [7]


@pytest.mark.parametrize(
    ("source", "destination"),
    [
        ("a.gpkg", "./a.gpkg"),
        ("a.gpkg", "a"),
        ("a.gpkg", "a.gpkg|layername=a"),
        ("a.gpkg", make_layer_uri),
        ("a.shp", "a.SHP"),
        ("a.shp", "a.dbf"),
        ("a.sqlite", "a.sqlite"),
    ],
)
def test_output_equal_to_vector_input_is_rejected(run_algorithm, source, destination):
    gdal.VectorTranslate(
        source, write_vector("clean.gpkg", POINTS, n=range(5)), layerName="a"
    ).Close()
    destination = make_layer_uri(source, "a") if callable(destination) else destination
    with pytest.raises(QgsProcessingException, match="also the input"):
        run_exposure(run_algorithm, resolve_path(source), destination)
    assert set(read_table(source)) == {"n", "geometry"}


@pytest.mark.parametrize("role", ["FLOODS", "STUDY_AREA"])
def test_output_equal_to_flood_evidence_is_rejected(run_algorithm, role):
    stack, geometries = (
        write_raster("stack.tif", make_random_dem()),
        write_vector("f.gpkg", [make_box(1, 1, 5, 5)]),
    )
    with pytest.raises(QgsProcessingException, match="also the input"):
        run_algorithm(
            "samplelabeled", STACK=stack, OUTPUT="f.gpkg", **{"FLOODS": stack, role: geometries}
        )
    assert len(read_table(geometries)["geometry"]) == 1


def test_output_equal_to_raster_input_is_rejected(run_algorithm):
    elevation = make_random_dem((20, 20))
    dem = resolve_path(write_raster("dem.tif", elevation))
    gdal.BuildVRT("mosaic.vrt", [dem]).Close()
    for source in (dem, resolve_path("mosaic.vrt")):
        with pytest.raises(QgsProcessingException, match="also the input"):
            run_algorithm("terrainfeatures", DEM=source, OUTPUT="./dem.tif")
    np.testing.assert_array_equal(read_raster(dem), elevation)


@pytest.mark.parametrize(("source", "output"), [("DEM", "zones"), ("FLOODS", "exposure")])
def test_chain_output_equal_to_earlier_step_input_is_rejected(
    run_algorithm, sample, source, output
):
    inputs = {"DEM": sample.dem, "FLOODS": sample.events, "ASSETS": sample.assets}
    original, copy = Path(inputs[source]), resolve_path(shutil.copy(inputs[source], "."))
    outputs = dict.fromkeys(["exposure", "probability", "zones"], "TEMPORARY_OUTPUT")
    with pytest.raises(QgsProcessingException, match="also the input"):
        run_algorithm("DEM to exposure table", **inputs | outputs | {source: copy, output: copy})
    assert Path(copy).read_bytes() == original.read_bytes()


def test_style_file_of_other_layer_is_kept(run_algorithm):
    write_vector("floods.gpkg", POINTS)
    Path("floods.qml").write_text("the user's own")
    run_algorithm(
        "drainage", DEM=write_raster("dem.tif", make_random_dem((20, 20))), OUTPUT_AREA="floods.tif"
    )
    assert Path("floods.qml").read_text() == "the user's own"


def write_filled_dem(run_algorithm, offset, feedback=None):
    """Return the style of the output, whose legend starts at an elevation of `offset`."""
    elevation = np.indices((20, 20)).sum(axis=0).astype("f4") + offset
    dem = resolve_path(write_raster(f"dem{offset}.tif", elevation))
    run_algorithm(
        "drainage",
        feedback,
        DEM=dem,
        OUTPUT_AREA=resolve_path("a.tif"),
        OUTPUT_FILLED=resolve_path("o.tif"),
    )
    return Path("o.qml").read_text()


def test_style_file_unedited_is_refreshed(run_algorithm):
    assert "<minValue>100</minValue>" in write_filled_dem(run_algorithm, 100)
    assert "<minValue>5000</minValue>" in write_filled_dem(run_algorithm, 5000)


@pytest.mark.parametrize("editor", ["QGIS", "text editor"])
def test_style_file_edited_is_kept_with_a_warning(run_algorithm, editor):
    style = write_filled_dem(run_algorithm, 100)
    if editor == "QGIS":
        layer = QgsRasterLayer(resolve_path("o.tif"))
        layer.setOpacity(0.25)
        layer.saveNamedStyle(resolve_path("o.qml"))
        del layer
    else:
        Path("o.qml").write_text(style.replace('opacity="1"', 'opacity="0.25"'))
    edited_style, feedback = Path("o.qml").read_text(), QgsProcessingFeedback()
    assert write_filled_dem(run_algorithm, 5000, feedback) == edited_style
    assert QgsRasterLayer(resolve_path("o.tif")).opacity() == 0.25
    assert '"o.qml" was edited' in feedback.textLog() and "a.qml" not in feedback.textLog()


@linux_only
@pytest.mark.parametrize("count", [0, 3])
@pytest.mark.parametrize("suffix", [*DRIVERS, ".kml", ".gml", ".tab", ".sqlite", ".geojsonl"])
def test_vector_output_in_each_format_is_complete_and_closed(run_algorithm, suffix, count):
    assets = write_vector("a.gpkg", [make_point(1, 1)] * 3, worth=[1, 2, 3])
    inputs = {
        "ZONES": resolve_path(write_raster("z.tif", np.ones((5, 5), "u1"))),
        "ASSETS": f"{resolve_path(assets)}|subset=worth <= {count}",
    }
    run_algorithm(
        "exposure", **inputs, OUTPUT=resolve_path("t.csv"), OUTPUT_ASSETS=resolve_path(f"o{suffix}")
    )
    links = [os.path.realpath(link) for link in Path("/proc/self/fd").iterdir()]
    assert [
        link
        for link in links
        if link.startswith((resolve_path("o."), resolve_path("t."), resolve_path(".un")))
    ] == []
    assert Path(f"o{suffix}").exists()
    if count:
        assert read_table(f"o{suffix}")["zone"].astype(int).tolist() == [1] * count
