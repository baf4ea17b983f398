"""A sample of a map's values, stored in its metadata, to detect later changes to them.

GIS tools copy metadata when they rescale a raster, so stored breaks and thresholds can become
stale. Clipping and reprojecting keep the sample valid.
"""

import base64
import json

import numpy as np
from numpy.typing import NDArray

from ..core import Job
from ..io.crs import strip_vertical_crs
from ..io.grid import Grid, Window
from ..io.raster.geotiff import GeoTiffWriter
from ..io.raster.reader import Raster
from ..models.model import MEANINGS, Model
from ..models.skill import format_title, has_no_skill

_SAMPLES_PER_AXIS = 32
_RELATIVE_TOLERANCE, _MIN_SAMPLE_COUNT = 0.02, 6


def write_map_tags(raster: GeoTiffWriter, model: Model) -> None:
    calibration, scores = model.calibration, model.scores
    tags = {
        "TITLE": format_title(model),
        "VALUE": model.value_kind,
        "MEANING": MEANINGS[model.value_kind],
        "METHOD": model.method,
        "FEATURES": ", ".join(model.encoding.names),
        "SETTINGS": json.dumps(model.settings, ensure_ascii=False),
        "THRESHOLD": repr(calibration.threshold),
        "FLOOD_PERCENTILES": " ".join(f"{value:.9g}" for value in calibration.flood_percentiles),
        "HELD_OUT_AUC": f"{scores['auc']:.4f}" if "auc" in scores else "",
        "HELD_OUT_AUC_LOW": f"{scores['auc_low']:.4f}" if "auc_low" in scores else "",
        "EXTENSION_AUC": f"{scores['auc_extension']:.4f}" if "auc_extension" in scores else "",
        "SKILL": "NONE" if has_no_skill(scores) else "",
        "MADE_WITH": "Flood Susceptibility for QGIS",
    }
    raster.set_band_metadata(tags["TITLE"])
    raster.dataset.SetMetadata({key: value for key, value in tags.items() if value})


def _make_sample_indices(shape: tuple[int, int]) -> list[NDArray]:
    """Return the sampled rows and the sampled columns."""
    fractions = (np.arange(_SAMPLES_PER_AXIS) + 0.5) / _SAMPLES_PER_AXIS
    return [np.unique((fractions * size).astype(int)) for size in shape]


class Fingerprint:
    """Collects the sample from the windows of a map as they are written."""

    def __init__(self, grid: Grid) -> None:
        self._grid, self._sample_indices = grid, _make_sample_indices(grid.shape)
        self._values = np.full([len(axis) for axis in self._sample_indices], np.nan, "<f2")

    def add_window(self, window: Window, values: NDArray) -> None:
        pairs = list(zip(self._sample_indices, window, strict=True))
        is_inside = [(axis >= span.start) & (axis < span.stop) for axis, span in pairs]
        offsets = [
            axis[(axis >= span.start) & (axis < span.stop)] - span.start for axis, span in pairs
        ]
        self._values[np.ix_(*is_inside)] = values[np.ix_(*offsets)]

    def to_json(self) -> str:
        grid, values = self._grid, base64.b64encode(self._values.tobytes()).decode()
        crs = strip_vertical_crs(grid.crs)
        return json.dumps({"grid": [grid.transform, grid.shape, crs], "values": values})


def has_changed_values(raster: Raster, job: Job) -> bool:
    """Return whether band 1 of a predicted map differs from the probabilities as written."""
    # GDAL writes "*" where the tiles of a mosaic disagree.
    if (text := raster.dataset.GetMetadataItem("FINGERPRINT") or "*") != "*":
        record = json.loads(text)
        transform, (height, width), crs = record["grid"]
        grid = Grid(tuple(transform), (height, width), crs)
        rows, columns = _make_sample_indices(grid.shape)
        cells = raster.grid.find_cells(grid.to_coordinates(rows[:, None] + 0.5, columns + 0.5), crs)
        actual = raster.read_cells([1], cells, job)[:, 0]
        expected = np.frombuffer(base64.b64decode(record["values"]), "<f2").astype(float)
        is_valid = ~np.isnan(actual - expected)
        if is_valid.sum() >= _MIN_SAMPLE_COUNT:
            return _has_systematic_difference(actual[is_valid], expected[is_valid])
    rows, columns = _make_sample_indices(raster.grid.shape)
    values = raster.read_cells([1], (rows[:, None] * raster.grid.shape[1] + columns).ravel(), job)
    return bool(((values < 0) | (values > 1)).any())


def _has_systematic_difference(actual: NDArray, expected: NDArray) -> bool:
    """Detect rescaling, which shifts the mean or every value. Resampling only adds noise."""
    difference = actual.astype(float) - expected
    noise = 4 * difference.std() / np.sqrt(len(difference))
    if abs(difference.mean()) > max(noise, _RELATIVE_TOLERANCE * expected.mean()):
        return True
    signs = np.sign(difference) * (np.abs(difference) > _RELATIVE_TOLERANCE * expected + 1e-6)
    return bool(abs(signs.mean()) > 0.95)
