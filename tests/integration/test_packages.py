"""The built plugin and wheel, away from the checkout, also where libraries are missing."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest

from builders import ROOT, read_raster

MAP_SCRIPT = """
import sys
sys.modules["qgis"] = None
from flood_susceptibility import api
assert "site" in api.__file__
api.copy_sample_data("dem.tif", {"floods": "floods.gpkg"}, depths={500: "depth.tif"})
print(api.map_susceptibility("dem.tif", "floods.gpkg", "p.tif", count=200, folds=2).auc)
"""


@pytest.fixture(scope="module")
def distributions(tmp_path_factory):
    directory = tmp_path_factory.mktemp("dist")
    subprocess.run([sys.executable, ROOT / "scripts" / "package.py", directory], check=True)
    return {path.suffix: path for path in directory.iterdir()}


@pytest.fixture
def run_installed(distributions, tmp_path):
    """Return a function that runs the ZIP's algorithms with `missing_modules` unimportable."""
    profile = tmp_path / "config" / "profiles" / "default"
    shutil.unpack_archive(distributions[".zip"], profile / "python" / "plugins")
    (profile / "QGIS").mkdir()
    (profile / "QGIS" / "QGIS3.ini").write_text("[PythonPlugins]\nflood_susceptibility=true\n")

    def run_algorithm(algorithm, missing_modules=(), **parameters):
        Path("sitecustomize.py").write_text(
            f"import sys; sys.modules.update(dict.fromkeys({missing_modules!r}))"
        )
        environment = {
            "QGIS_CUSTOM_CONFIG_PATH": str(tmp_path / "config"),
            "PYTHONPATH": os.pathsep.join([str(tmp_path), os.environ.get("PYTHONPATH", "")]),
            "PYTHONDONTWRITEBYTECODE": "1",
        }
        command = ["qgis_process", "--json", "run", f"floodsusceptibility:{algorithm}", "--"]
        arguments = [f"{key}={value}" for key, value in parameters.items()]
        return subprocess.run(
            [*command, *arguments], env=os.environ | environment, capture_output=True, text=True
        )

    return run_algorithm


def test_plugin_zip_in_clean_profile_meets_repository_rules_and_runs(
    distributions, run_installed, sample
):
    names = [Path(name) for name in zipfile.ZipFile(distributions[".zip"]).namelist()]
    assert {name.parts[0] for name in names} == {"flood_susceptibility"}
    assert {"LICENSE", "metadata.txt", "__init__.py"} <= {name.parts[1] for name in names}
    assert {name.suffix for name in names} <= {
        "",
        ".py",
        ".json",
        ".txt",
        ".svg",
        ".html",
        ".model3",
        ".ts",
        ".qm",
        ".gpkg",
        ".tif",
    }
    assert distributions[".zip"].stat().st_size < 25e6
    process = run_installed(
        "mapsusceptibility",
        DEM=sample.dem,
        FLOODS=sample.floods,
        COUNT=200,
        FOLDS=2,
        OUTPUT="p.tif",
        OUTPUT_REPORT="r.html",
    )
    assert json.loads(process.stdout)["results"]["AUC"] > 0.9


def test_wheel_without_qgis_maps_susceptibility(distributions):
    subprocess.run(
        [
            sys.executable,
            "-m",
            "pip",
            "install",
            "-q",
            "--no-deps",
            "--no-index",
            "--target=site",
            distributions[".whl"],
        ],
        check=True,
    )
    output = subprocess.check_output(
        [sys.executable, "-c", MAP_SCRIPT], env=os.environ | {"PYTHONPATH": "site"}
    )
    assert float(output) > 0.9


def test_plugin_without_scikit_learn_runs_all_but_training(distributions, run_installed, sample):
    missing_modules = ("sklearn", "threadpoolctl", "matplotlib", "jinja2")
    code = f"""
import sys
sys.modules.update(dict.fromkeys({missing_modules[:2]!r}))
sys.path.insert(0, "config/profiles/default/python/plugins")
from flood_susceptibility import api
floods = api.FloodInputs({sample.floods!r})
api.terrain_features({sample.dem!r}, "s.tif")
api.sample_labeled("s.tif", floods, "l.gpkg", count=20)
api.sample_unlabeled("s.tif", "u.gpkg", count=20)
api.predict_features({sample.model!r}, "u.gpkg", "scored.gpkg")
api.evaluate_map("p.tif", floods, output_report="r.html")
api.classify_zones("p.tif", "z.tif")
api.exposure("z.tif", "u.gpkg", "t.csv")
api.catchment_factors, api.sample_catchments, api.drainage, api.add_factors
"""
    run_installed(
        "predictraster", missing_modules, MODEL=sample.model, STACK=sample.stack, OUTPUT="p.tif"
    )
    np.testing.assert_array_equal(read_raster("p.tif"), read_raster(sample.probability))
    Path("sitecustomize.py").unlink()
    subprocess.run([sys.executable, "-c", code], check=True)
    failed_process = run_installed(
        "trainforest", missing_modules, SAMPLES="l.gpkg", STACK="s.tif", OUTPUT_MODEL="m.floodmodel"
    )
    assert (
        failed_process.returncode
        and "This tool needs scikit-learn. Run: conda install" in failed_process.stderr
    )


def test_plugin_without_scipy_loads_and_names_dependency(run_installed, sample):
    failed_process = run_installed("drainage", ("scipy",), DEM=sample.dem, OUTPUT_AREA="a.tif")
    assert (
        "This tool needs scipy" in failed_process.stderr
        and "Traceback" not in failed_process.stderr
    )
