"""Flood evidence as three states on a grid: flooded, dry, and not studied."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..core import Job
from ..core.tiled_array import TiledArray, map_cells
from ..io.grid import Grid
from ..io.palettes import LABEL_CLASSES
from ..io.raster.geotiff import CLASS_NODATA, create_geotiff
from ..io.tables.labels import DRY, FLOOD
from .evidence import Evidence
from .hulls import compute_convex_hull, compute_sheet_hulls
from .options import MAIN_RIVERS
from .points import buffer_cells, snap_to_usable

NOT_STUDIED = CLASS_NODATA
# The sources of the dry cells. Only the first two determine the prevalence.
FROM_MAP, FROM_STUDY_AREA = "flood map", "study area"
FROM_HULL, FROM_MARGIN, FROM_POINTS = "hull", "marginal area", "points"
DRY_SOURCES = FROM_MAP, FROM_STUDY_AREA, FROM_HULL, FROM_MARGIN, FROM_POINTS
REPORTING_BIAS_WARNING = (
    "Flood reports come from where people and buildings are, so the map may partly show that. "
    "Give the places that could have reported a flood as BACKGROUND."
)
LABEL_BYTES_PER_CELL = 3  # of tiles: most of each mask's are constant
_MAX_STUDY_AREA_RATIO = 3
_MIN_TOLERANCE_M = 100


@dataclass(frozen=True)
class Labels:
    classes: TiledArray  # FLOOD, DRY or NOT_STUDIED
    dry_source: str
    description: str
    warnings: tuple[str, ...]

    def restrict_to(self, mask: TiledArray) -> "Labels":
        """Return labels that are NOT_STUDIED outside `mask`."""
        return replace(self, classes=map_cells(np.where, mask, self.classes, np.uint8(NOT_STUDIED)))

    def write_raster(self, path: Path, grid: Grid, job: Job) -> None:
        with create_geotiff(path, grid, job, np.uint8) as raster:
            raster.set_band_metadata("label", metadata={"READING": self.description})
            raster.set_classes(LABEL_CLASSES)
            raster.write_array(self.classes, job)


def build_labels(
    evidence: Evidence,
    usable: TiledArray,
    job: Job,
    find_marginal_area: Callable[[TiledArray], TiledArray] | None = None,
) -> Labels:
    """Label the `usable` cells. `Main rivers only` calls `find_marginal_area` with the floods."""
    inputs, masks, grid = evidence.inputs, evidence.masks, evidence.target.grid
    studied = usable if evidence.study_area is None else usable & evidence.study_area
    for mask in (evidence.excluded, masks.unknown):
        studied = studied if mask is None else studied & ~mask
    flooded, warnings = masks.flooded, []
    if masks.are_points:
        tolerance = inputs.point_tolerance
        if tolerance is None:
            tolerance = max(_MIN_TOLERANCE_M, 2 * grid.sizes.mean_side_m)
        flooded = snap_to_usable(flooded, usable, grid.sizes, tolerance)
        dry, description = _find_dry_for_points(evidence, tolerance, job)
        dry_source = FROM_POINTS
        if masks.dry is None and evidence.background is None:
            warnings.append(REPORTING_BIAS_WARNING)
    else:
        dry, dry_source, description = _find_dry_for_areas(evidence)
        if dry_source == FROM_STUDY_AREA:
            warnings += _check_study_area_size(studied, flooded)
    if inputs.background is not None and evidence.background is None:
        warnings.append("BACKGROUND was not used: it serves flood points without dry ones.")
    if inputs.coverage == MAIN_RIVERS and find_marginal_area is not None:
        margin = find_marginal_area(flooded)
        dry = margin if dry_source == FROM_HULL else dry & margin
        dry_source = FROM_POINTS if masks.are_points else FROM_MARGIN
        description = "Dry: only land that drains straight into a mapped river (the marginal area)."
    description = f'Flood layer "{inputs.layer.name}". {masks.description} {description}'.strip()
    classes = map_cells(classify_cells, flooded, dry, studied)
    row_counts = np.array([(classes == label).count_by_row() for label in (FLOOD, DRY)])
    counts, areas = row_counts.sum(axis=1).tolist(), row_counts @ grid.sizes.area_km2
    unstudied_area = max(grid.compute_area_km2(usable) - sum(areas), 0)
    sizes = [f"{area:,.2f} km²" for area in (*areas, unstudied_area)]
    sizes[0] = f"{counts[0]:,} cells with a flood point" if masks.are_points else sizes[0]
    description += " Flooded {}, dry {}, not studied {}.".format(*sizes)
    job.log(description)
    _require_both_classes(evidence, *counts)
    for warning in warnings:
        job.warn(warning)
    return Labels(classes, dry_source, description, tuple(warnings))


def classify_cells(flooded: NDArray, dry: NDArray, studied: NDArray) -> NDArray:
    classes = np.where(flooded, np.uint8(FLOOD), np.uint8(DRY))
    return np.where(studied & (flooded | dry), classes, np.uint8(NOT_STUDIED))


def _find_dry_for_areas(evidence: Evidence) -> tuple[TiledArray, str, str]:
    masks = evidence.masks
    if masks.dry is not None:
        return masks.dry, FROM_MAP, ""
    if evidence.study_area is not None:
        return evidence.study_area, FROM_STUDY_AREA, "Dry: the rest of the study area."
    hulls, hull_count = compute_sheet_hulls(masks.flooded if masks.extent is None else masks.extent)
    hull_text = "hull around the floods"
    if hull_count > 1:
        hull_text = f"hulls around its {hull_count} separate parts"
    return hulls, FROM_HULL, f"Dry: the rest of the convex {hull_text}, as no STUDY_AREA is given."


def _find_dry_for_points(evidence: Evidence, tolerance: float, job: Job) -> tuple[TiledArray, str]:
    masks = evidence.masks
    if masks.dry is not None:
        return masks.dry, ""
    if evidence.background is not None:
        candidates, name = evidence.background, "the background"
    elif evidence.study_area is not None:
        candidates, name = evidence.study_area, "the study area"
    else:
        candidates, name = compute_convex_hull(masks.flooded), "the convex hull of the points"
    dry = candidates & ~buffer_cells(masks.flooded, evidence.target.grid.sizes, tolerance, job)
    return dry, f"Dry: {name}, beyond {tolerance:,.0f} m from any flood point."


def _check_study_area_size(studied: TiledArray, flooded: TiledArray) -> list[str]:
    hull_size = (compute_convex_hull(flooded & studied) & studied).count_cells()
    ratio = studied.count_cells() / (hull_size or 1)
    if hull_size == 0 or ratio < _MAX_STUDY_AREA_RATIO:
        return []
    return [
        f"The study area is {ratio:,.0f} times as large as the hull around the floods. All the "
        "rest counts as dry, so if some of it was never mapped, the probabilities are too low."
    ]


def _require_both_classes(evidence: Evidence, flooded_count: int, dry_count: int) -> None:
    if min(flooded_count, dry_count) == 0:
        advice = (
            "Say where dry land is, with STUDY_AREA, DRY_VALUES or NODATA_MEANS. If some features "
            "are dry, name the field that tells them apart (FLOOD_FIELD)."
            if flooded_count
            else "Check that its floods lie on valid cells, within STUDY_AREA and outside EXCLUDE. "
            "Ground at or below 0 may have been masked as sea (ZERO_MEANS)."
        )
        raise evidence.inputs.layer.make_error(
            f'gives only one class on "{evidence.target.layer.name}": {flooded_count:,} flooded '
            f"and {dry_count:,} dry cells. Both are needed. {advice}"
        )
