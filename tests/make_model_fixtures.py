"""Write a model file and its predictions for each method to tests/models/VERSION.

Run `python3 scripts/environments.py python tests/make_model_fixtures.py`, and only while that
format is unreleased: the files of a released format must never change.
"""

import json
import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1]))

import numpy as np

from builders import make_samples, write_vector
from flood_susceptibility import api
from flood_susceptibility.estimators.registry import BOOSTING, ENSEMBLE, FOREST, GW_FOREST, METHODS
from flood_susceptibility.models.model_file import VERSION

OPTIONS = {
    FOREST: {"trees": 3},
    GW_FOREST: {"trees": 1},
    BOOSTING: {"trees": 3},
    ENSEMBLE: {"trees": 3},
}


def write_samples(scratch_directory, count):
    geometries, fields = make_samples(count)
    # Rounding repeats some rows, so that the files have non-zero radii.
    fields |= {"a": fields["a"].round(), "b": fields["b"].round(1)}
    soil = np.where(fields["c"] > 0, "argile", "limon")
    samples = write_vector(
        scratch_directory / f"samples_{count}.gpkg", geometries, **fields, soil=soil
    )
    return api.TrainingInputs(samples, None, ["a", "b"], ["soil"])


def write_fixtures(output_directory, scratch_directory):
    probes = np.float32([[-2.3, 0.1, 0], [-0.4, 0.5, 1], [0, -0.9, 0], [1.2, 3, 1], [6, 0, 1]])
    for method in METHODS.values():
        path = output_directory / f"{method.algorithm.removeprefix('train')}.floodmodel"
        # The ensemble has both members and location only with many samples.
        inputs = write_samples(scratch_directory, 1200 if method.name == ENSEMBLE else 48)
        options = OPTIONS.get(method.name)
        trained = api.train(inputs, path, method=method.name, options=options, folds=2)
        model, dataset = trained.model, trained.samples.examples
        values = probes[:, [dataset.encoding.names.index(name) for name in model.encoding.names]]
        locations = dataset.locations[: len(values)] + 100
        expected = {
            "values": values.tolist(),
            "locations": locations.tolist(),
            "probability": model.predict_probability(values, locations).tolist(),
            "dissimilarity": model.compute_dissimilarity(values).tolist(),
            "record": [model.method, model.settings, model.scores],
        }
        path.with_suffix(".json").write_text(json.dumps(expected) + "\n", "utf-8")


if __name__ == "__main__":
    fixture_directory = Path(__file__).parent / "models" / str(VERSION)
    fixture_directory.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        write_fixtures(fixture_directory, Path(scratch))
