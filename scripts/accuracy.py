"""Measure the figures of docs/accuracy.md on real study areas.

DATA holds a directory for each area, with dem.tif and labels.tif (1 flooded, 0 dry, 255 not
studied) on one grid. The part `local` needs the directories piedmont and redriver, the latter with
its sample table. default_accuracy.py and depth_accuracy.py say what else their parts need.
"""

import argparse
import csv
import os
import tempfile
from pathlib import Path

from environments import ROOT, restart_in_environment

restart_in_environment()

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray
from osgeo import gdal

import default_accuracy
import depth_accuracy
from default_accuracy import Rows, list_areas
from flood_susceptibility import api
from flood_susceptibility.core import SILENT
from flood_susceptibility.estimators import registry
from flood_susceptibility.features.catalog import CLASSIC_SIX, MULTI_SCALE
from flood_susceptibility.io.palettes import ZONE_CLASSES
from flood_susceptibility.io.vector.reader import Vector
from flood_susceptibility.io.vector.writer import VectorOutput, copy_features
from flood_susceptibility.report.charts import draw_learning_curves
from flood_susceptibility.training.inputs import read_samples
from flood_susceptibility.training.learning_curves import compute_learning_curves
from flood_susceptibility.training.validation_names import RANDOM, SPATIAL
from markdown_table import print_table

COMPARED_METHODS = registry.LOGISTIC, registry.GW_LOGISTIC, registry.FOREST, registry.GW_FOREST
COMPARED_AREAS = "muncy", "piedmont", "redriver"  # for the slower comparisons
PAPER_FEATURE_SETS = MULTI_SCALE, CLASSIC_SIX
PAPER_CLASS_COUNTS = {1: 940, 0: 971}
gdal.UseExceptions()


def write_checkerboard_split(area: Path) -> None:
    """Split the labels into training.tif and test.tif by a 6 x 6 checkerboard."""
    for name, parity in (("training.tif", 0), ("test.tif", 1)):
        with gdal.Translate(name, area / "labels.tif") as dataset:
            labels = dataset.ReadAsArray()
            block_rows, block_columns = (np.arange(size) * 6 // size for size in labels.shape)
            dataset.WriteArray(
                np.where((block_rows[:, None] + block_columns) % 2 == parity, labels, 255)
            )


def score_held_out(data_root: Path) -> Rows:
    areas = [data_root / name for name in COMPARED_AREAS]
    yield ["Method", *(area.name for area in areas)]
    for method in registry.METHODS:
        cells = []
        for area in areas:
            write_checkerboard_split(area)
            api.map_susceptibility(area / "dem.tif", "training.tif", "p.tif", method=method)
            scores = api.evaluate_map("p.tif", api.FloodInputs("test.tif")).scores
            cells.append(f"{scores['auc']:.3f}, {scores['brier_skill']:.2f}")
        yield [method, *cells]


def score_zones(data_root: Path) -> Rows:
    """Yield the flooded fraction of the held-out cells in each zone of the default map."""
    yield ["Area", *(name for name, _ in ZONE_CLASSES.values())]
    for area in list_areas(data_root):
        write_checkerboard_split(area)
        api.map_susceptibility(area / "dem.tif", "training.tif", "p.tif", output_zones="z.tif")
        with gdal.Open("z.tif") as zone_raster, gdal.Open("test.tif") as label_raster:
            zones, labels = zone_raster.ReadAsArray(), label_raster.ReadAsArray()
        fractions = (labels[(zones == zone) & (labels != 255)].mean() for zone in ZONE_CLASSES)
        yield [area.name, *(f"{fraction:.1%}" for fraction in fractions)]


def score_applicability(data_root: Path) -> Rows:
    """Score each area's default model on its held-out squares and on the other areas."""
    areas = [data_root / name for name in COMPARED_AREAS]
    yield ["Model of", *(f"On {area.name}: inside, AUC" for area in areas)]
    for training_area in areas:
        write_checkerboard_split(training_area)
        api.map_susceptibility(
            training_area / "dem.tif", "training.tif", "p.tif", output_model="m.floodmodel"
        )
        cells = []
        for area in areas:
            labels = "test.tif" if area == training_area else area / "labels.tif"
            api.terrain_features(area / "dem.tif", "stack.tif", model="m.floodmodel")
            api.predict_raster("m.floodmodel", "stack.tif", "p.tif", output_applicability="a.tif")
            with gdal.Open("a.tif") as applicability_raster, gdal.Open(labels) as label_raster:
                inside_fraction = np.nanmean(
                    applicability_raster.ReadAsArray()[1][label_raster.ReadAsArray() != 255]
                )
            cells.append(
                f"{inside_fraction:.0%}, "
                f"{api.evaluate_map('p.tif', api.FloodInputs(labels)).scores['auc']:.2f}"
            )
        yield [training_area.name, *cells]


def score_learning_curves(data_root: Path) -> Rows:
    """Yield the learning curves' AUCs, and draw docs/images/learning-curves.png."""
    label_counts = (4, 10, 20, 100, 1000)
    yield ["Area", "Features", *(f"{count:,} labels" for count in label_counts)]
    figure = Figure((11, 6), layout="constrained")
    panels = figure.subplots(
        len(PAPER_FEATURE_SETS), len(COMPARED_AREAS), squeeze=False, sharey="col"
    )
    for area, column in zip(map(data_root.joinpath, COMPARED_AREAS), panels.T, strict=True):
        for feature_set, axes in zip(PAPER_FEATURE_SETS, column, strict=True):
            api.terrain_features(area / "dem.tif", "stack.tif", feature_set=feature_set)
            api.sample_labeled("stack.tif", api.FloodInputs(area / "labels.tif"), "s.gpkg")
            samples = read_samples(
                api.TrainingInputs("s.gpkg", "stack.tif"),
                SILENT,
                [registry.METHODS[registry.SVM]],
                7,
            )
            estimators = {registry.SVM: api.SVM(), registry.LAPLACIAN_SVM: api.LaplacianSVM()}
            points = compute_learning_curves(
                estimators, samples.examples, label_counts, 40, 7, SILENT
            )
            draw_learning_curves(axes, points)
            axes.set(title=f"{area.name}, {feature_set}", xlabel="Labels", ylabel="AUC")
            pairs = zip(points[::2], points[1::2], strict=True)
            cells = [
                f"{svm.auc[0]:.3f}, {laplacian.difference[0]:+.3f} ± "
                f"{laplacian.difference[2] - laplacian.difference[0]:.3f}"
                for svm, laplacian in pairs
            ]
            yield [area.name, feature_set, *cells]
    figure.savefig(ROOT / "docs" / "images" / "learning-curves.png", dpi=80)


def draw_balanced_mask(labels: NDArray) -> NDArray:
    generator, mask = np.random.default_rng(0), np.zeros(len(labels), bool)
    for label, count in PAPER_CLASS_COUNTS.items():
        mask[generator.choice(np.flatnonzero(labels == label), count, replace=False)] = True
    return mask


def prepare_red_river_table(data_root: Path) -> api.TrainingInputs:
    with open(data_root / "redriver" / "Red_River_Flood_Samples.csv", encoding="utf-8-sig") as file:
        header, *rows = (row for row in csv.reader(file) if "-9999" not in row)
    with open("table.csv", "w", newline="") as file:
        balanced_rows = np.array(rows)[draw_balanced_mask(np.array([int(row[1]) for row in rows]))]
        csv.writer(file).writerows([header, *balanced_rows])
    layer = api.Layer("table.csv", "table", "EPSG:4326")
    return api.TrainingInputs(
        layer, None, header[2:-2], ["Soil_types", "Land_use_2"], "Flood_Binary"
    )


def prepare_piedmont_catchments(data_root: Path) -> api.TrainingInputs:
    api.catchment_factors(data_root / "piedmont" / "dem.tif", "c.gpkg")
    api.sample_catchments(
        "c.gpkg", api.FloodInputs(data_root / "piedmont" / "labels.tif"), "all.gpkg"
    )
    samples = Vector("all.gpkg")
    mask = draw_balanced_mask(samples.read_column("label"))
    unweighted = {"area_wt": np.full(mask.sum(), np.nan)}
    copy_features(VectorOutput(Path("some.gpkg"), "some"), samples, unweighted, SILENT, mask)
    factors = (
        "slope elevation shape_factor concentration_gradient twi time_of_concentration "
        "river_distance"
    )
    return api.TrainingInputs("some.gpkg", None, factors.split())


def score_local_models(data_root: Path) -> Rows:
    yield [
        "Samples",
        "Model",
        "Accuracy",
        "Recall",
        "Precision",
        "Blocks: accuracy",
        "Recall",
        "Precision",
        "AUC",
    ]
    metrics = ["accuracy", "recall", "precision"]
    for name, make_inputs in (
        ("redriver table", prepare_red_river_table),
        ("piedmont catchments", prepare_piedmont_catchments),
    ):
        inputs = make_inputs(data_root)
        # Five random folds are five 80/20 splits that between them test every row once.
        _, results = api.compare_models(
            inputs, "t.csv", methods=COMPARED_METHODS, validations=[SPATIAL, RANDOM]
        )
        for method in COMPARED_METHODS:
            block_scores, random_scores = (result.scores for result in results[method])
            values = [
                *(random_scores[key] for key in metrics),
                *(block_scores[key] for key in (*metrics, "auc")),
            ]
            yield [name, method, *(f"{value:.3f}" for value in values)]


if __name__ == "__main__":
    parts = {
        "default": default_accuracy.score_default_model,
        "stability": default_accuracy.score_stability,
        "partial": default_accuracy.score_partial_evidence,
        "unrelated": default_accuracy.score_unrelated_labels,
        "depth": depth_accuracy.score_depths,
        "periods": depth_accuracy.score_omitted_periods,
        "extend": depth_accuracy.score_extended_periods,
        "held_out": score_held_out,
        "zones": score_zones,
        "applicability": score_applicability,
        "curves": score_learning_curves,
        "local": score_local_models,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; default: all")
    options = parser.parse_args()
    data_root = options.data.resolve()
    with tempfile.TemporaryDirectory() as temp_directory:
        os.chdir(temp_directory)
        for part in options.parts or parts:
            print_table(part, parts[part](data_root))
        os.chdir(ROOT)
