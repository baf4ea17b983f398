"""A full disk or a killed process leaves existing outputs unchanged."""

import os
from pathlib import Path

import pytest

from builders import (
    linux_only,
    run_in_subprocess,
)

FULL_DISK_SCRIPT = """
import os, pathlib
path = pathlib.Path({name!r})
{call}
content = path.read_bytes()
for fraction in (0.1, 0.5, 0.8, 0.9, 0.95, 0.98, 0.999):
    path.write_text("earlier result")
    before = sorted(os.listdir())
    resource.setrlimit(resource.RLIMIT_FSIZE, (int(fraction * len(content)), -1))
    try:
        {call}
        sys.exit(f"No error at {{fraction}}")
    except OSError as error:
        assert "Is the disk full?" in str(error), error
    assert sorted(os.listdir()) == before and path.read_text() == "earlier result"
"""


@linux_only
@pytest.mark.parametrize("suffix", ["tif", "gpkg", "csv", "shp", "geojson", "fgb", "xlsx"])
def test_prediction_on_full_disk_raises_and_keeps_old_output(sample, suffix):
    kind, source = ("raster", sample.stack) if suffix == "tif" else ("features", sample.samples)
    call = f"api.predict_{kind}({sample.model!r}, {source!r}, 'o.{suffix}')"
    process = run_in_subprocess(FULL_DISK_SCRIPT.format(name=f"o.{suffix}", call=call))
    assert process.returncode == 0, process.stderr[-1000:]


@linux_only
def test_classify_zones_on_full_disk_raises_and_keeps_old_output(sample):
    code = FULL_DISK_SCRIPT.format(
        name="o.tif", call=f"api.classify_zones({sample.probability!r}, 'o.tif')"
    )
    process = run_in_subprocess(code.replace("(0.1, 0.5,", "(*(n / 40 for n in range(4, 32)),"))
    assert process.returncode == 0, process.stderr[-1000:]


def test_terrain_features_in_killed_process_keep_old_output(sample):
    Path("o.tif").write_text("earlier result")
    job = "api.Job(on_progress=lambda done: done > 0.6 and __import__('os')._exit(9))"
    assert (
        run_in_subprocess(f"api.terrain_features({sample.dem!r}, 'o.tif', job={job})").returncode
        == 9
    )
    assert [name for name in os.listdir() if not name.startswith(".")] == ["o.tif"]
    assert Path("o.tif").read_text() == "earlier result"
