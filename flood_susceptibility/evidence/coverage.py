"""Recognise a flood map that is cut off at a river size."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ..core import Job
from ..core.tiling import Window
from ..features.catalog import STREAM_CELLS
from ..features.routing import RoutedDem
from ..io.tables.labels import DRY, FLOOD
from .labels import FROM_MARGIN, NOT_STUDIED, Labels
from .marginal_area import find_marginal_area

_STEPS_PER_TRIPLING, _MAX_STEP_COUNT = 4, 128
_MIN_JUMP = 0.65  # in the flooded fraction of stream cells, from one tripling of area to the next
_MIN_STREAM_CELL_COUNT = 1000  # in each of the two, so that no single stream decides


def count_stream_cells(area_cells: NDArray, is_flooded: NDArray) -> NDArray:
    """Return the counts of all and of flooded stream cells, by step of contributing area."""
    steps = (np.log(area_cells / STREAM_CELLS) / np.log(3) * _STEPS_PER_TRIPLING).astype(np.intp)
    steps = np.minimum(steps, _MAX_STEP_COUNT - 1)
    return np.array([np.bincount(steps, w, _MAX_STEP_COUNT) for w in (None, is_flooded)], float)


def find_cutoff_area(step_counts: NDArray) -> float | None:
    """Return the contributing area, in cells, at which stream cells abruptly become flooded."""
    length = max(len(np.trim_zeros(step_counts[0], "b")), 2 * _STEPS_PER_TRIPLING)
    counts, flooded_counts = (
        np.convolve(row[:length], np.ones(_STEPS_PER_TRIPLING), "valid") for row in step_counts
    )
    fractions = np.where(counts >= _MIN_STREAM_CELL_COUNT, flooded_counts / (counts + 1e-9), np.nan)
    jumps = np.nan_to_num(fractions[_STEPS_PER_TRIPLING:] - fractions[:-_STEPS_PER_TRIPLING])
    if jumps.max() < _MIN_JUMP:
        return None
    return float(STREAM_CELLS * 3 ** (1 + jumps.argmax() / _STEPS_PER_TRIPLING))


def label_marginal_area(routed: RoutedDem, labels: Labels, job: Job) -> Labels | None:
    """If `labels` leave tributaries out, return labels whose dry cells lie along mapped rivers."""
    grid = routed.dem.file_grid
    classes, cell_area = (
        labels.classes.flip_axes(grid.north_up_slices),
        grid.sizes.compute_area_km2(1),
    )

    def count_tile(tile: Window) -> NDArray:
        area, tile_classes = routed.drainage.area[tile], classes[tile]
        is_stream = (area >= STREAM_CELLS * cell_area) & (tile_classes != NOT_STUDIED)
        return count_stream_cells(area[is_stream] / cell_area, tile_classes[is_stream] == FLOOD)

    step_counts = sum(job.stream_results(count_tile, classes.tiles), np.zeros((2, 1)))
    if (cutoff := find_cutoff_area(step_counts)) is None:
        return None
    flooded = labels.classes == FLOOD
    labels = labels.restrict_to(flooded | find_marginal_area(flooded, routed.drainage, grid, job))
    if not (labels.classes == DRY).any():
        return None
    warning = (
        "The flood map appears to leave out streams that drain under about "
        f"{float(f'{cutoff * cell_area:.2g}'):,g} km². Their valleys are rated by their likeness "
        "to the mapped ones, which no score can test, so the values are relative. If those "
        "streams do not flood, set COVERAGE to All rivers."
    )
    job.warn(warning)
    return replace(labels, dry_source=FROM_MARGIN, warnings=(warning,))
