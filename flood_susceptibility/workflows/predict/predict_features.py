"""Apply a model to vector features or table rows."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ...core import SILENT, Job, make_slices
from ...core.tiling import make_tiles
from ...explanation.shap_values import Explainer
from ...features import vector_features
from ...features.stack import Stack
from ...io.gdal_errors import enable_gdal_exceptions
from ...io.grid import Grid, make_covering_grid
from ...io.output_transaction import OutputTransaction
from ...io.raster.geotiff import create_geotiff
from ...io.raster.rasterize import burn_values
from ...io.resource_limits import check_untiled_memory
from ...io.sources import PathLike, Source
from ...io.tables.coordinate_fields import TableOptions
from ...io.tables.reader import open_vector
from ...io.vector.reader import Vector
from ...io.vector.writer import copy_features, make_nullable, stage_vector
from ...models.model import Model
from ...prediction import rows as prediction
from ...prediction.explanation import make_explanation_columns
from ...prediction.map_metadata import Fingerprint, write_map_tags

_ROW_CHUNK_SIZE = 50_000
_DEFAULT_CELL_COUNT = 4e6


@enable_gdal_exceptions()
def predict_features(
    model: PathLike,
    features: Source,
    output: PathLike,
    *,
    stack: Source | None = None,
    x_field: str | None = None,
    y_field: str | None = None,
    table_crs: str | None = None,
    threshold: float | None = None,
    explain: bool = False,
    output_raster: PathLike | None = None,
    cell_size: float | None = None,
    job: Job = SILENT,
) -> None:
    """Write a copy of `features` with a prediction for each row.

    Parameters
    ----------
    model : PathLike
        Trained model (.floodmodel).
    features : Source
        Points, lines, polygons or a table.
    output : PathLike
        The input rows, in order, with the fields probability, flood_prone, applicable, and
        prob_lower and prob_upper (a 90% interval). These are NULL where a feature value is missing.
    stack : Source, optional
        Feature stack, sampled at one point per row. Default: values come from the fields named
        after the model's features.
    x_field, y_field : str, optional
        Coordinate fields of a table without geometry. Default: detected by name.
    table_crs : str, optional
        CRS of those coordinates. Default: WGS 84 for longitudes and latitudes.
    threshold : float, optional
        Probability (0 to 1) at or above which a prediction is flood-prone. Default: the model's
        threshold.
    explain : bool
        Whether to add reason_1 to reason_3 in words, and the SHAP values shap_<feature>, any
        shap_location, and shap_base_value, which add up to the log-odds.
    output_raster : PathLike, optional
        GeoTIFF of the probabilities, for polygons only.
    cell_size : float, optional
        Cell size of `output_raster`, in metres. Default: the grid of `stack`, else about 4 million
        cells.
    job : Job
        Progress, cancellation, logging and threads.

    Raises
    ------
    InputError
        If `output_raster` is requested and `features` has no polygons, or an input is invalid.
    """
    read_job, predict_job, explain_job, write_job, raster_job = job.split(
        2, 2, 4 * explain, 4, 2 * bool(output_raster)
    )
    with OutputTransaction(model, features, stack) as outputs:
        vector_output = stage_vector(outputs, output)
        raster_path = outputs.stage_raster(output_raster)
        loaded_model, grid = prediction.load_for_prediction(model, job), None
        table_options = TableOptions(x_field, y_field, table_crs)
        feature_fields = () if stack else loaded_model.encoding.names
        vector = open_vector(features, job, table_options, feature_fields)
        is_interpolated = np.zeros(vector.row_count, bool)
        threshold = prediction.resolve_threshold(loaded_model, threshold)
        if raster_path and (not vector.has_geometry or vector.dimension != 2):
            raise vector.layer.make_error("has no polygons, so there can be no OUTPUT_RASTER.")
        if explainer := Explainer(loaded_model) if explain else None:
            explainer.check_row_count(vector.row_count, "Select fewer, or leave out EXPLAIN.")
        bands = loaded_model.encoding.bands
        if stack is None:
            columns = vector_features.read_field_columns(vector, bands)
        else:
            with Stack(stack) as source:
                columns = vector_features.read_stack_columns(vector, source, bands, read_job)
                grid = source.grid
                if len(source.interpolated_cells):
                    cells = grid.find_cells(vector.points, vector.crs)
                    is_interpolated = np.isin(cells, source.interpolated_cells)
        values = vector_features.encode_columns(loaded_model.encoding, columns)
        locations = _read_locations(loaded_model, vector, values, job)
        probability, dissimilarity, lower, upper = _predict_rows(
            loaded_model, locations, values, is_interpolated, predict_job
        )
        missing = np.isnan(probability)
        if missing.any():
            job.warn(f"{missing.sum():,} of {len(missing):,} rows lack a value, and get NULL.")
        applicable = dissimilarity <= loaded_model.applicability.threshold
        outside_count = int(np.sum(~applicable & ~missing))
        prediction.log_applicability(outside_count, int(np.sum(~missing)), "the rows", job)
        new_columns = {
            "probability": probability,
            "flood_prone": make_nullable(probability >= np.float32(threshold), missing),
            "applicable": make_nullable(applicable, missing),
            "prob_lower": lower,
            "prob_upper": upper,
        }
        if explainer:
            new_columns |= make_explanation_columns(explainer, values, locations, explain_job)
        copy_features(vector_output, vector, new_columns, write_job)
        if raster_path:
            grid = _make_output_grid(vector, cell_size) if cell_size or grid is None else grid
            _write_raster(raster_path, loaded_model, vector, probability, grid, raster_job)


def _read_locations(model: Model, vector: Vector, values: NDArray, job: Job) -> NDArray | None:
    """Return the locations in the model's CRS. Rows that lack a required one get NaN `values`."""
    locations = None
    if model.is_local and len(values):
        if (points := vector_features.read_locations(vector, job)) is None:
            raise vector.make_no_geometry_error()
        locations = prediction.project_to_model_crs(model, points, vector.declared_crs)
        values[np.isnan(points).any(axis=1)] = np.nan
    elif model.uncertainty.label_distance and len(values):
        if (points := vector_features.read_locations(vector, job)) is not None:
            locations = prediction.project_to_model_crs(model, points, vector.declared_crs)
        elif model.uses_locations:
            job.log("The rows have no locations, so they count as far from the training samples.")
    return locations


def _predict_rows(
    model: Model, locations: NDArray | None, values: NDArray, is_interpolated: NDArray, job: Job
) -> NDArray:
    """Return the probabilities, dissimilarities and interval ends, in shape (4, row_count)."""
    results = np.empty((4, len(values)), np.float32)
    # Sort by y: a local model is faster on spatially contiguous chunks.
    order = (
        np.arange(len(values))
        if locations is None or not model.is_local
        else np.argsort(locations[:, 1])
    )

    def predict_chunk(chunk: slice) -> None:
        rows = order[chunk]
        coordinates = None if locations is None else locations[rows]
        results[0, rows] = prediction.predict_probabilities(model, values[rows], coordinates, job)
        results[1, rows] = prediction.compute_dissimilarities(
            model, values[rows], is_interpolated[rows], job
        )
        results[2:, rows] = prediction.predict_intervals(
            model, values[rows], coordinates, results[0, rows], results[1, rows], job
        )

    job.map_items(predict_chunk, make_slices(0, len(values), _ROW_CHUNK_SIZE))
    return results


def _make_output_grid(vector: Vector, cell_size: float | None) -> Grid:
    grid = make_covering_grid(vector.bounds, vector.crs, _DEFAULT_CELL_COUNT)
    return grid.rescale_cells(cell_size / grid.sizes.mean_side_m) if cell_size else grid


def _write_raster(
    path: Path, model: Model, vector: Vector, probability: NDArray, grid: Grid, job: Job
) -> None:
    subject = f"OUTPUT_RASTER is too large: it has {grid.cell_count:,} cells, which"
    check_untiled_memory(subject, 5 * grid.cell_count, "Choose a larger CELL_SIZE.", job)
    row_ids = np.zeros(grid.shape, np.int32)
    polygons = vector.read_geometries(grid)
    burn_values(row_ids, grid, ((polygon, i) for i, polygon in enumerate(polygons, start=1)), job)
    probability_by_id = np.append(np.float32(np.nan), probability)
    fingerprint = Fingerprint(grid)
    with create_geotiff(path, grid, job) as raster:
        write_map_tags(raster, model)
        for tile in job.iter_with_progress(make_tiles(grid.shape)):
            raster.write_window(tile, values := probability_by_id[row_ids[tile]])
            fingerprint.add_window(tile, values)
        raster.final_tags["FINGERPRINT"] = fingerprint.to_json()
