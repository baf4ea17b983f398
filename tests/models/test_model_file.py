"""A saved model predicts identically, and a corrupted file is rejected."""

import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

from builders import make_samples, write_vector
from flood_susceptibility.core import InputError
from flood_susceptibility.estimators.registry import METHODS
from flood_susceptibility.models.model_file import VERSION, load_model, save_model
from flood_susceptibility.training.inputs import TrainingInputs
from flood_susceptibility.workflows.train.train import train

FIXTURE_DIRECTORY = Path(__file__).parent


@pytest.mark.parametrize("method", METHODS)
def test_load_model_after_save_gives_identical_predictions(method):
    geometries, fields = make_samples(200)
    samples = write_vector(
        "s.gpkg", geometries, **fields, soil=np.where(fields["c"] > 0, "argile", "limon")
    )
    trained = train(
        TrainingInputs(samples, None, ["a", "b"], ["soil"]), "m.floodmodel", method=method, folds=2
    )
    model, loaded, dataset = trained.model, load_model("m.floodmodel"), trained.samples.examples
    column_indices = [dataset.encoding.names.index(name) for name in model.encoding.names]
    probes = dataset.values[:, column_indices], dataset.locations
    np.testing.assert_array_equal(
        loaded.compute_dissimilarity(probes[0]), model.compute_dissimilarity(probes[0])
    )
    np.testing.assert_array_equal(
        loaded.predict_probability(*probes), model.predict_probability(*probes)
    )
    for part in ("encoding", "calibration", "value_kind", "crs", "settings", "scores"):
        assert getattr(loaded, part) == getattr(model, part)


def write_edited_model(source, name, transform):
    with (
        zipfile.ZipFile(source) as original,
        zipfile.ZipFile("bad.floodmodel", "w", zipfile.ZIP_DEFLATED) as copy,
    ):
        for member in original.namelist():
            content = original.read(member)
            copy.writestr(member, transform(content) if name in member else content)
    return "bad.floodmodel"


def make_array_editor(transform):
    def transform_array(content):
        result = io.BytesIO()
        np.save(result, transform(np.load(io.BytesIO(content))), allow_pickle=True)
        return result.getvalue()

    return transform_array


@pytest.mark.parametrize(
    ("name", "transform"),
    [
        ("manifest", lambda content: content[:-40]),
        ("manifest", lambda content: b"[" * 100_000),
        ("manifest", lambda content: content.replace(b'"Forest"', b'"os.system"')),
        ("manifest", lambda content: content.replace(b'"slope": ', b'"slope": -')),
        ("trees.low", make_array_editor(lambda low: low + 10**6)),
        ("trees.low", make_array_editor(lambda low: np.arange(len(low)) + 2)),
        ("trees.roots", make_array_editor(lambda roots: -roots)),
        ("trees.feature", make_array_editor(lambda feature: feature + 99)),
        ("trees.feature", make_array_editor(lambda feature: feature.astype(object))),
        ("radii", make_array_editor(lambda radii: radii[1:])),
        ("radii", make_array_editor(lambda radii: radii * np.nan)),
        ("manifest", lambda content: content.replace(b'_size": ', b'_size": -')),
        ("edges", make_array_editor(lambda edges: edges * np.nan)),
        ("edges", lambda content: content.replace(b"(32, 255)", b"(9**99,5)")),
        ("edges", lambda content: bytes(520 << 20)),
    ],
)
def test_load_model_with_corrupted_member_raises_input_error(sample, name, transform):
    with pytest.raises(InputError, match=r'"bad\.floodmodel" is damaged'):
        load_model(write_edited_model(sample.model, name, transform))


def test_load_model_with_truncated_missing_or_newer_file_raises_input_error(sample):
    Path("cut.floodmodel").write_bytes(Path(sample.model).read_bytes()[:5000])
    with pytest.raises(InputError, match="damaged"):
        load_model("cut.floodmodel")
    with pytest.raises(InputError, match="does not exist"):
        load_model("absent.floodmodel")
    newer = write_edited_model(
        sample.model, "manifest", lambda text: json.dumps({**json.loads(text), "version": 99})
    )
    with pytest.raises(InputError, match=r"newer format 99.*Update"):
        load_model(newer)


@pytest.mark.parametrize(
    "path",
    sorted(FIXTURE_DIRECTORY.glob("*/*.floodmodel")),
    ids=lambda path: f"{path.parent.name}-{path.stem}",
)
def test_load_model_with_each_released_format_predicts_as_recorded(path):
    """Never regenerate these files. A new format version gets a new directory."""
    model, expected = load_model(path), json.loads(path.with_suffix(".json").read_text("utf-8"))
    values, coordinates = np.float32(expected["values"]), np.array(expected["locations"])
    np.testing.assert_allclose(
        model.predict_probability(values, coordinates), expected["probability"], atol=1e-5
    )
    np.testing.assert_allclose(
        model.compute_dissimilarity(values), expected["dissimilarity"], atol=1e-3
    )
    assert (model.method, model.settings, model.scores) == tuple(expected["record"])


def test_load_model_with_format_1_keeps_rows_and_flags_them_as_unaggregated():
    path = FIXTURE_DIRECTORY / "1" / "logistic.floodmodel"
    save_model(load_model(path), "copy.floodmodel")
    with np.load(path) as archive:
        expected = archive["model.applicability.references"]
    for model in map(load_model, (path, "copy.floodmodel")):
        np.testing.assert_array_equal(model.applicability.references, expected)
        assert (model.applicability.min_cluster_size, model.applicability.radii) == (1, None)


def test_model_fixtures_for_current_format_cover_every_method():
    assert {
        load_model(path).method for path in (FIXTURE_DIRECTORY / str(VERSION)).glob("*.floodmodel")
    } == set(METHODS)


@pytest.mark.parametrize(
    ("name", "transform"),
    [
        ("free.feature", make_array_editor(lambda feature: feature + 99)),
        ("physical.bin_threshold", make_array_editor(lambda threshold: threshold[:, 1:])),
        ("physical.leaf_values", make_array_editor(lambda values: values * np.nan)),
        ("predictor.label_distance.distances", make_array_editor(lambda distances: distances[:1])),
        (
            "manifest",
            lambda content: content.replace(b'"near_deviation": ', b'"near_deviation": -'),
        ),
    ],
)
def test_load_model_with_corrupted_ensemble_raises_input_error(name, transform):
    path = Path(__file__).parent / "2" / "ensemble.floodmodel"
    with pytest.raises(InputError, match=r'"bad\.floodmodel" is damaged'):
        load_model(write_edited_model(path, name, transform))
