"""Detect a field that separates flooded from dry features, where the user has named none."""

import re

import numpy as np
from numpy.typing import NDArray

from ..core import SILENT, InputError, Job, format_list
from ..core.tiled_array import TiledArray
from ..io.grid import Grid
from ..io.raster.rasterize import burn_values
from ..io.tables.columns import is_text, list_distinct, parse_values
from ..io.tables.labels import DRY_WORDS, is_no, is_yes_no, mask_unknown_flags, normalize_flag
from ..io.vector.reader import Vector
from ..metrics.ranking import ScoreHistogram
from .hulls import compute_convex_hull
from .inputs import TargetGrid

_LABEL_NAME = re.compile(r"(?:is[ _]?)?(?:label|class|target|flood(?:ed)?|inundated|wet|dry)")
_LABEL_LIKE_NAME = re.compile(r".*(?:flood|inund|label|hazard).*|water.*|value|raster_val|y")
_IDENTIFIER_NAME = re.compile(r".*(?:id|_no|_nr|number|count)")
_MAX_VALUE_COUNT, _MIN_ZERO_FRACTION = 8, 0.02
_ZERO_TEXTS = {"0", "0.0", "0.00", "0,0", "0,00"}
_COARSE_CELL_COUNT = 250_000
_MIN_TILED_HULL_FRACTION, _MIN_TILED_GRID_FRACTION = 0.8, 0.4
_MIN_FEATURE_COUNT, _SAMPLE_COUNT, _NEIGHBOUR_COUNT = 20, 2000, 32
_MIN_AUC, _MIN_Z_SCORE = 0.75, 3.5


def make_label_field_error(vector: Vector, field: str, values: NDArray, reason: str) -> InputError:
    return vector.layer.make_error(
        f'has a field "{field}" ({format_list(list_distinct(values), 8)}) that looks like a label '
        f"{reason}, so not all its features may be floods. Under Advanced, choose it as the Flood "
        "field (FLOOD_FIELD), with FLOOD_VALUES unless it is yes/no or a depth. If every feature "
        "is a flood, set ALL_FLOODED."
    )


def check_no_label_field(vector: Vector, target: TargetGrid, job: Job) -> None:
    candidates = {}
    fields = [field for field in vector.fields if field != vector.key]
    columns = vector.read_columns(fields, require_utf8=False)
    for field, column in zip(fields, job.iter_cancellable(columns), strict=True):
        name = field.strip().casefold()
        value_count = len(list_distinct(column[:1000]))
        if _IDENTIFIER_NAME.fullmatch(name) and value_count > min(2, vector.row_count - 1):
            continue
        if value_count > 2 * _MAX_VALUE_COUNT and not _has_many_zeros(column):
            continue
        values = parse_values(column)
        if _has_dry_values(name, values):
            raise make_label_field_error(vector, field, values, "by its name and values")
        is_fractional = not is_text(values) and np.nansum(values % 1) > 0
        if 2 <= len(list_distinct(values)) <= _MAX_VALUE_COUNT and not is_fractional:
            candidates[field] = values
        elif not is_text(values) and (values == 0).any():
            candidates[field] = np.sign(values)  # it may be a depth
    if not candidates:
        return
    coarse_grid, feature_index = _rasterize_feature_indices(vector, target.grid, job)
    rows, ranks = _sample_elevation_ranks(vector, target, coarse_grid, feature_index)
    for field, values in candidates.items():
        if _is_split_by_elevation(values[rows], ranks, vector.row_count):
            reason = "because it separates low from high ground"
            raise make_label_field_error(vector, field, values, reason)
    if _is_tiling(feature_index >= 0):
        field = min(candidates, key=lambda field: len(list_distinct(candidates[field])))
        reason = "because its polygons tile the area"
        raise make_label_field_error(vector, field, candidates[field], reason)


def _has_many_zeros(column: NDArray) -> bool:
    is_zero = np.array([text in _ZERO_TEXTS for text in column]) if is_text(column) else column == 0
    return bool(is_zero.mean() > _MIN_ZERO_FRACTION)


def _has_dry_values(name: str, values: NDArray) -> bool:
    flags = {normalize_flag(value) for value in list_distinct(values)}
    is_flag = is_yes_no(mask_unknown_flags(values))
    if _LABEL_NAME.fullmatch(name) and name != "dry" and is_flag and is_no(values).any():
        return True
    if len(flags) < 2:
        return False
    if "depth" in name:
        return "0" in flags
    is_label_like = _LABEL_NAME.fullmatch(name) or _LABEL_LIKE_NAME.fullmatch(name)
    if is_label_like and (is_flag or ("0" in flags and len(flags) <= _MAX_VALUE_COUNT)):
        return bool(is_no(values).any())
    # "Dry" alone may describe the weather.
    mentions_floods = any("flood" in flag or flag == "wet" for flag in flags)
    return mentions_floods and bool(flags & DRY_WORDS)


def _rasterize_feature_indices(vector: Vector, grid: Grid, job: Job) -> tuple[Grid, NDArray]:
    """Return a coarse grid, and the polygon that covers each of its cells or -1."""
    coarse_grid = grid.rescale_cells(max(np.sqrt(grid.cell_count / _COARSE_CELL_COUNT), 1))
    feature_index = np.full(coarse_grid.shape, -1, np.int32)
    if vector.dimension == 2:
        geometries = vector.read_geometries(grid)
        pairs = zip(geometries, range(vector.row_count), strict=True)
        burn_values(feature_index, coarse_grid, pairs, job)
    return coarse_grid, feature_index


def _is_tiling(mask: NDArray) -> bool:
    hull_size = compute_convex_hull(TiledArray.from_numpy(mask, False, SILENT)).count_cells()
    is_large = hull_size >= _MIN_TILED_GRID_FRACTION * mask.size
    return bool(is_large and np.count_nonzero(mask) >= _MIN_TILED_HULL_FRACTION * hull_size)


def _sample_elevation_ranks(
    vector: Vector, target: TargetGrid, coarse_grid: Grid, feature_index: NDArray
) -> tuple[NDArray, NDArray]:
    """Return sampled features, and the fraction of the ground around each that lies lower.

    Plain elevations would also separate upstream from downstream floods.
    """
    grid, generator = target.grid, np.random.default_rng(0)
    if target.sample_elevation is None:
        return np.empty(0, np.intp), np.empty(0)
    if vector.row_count >= _MIN_FEATURE_COUNT:
        rows, points = np.arange(vector.row_count), vector.read_points(grid)
    else:
        coarse_cells = np.flatnonzero(feature_index >= 0)
        rows, points = feature_index.take(coarse_cells), coarse_grid.get_centres(coarse_cells)
    cells = grid.find_cells(points, grid.crs)
    sampled = generator.permutation(np.flatnonzero(cells >= 0))[:_SAMPLE_COUNT]
    radii = np.geomspace(3, max(*grid.shape, 12) / 4, _NEIGHBOUR_COUNT)
    offsets = np.append(0, radii * np.exp(2.4j * np.arange(_NEIGHBOUR_COUNT)))  # a spiral
    row, column = (index[:, None] for index in np.divmod(cells[sampled], grid.shape[1]))
    centres = grid.to_coordinates(row + 0.5 + offsets.imag, column + 0.5 + offsets.real)
    spiral_cells = grid.find_cells(centres, grid.crs)
    elevation = target.sample_elevation(spiral_cells).reshape(-1, len(offsets))
    differences = elevation[:, :1] - elevation[:, 1:]
    counts = np.count_nonzero(~np.isnan(differences), axis=1)
    ranks = 0.5 + np.nansum(np.sign(differences), axis=1) / (2 * np.maximum(counts, 1))
    return rows[sampled][counts > 0], ranks[counts > 0]


def _is_split_by_elevation(values: NDArray, ranks: NDArray, feature_count: int) -> bool:
    """Test whether one value lies on low ground, and the others on ground that is not low."""
    # The cells of a few polygons are not independent, so the contrast must be greater there.
    min_high_rank = 0.4 if feature_count >= _MIN_FEATURE_COUNT else 0.55
    for value in list_distinct(values):
        for is_high in (values == value, values != value):
            high_count, low_count = int(is_high.sum()), int((~is_high).sum())
            if min(high_count, low_count) == 0 or np.median(ranks[is_high]) < min_high_rank:
                continue
            auc = ScoreHistogram.from_scores(ranks, is_high).auc
            standard_error = np.sqrt((len(ranks) + 1) / (12 * high_count * low_count))
            if auc >= max(_MIN_AUC, 0.5 + _MIN_Z_SCORE * standard_error):
                return True
    return False
