"""Apply a model to rows that may have missing values."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray

from ..core import InputError, Job, make_slices, validate_range
from ..features.vector_features import encode_columns
from ..io.crs import create_spatial_reference, project_to_metres
from ..io.grid import Grid, Window
from ..io.sources import PathLike
from ..models.model import Model
from ..models.model_file import load_model
from ..models.skill import describe_lack_of_skill, has_no_skill

_VALUE_CHUNK_SIZE = 6_000_000  # bounds a thread's memory for any column count
_KNOT_SPACING = 16  # cells between the locations that are projected exactly


def load_for_prediction(path: PathLike, job: Job) -> Model:
    model = load_model(path)
    if has_no_skill(model.scores):
        job.warn(describe_lack_of_skill(model.scores))
    return model


def build_feature_matrix(model: Model, bands: NDArray) -> NDArray:
    """Return the model's (cells, bands) matrix of values, from `bands` as read from a stack."""
    values = bands.reshape(len(bands), -1).T
    return encode_columns(model.encoding, list(values.T)) if model.encoding.categories else values


def predict_probabilities(
    model: Model, values: NDArray, locations: NDArray | None, job: Job
) -> NDArray:
    """Return each row's probability, or NaN if it has a missing value.

    A local model uses its global predictor for a missing location.
    """
    predict = partial(model.predict_probability, job=job)
    return _map_complete_rows(predict, model, values, locations, job)


def predict_intervals(
    model: Model,
    values: NDArray,
    locations: NDArray | None,
    probability: NDArray,
    dissimilarity: NDArray,
    job: Job,
) -> NDArray:
    """Return the lower and upper ends of each row's 90% interval, in shape (2, rows)."""
    disagreement = _map_complete_rows(
        lambda chunk, _: model.compute_disagreement(chunk), model, values, locations, job
    )
    ratio = dissimilarity / model.applicability.threshold
    half_width = model.uncertainty.compute_half_width(locations, disagreement, ratio)
    odds_ratios = np.exp(np.minimum(half_width, 40) * np.array([[-1.0], [1.0]]))
    scaled = probability * odds_ratios
    return (scaled / (scaled + (1 - probability))).astype(np.float32)


def compute_dissimilarities(
    model: Model, values: NDArray, is_interpolated: NDArray, job: Job
) -> NDArray:
    """Return each row's dissimilarity index, which exceeds the limit where `is_interpolated`."""
    index = _map_complete_rows(
        lambda rows, _: model.compute_dissimilarity(rows), model, values, None, job
    )
    return np.maximum(index, 1.5 * model.applicability.threshold, out=index, where=is_interpolated)


def _map_complete_rows(
    function: Callable[[NDArray, NDArray | None], NDArray],
    model: Model,
    values: NDArray,
    locations: NDArray | None,
    job: Job,
) -> NDArray:
    result = np.full(len(values), np.nan, np.float32)
    chunk_count = -(-len(values) * model.encoding.column_count // _VALUE_CHUNK_SIZE) or 1
    for rows in make_slices(0, len(values), -(-len(values) // chunk_count) or 1):
        job.raise_if_cancelled()
        chunk, coordinates = values[rows], None if locations is None else locations[rows]
        is_complete = ~np.isnan(chunk).any(axis=1)
        if not is_complete.all():
            chunk = chunk.T.compress(is_complete, axis=1).T
            if coordinates is not None:
                coordinates = coordinates.T.compress(is_complete, axis=1).T
        if len(chunk):
            result[rows][is_complete] = function(chunk, coordinates)
    return result


def project_to_model_crs(model: Model, points: NDArray, crs: str) -> NDArray:
    """Return `points` in `model.crs`. If either CRS is empty, assume that they are the same."""
    if model.crs and crs:
        return project_to_metres(points, crs, model.crs)
    if crs and create_spatial_reference(crs).IsGeographic():
        if not model.is_local:
            return np.full(points.shape, np.nan)
        raise InputError(
            "The model was trained on samples without a CRS, so it cannot be placed on a layer in "
            "degrees. Assign the samples' CRS, and train it again."
        )
    return points


def compute_cell_locations(
    model: Model, grid: Grid, window: Window, for_intervals: bool = False
) -> NDArray | None:
    """Return the cell centres in `model.crs`, or None if they are not needed.

    They are interpolated between knots that are fixed to `grid`, so `window` changes no result.
    """
    if not (model.uses_locations or (for_intervals and model.uncertainty.label_distance)):
        return None
    (knot_rows, row_offsets), (knot_columns, column_offsets) = (
        np.divmod(np.arange(span.start, span.stop), _KNOT_SPACING) for span in window
    )
    knot_indices = knot_rows, knot_columns
    knots = [np.arange(index[0], index[-1] + 2) * _KNOT_SPACING + 0.5 for index in knot_indices]
    knot_coordinates = grid.to_coordinates(knots[0][:, None], knots[1])
    projected = project_to_model_crs(model, knot_coordinates, grid.crs)
    locations = projected.T.reshape(2, len(knots[0]), len(knots[1]))
    axes = (2, knot_columns, column_offsets), (1, knot_rows, row_offsets[:, None])
    for axis, index, offsets in axes:
        steps = np.diff(locations, axis=axis).take(index - index[0], axis)
        steps *= offsets / _KNOT_SPACING
        locations = locations.take(index - index[0], axis) + steps
    return locations.reshape(2, -1).T


def resolve_threshold(model: Model, threshold: float | None) -> float:
    if threshold is None:
        return model.calibration.threshold
    return validate_range(0, 1, threshold, "THRESHOLD")


def log_applicability(outside_count: int, total_count: int, subject: str, job: Job) -> None:
    fraction = outside_count / max(total_count, 1)
    (job.warn if fraction > 0.5 else job.log)(
        f"Outside the area of applicability: {fraction:.1%} of {subject}. They are unlike the "
        "training samples, so the validation score does not hold for them."
    )
