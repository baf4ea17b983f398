"""The parts of accuracy.py that test the default model.

The splits and scores are those of tools/holdout.py beside DATA, and DATA/baseline.json holds the
scores of release 0.1.1 under them.
"""

import json
import sys
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from types import ModuleType

import numpy as np
from numpy.typing import NDArray
from osgeo import gdal
from scipy.stats import gmean

from flood_susceptibility import api
from flood_susceptibility.core import SILENT
from flood_susceptibility.features.catalog import STREAM_CELLS
from flood_susceptibility.features.river_inputs import RiverInputs
from flood_susceptibility.features.routing import load_and_route
from flood_susceptibility.io.dem.reader import DemOptions
from flood_susceptibility.models.skill import has_no_skill

Rows = Iterator[list[str]]
NOT_STUDIED = 255
CUTOFF_CELLS = 30_000


def list_areas(data_root: Path) -> list[Path]:
    return sorted(path.parent for path in data_root.glob("*/labels.tif"))


def load_protocol(data_root: Path) -> ModuleType:
    sys.path.append(str(data_root.parent / "tools"))
    return import_module("holdout")


def read_raster(path: Path | str) -> NDArray:
    with gdal.Open(path) as dataset:
        return dataset.ReadAsArray()


def write_labels(area: Path, labels: NDArray) -> str:
    with gdal.Translate("labels.tif", area / "labels.tif", noData=NOT_STUDIED) as dataset:
        dataset.WriteArray(labels)
    return "labels.tif"


def score_split(area: Path, split: str) -> dict[str, float]:
    protocol, labels_path = load_protocol(area.parent), str(area / "labels.tif")
    protocol.write_training_labels(labels_path, "training.tif", split)
    result = api.map_susceptibility(
        area / "dem.tif", "training.tif", "p.tif", output_uncertainty="u.tif"
    )
    labels, probability, (lower, upper) = map(read_raster, (labels_path, "p.tif", "u.tif"))
    is_test = protocol.get_test_mask(labels, split) & (labels != NOT_STUDIED) & (probability >= 0)
    errors, widths = (probability - labels)[is_test] ** 2, (upper - lower)[is_test]
    is_widest = widths >= np.quantile(widths, 0.9)
    return protocol.score_map(labels_path, "p.tif", split) | {
        "reported_auc": result.auc_extension,
        "reported_auc_low": result.auc_extension_low,
        "interval_ratio": errors[is_widest].mean() / errors[~is_widest].mean(),
    }


def score_default_model(data_root: Path) -> Rows:
    yield [
        *("Area", "Gaps: Brier ratio", "Extension: Brier ratio", "AUC", "CSI", "Calibration error"),
        *("True over reported error", "Low bound holds", "Widest intervals"),
    ]
    baseline, rows = json.loads((data_root / "baseline.json").read_text()), []

    def format_row(name: str, values: list[float], run_count: int) -> list[str]:
        formats = ".2f", ".2f", ".3f", ".3f", ".3f", ".2f", ".0f", ".1f", ".1f"
        cells = [format(*pair) for pair in zip(values, formats, strict=True)]
        return [name, *cells[:6], f"{cells[6]} of {run_count}", f"{cells[7]} ({cells[8]})"]

    for area in list_areas(data_root):
        runs = [score_split(area, split) for split in load_protocol(data_root).EXTENSION_SPLITS]
        scores = {key: np.array([run[key] for run in runs]) for key in runs[0]}
        rows.append(
            [
                score_split(area, "gaps")["brier"] / baseline[area.name]["gaps"]["brier"],
                scores["brier"].mean() / baseline[area.name]["extension"]["brier"],
                *(scores[key].mean() for key in ("auc", "csi", "calibration_error")),
                gmean((1 - scores["auc"]) / (1 - scores["reported_auc"])),
                np.sum(scores["reported_auc_low"] <= scores["auc"]),
                scores["interval_ratio"].mean(),
                scores["interval_ratio"].min(),
            ]
        )
        yield format_row(area.name, rows[-1], len(runs))
    reducers = gmean, gmean, np.mean, np.mean, np.mean, gmean, np.sum, gmean, np.min
    totals = [reduce(column) for reduce, column in zip(reducers, np.transpose(rows), strict=True)]
    yield format_row("**All**", totals, len(runs) * len(rows))


def score_stability(data_root: Path) -> Rows:
    """Yield the fraction of cells whose zone differs between the seeds 0 and 1."""
    yield ["Area", "Cells that change zone"]
    for area in (data_root / name for name in ("muncy", "piedmont", "redriver")):
        zones = []
        for seed in (0, 1):
            inputs = area / "dem.tif", area / "labels.tif"
            api.map_susceptibility(*inputs, "p.tif", output_zones="z.tif", seed=seed)
            zones.append(read_raster("z.tif"))
        yield [area.name, f"{np.mean((zones[0] != zones[1])[zones[0] != NOT_STUDIED]):.1%}"]


def remove_tributary_floods(area: Path) -> str:
    """Write labels without the floods that drain to a stream of under CUTOFF_CELLS."""
    routed = load_and_route(area / "dem.tif", RiverInputs(), DemOptions(), SILENT)
    grid, drainage = routed.dem.grid, routed.drainage
    area_cells = drainage.area / grid.sizes.compute_area_km2(1)
    ends = drainage.trace_paths(
        lambda tile: [area_cells[tile] >= STREAM_CELLS], [area_cells], SILENT
    )
    labels = read_raster(area / "labels.tif")
    labels[(labels == 1) & (ends.read_values(grid.full_window) < CUTOFF_CELLS)] = 0
    return write_labels(area, labels)


def score_partial_evidence(data_root: Path) -> Rows:
    yield ["Evidence", "AUC against the full flood map"]
    york, piedmont = data_root / "york", data_root / "piedmont"
    cut_map = remove_tributary_floods(piedmont)
    for name, area, floods in (
        ("york's flood reports alone", york, york / "points.gpkg"),
        ("piedmont without tributaries", piedmont, cut_map),
        (
            "The same with `COVERAGE=All rivers`",
            piedmont,
            api.FloodInputs(cut_map, coverage="All rivers"),
        ),
    ):
        api.map_susceptibility(area / "dem.tif", floods, "p.tif")
        scores = api.evaluate_map("p.tif", api.FloodInputs(area / "labels.tif")).scores
        yield [name, f"{scores['auc']:.3f}"]


def score_unrelated_labels(data_root: Path) -> Rows:
    """Yield the verdict on each area's own floods, on a disc, and on its floods turned by 90°."""
    yield ["Area", "Real floods", "Disc", "Turned"]
    for area in list_areas(data_root):
        labels = read_raster(area / "labels.tif")
        (rows, columns), side = np.indices(labels.shape), min(labels.shape)
        disc = np.hypot(rows - rows.mean(), columns - columns.mean()) < side / 4
        turned = np.full_like(labels, NOT_STUDIED)
        turned[:side, :side] = np.rot90(labels[:side, :side])
        results = (
            api.map_susceptibility(area / "dem.tif", write_labels(area, variant), "p.tif")
            for variant in (labels, disc.astype(np.uint8), turned)
        )
        yield [
            area.name,
            *("no skill" if has_no_skill(r.model.scores) else "skill" for r in results),
        ]
