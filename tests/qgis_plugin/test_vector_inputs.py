"""Vector layers of each format and provider, through QGIS, in each input role."""

from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal, ogr
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsField,
    QgsGeometry,
    QgsProcessingException,
    QgsProject,
    QgsVectorLayer,
    QgsVectorLayerUtils,
)
from qgis.PyQt.QtCore import QMetaType

from builders import (
    UTM,
    make_box,
    make_point,
    make_random_dem,
    make_samples,
    make_spatial_reference,
    read_raster,
    read_table,
    resolve_path,
    to_xy,
    write_raster,
    write_vector,
)
from flood_susceptibility.models.model_file import load_model

ONES = np.ones((10, 10), "u1")


def make_translator(name, **options):
    def translate_source(source):
        gdal.VectorTranslate(name, source, **options).Close()
        return resolve_path(name)

    return translate_source


def write_multilayer_geopackage(source):
    gdal.VectorTranslate("many.gpkg", write_vector("other.gpkg", [make_box(0, 0, 1, 1)])).Close()
    gdal.VectorTranslate("many.gpkg", source, accessMode="update", layerName="wanted").Close()
    return f"{resolve_path('many.gpkg')}|layername=wanted"


def load_as_delimited_text(source):
    options = [
        "GEOMETRY=AS_WKT",
        "GEOMETRY_NAME=WKT",
        "CREATE_CSVT=YES",
        "SEPARATOR=SEMICOLON",
        "WRITE_BOM=YES",
    ]
    gdal.VectorTranslate("t.csv", source, layerCreationOptions=options).Close()
    uri = f"{Path('t.csv').resolve().as_uri()}?delimiter=;&wktField=WKT&crs={UTM}"
    return QgsProject.instance().addMapLayer(QgsVectorLayer(uri, "text", "delimitedtext"))


def load_with_assigned_crs(source):
    layer = QgsVectorLayer(
        make_translator("wrong.gpkg", dstSRS="EPSG:32618", reproject=False)(source)
    )
    layer.setCrs(QgsCoordinateReferenceSystem(UTM))
    return QgsProject.instance().addMapLayer(layer)


FORMS = {
    "shapefile": make_translator("a b!.shp"),
    "geojson": make_translator("é.geojson", dstSRS="EPSG:4326"),
    "kml": make_translator("k.kml", dstSRS="EPSG:4326"),
    "multipart with z and m": make_translator(
        "zm.gpkg", geometryType="PROMOTE_TO_MULTI", dim="XYZM"
    ),
    "curved": make_translator("curved.gpkg", geometryType="CONVERT_TO_CURVE"),
    "several layers": write_multilayer_geopackage,
    "delimited text": load_as_delimited_text,
    "assigned crs": load_with_assigned_crs,
}


@pytest.mark.parametrize("form", FORMS)
def test_polygon_layer_in_each_form_serves_as_floods_area_districts_and_assets(run_algorithm, form):
    layer = FORMS[form](
        write_vector("clean.gpkg", [make_box(2, 2, 6, 6), make_box(4, 4, 8, 9)], worth=[1.5, 2.0])
    )
    expected = np.zeros((12, 12), bool)
    expected[2:6, 2:6] = expected[4:8, 4:9] = True
    zones = write_raster("z.tif", np.where(np.indices((12, 12))[0] < 5, 1, 5).astype("u1"))
    run_algorithm(
        "evaluatemap",
        INPUT=zones,
        FLOODS=layer,
        STUDY_AREA=write_vector("a.gpkg", [make_box(0, 0, 12, 12)]),
        OUTPUT="o.tif",
    )
    np.testing.assert_array_equal(read_raster("o.tif") <= 2, expected)
    run_algorithm(
        "sampleunlabeled",
        STACK=write_raster("s.tif", make_random_dem((12, 12))),
        AREA=layer,
        OUTPUT="u.gpkg",
    )
    assert len(read_table("u.gpkg")["label"]) == expected.sum()
    run_algorithm(
        "exposure", ZONES=zones, ASSETS=layer, VALUE_FIELD="worth", DISTRICTS=layer, OUTPUT="t.gpkg"
    )
    rows = read_table("t.gpkg")
    assert rows["value"].sum() == 3.5
    assert rows["area_m2"][rows["zone"] == 1].sum() == pytest.approx((12 + 5) * 900)


@pytest.mark.parametrize("form", FORMS)
def test_point_layer_in_each_form_serves_as_samples_and_targets(run_algorithm, form):
    geometries, fields = make_samples(60)
    clean, settings = (
        write_vector("clean.gpkg", geometries, **fields),
        {"FEATURE_FIELDS": ["a", "b"], "FOLDS": 0},
    )
    for index, layer in enumerate((clean, FORMS[form](clean))):
        run_algorithm(
            "traingwlogistic", SAMPLES=layer, **settings, BANDWIDTH=40, OUTPUT_MODEL="m.floodmodel"
        )
        run_algorithm("predictfeatures", MODEL="m.floodmodel", INPUT=layer, OUTPUT=f"{index}.gpkg")
    np.testing.assert_allclose(
        read_table("1.gpkg")["probability"], read_table("0.gpkg")["probability"], atol=1e-3
    )


def test_invalid_layer_as_samples_raises_and_names_parameter(run_algorithm):
    broken = QgsProject.instance().addMapLayer(
        QgsVectorLayer("file:///absent.csv", "x", "delimitedtext")
    )
    with pytest.raises(QgsProcessingException, match="SAMPLES"):
        run_algorithm(
            "trainforest", SAMPLES=broken, FEATURE_FIELDS=["a"], OUTPUT_MODEL="m.floodmodel"
        )


def test_exposure_with_circular_arc_measures_circle_area(run_algorithm):
    circle = "CURVEPOLYGON (CIRCULARSTRING ({} {}, {} {}, {} {}))".format(
        *to_xy(6, 1), *to_xy(6, 11), *to_xy(6, 1)
    )
    run_algorithm(
        "exposure",
        ZONES=write_raster("z.tif", np.ones((12, 12), "u1")),
        ASSETS=write_vector("c.gpkg", [circle]),
        OUTPUT="t.gpkg",
    )
    assert read_table("t.gpkg")["area_m2"][0] == pytest.approx(np.pi * 150**2, rel=2e-3)


@pytest.mark.parametrize("is_edited", [False, True])
def test_predict_features_with_primary_key_and_virtual_field_keeps_key(run_algorithm, is_edited):
    geometries, fields = make_samples(60)
    gdal.VectorTranslate(
        "s.gpkg", write_vector("raw.gpkg", geometries, **fields), layerCreationOptions=["FID=fid"]
    ).Close()
    with ogr.Open("s.gpkg", 1) as dataset:
        dataset.GetLayer().DeleteFeature(2)
    layer = QgsProject.instance().addMapLayer(QgsVectorLayer(resolve_path("s.gpkg")))
    if is_edited:
        layer.addExpressionField('"a" * 2', QgsField("twice", QMetaType.Type.Double))
    run_algorithm(
        "trainlogistic",
        SAMPLES=layer,
        FEATURE_FIELDS=["twice" if is_edited else "a"],
        OUTPUT_MODEL="m.floodmodel",
    )
    assert load_model("m.floodmodel").scores["auc"] > 0.7
    for output in ("TEMPORARY_OUTPUT", "o.gpkg", "o.csv"):
        result = run_algorithm("predictfeatures", MODEL="m.floodmodel", INPUT=layer, OUTPUT=output)[
            "OUTPUT"
        ]
        result = QgsProject.instance().addMapLayer(
            QgsVectorLayer(result) if isinstance(result, str) else result
        )
        assert [int(feature["fid"]) for feature in result.getFeatures()][:3] == [1, 3, 4]
        assert "_row_" not in result.fields().names()


@pytest.mark.parametrize("part", ["shp", "dbf"])
def test_shapefile_with_truncated_part_is_rejected(run_algorithm, part):
    geometries, _ = make_samples(100)
    gdal.VectorTranslate("a.shp", write_vector("a.gpkg", geometries, name=["text"] * 100)).Close()
    content = Path(f"a.{part}").read_bytes()
    Path(f"a.{part}").write_bytes(content[: len(content) * 6 // 10])
    with pytest.raises(QgsProcessingException, match='"a" cannot be read'):
        run_algorithm(
            "exposure",
            ZONES=write_raster("z.tif", ONES),
            ASSETS=resolve_path("a.shp"),
            OUTPUT="t.csv",
        )


def test_exposure_with_unsaved_feature_and_case_variant_fields_reads_both(run_algorithm):
    edited = QgsVectorLayer(resolve_path(write_vector("a.gpkg", [make_point(1, 1)])))
    edited.startEditing()
    edited.addFeature(
        QgsVectorLayerUtils.createFeature(edited, QgsGeometry.fromWkt(make_point(2, 2)))
    )
    geometry = ogr.CreateGeometryFromWkt(make_box(0, 0, 9, 9))
    geometry.Transform(
        ogr.osr.CoordinateTransformation(
            make_spatial_reference(UTM), make_spatial_reference("EPSG:4326")
        )
    )
    fields = '{"Name": "North", "name": "n"}'
    Path("d.geojson").write_text(
        f'{{"type": "Feature", "properties": {fields}, "geometry": {geometry.ExportToJson()}}}'
    )
    run_algorithm(
        "exposure",
        ZONES=write_raster("z.tif", ONES),
        ASSETS=edited,
        DISTRICTS="d.geojson",
        OUTPUT="t.gpkg",
    )
    edited.rollBack()
    assert (read_table("t.gpkg")["district"][0], read_table("t.gpkg")["count"][0]) == ("North", 2)


def test_geopackage_with_raster_table_is_read_as_vector(run_algorithm):
    write_vector("both.gpkg", [make_point(1, 1)])
    gdal.Translate(
        "both.gpkg",
        write_raster("r.tif", ONES),
        creationOptions=["APPEND_SUBDATASET=YES", "RASTER_TABLE=r"],
    ).Close()
    assets = QgsVectorLayer(resolve_path("both.gpkg"))
    run_algorithm("exposure", ZONES=write_raster("z.tif", ONES), ASSETS=assets, OUTPUT="t.gpkg")
    assert read_table("t.gpkg")["count"].sum() == 1
