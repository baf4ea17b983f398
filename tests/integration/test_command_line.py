"""Every algorithm through the real qgis_process."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from qgis.core import QgsProject

from builders import ROOT, make_random_dem, read_raster, run_qgis_process, write_raster


def test_qgis_process_steps_with_special_characters_in_paths_match_api(sample):
    directory = Path('l\'été "2020" !')
    stack, samples, model, probability = (
        directory / name for name in ("a b.tif", "é.shp", "m!.floodmodel", "p.tif")
    )
    run_qgis_process("terrainfeatures", DEM=sample.dem, OUTPUT=stack)
    run_qgis_process(
        "samplelabeled",
        STACK=stack,
        FLOODS=sample.floods,
        STUDY_AREA=sample.study_area,
        COUNT=1000,
        OUTPUT=samples,
    )
    assert (
        run_qgis_process("trainforest", SAMPLES=samples, STACK=stack, OUTPUT_MODEL=model)["AUC"]
        > 0.95
    )
    run_qgis_process("predictraster", MODEL=model, STACK=stack, OUTPUT=probability)
    np.testing.assert_allclose(read_raster(probability), read_raster(sample.probability), atol=1e-5)


def test_qgis_process_training_without_folds_returns_null_auc(sample):
    results = run_qgis_process(
        "trainlogistic",
        SAMPLES=sample.samples,
        FEATURE_FIELDS=["hand", "slope"],
        FOLDS=0,
        OUTPUT_MODEL="m.floodmodel",
    )
    assert results["AUC"] is None


@pytest.mark.parametrize(
    ("crs", "message"),
    [
        (None, 'Layer "dem" has no coordinate reference system'),
        ("EPSG:32618", 'Layer "floods" does not overlap "dem"'),
        ("EPSG:32632", 'Layer "floods" gives only one class'),
    ],
)
def test_qgis_process_with_invalid_input_prints_message_and_writes_nothing(crs, message, tmp_path):
    inputs = {
        "DEM": write_raster("dem.tif", make_random_dem(), crs),
        "FLOODS": write_raster("floods.tif", make_random_dem() * 0),
    }
    process = run_qgis_process("mapsusceptibility", check=False, **inputs, OUTPUT="p.tif")
    assert process.returncode != 0
    assert message in process.stderr and "Traceback" not in process.stderr + process.stdout
    assert {path.name.split(".")[0] for path in tmp_path.iterdir()} == {"dem", "floods"}


def test_demo_script_with_output_directory_writes_styled_project(qgis_app):
    output = subprocess.check_output(
        [sys.executable, ROOT / "scripts" / "demo.py", "demo"], text=True
    )
    assert str(Path("demo").resolve()) in output
    project = QgsProject()
    assert project.read("demo/demo.qgz")
    assert all(layer.isValid() for layer in project.mapLayers().values())
    assert (
        project.mapLayersByName("Flood probability")[0].renderer().type() == "singlebandpseudocolor"
    )
