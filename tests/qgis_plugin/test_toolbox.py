"""The dialogs and parameter definitions of the toolbox."""

import numpy as np
import pytest
from qgis.core import Qgis, QgsApplication, QgsProcessingModelAlgorithm, QgsProject, QgsRasterLayer

from builders import resolve_path, run_qgis_process


@pytest.fixture
def algorithms(processing):
    return QgsApplication.processingRegistry().providerById("floodsusceptibility").algorithms()


def test_dialog_of_each_algorithm_is_short_and_has_help(algorithms):
    for algorithm in algorithms:
        if not isinstance(algorithm, QgsProcessingModelAlgorithm):
            parameters = algorithm.parameterDefinitions()
            basic = [
                p
                for p in parameters
                if not (p.isDestination() or p.flags() & Qgis.ProcessingParameterFlag.Advanced)
            ]
            assert len(basic) <= 7, algorithm.id()
            assert all(parameter.help() for parameter in parameters), algorithm.id()
            assert len(algorithm.tags()) > 3 and not algorithm.icon().isNull()


def test_field_parameter_of_each_algorithm_has_vector_only_parent(algorithms):
    """QGIS 3.44 crashes on opening such a dialog while a raster is selected."""
    parents = {
        algorithm.parameterDefinition(parameter.parentLayerParameterName()).type()
        for algorithm in algorithms
        for parameter in algorithm.parameterDefinitions()
        if parameter.type() == "field"
    }
    assert parents == {"source"}


def test_annual_probability_style_names_its_bounds(run_algorithm, sample):
    maps = [sample.depth_500, sample.depth_10]
    inputs = {"DEM": sample.dem, "FLOOD_MAPS": maps, "RETURN_PERIODS": "500; 10"}
    layer = QgsRasterLayer(
        run_algorithm("annualprobability", **inputs, OUTPUT=resolve_path("a.tif"))["OUTPUT"]
    )
    labels = [label for label, _ in layer.renderer().legendSymbologyItems()]
    assert labels == ["Rarer than 1/500", "1/500 \N{EN DASH} 1/10", "At least 1/10"]
    shader = layer.renderer().shader()
    assert len({shader.shade(float(np.float32(value))) for value in (0, 1 / 500, 1 / 10)}) == 3


def test_zones_are_on_in_the_dialog_but_unwritten_unless_named(algorithms, sample):
    (algorithm,) = (item for item in algorithms if item.name() == "mapsusceptibility")
    assert algorithm.parameterDefinition("OUTPUT_ZONES").createByDefault()
    inputs = {"DEM": sample.dem, "FLOODS": sample.floods, "METHOD": "Threshold", "COUNT": 200}
    assert not run_qgis_process("mapsusceptibility", **inputs, OUTPUT="p.tif").get("OUTPUT_ZONES")


def test_repeated_runs_load_layers_with_distinct_names(processing, qgis_new_project, sample):
    inputs = {"INPUT": sample.probability, "OUTPUT": "TEMPORARY_OUTPUT"}
    for _ in range(3):
        processing.runAndLoadResults("floodsusceptibility:classifyzones", dict(inputs))
    names = sorted(layer.name() for layer in QgsProject.instance().mapLayers().values())
    assert names == [names[0], f"{names[0]} (2)", f"{names[0]} (3)"]
