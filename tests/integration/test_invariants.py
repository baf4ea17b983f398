"""Changes to the input that must not change the result, on seeded random cases."""

import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

from builders import (
    ROOT,
    make_random_dem,
    make_samples,
    read_bands,
    read_raster,
    write_raster,
    write_vector,
)
from flood_susceptibility.core import InputError, Job
from flood_susceptibility.estimators.registry import METHODS
from flood_susceptibility.models.model_file import load_model
from flood_susceptibility.training.inputs import TrainingInputs
from flood_susceptibility.workflows.features.terrain_features import terrain_features
from flood_susceptibility.workflows.predict.predict_raster import predict_raster
from flood_susceptibility.workflows.train.train import train


def derive_features(elevation, **settings):
    terrain_features(write_raster("dem.tif", elevation), "s.tif", **settings)
    return read_bands("s.tif")


def make_pitless_dem(seed):
    """Return a DEM without pits: a filled pit is a flat, where flow directions tie."""
    generator = np.random.default_rng(seed)
    shape = generator.integers(50, 90, 2)
    row, column = np.indices(shape)
    relief = make_random_dem(tuple(shape), seed).astype(float)
    steepest = max(np.abs(np.diff(relief, axis=axis)).max() for axis in (0, 1))
    return (relief * 0.9 / steepest + 1.03 * row + 2.1 * np.abs(column - shape[1] // 3)).astype(
        "f4"
    )


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("reorient", [np.flipud, np.fliplr, np.transpose])
def test_terrain_features_with_flipped_dem_are_flipped(seed, reorient):
    elevation = make_pitless_dem(seed)
    expected, actual = derive_features(elevation), derive_features(reorient(elevation))
    for name in expected:
        if name.startswith("rem_"):  # their blocks start at one corner
            assert (
                np.corrcoef(actual[name].ravel(), reorient(expected[name]).ravel())[0, 1] > 0.99
            ), name
            continue
        differs = ~np.isclose(actual[name], reorient(expected[name]), 1e-3, 1e-3)
        assert differs.mean() <= (0.05 if name == "hand_straight" else 0), (
            name
        )  # equally near streams


@pytest.mark.parametrize("seed", range(3))
def test_terrain_features_with_offset_or_feet_are_equivalent(seed):
    elevation = np.round(make_random_dem((60, 70), seed) * 8) / 8
    expected = derive_features(elevation * np.float32(1))
    raised, in_feet = derive_features(elevation + 512), derive_features(elevation, z_unit="Feet")
    for name, values in expected.items():
        np.testing.assert_allclose(
            raised[name] - 512 * (name == "elevation"), values, 1e-3, 2e-3, err_msg=name
        )
    for name in (
        "elevation",
        "curvature",
        "hand",
        "hand_river",
        "tpi_local",
        "rough_local",
        "rise_broad",
    ):
        np.testing.assert_allclose(in_feet[name], 0.3048 * expected[name], 1e-4, 1e-4, err_msg=name)
    np.testing.assert_array_equal(in_feet["contributing_area"], expected["contributing_area"])


@pytest.mark.parametrize("method", METHODS)
def test_prediction_with_any_input_order_and_thread_count_is_unchanged(method):
    geometries, fields = make_samples(90)
    fields["label"] = np.array([*fields["label"][:70].tolist(), *[None] * 20])
    cells = np.random.default_rng(0).normal(size=(3, 300, 300)).astype("f4")
    maps = []
    for seed in (1, 2):
        generator = np.random.default_rng(seed)
        rows, columns, bands = (generator.permutation(count) for count in (90, 3, 3))
        shuffled = {
            name: fields[name][rows] for name in [*np.array([*"abc"])[columns].tolist(), "label"]
        }
        samples = write_vector(f"{seed}.gpkg", [geometries[row] for row in rows], **shuffled)
        train(
            TrainingInputs(samples, None, list(shuffled)[:3]),
            "m.floodmodel",
            method=method,
            folds=2,
            job=Job(seed),
        )
        stack = write_raster("s.tif", cells[bands], names=["abc"[band] for band in bands])
        predict_raster("m.floodmodel", stack, "p.tif", job=Job(seed))
        maps.append(read_raster("p.tif"))
    np.testing.assert_allclose(*maps, atol=1e-5)


@pytest.mark.parametrize("method", METHODS)
def test_train_with_degenerate_samples_gives_finite_model(method):
    geometries, fields = make_samples(300)
    label = (np.arange(300) % 100 == 0).astype(int)
    columns = {
        "a": fields["a"] + 2 * label,
        "twice": 2 * fields["a"] + 4 * label,
        "constant": np.full(300, 7.0),
    }
    samples = write_vector(
        "s.gpkg", [*geometries[:150], *[geometries[1]] * 150], label=label, **columns
    )
    trained = train(
        TrainingInputs(samples, None, list(columns)), "m.floodmodel", method=method, folds=2
    )
    dataset = trained.samples.examples
    values = dataset.values[
        :, [dataset.encoding.names.index(n) for n in trained.model.encoding.names]
    ]
    probability = trained.model.predict_probability(values, dataset.locations)
    assert np.isfinite(probability).all()
    assert probability[dataset.labels == 1].mean() > probability[dataset.labels == 0].mean()


def mutate_members(members, generator):
    name = generator.choice(["manifest.json"] * len(members) + list(members))
    if name == "manifest.json":
        parent = manifest = json.loads(members[name])
        while True:
            key = (
                list(parent)[generator.integers(len(parent))]
                if isinstance(parent, dict)
                else generator.integers(len(parent))
            )
            if (
                not isinstance(parent[key], dict | list)
                or not parent[key]
                or generator.random() < 0.1
            ):
                break
            parent = parent[key] if key != "format" else manifest["model"]
        invalid_values = [None, -1, 0, 1e-300, 1e308, 10**30, "x", "", [], {}, True, [[1]]]
        parent[key] = invalid_values[generator.integers(len(invalid_values))]
        return {**members, name: json.dumps(manifest)}
    array, content = np.load(io.BytesIO(members[name])).copy(), io.BytesIO()
    if array.size and generator.random() < 0.6:
        array.view("u1").flat[generator.integers(array.nbytes)] = generator.integers(256)
    else:
        array = [
            array[:0],
            array[1:],
            array[None],
            array.ravel()[:1].reshape(-1),
            array.astype("i1"),
        ][generator.integers(5)]
    np.save(content, array)
    return {**members, name: content.getvalue()}


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(
    "path", sorted((ROOT / "tests" / "models" / "1").glob("*.floodmodel")), ids=lambda p: p.stem
)
def test_load_model_with_mutated_file_predicts_or_raises_input_error(path):
    generator, rejected_count = np.random.default_rng(0), 0
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    stack = write_raster("s.tif", np.ones((3, 2, 2), "f4"), names=["a", "b", "soil"])
    for trial in range(120):
        with zipfile.ZipFile("m.floodmodel", "w") as archive:
            for name, content in mutate_members(members, generator).items():
                archive.writestr(name, content)
        if trial % 6 == 0:
            content = bytearray(path.read_bytes())
            content[-generator.integers(1, 600)] ^= 1 << generator.integers(8)
            Path("m.floodmodel").write_bytes(content)
        try:
            load_model("m.floodmodel")
            predict_raster("m.floodmodel", stack, "p.tif")
        except InputError:
            rejected_count += 1
    assert 20 < rejected_count < 120
