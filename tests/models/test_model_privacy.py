"""A model file discloses training samples only where its method's help documents it."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from builders import make_samples, write_vector
from flood_susceptibility import api
from flood_susceptibility.estimators.registry import METHODS
from flood_susceptibility.models.model_file import load_model


def train_model(geometries, fields, **arguments):
    """Return the model as loaded from its file, and its training examples."""
    inputs = api.TrainingInputs(write_vector("s.gpkg", geometries, **fields), None, ["a", "b", "c"])
    trained = api.train(inputs, "m.floodmodel", folds=2, **arguments)
    return load_model("m.floodmodel"), trained.samples.examples


def contains_row(array, rows):
    has_same_width = array.ndim == 2 and array.shape[1] == rows.shape[1]
    return has_same_width and cdist(array, rows).min() < 1e-5


def transform_rows(applicability, rows):
    return applicability.scaling.scale_features(rows) * applicability.weights


@pytest.mark.parametrize("method", METHODS.values(), ids=METHODS)
def test_model_file_for_each_method_has_rows_and_locations_only_as_documented(method):
    model, dataset = train_model(*make_samples(60), method=method.name)
    rows = dataset.values[:, [dataset.encoding.names.index(n) for n in model.encoding.names]]
    encoded_rows = [rows, transform_rows(model.applicability, rows)]
    if hasattr(model.predictor, "scaling"):
        encoded_rows.append(model.predictor.scaling.scale_features(rows))
    with np.load("m.floodmodel") as archive:
        arrays = [archive[name] for name in archive.files if name != "manifest.json"]
    has_rows = any(contains_row(array, encoded) for array in arrays for encoded in encoded_rows)
    has_locations = any(contains_row(array, dataset.locations) for array in arrays)
    assert has_rows == ("contains the feature values" in method.help)
    assert has_locations == ("contains the locations" in method.help)


@pytest.mark.parametrize(("distinct_count", "repeat_count"), [(4, 1), (4, 20), (9, 1), (30, 8)])
def test_references_with_few_or_repeated_samples_match_no_row(distinct_count, repeat_count):
    geometries, _ = make_samples(distinct_count * repeat_count)
    fields = make_samples(distinct_count)[1] | {"label": np.arange(distinct_count) % 2}
    fields = {name: np.tile(column, repeat_count) for name, column in fields.items()}
    model, dataset = train_model(geometries, fields, method="Logistic regression")
    applicability = model.applicability
    assert not contains_row(applicability.references, transform_rows(applicability, dataset.values))
    assert len(applicability.references) <= max(distinct_count // 5, 1)
    assert applicability.min_cluster_size >= min(distinct_count, 5)


@pytest.mark.parametrize("method", ["Random forest", "Logistic regression"])
def test_model_file_with_quantiles_on_samples_has_no_sample_value(method):
    """With 201 samples, the median and the 0.5% and 25% quantiles are values of single samples."""
    geometries, fields = make_samples(201)
    fields |= {"a": np.exp(2 * fields["a"]), "b": 500 + fields["b"]}
    _, dataset = train_model(geometries, fields, method=method)
    with np.load("m.floodmodel") as archive:
        names = [name for name in archive.files if name.endswith(("knee", "centre", "centres"))]
        statistics = np.concatenate([archive[name] for name in names]).astype(np.float32)
    assert len(statistics) >= 9 and not np.isin(statistics, dataset.values).any()
