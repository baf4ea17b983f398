"""Layer state in QGIS is applied to inputs, and output layers are named and styled."""

from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsGeometry,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingFeedback,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelChildParameterSource,
    QgsProcessingModelOutput,
    QgsProject,
    QgsRasterLayer,
    QgsRasterRange,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import Qt

from builders import (
    UTM,
    make_box,
    make_random_dem,
    make_samples,
    read_bands,
    read_raster,
    resolve_path,
    write_raster,
    write_vector,
)
from flood_susceptibility.models.model_file import load_model


def add_to_project(layer):
    return QgsProject.instance().addMapLayer(layer)


def assert_probability_style(layer):
    shader = layer.renderer().shader()
    assert shader.shade(0.0)[4] == 0 and shader.shade(0.9)[4] > 240
    lightness = [sum(shader.shade(value)[1:4]) for value in (0.1, 0.3, 0.5, 0.7, 1.0)]
    assert lightness == sorted(lightness, reverse=True)


def test_results_on_load_have_name_and_style(processing, qgis_new_project, sample):
    parameters = {"DEM": sample.dem, "FLOODS": sample.floods, "COUNT": 400, "FOLDS": 0}
    outputs = dict.fromkeys(["OUTPUT", "OUTPUT_LABELS"], "TEMPORARY_OUTPUT")
    processing.runAndLoadResults("floodsusceptibility:mapsusceptibility", parameters | outputs)
    layers = {layer.name(): layer for layer in QgsProject.instance().mapLayers().values()}
    assert_probability_style(layers["Flood susceptibility (relative score)"])
    assert [item.label for item in layers["Flood evidence as read"].renderer().classes()] == [
        "Dry",
        "Flooded",
    ]


def test_model_result_on_load_has_model_output_name_and_style(processing, qgis_new_project, sample):
    child = QgsProcessingModelChildAlgorithm("floodsusceptibility:predictraster")
    child.setChildId("predict")
    for name, value in (("MODEL", sample.model), ("STACK", sample.stack)):
        child.addParameterSources(
            name, [QgsProcessingModelChildParameterSource.fromStaticValue(value)]
        )
    output = QgsProcessingModelOutput("My map", "My map")
    output.setChildOutputName("OUTPUT")
    child.setModelOutputs({"My map": output})
    model = QgsProcessingModelAlgorithm("chain")
    model.addChildAlgorithm(child)
    model.updateDestinationParameters()
    processing.runAndLoadResults(
        model, {model.destinationParameterDefinitions()[0].name(): "TEMPORARY_OUTPUT"}
    )
    (layer,) = QgsProject.instance().mapLayersByName("My map")
    assert_probability_style(layer)


def test_output_file_on_reopening_has_same_style(run_algorithm, sample):
    run_algorithm("predictraster", MODEL=sample.model, STACK=sample.stack, OUTPUT="p.tif")
    assert_probability_style(QgsRasterLayer("p.tif"))


def test_raster_layer_with_crs_and_nodata_overrides_applies_them(run_algorithm):
    elevation = make_random_dem()
    elevation[:9, :9] = 215
    dem = add_to_project(QgsRasterLayer(write_raster("dem.tif", elevation, crs=None), "my dem"))
    with pytest.raises(QgsProcessingException, match='"my dem" has no coordinate reference system'):
        run_algorithm("terrainfeatures", DEM=dem, OUTPUT="s.tif")
    dem.setCrs(QgsCoordinateReferenceSystem(UTM))
    dem.dataProvider().setUserNoDataValue(1, [QgsRasterRange(215, 215)])
    run_algorithm("terrainfeatures", DEM=dem, OUTPUT="s.tif")
    np.testing.assert_array_equal(np.isnan(read_bands("s.tif")["slope"]), elevation == 215)


def test_raster_layer_from_web_map_is_rejected(run_algorithm):
    tiles = QgsRasterLayer(
        f"type=xyz&url={Path.cwd().as_uri()}/{{z}}/{{x}}/{{y}}.png", "tiles", "wms"
    )
    with pytest.raises(QgsProcessingException, match='"tiles" is a web map'):
        run_algorithm("terrainfeatures", DEM=add_to_project(tiles), OUTPUT="s.tif")


def test_vector_layer_with_filter_edits_or_memory_provider_is_read_as_displayed(run_algorithm):
    floods = QgsVectorLayer(
        write_vector("f.gpkg", [make_box(1, 1, 3, 3), make_box(5, 5, 7, 7)], year=[2000, 2020])
    )
    floods.setSubsetString("year > 2010")
    area = QgsVectorLayer(f"Polygon?crs={UTM}&field=fid:string", "area", "memory")
    for layer, wkt in ((floods, make_box(8, 8, 9, 9)), (area, make_box(0, 0, 10, 10))):
        feature = QgsFeature(layer.fields())
        feature.setGeometry(QgsGeometry.fromWkt(wkt))
        layer.startEditing()
        layer.addFeature(feature)
    stack = write_raster("stack.tif", make_random_dem((12, 12)), names=["height"])
    result = run_algorithm(
        "samplelabeled",
        STACK=stack,
        FLOODS=floods,
        STUDY_AREA=area,
        OUTPUT="TEMPORARY_OUTPUT",
        OUTPUT_LABELS="l.tif",
    )
    assert np.argwhere(read_raster("l.tif") == 1).tolist() == [
        [5, 5],
        [5, 6],
        [6, 5],
        [6, 6],
        [8, 8],
    ]
    assert result["OUTPUT"].fields().names() == ["label", "area_wt", "dry_from", "height"]
    assert sum(feature["label"] for feature in result["OUTPUT"].getFeatures()) == 5
    assert result["OUTPUT"].featureCount() == 100
    floods.rollBack()


def test_samples_with_selection_use_selected_features(run_algorithm):
    geometries, fields = make_samples()
    layer = add_to_project(QgsVectorLayer(write_vector("s.gpkg", geometries, **fields)))
    layer.selectByIds(list(range(1, 101)))
    selected = QgsProcessingFeatureSourceDefinition(layer.id(), selectedFeaturesOnly=True)
    run_algorithm(
        "trainlogistic", SAMPLES=selected, FEATURE_FIELDS=["a"], OUTPUT_MODEL="m.floodmodel"
    )
    assert load_model("m.floodmodel").settings["flooded_samples"] == fields["label"][:100].sum()


@pytest.mark.parametrize("percent", [1, 20, 45, 60, 90])
def test_algorithm_on_cancel_keeps_existing_output(run_algorithm, sample, percent, tmp_path):
    Path("p.tif").write_text("earlier result")
    feedback = QgsProcessingFeedback()
    feedback.progressChanged.connect(
        lambda progress: progress >= percent and feedback.cancel(),
        Qt.ConnectionType.DirectConnection,
    )
    with pytest.raises(QgsProcessingException, match="Cancelled"):
        run_algorithm(
            "mapsusceptibility",
            feedback,
            DEM=sample.dem,
            FLOODS=sample.floods,
            COUNT=400,
            OUTPUT="p.tif",
            OUTPUT_MODEL="m.floodmodel",
        )
    assert [path.name for path in tmp_path.iterdir()] == ["p.tif"]
    assert Path("p.tif").read_text() == "earlier result"


def test_job_with_processing_thread_limit_uses_it(processing, sample, monkeypatch):
    thread_counts = []
    monkeypatch.setattr(
        "flood_susceptibility.workflows.predict.predict_raster.predict_raster",
        lambda *_, job, **__: thread_counts.append(job.threads),
    )
    context = QgsProcessingContext()
    context.setMaximumThreads(1)
    parameters = {"MODEL": sample.model, "STACK": sample.stack, "OUTPUT": "p.tif"}
    processing.run("floodsusceptibility:predictraster", parameters, context=context)
    assert thread_counts == [1]


def test_raster_layer_with_open_options_applies_them(run_algorithm):
    write_raster("d.tif", make_random_dem((10, 10)))
    Path("d.tfw").write_text("20\n0\n0\n-20\n600010\n4999990\n")
    dem = QgsRasterLayer(f"{resolve_path('d.tif')}|option:GEOREF_SOURCES=WORLDFILE,INTERNAL")
    run_algorithm("drainage", DEM=dem, OUTPUT_AREA="o.tif")
    assert gdal.Open("o.tif").GetGeoTransform()[:2] == (600_000, 20)
