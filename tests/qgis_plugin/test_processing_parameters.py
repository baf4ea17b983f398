"""Processing replaces neither an invalid choice nor an ambiguous source with a default."""

import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import (
    QgsApplication,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingFeedback,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelChildParameterSource,
    QgsProject,
    QgsProperty,
    QgsVectorLayer,
)

from builders import (
    make_box,
    make_random_dem,
    read_bands,
    read_raster,
    read_table,
    resolve_path,
    run_qgis_process,
    write_raster,
    write_vector,
)


def run_as_model_step(processing, algorithm, **parameters):
    """A model does not call `checkParameterValues` of its steps."""
    child = QgsProcessingModelChildAlgorithm(f"floodsusceptibility:{algorithm}")
    for name, value in parameters.items():
        source = QgsProcessingModelChildParameterSource.fromStaticValue(value)
        child.addParameterSources(name, [source])
    model = QgsProcessingModelAlgorithm("model")
    model.addChildAlgorithm(child)
    processing.run(model, {})


@pytest.fixture(params=["processing.run", "model"])
def run_either_way(request, run_algorithm, processing):
    if request.param == "model":
        return lambda algorithm, **values: run_as_model_step(processing, algorithm, **values)
    return run_algorithm


@pytest.fixture
def dem():
    return resolve_path(write_raster("dem.tif", make_random_dem((12, 12))))


@pytest.mark.parametrize("bands", ["SLOPE, Hand", ["Slope", "HAND"]])
def test_choice_in_another_case_is_matched(run_either_way, dem, bands):
    run_either_way(
        "terrainfeatures", DEM=dem, BANDS=bands, Z_UNIT="FEET", OUTPUT=resolve_path("a.tif")
    )
    expected = {"BANDS": ["slope", "hand"], "Z_UNIT": "Feet"}
    run_either_way("terrainfeatures", DEM=dem, **expected, OUTPUT=resolve_path("b.tif"))
    assert set(read_bands("a.tif")) == {"slope", "hand"}
    np.testing.assert_array_equal(read_raster("a.tif"), read_raster("b.tif"))


@pytest.mark.parametrize(
    ("name", "value", "choice"),
    [
        ("Z_UNIT", "yards", "Feet"),
        ("Z_UNIT", 1, "Feet"),
        ("Z_UNIT", ["Feet", "Metres"], "Automatic"),
        ("BANDS", ["slope", "slop"], "hand"),
    ],
)
def test_choice_unknown_is_rejected_with_the_choices(run_either_way, dem, name, value, choice):
    with pytest.raises(QgsProcessingException, match=f"{name} is .*choose from .*'{choice}'"):
        run_either_way("terrainfeatures", DEM=dem, OUTPUT=resolve_path("a.tif"), **{name: value})


def test_choice_from_an_expression_is_validated(run_algorithm, dem):
    with pytest.raises(QgsProcessingException, match='Z_UNIT is "yards"; choose from'):
        run_algorithm(
            "drainage", DEM=dem, Z_UNIT=QgsProperty.fromExpression("'yards'"), OUTPUT_AREA="a.tif"
        )


def test_choice_of_every_algorithm_and_chain_is_accepted_in_upper_case(processing):
    from flood_susceptibility.qgis_plugin.parameters.choices import normalize_choices

    provider = QgsApplication.processingRegistry().providerById("floodsusceptibility")
    for algorithm in (prototype.create() for prototype in provider.algorithms()):
        for definition in algorithm.parameterDefinitions():
            name, context = definition.name(), QgsProcessingContext()
            for option in definition.options() if definition.type() == "enum" else ():
                value = normalize_choices(algorithm, {name: option.upper()}, context)[name]
                assert value == ([option] if definition.allowMultiple() else option)
                assert "choose from" in algorithm.checkParameterValues({name: "?"}, context)[1]


def test_choice_through_qgis_process_is_matched_or_rejected(dem):
    run_qgis_process("terrainfeatures", DEM=dem, BANDS="SLOPE,Hand", OUTPUT="a.tif")
    assert set(read_bands("a.tif")) == {"slope", "hand"}
    process = run_qgis_process(
        "Few labels to map",
        check=False,
        DEM=dem,
        FLOODS=dem,
        NODATA_MEANS="some",
        labels="l.gpkg",
        susceptibility="s.tif",
    )
    assert process.returncode and 'NODATA_MEANS is "some"; choose from' in process.stderr


def test_choice_of_a_chain_in_another_case_reaches_its_step(run_algorithm, dem):
    floods = np.where(
        make_random_dem((12, 12)) < np.median(make_random_dem((12, 12))), 1, 255
    ).astype("u1")
    inputs = {
        "DEM": dem,
        "FLOODS": resolve_path(write_raster("f.tif", floods, nodata=255)),
        "COUNT": 40,
    }
    outputs = {"labels": resolve_path("l.gpkg"), "susceptibility": resolve_path("s.tif")}
    run_algorithm("Few labels to map", **inputs, **outputs, NODATA_MEANS="DRY")
    assert set(read_table("l.gpkg")["label"]) == {0, 1}


def write_package(name):
    """Return a source with the layers "aoi" and "observed"."""
    layers = [
        write_vector("aoi.gpkg", [make_box(0, 0, 9, 9)]),
        write_vector("observed.gpkg", [make_box(2, 2, 4, 5)]),
    ]
    suffix = Path(name).suffix
    driver = {".gpkg": "GPKG", ".gdb": "OpenFileGDB", ".kml": "LIBKML", ".kmz": "LIBKML"}
    for layer in layers:
        gdal.VectorTranslate(
            "merged.gpkg", layer, options=["-update"] * (layer != layers[0])
        ).Close()
    target = "directory" if suffix == ".zip" else name
    gdal.VectorTranslate(target, "merged.gpkg", format=driver.get(suffix, "ESRI Shapefile")).Close()
    if suffix == ".zip":
        shutil.make_archive(Path(name).stem, "zip", target)
    return resolve_path(name)


def sample_floods(run_algorithm, dem, floods):
    """Return the number of flooded cells and the log."""
    feedback = QgsProcessingFeedback()
    inputs = {
        "STACK": dem,
        "FLOODS": floods,
        "STUDY_AREA": write_vector("all.gpkg", [make_box(0, 0, 12, 12)]),
    }
    run_algorithm("samplelabeled", feedback, **inputs, OUTPUT="s.gpkg", OUTPUT_LABELS="l.tif")
    return np.count_nonzero(read_raster("l.tif") == 1), feedback.textLog()


@pytest.mark.parametrize("name", ["p.gpkg", "p.gdb", "p.zip", "p.kml", "p.kmz", "p"])
def test_source_with_several_layers_is_rejected_with_their_names(run_algorithm, dem, name):
    with pytest.raises(QgsProcessingException, match=r"FLOODS is .* has 2 layers") as error:
        sample_floods(run_algorithm, dem, write_package(name))
    assert '"aoi' in str(error.value) and '"observed' in str(error.value)


def test_source_zip_with_several_formats_is_rejected(run_algorithm, dem):
    write_package("p.zip")
    with zipfile.ZipFile("mixed.zip", "w") as archive:
        for path in [*Path("directory").glob("aoi.*"), Path("observed.gpkg")]:
            archive.write(path, path.name)
    with pytest.raises(QgsProcessingException, match="has 2 layers"):
        sample_floods(run_algorithm, dem, resolve_path("mixed.zip"))


def test_source_with_a_raster_and_a_vector_is_rejected_where_both_fit(run_algorithm, dem):
    options = ["APPEND_SUBDATASET=YES", "RASTER_TABLE=depth"]
    gdal.Translate(
        write_vector("p.gpkg", [make_box(0, 0, 9, 9)]), dem, creationOptions=options
    ).Close()
    with pytest.raises(QgsProcessingException, match=r'has 2 layers: "p", ".*depth'):
        sample_floods(run_algorithm, dem, resolve_path("p.gpkg"))


@pytest.mark.parametrize(
    ("algorithm", "name", "wrap"),
    [
        ("sampleunlabeled", "AREA", str),
        ("sampleunlabeled", "AREA", lambda p: QgsProcessingFeatureSourceDefinition(p, False, 5)),
        ("addfactors", "DISTANCE_TO", lambda path: [resolve_path("aoi.gpkg"), path]),
    ],
)
def test_source_with_several_layers_is_rejected_for_each_parameter_type(
    run_either_way, dem, algorithm, name, wrap
):
    parameters = {
        "STACK": dem,
        name: wrap(write_package("p.gpkg")),
        "OUTPUT": resolve_path("o.tif"),
    }
    with pytest.raises(QgsProcessingException, match=f'{name} is "p.gpkg", .*"aoi", "observed"'):
        run_either_way(algorithm, **parameters)


@pytest.mark.parametrize("option", ["layername=observed", "layerid=1"])
@pytest.mark.parametrize("name", ["p.gpkg", "p.gdb"])
def test_source_naming_its_layer_is_read_and_logged(run_algorithm, dem, name, option):
    cell_count, log = sample_floods(run_algorithm, dem, f"{write_package(name)}|{option}")
    assert cell_count == 6 and f'FLOODS is the layer "observed" of {name}' in log


def test_source_loaded_in_the_project_is_read(run_algorithm, dem):
    layer = QgsProject.instance().addMapLayer(QgsVectorLayer(write_package("p.gpkg"), "mine"))
    cell_count, log = sample_floods(run_algorithm, dem, layer.id())
    assert cell_count == 81 and 'FLOODS is the layer "aoi" of p.gpkg' in log


@pytest.mark.parametrize("name", ["p.gpkg", "p.sqlite"])
@pytest.mark.parametrize("order", [1, -1])
def test_source_with_a_style_table_has_one_layer(run_algorithm, dem, name, order):
    layers = [
        write_vector("observed.gpkg", [make_box(2, 2, 4, 5)]),
        write_vector("layer_styles.gpkg", None, n=[1]),
    ]
    for layer in layers[::order]:
        gdal.VectorTranslate(name, layer, options=["-update"] * Path(name).exists()).Close()
    cell_count, log = sample_floods(run_algorithm, dem, resolve_path(name))
    assert cell_count == 6 and f'FLOODS is the layer "observed" of {name}' in log
