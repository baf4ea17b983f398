"""Label catchments by the floods in them."""

from itertools import compress

import numpy as np
from numpy.typing import NDArray

from ..core import InputError, Job
from ..core.tiled_array import TiledArray
from ..features.zonal_statistics import rasterize_polygons
from ..io.geometry.operations import Geometries, find_representative_point, list_simple_parts
from ..io.geometry.overlay import iter_points_within
from ..io.grid import Grid, make_covering_grid
from ..io.raster.reader import is_raster
from ..io.sources import Source, to_layer
from ..io.tables.labels import DRY, FLOOD
from ..io.tables.reader import open_vector
from ..io.vector.reader import Vector
from .evidence import Evidence, read_evidence
from .inputs import FloodInputs, TargetGrid
from .labels import FROM_POINTS, REPORTING_BIAS_WARNING, build_labels
from .options import MAIN_RIVERS

_CELLS_PER_CATCHMENT, _MIN_CELL_COUNT, _MAX_CELL_COUNT = 1000, 4e6, 25e6


def label_catchments(
    catchments: Vector, inputs: FloodInputs, job: Job
) -> tuple[NDArray, NDArray, str]:
    """Return the masks of the flooded and the dry catchments, and the source of the dry ones."""
    if inputs.coverage == MAIN_RIVERS:
        raise InputError(
            f'COVERAGE "{MAIN_RIVERS}" does not apply to catchments. Give those along the mapped '
            "rivers as STUDY_AREA instead."
        )
    polygons = catchments.read_geometries()
    cell_count = np.clip(_CELLS_PER_CATCHMENT * len(polygons), _MIN_CELL_COUNT, _MAX_CELL_COUNT)
    grid = make_covering_grid(catchments.bounds, catchments.crs, cell_count)
    evidence = read_evidence(inputs, TargetGrid(grid, catchments.layer), job)
    is_flooded = np.zeros(len(polygons), bool)
    if evidence.features is not None:
        # By exact coordinates, so that no event or small flood falls between the grid's cells.
        vector, labels = evidence.features
        is_flooded = _has_selected_feature(polygons, vector, labels.is_flood, evidence, job)
        if evidence.masks.are_points:
            if labels.is_dry.any():
                is_dry = _has_selected_feature(polygons, vector, labels.is_dry, evidence, job)
            elif inputs.background is not None:
                background = open_vector(inputs.background, job, inputs.table_options)
                is_dry = _has_selected_feature(polygons, background, None, evidence, job)
            else:
                job.warn(REPORTING_BIAS_WARNING)
                is_dry = _is_studied(catchments.points, evidence, job)
            return is_flooded, is_dry & ~is_flooded, FROM_POINTS
    cells = rasterize_polygons(polygons, grid, job)
    usable = TiledArray.from_numpy(cells.shared_raster.zone_ids > 0, False, job)
    cell_labels = build_labels(evidence, usable, job)

    def count_cells(mask: TiledArray) -> NDArray:
        return cells.measure_zones(lambda zones: zones.sum_values(mask))

    is_flooded |= count_cells(cell_labels.classes == FLOOD) > 0
    is_dry = 2 * count_cells(cell_labels.classes == DRY) > count_cells(
        TiledArray(grid.shape, True, job)
    )
    return is_flooded, is_dry & ~is_flooded, cell_labels.dry_source


def _has_selected_feature(
    polygons: Geometries, vector: Vector, selection: NDArray | None, evidence: Evidence, job: Job
) -> NDArray:
    """Return which polygons contain a studied point on one of the selected features."""
    geometries = vector.read_geometries(evidence.target.grid, repair=True)
    selected = geometries if selection is None else compress(geometries, selection)
    parts = (part for geometry in selected if geometry for part in list_simple_parts(geometry))
    point_list = [find_representative_point(part) for part in job.iter_cancellable(parts)]
    points = np.reshape(point_list, (-1, 2))
    points = points[_is_studied(points, evidence, job)]
    return np.array([len(members) > 0 for members in iter_points_within(polygons, points, job)])


def _is_studied(points: NDArray, evidence: Evidence, job: Job) -> NDArray:
    inputs, grid = evidence.inputs, evidence.target.grid
    is_studied = ~np.isnan(points[:, 0])
    if inputs.study_area is not None and evidence.study_area is not None:
        is_studied &= _is_within(points, inputs.study_area, evidence.study_area, grid, job)
    if inputs.exclude is not None and evidence.excluded is not None:
        is_studied &= ~_is_within(points, inputs.exclude, evidence.excluded, grid, job)
    return is_studied


def _is_within(points: NDArray, source: Source, mask: TiledArray, grid: Grid, job: Job) -> NDArray:
    if is_raster(to_layer(source)):
        cells = grid.find_cells(points, grid.crs)
        return mask.take(cells.clip(0)) & (cells >= 0)
    is_within = np.zeros(len(points), bool)
    for members in iter_points_within(Vector(source, job).read_geometries(grid), points, job):
        is_within[members] = True
    return is_within
