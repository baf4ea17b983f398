"""Fit the fixed model of screendem into resources/screening.json, and score it on unseen areas.

DATA holds a directory for each area, with dem.tif and labels.tif (1 flooded, 0 dry, 255 not
studied) on one grid. Each area is scored by a fit to all the others.
"""

import argparse
import json
import tempfile
from pathlib import Path

from environments import restart_in_environment

restart_in_environment()

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import roc_auc_score

from default_accuracy import Rows, list_areas, read_raster
from flood_susceptibility import api
from flood_susceptibility.core import SILENT
from flood_susceptibility.core.tiled_array import TiledArray
from flood_susceptibility.estimators.trees.additive import fit_constrained_logistic
from flood_susceptibility.evidence.sampling.draws import draw_cells
from flood_susceptibility.features import catalog, screening
from flood_susceptibility.features.stack import Stack
from markdown_table import print_table

NAMES = [*filter(screening.is_screening_feature, catalog.FEATURE_SETS[catalog.EXTENDED])]
CLASS_SIZE = 5000
# Per sample. A strong ridge spreads the weight over all scales, which transfers best.
PENALTY = 0.2
Samples = tuple[NDArray, NDArray]


def draw_samples(area: Path, stack_path: Path) -> Samples:
    api.terrain_features(area / "dem.tif", stack_path)
    labels, generator = read_raster(area / "labels.tif"), np.random.default_rng(0)
    with Stack(stack_path) as stack:
        is_valid, names = stack.read_complete_mask(SILENT), [band.name for band in stack.bands]
        masks = (
            is_valid & TiledArray.from_numpy(labels == label, False, SILENT) for label in (0, 1)
        )
        cells = np.concatenate([draw_cells(mask, CLASS_SIZE, generator) for mask in masks])
        values = stack.read_cells([names.index(name) + 1 for name in NAMES], cells, SILENT)
    return np.column_stack([*map(screening.transform_values, NAMES, values.T)]), labels.take(cells)


def fit_coefficients(samples: list[Samples]) -> tuple[NDArray, float]:
    """Fit the direction under the ridge, and then its scale without one."""
    design, labels = map(np.concatenate, zip(*samples, strict=True))
    signs = np.array([catalog.get_effect_sign(name) for name in NAMES])
    terms, _ = fit_constrained_logistic(design, labels, signs, PENALTY * len(labels))
    scores = (design @ terms)[:, None].astype(np.float32)
    scale, intercept = fit_constrained_logistic(scores, labels, np.ones(1), 0)
    return terms * scale, intercept


def score_areas(samples: dict[str, Samples]) -> Rows:
    yield ["Area", "Screening", "GFI alone"]
    aucs = []
    for name, (design, labels) in samples.items():
        terms, _ = fit_coefficients([part for other, part in samples.items() if other != name])
        aucs.append(
            [roc_auc_score(labels, s) for s in (design @ terms, design[:, NAMES.index("gfi")])]
        )
        yield [name, *(f"{auc:.3f}" for auc in aucs[-1])]
    yield ["**Mean**", *(f"{auc:.3f}" for auc in np.mean(aucs, axis=0))]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    with tempfile.TemporaryDirectory() as directory:
        areas = list_areas(parser.parse_args().data)
        samples_by_area = {
            area.name: draw_samples(area, Path(directory, "s.tif")) for area in areas
        }
    print_table("screening", score_areas(samples_by_area))
    coefficients, constant = fit_coefficients(list(samples_by_area.values()))
    rounded = {name: round(term, 4) for name, term in zip(NAMES, coefficients, strict=True) if term}
    text = json.dumps({screening.INTERCEPT: round(constant, 4), **rounded}, indent=2)
    screening.COEFFICIENT_PATH.write_text(text + "\n", "utf-8")
