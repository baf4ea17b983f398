"""Labeling and sampling of catchments."""

import numpy as np
import pytest

from builders import (
    make_box,
    make_point,
    read_table,
    write_raster,
    write_vector,
)
from flood_susceptibility.core import InputError
from flood_susceptibility.evidence.inputs import FloodInputs
from flood_susceptibility.training.inputs import TrainingInputs
from flood_susceptibility.workflows.features.catchment_factors import catchment_factors
from flood_susceptibility.workflows.predict.predict_raster import predict_raster
from flood_susceptibility.workflows.samples.sample_catchments import sample_catchments
from flood_susceptibility.workflows.train.train import train


def write_square_catchments():
    return write_vector(
        "c.gpkg",
        [make_box(r, c, r + 10, c + 10) for r in range(0, 100, 10) for c in range(0, 100, 10)],
        id=range(100),
    )


def sample_squares(floods, **inputs):
    sample_catchments(write_square_catchments(), FloodInputs(floods, **inputs), "s.gpkg")
    columns = read_table("s.gpkg")
    return (
        columns["id"][columns["label"] == 1].tolist(),
        columns["id"][columns["label"] == 0].tolist(),
        columns["area_wt"][0] and np.average(columns["label"], weights=columns["area_wt"]),
    )


def test_sample_catchments_with_events_balances_labels():
    events = write_vector(
        "e.gpkg",
        [
            make_point(1, 1),
            make_point(2, 2),
            make_point(9.499, 19.499),
            make_point(55, 55),
            make_point(500, 0),
        ],
    )
    flooded, dry, prevalence = sample_squares(events)
    assert (flooded, len(dry), prevalence) == ([0, 1, 55], 3, None)
    flooded, dry, prevalence = sample_squares(
        events, study_area=write_vector("a.gpkg", [make_box(0, 0, 20, 100)])
    )
    assert (flooded, prevalence) == ([0, 1], None) and max(dry) < 20


def test_sample_catchments_with_raster_or_polygons_weights_by_prevalence():
    floods = np.zeros((50, 100), np.uint8)
    floods[10:20, 10:21] = 1
    flooded, dry, prevalence = sample_squares(write_raster("f.tif", floods))
    assert (flooded, prevalence) == ([11, 12], pytest.approx(2 / 50)) and max(dry) < 50
    polygons = write_vector("f.gpkg", [make_box(10, 10, 20, 20), make_box(75, 75, 75.001, 75.001)])
    assert sample_squares(polygons, study_area=write_vector("a.gpkg", [make_box(0, 0, 100, 100)]))[
        ::2
    ] == (
        [11, 77],
        pytest.approx(0.02),
    )


def test_predict_raster_with_catchment_model_raises_input_error(sample):
    catchment_factors(sample.dem, "c.gpkg")
    sample_catchments("c.gpkg", FloodInputs(sample.events), "s.gpkg")
    train(TrainingInputs("s.gpkg", feature_fields=["slope", "elevation"]), "m.floodmodel", folds=0)
    with pytest.raises(InputError, match=r'"elevation".*attribute of a polygon.*"slope"'):
        predict_raster("m.floodmodel", sample.stack, "p.tif")
