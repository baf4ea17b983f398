"""Report content, escaping of user text, and the absence of external resources."""

import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal, ogr
from qgis.core import QgsVectorLayer

from builders import ROOT, ReportPage, make_samples, read_raster, run_qgis_process, write_vector
from flood_susceptibility.estimators.registry import METHODS
from flood_susceptibility.io.sources import Layer
from flood_susceptibility.training.inputs import TrainingInputs
from flood_susceptibility.workflows.train.train import train


@pytest.mark.parametrize("method", METHODS)
def test_report_for_each_method_has_explanations_and_escapes_user_text(method):
    geometries, fields = make_samples(80)
    names = {
        "<script>$a$": fields["a"],
        "土 {{7*7}}": np.where(fields["b"] > 0, "<img src=x>", "=cmd()"),
    }
    samples = Layer(
        write_vector("s.gpkg", geometries, label=fields["label"], **names),
        "<script>alert(1)</script>",
    )
    inputs = TrainingInputs(samples, None, list(names)[:1], list(names)[1:])
    options = (
        {"bandwidth": 30, "min_leaf": 1, "split_features": 1}
        if method == "GW random forest"
        else {}
    )
    trained = train(
        inputs, "m.floodmodel", method=method, options=options, folds=2, output_report="r.html"
    )
    page = ReportPage("r.html")
    assert not page.tags & {"script", "link", "iframe", "a"}
    assert len(page.links) == 7 and all(link.startswith("data:image/") for link in page.links)
    assert all(
        text in page.text
        for text in (
            samples.name,
            *names,
            "<img src=x>",
            f"AUC on held-out ground is {trained.auc:.3f}",
        )
    )
    assert page.texts["h2"] == ["Summary", "Map", "Scores", "What the model depends on", "Record"]
    assert {"Importance", "Response", "Spatial blocks", "Regions"} <= set(page.texts["h3"])


def test_report_without_validation_claims_no_accuracy(sample):
    train(
        TrainingInputs(sample.samples, sample.stack),
        "m.floodmodel",
        folds=0,
        output_report="r.html",
    )
    assert (
        "its accuracy there is unknown" in ReportPage("r.html").text
        and "AUC" not in ReportPage("r.html").text
    )


def test_report_command_when_rerun_reproduces_output(sample):
    output = Path("l'été $HOME.tif").resolve()
    run_qgis_process(
        "mapsusceptibility",
        DEM=sample.dem,
        FLOODS=sample.floods,
        METHOD="Logistic regression",
        COUNT=300,
        SEED=5,
        OUTPUT=output,
        OUTPUT_ZONES="z.tif",
        OUTPUT_REPORT="r.html",
    )
    page, first = ReportPage("r.html"), read_raster(output)
    assert all(
        text in page.text for text in ("Location alone", "convex hull", "QGIS 3.", "Very high")
    )
    output.unlink()
    for source in (sample.dem, sample.floods):
        shutil.copy(source, ".")
    program, *arguments = shlex.split(page.texts["pre"][0])
    subprocess.run([sys.executable, ROOT / "scripts" / f"{program}.py", *arguments], check=True)
    np.testing.assert_array_equal(read_raster(output), first)


def test_report_absolute_paths_records_file_names_only(run_algorithm, sample, tmp_path):
    directory = tmp_path / "client name"
    directory.mkdir()
    gdal.Translate(str(directory / "map.nc"), sample.probability).Close()
    options = ["GEOMETRY=AS_WKT", "GEOMETRY_NAME=WKT", "CREATE_CSVT=YES"]
    gdal.VectorTranslate(
        str(directory / "events.csv"), sample.events, layerCreationOptions=options
    ).Close()
    with ogr.Open(sample.events) as dataset:
        crs = dataset.GetLayer().GetSpatialRef().GetAuthorityCode(None)
    with ogr.Open(sample.study_area) as dataset:
        layer_option = f"|layername={dataset.GetLayer().GetName()}"
    uri = f"{(directory / 'events.csv').as_uri()}?wktField=WKT&crs=EPSG:{crs}"
    run_algorithm(
        "evaluatemap",
        INPUT=f'NETCDF:"{directory / "map.nc"}":Band1',
        FLOODS=QgsVectorLayer(uri, "events", "delimitedtext"),
        STUDY_AREA=sample.study_area + layer_option,
        OUTPUT=str(directory / "o.tif"),
        OUTPUT_REPORT=str(directory / "r.html"),
    )
    page = ReportPage(directory / "r.html")
    assert "client" not in page.text and tmp_path.parent.name not in page.text
    assert {
        'INPUT=NETCDF:"map.nc":Band1',
        f"FLOODS=delimitedtext://file:events.csv?wktField=WKT&crs=EPSG:{crs}",
        f"STUDY_AREA=study_area.gpkg{layer_option}",
        "OUTPUT=o.tif",
        "OUTPUT_REPORT=r.html",
    } <= set(shlex.split(page.texts["pre"][0]))
