"""Write SHAP values for the cells of a stack, or make them columns for rows."""

from contextlib import ExitStack
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..core import Job, make_slices
from ..core.tiling import to_relative_window
from ..explanation.drivers import TERRAIN_GROUPS, DriverGroups
from ..explanation.shap_values import Explainer
from ..features.stack import Stack
from ..io.grid import Window
from ..io.palettes import DRIVER_COLOURS, ClassPalette
from ..io.raster.geotiff import CLASS_NODATA, FOR_ANALYSIS, create_geotiff
from . import rows as prediction

_VALUE_CHUNK_SIZE = 1 << 20


def explain_complete_rows(
    explainer: Explainer, values: NDArray, locations: NDArray | None, job: Job
) -> NDArray:
    """Return each row's SHAP values, or NaN if it has a missing value."""
    shap = np.full((len(values), len(explainer.names)), np.nan, np.float32)
    complete_rows = np.flatnonzero(~np.isnan(values).any(axis=1))

    def explain_chunk(chunk: slice) -> None:
        rows = complete_rows[chunk]
        coordinates = None if locations is None else locations[rows]
        shap[rows] = explainer.explain_rows(values[rows], coordinates, job.make_serial())

    chunk_size = _VALUE_CHUNK_SIZE // explainer.model.encoding.column_count
    job.map_items(explain_chunk, make_slices(0, len(complete_rows), chunk_size))
    return shap


def make_explanation_columns(
    explainer: Explainer, values: NDArray, locations: NDArray | None, job: Job
) -> dict[str, NDArray]:
    model, shap = explainer.model, explain_complete_rows(explainer, values, locations, job)
    groups = DriverGroups.from_encoding(model.encoding, model.uses_locations)
    reasons = groups.describe_reasons(np.nan_to_num(shap), values)
    columns = {f"reason_{rank}": texts for rank, texts in enumerate(reasons.T, start=1)}
    return columns | {f"shap_{name}": c for name, c in zip(explainer.names, shap.T, strict=True)}


def write_explanation(
    explainer: Explainer,
    stack: Stack,
    path: Path,
    driver_path: Path | None,
    area: Window,
    job: Job,
) -> None:
    model, grid = explainer.model, stack.grid.crop_to(area)
    band_numbers = stack.match_bands(model.encoding.bands)
    groups = DriverGroups.from_encoding(model.encoding, model.uses_locations)
    classes = _make_driver_classes(groups)

    def explain_window(window: Window) -> tuple[NDArray, NDArray]:
        stack_bands = stack.read_window(band_numbers, window)
        values = prediction.build_feature_matrix(model, stack_bands)
        locations = prediction.compute_cell_locations(model, stack.grid, window)
        shap = explain_complete_rows(explainer, values, locations, job.make_serial())
        drivers = np.abs(groups.sum_groups(shap)).argmax(axis=1) + 1
        drivers = np.where(np.isnan(shap[:, 0]), CLASS_NODATA, np.minimum(drivers, len(classes)))
        shape = stack_bands.shape[1:]
        return np.ascontiguousarray(shap.T).reshape(-1, *shape), drivers.reshape(shape).astype(
            np.uint8
        )

    # The band count only selects the window size, and each cell has many values here.
    windows = stack.make_windows(area, band_count=1000)
    with ExitStack() as exit_stack:
        writer = exit_stack.enter_context(
            create_geotiff(path, grid, job, np.float32, len(explainer.names), FOR_ANALYSIS)
        )
        for band_number, name in enumerate(explainer.names, start=1):
            writer.set_band_metadata(name, "log-odds", band_number=band_number)
        driver_writer = None
        if driver_path:
            driver_writer = exit_stack.enter_context(
                create_geotiff(driver_path, grid, job, np.uint8)
            )
            driver_writer.set_band_metadata("strongest_driver")
            driver_writer.set_classes(classes)
        for window, (bands, drivers) in zip(
            windows, job.stream_results(explain_window, windows), strict=True
        ):
            target = to_relative_window(window, area)
            for band_number, band in enumerate(bands, start=1):
                writer.write_window(target, band, band_number)
            if driver_writer:
                driver_writer.write_window(target, drivers)


def _make_driver_classes(groups: DriverGroups) -> ClassPalette:
    """A terrain group has the same colour in every map. Any excess groups share a class."""
    names = groups.names[: CLASS_NODATA - 1]
    if len(names) < len(groups.names):
        names[-1] = "another feature"
    order = list(dict.fromkeys([*TERRAIN_GROUPS, *names]))
    colours = (DRIVER_COLOURS[order.index(name) % len(DRIVER_COLOURS)] for name in names)
    return dict(enumerate(zip(names, colours, strict=True), start=1))
