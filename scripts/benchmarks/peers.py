"""The peer tools' benchmark cases, which run in a separate environment on two threads."""

import json
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import rasterio
import shap
import topotoolbox as tt
from mgwr.gwr import GWR
from mgwr.sel_bw import Sel_BW
from numpy.typing import NDArray
from PyGRF import PyGRF
from scipy import ndimage
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, cross_val_predict
from spglm.family import Binomial

THREAD_COUNT = 2


def run_topotoolbox() -> None:
    tt.write_tif(tt.FlowObject(tt.read_tif("dem.tif")).flow_accumulation(), "peer.tif")


def run_whitebox() -> None:
    outputs = ["--out_dem=peer_filled.tif", "--out_pntr=peer_pointer.tif", "--out_accum=peer.tif"]
    tool = ["whitebox_tools", "--run=FlowAccumulationFullWorkflow", "--wd=.", "--dem=dem.tif"]
    subprocess.run([*tool, *outputs, f"--max_procs={THREAD_COUNT}"], check=True)


def iter_terrain_features(dem: tt.GridObject) -> Iterator[NDArray]:
    """Yield the twenty bands of the multi-scale set, with distances in cells."""
    elevation, flow = dem.z, tt.FlowObject(dem)
    area, flow_distance = flow.flow_accumulation().z.astype("f4"), flow.downstream_distance()
    yield from (elevation, np.hypot(*np.gradient(elevation)), ndimage.laplace(elevation), area)
    for min_cells in (1000, 10_000, 100_000):
        streams = tt.StreamObject(flow, stream_pixels=area >= min_cells)
        hand = flow.vertdistance2stream(streams, dem).z
        yield from (hand, flow.vertdistance2stream(streams, flow_distance).z)
        if min_cells == 1000:
            nearest = ndimage.distance_transform_edt(area < min_cells, None, False, True)
            yield elevation - elevation[tuple(nearest)]
        elif min_cells == 10_000:
            area_increase = flow.vertdistance2stream(streams, dem.duplicate_with_new_data(-area)).z
            yield np.log(0.1 * (area + area_increase) ** 0.354 / np.maximum(hand, 0.1))
        else:
            yield ndimage.distance_transform_edt(area < min_cells)

    def compute_focal_bands(size: int) -> list[NDArray]:
        mean = ndimage.uniform_filter(elevation, size)
        bands = [elevation - mean]
        if size < 405:
            bands.append(np.sqrt(np.abs(ndimage.uniform_filter(elevation**2, size) - mean**2)))
        return bands + ([elevation - ndimage.minimum_filter(elevation, size)] if size > 15 else [])

    with ThreadPoolExecutor(THREAD_COUNT) as pool:
        for bands in pool.map(compute_focal_bands, (15, 135, 405)):
            yield from bands


def run_script() -> None:
    """Reimplement mapsusceptibility, with all bands in memory and no stack on disk."""
    dem = tt.read_tif("dem.tif")
    features = np.empty((20, dem.z.size), np.float32)
    for row, band in zip(features, iter_terrain_features(dem), strict=True):
        row[:] = band.ravel()
    with rasterio.open("floods.tif") as source:
        labels, profile = source.read(1).ravel(), source.profile
    generator = np.random.default_rng(0)
    cells = np.concatenate([generator.choice(np.flatnonzero(labels == k), 5000) for k in (0, 1)])
    rows, columns = np.unravel_index(cells, dem.shape)
    blocks = rows * 10 // dem.rows * 10 + columns * 10 // dem.columns
    forest = RandomForestClassifier(
        criterion="entropy", min_samples_leaf=3, max_samples=4000, n_jobs=THREAD_COUNT
    )
    samples = features[:, cells].T, labels[cells]
    out_of_fold = cross_val_predict(
        forest, *samples, groups=blocks, cv=GroupKFold(5), method="predict_proba"
    )
    calibration = LogisticRegression().fit(out_of_fold[:, 1:], samples[1])
    forest.fit(*samples)
    chunks = np.array_split(features.T, len(labels) // 250_000 + 1)
    votes = np.concatenate([forest.predict_proba(chunk.copy())[:, 1:] for chunk in chunks])
    with rasterio.open(
        "peer.tif", "w", **profile | {"dtype": "float32", "zlevel": 1, "num_threads": THREAD_COUNT}
    ) as target:
        target.write(calibration.predict_proba(votes)[:, 1].reshape(dem.shape), 1)


def load_table(is_test: bool) -> tuple[NDArray, NDArray, NDArray]:
    rows = np.load("table.npz")
    mask, features = rows["test_mask"] == is_test, rows["features"]
    standardized = (features - features.mean(axis=0)) / features.std(axis=0)
    return standardized[mask], rows["labels"][mask], rows["coordinates"][mask]


def run_mgwr() -> None:
    features, labels, coordinates = load_table(is_test=False)
    options = {"family": Binomial(), "n_jobs": THREAD_COUNT}
    bandwidth = Sel_BW(coordinates, labels[:, None], features, **options).search()
    GWR(coordinates, labels[:, None], features, bandwidth, **options).fit()


def run_pygrf() -> dict[str, float]:
    """Time PyGRF on one thread, its faster setting: it parallelises within each small forest."""
    (features, labels, coordinates), (test_features, test_labels, test_coordinates) = (
        load_table(is_test=False),
        load_table(is_test=True),
    )
    start_time = time.perf_counter()
    model = PyGRF.PyGRFBuilder(
        band_width=100, n_estimators=100, max_features="sqrt", random_state=0
    )
    model.fit(pd.DataFrame(features), pd.Series(labels), coordinates)
    fit_end_time, repeat_count = time.perf_counter(), 40
    repeated_inputs = (
        pd.DataFrame(np.tile(test_features, (repeat_count, 1))),
        np.tile(test_coordinates, (repeat_count, 1)),
    )
    predicted = np.array(model.predict(*repeated_inputs, local_weight=1)[0])[: len(test_labels)]
    return {
        "seconds": fit_end_time - start_time,
        "per_million": (time.perf_counter() - fit_end_time) / len(repeated_inputs[1]) * 1e6,
        "accuracy": float(np.mean((predicted > 0.5) == test_labels)),
    }


def convert_tree(saved: dict[str, NDArray], index: int) -> dict[str, NDArray]:
    """Return a tree in shap's format, without the padding: a node with an empty side is a leaf."""
    counts, values = (
        np.append(np.zeros(15), saved[key][index]) for key in ("leaf_counts", "leaf_values")
    )
    left = np.full(31, -1)
    for node in range(14, -1, -1):
        children = slice(2 * node + 1, 2 * node + 3)
        counts[node] = counts[children].sum()
        values[node] = counts[children] @ values[children] / max(counts[node], 1)
        left[node] = children.start if counts[children].all() else -1
    return {
        "children_left": left,
        "children_right": np.where(left < 0, -1, left + 1),
        "children_default": left,
        "features": np.append(saved["feature"][index].astype(int), np.full(16, -1)),
        "thresholds": np.append(saved["bin_threshold"][index] + 0.5, np.zeros(16)),
        "values": values[:, None],
        "node_sample_weight": np.maximum(counts, 1),  # shap rejects 0, even where unreachable
    }


def run_shap() -> dict[str, float]:
    """Return the seconds for a million rows, as if two threads halved the time of one."""
    saved = dict(np.load("trees.npz"))
    trees = [convert_tree(saved, index) for index in range(len(saved["feature"]))]
    explainer, start_time = shap.TreeExplainer({"trees": trees}), time.perf_counter()
    values = explainer.shap_values(saved["bins"].astype(float), check_additivity=False)
    seconds = time.perf_counter() - start_time
    np.testing.assert_allclose(saved["shap"], values, atol=1e-5)
    return {"seconds": seconds * 1e6 / len(values) / THREAD_COUNT}


if __name__ == "__main__":
    peers = {
        "TopoToolbox": run_topotoolbox,
        "WhiteboxTools": run_whitebox,
        "script": run_script,
        "mgwr": run_mgwr,
        "shap": run_shap,
        "PyGRF": run_pygrf,
    }
    start_time = time.perf_counter()
    timing = peers[sys.argv[1]]() or {"seconds": time.perf_counter() - start_time}
    print("\n" + json.dumps(timing))
