"""Rasterize labeled features. Each geometry counts as an area, a line or a point by its size."""

from dataclasses import dataclass
from itertools import compress

import numpy as np
from numpy.typing import NDArray
from osgeo import gdal, ogr

from ..core import Job
from ..core.tiled_array import TiledArray
from ..io.geometry.operations import get_opposite_corners, list_simple_parts
from ..io.grid import Grid, make_overlap_error
from ..io.raster.rasterize import rasterize_mask
from ..io.vector.point_locations import check_point_locations
from ..io.vector.reader import Vector
from .feature_labels import FeatureLabels
from .inputs import EvidenceMasks, TargetGrid

# Small polygons are buildings above this fraction of the cells, and else fragments of an extent.
_MIN_SMALL_POLYGON_CELL_FRACTION = 0.25


@dataclass(frozen=True)
class _Footprint:
    """The rasterized cells and the geometry counts of a selection of features."""

    areas: TiledArray  # cells whose centre a large polygon covers
    point_like: TiledArray  # cells of points, lines and small polygons
    small_polygons: list[ogr.Geometry]
    area_count: int
    point_or_line_count: int


def read_vector_evidence(
    vector: Vector, labels: FeatureLabels, target: TargetGrid, job: Job
) -> EvidenceMasks:
    grid = target.grid
    if vector.raw_points is not None:
        cells = grid.find_cells(vector.points, vector.crs)
        check_point_locations(vector, cells, grid, target.layer, job)
    flood = _rasterize_features(vector, labels.is_flood, grid, job)
    dry = _rasterize_features(vector, labels.is_dry, grid, job) if labels.is_dry.any() else None
    are_points = _is_point_layer([flood] if dry is None else [flood, dry])
    flooded = flood.areas | flood.point_like
    if dry is not None and dry.area_count and not (are_points or flood.point_or_line_count):
        # A polygonized raster is read like the raster itself: by the cells' centres.
        flooded = flood.areas | rasterize_mask(flood.small_polygons, grid, job)
    if not flooded.any():
        geometries = vector.read_geometries(grid)
        if not rasterize_mask(geometries, grid, job, touched=True).any():
            raise make_overlap_error(vector.layer, vector.describe_extent(), target.layer, grid)
    unknown = None
    if labels.is_unknown.any():
        unknown_geometries = compress(vector.read_geometries(grid), labels.is_unknown)
        unknown = rasterize_mask(unknown_geometries, grid, job) & ~flooded
    nouns = ("points", "lines and points", "features, each as a point")
    return EvidenceMasks(
        flooded,
        None if dry is None else (dry.areas | dry.point_like) & ~flooded,
        labels.describe_classes(nouns[vector.dimension] if are_points else "polygons"),
        are_points,
        unknown,
        flood.areas if flood.point_or_line_count and not are_points else None,
    )


def _is_point_layer(footprints: list[_Footprint]) -> bool:
    area_count = sum(footprint.area_count for footprint in footprints)
    point_count = sum(footprint.point_or_line_count for footprint in footprints)
    small_count = sum(len(footprint.small_polygons) for footprint in footprints)
    area_cell_count = sum(footprint.areas.count_cells() for footprint in footprints)
    point_cell_count = sum(footprint.point_like.count_cells() for footprint in footprints)
    point_fraction = point_cell_count / max(area_cell_count + point_cell_count, 1)
    if area_cell_count == 0 or point_count > area_count + small_count:
        return True
    is_mostly_point_like = point_count + small_count > area_count
    return bool(is_mostly_point_like and point_fraction > _MIN_SMALL_POLYGON_CELL_FRACTION)


def _rasterize_features(vector: Vector, selection: NDArray, grid: Grid, job: Job) -> _Footprint:
    areas, small_polygons, lines, point_list, point_or_line_count = [], [], [], [], 0
    if vector.raw_points is not None:
        points, point_or_line_count = vector.read_points(grid)[selection], int(selection.sum())
    else:
        cell_area = abs(np.linalg.det(np.reshape(grid.transform, (2, 3))[:, 1:]))
        geometries = [g for g in compress(vector.read_geometries(grid), selection) if g is not None]
        with gdal.quiet_errors():
            for geometry in job.iter_cancellable(geometries):
                parts = list_simple_parts(geometry)
                polygons = [part for part in parts if part.GetDimension() == 2]
                lines += [part for part in parts if part.GetDimension() == 1]
                point_list += [part.GetPoint_2D() for part in parts if part.GetDimension() == 0]
                point_or_line_count += len(parts) - len(polygons)
                if all(_is_smaller_than(polygon, cell_area) for polygon in polygons):
                    small_polygons += polygons
                else:
                    areas.append(polygons)
        centres = get_opposite_corners(small_polygons).reshape(-1, 2, 2).mean(axis=1)
        points = np.concatenate([np.reshape(point_list, (-1, 2)), centres])
    area_cells = rasterize_mask((polygon for polygons in areas for polygon in polygons), grid, job)
    if areas and not area_cells.any():  # all are too narrow to hold a cell's centre
        lines += [polygon for polygons in areas for polygon in polygons]
    point_like = rasterize_mask(lines, grid, job, touched=True)
    cells = grid.find_cells(points, grid.crs)
    point_like = point_like.replace_cells(cells[cells >= 0], True)
    return _Footprint(area_cells, point_like, small_polygons, len(areas), point_or_line_count)


def _is_smaller_than(polygon: ogr.Geometry, area: float) -> bool:
    west, east, south, north = polygon.GetEnvelope()
    # The bounding box too, since a self-intersecting ring's area can cancel out.
    return (east - west) * (north - south) < 9 * area and polygon.GetArea() < 0.999 * area
