"""Every command and snippet in the manual runs, and between them they run every algorithm."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from qgis.core import QgsApplication

from builders import ROOT, ReportPage, read_raster, read_table

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXPECTED_REPORTS = {
    "report.html": (
        ["Summary", "Map", "Scores", "What the model depends on", "Record"],
        "AUC on held-out ground is 0.9",
    ),
    "loss.html": (
        ["Summary", "Loss by return period", "Damage by depth above the floor", "Record"],
        "JRC North America residential",
    ),
    "curve.html": (["Summary", "Learning curves", "Record"], "Laplacian SVM"),
    "evaluation.html": (["Summary", "Map", "Scores", "Record"], "Every studied cell counts once"),
}


def extract_code_blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


def run_commands(commands):
    """Run shell commands, with `qgis_process` bound to this checkout's plugin."""
    script = 'qgis_process() { "$PYTHON" "$ROOT/scripts/qgis_process.py" "$@"; }\n' + "".join(
        commands
    )
    environment = os.environ | {"PYTHON": sys.executable, "ROOT": str(ROOT)}
    process = subprocess.run(
        ["bash", "-ec", script], env=environment, capture_output=True, text=True
    )
    assert process.returncode == 0, process.stderr[-2000:]


def test_docs_shell_commands_in_sequence_run_every_algorithm(processing):
    commands = [
        block
        for page in ("tutorial", "command-line", "tutorial-loss")
        for block in extract_code_blocks(f"docs/{page}.md", "sh")
    ]
    run_commands(commands)
    provider = QgsApplication.processingRegistry().providerById("floodsusceptibility")
    algorithm_ids = {
        algorithm.id() for algorithm in provider.algorithms() if " " not in algorithm.id()
    }
    assert set(re.findall(r"floodsusceptibility:\w+", "".join(commands))) == algorithm_ids
    np.testing.assert_array_equal(read_raster("mosaic.vrt"), read_raster("forest.tif"))
    assert read_table("exposure.csv")["count"].astype(int).sum() == len(
        read_table("assets.gpkg")["value"]
    )
    assert Path("zones.pdf").read_bytes().startswith(b"%PDF")
    for name, (expected_sections, expected_text) in EXPECTED_REPORTS.items():
        page = ReportPage(name)
        assert page.texts["h2"] == expected_sections and expected_text in page.text, name
        assert page.links and all(link.startswith("data:image/") for link in page.links), name


def test_docs_python_snippets_in_sequence_train_accurate_model():
    namespace = {}
    exec("".join(extract_code_blocks("docs/python.md", "python")), namespace)
    assert namespace["trained"].auc > 0.95 and namespace["scores"].mean() > 0.7


def test_readme_commands_with_sample_data_write_probability_map(sample):
    lines = "".join(extract_code_blocks("README.md", "sh")).replace("\\\n", "").splitlines()
    scripts = [line.split()[1] for line in lines if line.startswith("python3")]
    assert scripts == ["scripts/demo.py", "scripts/package.py", "scripts/run_tests.py"]
    for name in ("dem", "floods"):
        Path(Path(getattr(sample, name)).name).write_bytes(Path(getattr(sample, name)).read_bytes())
    run_commands(line + "\n" for line in lines if not line.startswith("python3"))
    assert np.isfinite(read_raster("probability.tif")).all()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_docs_links_on_each_page_resolve(page):
    for target in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text("utf-8")):
        assert (page.parent / target).exists(), target
