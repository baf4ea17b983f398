"""Draw flooded and dry cells, and write samples as points."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from osgeo import ogr

from ...core import InputError, Job, validate_range
from ...core.tiled_array import TiledArray
from ...features.stack import Stack
from ...io.grid import Grid
from ...io.tables.labels import DRY, FLOOD
from ...io.vector.writer import VectorOutput, iter_point_geometries, write_features
from ..labels import FROM_POINTS, Labels
from ..options import MAX_SAMPLE_COUNT
from .draws import compute_area_weights, compute_balanced_counts, draw_cells

LABEL_FIELD, WEIGHT_FIELD, DRY_SOURCE_FIELD = "label", "area_wt", "dry_from"
_MIN_POINTS_FOR_BACKGROUND = 20  # with fewer, more dry samples would only feign precision


@dataclass(frozen=True)
class LabeledDraw:
    cells: NDArray
    labels: NDArray
    weights: NDArray  # NaN if the prevalence is unknown


def check_band_names(stack: Stack, field_names: Collection[str]) -> None:
    if clashing := [band.name for band in stack.bands if band.name.casefold() in field_names]:
        raise stack.layer.make_error(f"has bands named {clashing}, as the samples' own fields are.")


def write_sample_points(
    output: VectorOutput,
    stack: Stack,
    cells: NDArray,
    attributes: Mapping[str, NDArray],
    values: NDArray,
    job: Job,
) -> None:
    """Write the centres of `cells` with `attributes` and the stack's band `values`."""
    check_band_names(stack, attributes)
    columns = {**attributes, **{band.name: values[:, i] for i, band in enumerate(stack.bands)}}
    points = iter_point_geometries(stack.grid.get_centres(cells)), ogr.wkbPoint, stack.grid.crs
    write_features(output, columns, job, points)


def validate_sample_count(count: int, maximum: int = MAX_SAMPLE_COUNT) -> int:
    return int(validate_range(4, maximum, count, "COUNT"))


def draw_labeled(
    labels: Labels, grid: Grid, count: int, seed: int, job: Job, min_background_count: int = 0
) -> LabeledDraw:
    masks = [labels.classes == label for label in (FLOOD, DRY)]
    flooded, dry = (mask.count_cells() for mask in masks)
    if min(flooded, dry) == 0:
        raise InputError(
            f"Only one class has values for all factors: {flooded:,} flooded and {dry:,} dry cells."
        )
    is_weighted = labels.dry_source != FROM_POINTS
    counts = compute_balanced_counts(flooded, dry, count, is_weighted)
    if not is_weighted and counts[0] >= _MIN_POINTS_FOR_BACKGROUND:
        counts = counts[0], max(counts[1], min(min_background_count, dry, count // 2))
    generator = np.random.default_rng(seed)
    cells = [draw_grid_cells(grid, *pair, generator) for pair in zip(masks, counts, strict=True)]
    areas = [compute_area_weights(*pair, grid.sizes) for pair in zip(cells, masks, strict=True)]
    weights = np.concatenate(areas)
    job.log(
        f"Drew {counts[0]:,} of {flooded:,} flooded cells and {counts[1]:,} of {dry:,} dry cells."
    )
    if sum(counts) < count - 1:
        job.log(
            f"There are fewer cells than COUNT ({count:,}) asks for, so all of a class are used."
        )
    weights = weights / weights.mean() if is_weighted else np.full(len(weights), np.nan)
    return LabeledDraw(np.concatenate(cells), np.repeat([FLOOD, DRY], counts), weights)


def draw_grid_cells(
    grid: Grid, mask: TiledArray, count: int, generator: np.random.Generator
) -> NDArray:
    """Draw from the north-up `mask`, so that a seed selects the same cells in any orientation."""
    cells = draw_cells(mask.flip_axes(grid.north_up_slices), count, generator)
    return grid.convert_north_up_cells(cells)
