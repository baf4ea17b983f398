"""The plugin's benchmark cases. Runs one in the working directory and prints its timing as JSON."""

import csv
import json
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flood_susceptibility import api
from flood_susceptibility.core import Job
from flood_susceptibility.estimators.registry import GW_FOREST, GW_LOGISTIC, LAPLACIAN_SVM, METHODS
from flood_susceptibility.features.catalog import FEATURE_SETS, MULTI_SCALE

BANDS = FEATURE_SETS[MULTI_SCALE]
FLOODS, MODEL = api.FloodInputs("floods.tif"), "trainforest.floodmodel"
TRAINING_ARGUMENTS = "SAMPLES=samples.gpkg STACK=stack.tif"
SAMPLE_OUTPUTS = {name: f"o.{name}.gpkg" for name in ("floods", "study_area", "events", "assets")}
PERIODS = (10, 50, 100, 500)
DEPTH_MAPS = [f"depth_{period}.tif" for period in PERIODS]
LOSS_OPTIONS = {"value_field": "value", "curve_table": "curve.csv"}
Run = Callable[..., Any]


def bind_api(name: str, *arguments: Any, **options: Any) -> Callable[[], Run]:
    """Return a factory for the API call, which imports only what it needs before timing starts."""

    def prepare_call() -> Run:
        values = [argument() if callable(argument) else argument for argument in arguments]
        return partial(getattr(api, name), *values, **options)

    return prepare_call


def make_stack_inputs() -> Any:
    return api.TrainingInputs("samples.gpkg", "stack.tif")


def bind_field_inputs(count: int, unlabeled: str | None = None) -> Callable[[], Any]:
    return lambda: api.TrainingInputs(f"samples_{count}.gpkg", None, BANDS, unlabeled=unlabeled)


# For each algorithm: its arguments for qgis_process, and the same job through the Python API.
CASES = {
    "mapsusceptibility": (
        "DEM=dem.tif FLOODS=floods.tif OUTPUT=o.tif",
        bind_api("map_susceptibility", "dem.tif", FLOODS, "o.tif"),
    ),
    "drainage": ("DEM=dem.tif OUTPUT_AREA=o.tif", bind_api("drainage", "dem.tif", "o.tif")),
    "terrainfeatures": (
        "DEM=dem.tif OUTPUT=o.tif",
        bind_api("terrain_features", "dem.tif", "o.tif"),
    ),
    "addfactors": (
        "STACK=stack.tif FACTORS=rain.tif OUTPUT=o.tif",
        bind_api("add_factors", "stack.tif", lambda: api.Factors(["rain.tif"]), "o.tif"),
    ),
    "catchmentfactors": (
        "DEM=dem.tif OUTPUT=o.gpkg",
        bind_api("catchment_factors", "dem.tif", "o.gpkg"),
    ),
    "samplelabeled": (
        "STACK=stack.tif FLOODS=floods.tif OUTPUT=o.gpkg",
        bind_api("sample_labeled", "stack.tif", FLOODS, "o.gpkg"),
    ),
    "sampleunlabeled": (
        "STACK=stack.tif OUTPUT=o.gpkg",
        bind_api("sample_unlabeled", "stack.tif", "o.gpkg"),
    ),
    "samplecatchments": (
        "CATCHMENTS=catchments.gpkg FLOODS=floods.tif OUTPUT=o.gpkg",
        bind_api("sample_catchments", "catchments.gpkg", FLOODS, "o.gpkg"),
    ),
    **{
        method.algorithm: (
            f"{TRAINING_ARGUMENTS} OUTPUT_MODEL=o.floodmodel",
            bind_api("train", make_stack_inputs, "o.floodmodel", method=method.name),
        )
        for method in METHODS.values()
    },
    "comparemodels": (
        f"{TRAINING_ARGUMENTS} OUTPUT=o.csv",
        bind_api("compare_models", make_stack_inputs, "o.csv"),
    ),
    "learningcurve": (
        f"{TRAINING_ARGUMENTS} OUTPUT=o.csv",
        bind_api("learning_curve", make_stack_inputs, "o.csv"),
    ),
    "predictraster": (
        f"MODEL={MODEL} STACK=stack.tif OUTPUT=o.tif",
        bind_api("predict_raster", MODEL, "stack.tif", "o.tif"),
    ),
    "predictfeatures": (
        f"MODEL={MODEL} INPUT=assets.gpkg STACK=stack.tif OUTPUT=o.gpkg",
        bind_api("predict_features", MODEL, "assets.gpkg", "o.gpkg", stack="stack.tif"),
    ),
    "explainraster": (
        "MODEL=trainensemble.floodmodel STACK=stack.tif OUTPUT=o.tif",
        bind_api("explain_raster", "trainensemble.floodmodel", "stack.tif", "o.tif"),
    ),
    "screendem": ("DEM=dem.tif OUTPUT=o.tif", bind_api("screen_dem", "dem.tif", "o.tif")),
    "screenfactors": (
        f"{TRAINING_ARGUMENTS} OUTPUT=o.csv",
        bind_api("screen_factors", make_stack_inputs, "o.csv"),
    ),
    "evaluatemap": (
        "INPUT=probability.tif FLOODS=floods.tif OUTPUT=o.tif",
        bind_api("evaluate_map", "probability.tif", FLOODS, output="o.tif"),
    ),
    "classifyzones": (
        "INPUT=probability.tif OUTPUT=o.tif",
        bind_api("classify_zones", "probability.tif", "o.tif"),
    ),
    "exposure": (
        "ZONES=zones.tif ASSETS=assets.gpkg VALUE_FIELD=value OUTPUT=o.csv",
        bind_api("exposure", "zones.tif", "assets.gpkg", "o.csv", value_field="value"),
    ),
    "exposure, tagged points": (
        "ZONES=zones.tif ASSETS=assets.gpkg OUTPUT=o.csv OUTPUT_ASSETS=o.gpkg",
        bind_api("exposure", "zones.tif", "assets.gpkg", "o.csv", output_assets="o.gpkg"),
    ),
    "exposure, tagged points from a Shapefile": (
        "ZONES=zones.tif ASSETS=assets.shp OUTPUT=o.csv OUTPUT_ASSETS=o.gpkg",
        bind_api("exposure", "zones.tif", "assets.shp", "o.csv", output_assets="o.gpkg"),
    ),
    "exposure, tagged buildings": (
        "ZONES=zones.tif ASSETS=buildings.gpkg OUTPUT=o.csv OUTPUT_ASSETS=o.gpkg",
        bind_api("exposure", "zones.tif", "buildings.gpkg", "o.csv", output_assets="o.gpkg"),
    ),
    "flooddepth": (
        "DEM=dem.tif FLOODS=floods.tif OUTPUT=o.tif",
        bind_api("estimate_flood_depth", "dem.tif", FLOODS, "o.tif"),
    ),
    "annualprobability": (
        "DEM=dem.tif RETURN_PERIODS=10,50,100,500 OUTPUT=o.tif OUTPUT_DEPTHS=o2.tif "
        + " ".join(f"FLOOD_MAPS={path}" for path in DEPTH_MAPS),
        bind_api(
            "map_annual_probability",
            "dem.tif",
            DEPTH_MAPS,
            PERIODS,
            "o.tif",
            output_depths="o2.tif",
        ),
    ),
    **{
        f"expectedloss, {name}": (
            f"DEPTHS=depths.tif ASSETS={path} VALUE_FIELD=value CURVE_TABLE=curve.csv "
            "OUTPUT=o.gpkg",
            bind_api("compute_expected_loss", "depths.tif", path, "o.gpkg", **LOSS_OPTIONS),
        )
        for name, path in (("points", "assets.gpkg"), ("buildings", "buildings.gpkg"))
    },
    "loadsampledata": (
        "OUTPUT_DEM=o.tif "
        + " ".join(f"OUTPUT_{name.upper()}={path}" for name, path in SAMPLE_OUTPUTS.items()),
        bind_api("copy_sample_data", "o.tif", SAMPLE_OUTPUTS),
    ),
}
# The closest native QGIS algorithm for each case.
NATIVE_COMMANDS = {
    "exposure": "rastersampling RASTERCOPY=zones.tif INPUT=assets.gpkg",
    "exposure, tagged points": "rastersampling RASTERCOPY=zones.tif INPUT=assets.gpkg",
    "exposure, tagged points from a Shapefile": (
        "rastersampling RASTERCOPY=zones.tif INPUT=assets.shp"
    ),
    "exposure, tagged buildings": (
        "zonalhistogram INPUT_RASTER=zones.tif INPUT_VECTOR=buildings.gpkg"
    ),
}
APPLICABILITY_CASE = "predictraster, Random forest, with applicability"
LIMITED_DRAINAGE = "drainage, MEMORY_LIMIT=1"
TERRAIN_SHAPES = ("real", "flat", "noise", "winding", "narrow", "ribbon", "corridor")
RASTER_CASES = ["terrainfeatures", "evaluatemap", "classifyzones", APPLICABILITY_CASE]
PREDICTIONS = {
    f"predictraster, {name}": bind_api(
        "predict_raster", f"{method.algorithm}.floodmodel", "stack.tif", "o.tif"
    )
    for name, method in METHODS.items()
}
MANY_SAMPLES = {
    **{
        f"{name}, 100,000 samples": bind_api(
            "train", bind_field_inputs(100_000), "o.floodmodel", method=name
        )
        for name in METHODS
    },
    **{
        f"{LAPLACIAN_SVM}, 200 labeled, {count:,} unlabeled": bind_api(
            "train",
            bind_field_inputs(200, f"unlabeled_{count}.gpkg"),
            "o.floodmodel",
            method=LAPLACIAN_SVM,
            folds=0,
        )
        for count in (10_000, 100_000)
    },
    **{
        f"{name}, {count:,} samples, 100 neighbours": bind_api(
            "train",
            bind_field_inputs(count),
            "o.floodmodel",
            method=name,
            options={"bandwidth": 100},
            folds=0,
        )
        for name in (GW_LOGISTIC, GW_FOREST)
        for count in (1500, 15_000)
    },
}
RUNS = {
    **{name: run for name, (_, run) in CASES.items()},
    **PREDICTIONS,
    **MANY_SAMPLES,
    LIMITED_DRAINAGE: bind_api("drainage", "dem.tif", "o.tif", memory_limit=1),
    **{
        f"{name}, {shape}": bind_api(name, f"shape_{shape}.tif", "o.tif")
        for name in ("drainage", "screen_dem")
        for shape in TERRAIN_SHAPES
    },
    APPLICABILITY_CASE: bind_api(
        "predict_raster", MODEL, "stack.tif", "o.tif", output_applicability="a.tif"
    ),
}


def format_command(case: str) -> str:
    return f"floodsusceptibility:{case.split(',')[0]} {CASES[case][0]}"


def time_run(run: Run, thread_count: int) -> dict[str, float]:
    """Time `run`. `latency` is the longest interval between two cancellation checks."""
    start_time = time.perf_counter()
    last_check, max_interval = start_time, 0.0

    def is_cancelled() -> bool:
        nonlocal last_check, max_interval
        now = time.perf_counter()
        last_check, max_interval = now, max(max_interval, now - last_check)
        return False

    run(job=Job(thread_count, is_cancelled=is_cancelled))
    is_cancelled()
    return {"seconds": last_check - start_time, "latency": max_interval}


def time_local_model(method: str, thread_count: int) -> dict[str, float]:
    """Time a local model on the peers' rows and features: 1,529 training rows, the rest to test."""
    from osgeo import gdal

    with open("table.csv", encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    test_mask = np.arange(len(rows)) % 5 == 4
    with open("training.csv", "w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(row for row, is_test in zip(rows, test_mask, strict=True) if not is_test)
    with gdal.Open("dem.tif") as dem:
        crs, cell_count = dem.GetProjection(), dem.RasterXSize * dem.RasterYSize
    inputs = api.TrainingInputs(api.Layer("training.csv", "training", crs), None, BANDS[:10])
    timing = time_run(
        partial(api.train, inputs, "o.floodmodel", method=method, folds=0), thread_count
    )
    api.predict_features("o.floodmodel", api.Layer("table.csv", "table", crs), "o.csv")
    with open("o.csv", encoding="utf-8-sig") as file:
        is_correct = np.array([row["flood_prone"] == row["label"] for row in csv.DictReader(file)])
    prediction_timing = time_run(
        partial(api.predict_raster, "o.floodmodel", "stack.tif", "o.tif"), thread_count
    )
    export_for_peers(rows, test_mask, crs)
    accuracy = {"accuracy": is_correct[test_mask].mean()} if method == GW_FOREST else {}
    return {**timing, **accuracy, "per_million": prediction_timing["seconds"] / cell_count * 1e6}


def export_for_peers(rows: list[dict[str, str]], test_mask: NDArray, crs: str) -> None:
    from flood_susceptibility.io.crs import choose_metric_crs, project_to_metres

    points, features, labels = (
        np.array([[row[name] for name in names] for row in rows], float)
        for names in (("X", "Y"), BANDS[:10], ["label"])
    )
    coordinates = project_to_metres(points, crs, choose_metric_crs(points, crs))
    np.savez(
        "table.npz",
        features=features,
        labels=labels[:, 0],
        coordinates=coordinates,
        test_mask=test_mask,
    )


def time_prediction(model_type: str, thread_count: int) -> dict[str, float]:
    """Time one fitted model in the plugin's predictor and in scikit-learn, on in-memory arrays."""
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.svm import SVC

    from flood_susceptibility.estimators.trees.boosting import (
        GradientBoosting,
        convert_booster,
        fit_booster,
    )
    from flood_susceptibility.estimators.trees.nodes import build_voting_trees
    from flood_susceptibility.features.stack import Stack
    from flood_susceptibility.models.predictors.binning import Binning
    from flood_susceptibility.models.predictors.boosting import Boosting
    from flood_susceptibility.models.predictors.forest import Forest
    from flood_susceptibility.models.predictors.kernel import KernelExpansion
    from flood_susceptibility.models.predictors.scaling import Scaling
    from flood_susceptibility.training.inputs import read_samples

    job = Job(thread_count)
    dataset = read_samples(make_stack_inputs(), job).examples
    with Stack("stack.tif") as stack:
        band_numbers = stack.match_bands(dataset.encoding.bands)
        chunks = [
            stack.read_window(band_numbers, window).reshape(len(band_numbers), -1).T
            for window in stack.make_windows()[:8]
        ]
    if model_type == "forest":
        binning = Binning.from_features(dataset.values)
        estimator = RandomForestClassifier(
            criterion="entropy", min_samples_leaf=3, max_samples=4000, n_jobs=thread_count
        )
        estimator.fit(binning.assign_bins(dataset.values).T, dataset.labels)
        for tree in estimator.estimators_:
            tree.classes_ = tree.classes_.astype(int)
        predictor = Forest(binning, build_voting_trees(estimator.estimators_))
        binned = np.concatenate([binning.assign_bins(chunk).T for chunk in chunks]).astype(
            "f4", order="C"
        )
        run_peer = partial(estimator.predict_proba, binned)
    elif model_type == "boosted":
        binning, params = (
            Binning.from_features(dataset.values),
            GradientBoosting().validate_parameters(),
        )
        estimator = fit_booster(binning.assign_bins(dataset.values), dataset.labels, None, params)
        predictor = Boosting(binning, convert_booster(estimator))
        binned = np.concatenate([binning.assign_bins(chunk).T for chunk in chunks]).astype(
            float, order="C"
        )
        np.testing.assert_allclose(
            predictor.score(chunks[0]),
            estimator.decision_function(binned[: len(chunks[0])]),
            atol=1e-4,
        )
        run_peer = partial(estimator.decision_function, binned)
    else:
        chunks, scaling = (
            [chunk[:20_000] for chunk in chunks],
            Scaling.from_features(dataset.values),
        )
        estimator = SVC(gamma=1 / 32).fit(scaling.scale_features(dataset.values), dataset.labels)
        predictor = KernelExpansion(
            scaling,
            estimator.support_vectors_,
            4.0,
            estimator.dual_coef_[0],
            estimator.intercept_[0],
        )
        run_peer = partial(
            job.map_items,
            estimator.decision_function,
            [scaling.scale_features(chunk) for chunk in chunks],
        )
    timing = time_run(lambda job: job.map_items(predictor.score, chunks), thread_count)
    return {
        **timing,
        "peer": time_run(lambda job: run_peer(), thread_count)["seconds"],
        "rows": sum(map(len, chunks)),
    }


if __name__ == "__main__":
    case, count = sys.argv[1], int(sys.argv[2])
    special_cases = {
        "gwlr": partial(time_local_model, GW_LOGISTIC),
        "gwrf": partial(time_local_model, GW_FOREST),
        "forest prediction": partial(time_prediction, "forest"),
        "boosted prediction": partial(time_prediction, "boosted"),
        "kernel prediction": partial(time_prediction, "kernel"),
    }
    result = special_cases[case](count) if case in special_cases else time_run(RUNS[case](), count)
    print("\n" + json.dumps(result))
