"""Apply a model to a stack, block by block."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..core import Job
from ..core.tiling import to_relative_window
from ..features.stack import FeatureReader, Stack
from ..io.grid import Grid, Window
from ..io.palettes import PRONE_CLASSES
from ..io.raster.geotiff import CLASS_NODATA, GeoTiffWriter, create_geotiff
from ..io.raster.interpolation_mask import rasterize_cells
from ..models.model import Model
from . import rows as prediction
from .map_metadata import Fingerprint, write_map_tags

_APPLICABILITY_SAMPLE_SIZE = 50_000  # cells, unless an output needs every cell's dissimilarity


@dataclass(frozen=True)
class PredictionPaths:
    probability: Path
    classes: Path | None = None
    applicability: Path | None = None
    uncertainty: Path | None = None


def write_prediction(
    model: Model,
    stack: FeatureReader,
    paths: PredictionPaths,
    job: Job,
    area: Window | None = None,
    threshold: float | None = None,
) -> None:
    band_numbers, area = stack.match_bands(model.encoding.bands), area or stack.grid.full_window
    grid, threshold = stack.grid.crop_to(area), prediction.resolve_threshold(model, threshold)
    stride = grid.cell_count // _APPLICABILITY_SAMPLE_SIZE | 1
    stride = 1 if paths.applicability or paths.uncertainty else stride
    limit, interpolated_cells = model.applicability.threshold, stack.interpolated_cells

    def predict_window(window: Window) -> tuple[NDArray, dict[str, NDArray]]:
        """Return the checked cells' dissimilarities, and each output's bands."""
        stack_bands = stack.read_window(band_numbers, window)
        values = prediction.build_feature_matrix(model, stack_bands)
        locations = prediction.compute_cell_locations(
            model, stack.grid, window, bool(paths.uncertainty)
        )
        probability = prediction.predict_probabilities(model, values, locations, job)
        is_interpolated = rasterize_cells(interpolated_cells, stack.grid, window).ravel()[::stride]
        index = prediction.compute_dissimilarities(model, values[::stride], is_interpolated, job)
        bands = {"probability": probability}
        if paths.classes:
            is_prone = probability >= np.float32(threshold)
            bands["classes"] = np.where(np.isnan(probability), np.uint8(CLASS_NODATA), is_prone)
        if paths.applicability:
            bands["applicability"] = np.stack(
                [index, np.where(np.isnan(index), index, index <= limit)]
            )
        if paths.uncertainty:
            bands["uncertainty"] = prediction.predict_intervals(
                model, values, locations, probability, index, job
            )
        return index, {
            name: array.reshape(-1, *stack_bands.shape[1:]) for name, array in bands.items()
        }

    windows = [*filter(stack.may_have_data, stack.make_windows(area, len(band_numbers)))]
    checked_count = outside_count = 0
    predict_job, finish_job = job.split(9, 1)
    with ExitStack() as exit_stack:
        writers = _create_writers(exit_stack, model, paths, grid, threshold, job)
        fingerprint = Fingerprint(grid)
        for window, (dissimilarity, bands_by_output) in zip(
            windows, predict_job.stream_tiles(predict_window, windows), strict=True
        ):
            target = to_relative_window(window, area)
            for name, bands in bands_by_output.items():
                for band_number, band in enumerate(bands, start=1):
                    writers[name].write_window(target, band, band_number)
            fingerprint.add_window(target, bands_by_output["probability"][0])
            checked_count += int(np.count_nonzero(~np.isnan(dissimilarity)))
            outside_count += int(np.count_nonzero(dissimilarity > limit))
        writers["probability"].final_tags["FINGERPRINT"] = fingerprint.to_json()
    subject = "the cells" if stride == 1 else f"{checked_count:,} evenly spread cells"
    prediction.log_applicability(outside_count, checked_count, subject, job)
    finish_job.report_progress(1)


def _create_writers(
    exit_stack: ExitStack,
    model: Model,
    paths: PredictionPaths,
    grid: Grid,
    threshold: float,
    job: Job,
) -> dict[str, GeoTiffWriter]:
    def create_writer(path: Path, *band_names: str, dtype: type = np.float32) -> GeoTiffWriter:
        writer = exit_stack.enter_context(create_geotiff(path, grid, job, dtype, len(band_names)))
        for band_number, name in enumerate(band_names, start=1):
            writer.set_band_metadata(name, band_number=band_number)
        return writer

    writers = {"probability": create_writer(paths.probability, "probability")}
    write_map_tags(writers["probability"], model)
    if paths.classes:
        writers["classes"] = writer = create_writer(paths.classes, "flood_prone", dtype=np.uint8)
        writer.dataset.GetRasterBand(1).SetMetadataItem("THRESHOLD", repr(threshold))
        writer.set_classes(PRONE_CLASSES)
    if paths.applicability:
        writers["applicability"] = create_writer(paths.applicability, "dissimilarity", "applicable")
        writers["applicability"].dataset.SetMetadataItem(
            "LIMIT", repr(model.applicability.threshold)
        )
    if paths.uncertainty:
        writers["uncertainty"] = create_writer(paths.uncertainty, "lower", "upper")
    return writers


def find_extent_window(stack: Stack, extent: Sequence[float]) -> Window:
    """Return the window of the cells centred in `extent`, so adjacent extents do not overlap."""
    grid = stack.grid
    corners = np.array([[x, y] for x in extent[::2] for y in extent[1::2]], float)
    spans = []
    for positions, size in zip(grid.to_positions(corners, grid.crs), grid.shape, strict=True):
        bounds = np.floor([positions.min() + 0.5, positions.max() + 0.5])
        spans.append(slice(*np.clip(bounds, 0, size).astype(int).tolist()))
    rows, columns = spans
    if rows.start == rows.stop or columns.start == columns.stop:
        raise stack.layer.make_error(
            f"has no cells within EXTENT {list(extent)}. It covers {grid.describe_extent()}."
        )
    return rows, columns
