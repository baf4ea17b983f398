"""Ground distance from each cell to a vector layer, including features outside the grid."""

import math

import numpy as np
from numpy.typing import NDArray
from osgeo import ogr
from scipy.spatial import KDTree

from ..core import Job
from ..core.tiled_array import NAN, TiledArray
from ..core.tiling import Window, get_origin, get_shape, make_tiles
from ..hydrology.nearest import NearestCells
from ..io.geometry.operations import get_corners, list_simple_parts
from ..io.grid import Grid
from ..io.raster.rasterize import rasterize_mask
from ..io.vector.reader import Vector


def compute_distance_raster(vector: Vector, grid: Grid, job: Job) -> TiledArray:
    """Return the distance in metres to the nearest feature; 0 on cells that a feature touches."""
    geometries = [geometry for geometry in vector.read_geometries(grid) if geometry is not None]
    if not geometries:
        raise vector.layer.make_error("has no features near enough to measure a distance to.")
    touched = rasterize_mask(geometries, grid, job, touched=True)
    sizes, shape = grid.sizes, grid.shape
    nearest_cells = NearestCells(touched, sizes, job.disable_progress()) if touched.any() else None
    exterior = _sample_exterior_points(geometries, grid, job)
    scale = np.array([sizes.height.mean(), sizes.width.mean()])
    tree = KDTree(exterior * scale)

    def measure_tile(tile: Window) -> NDArray:
        distance = np.full(get_shape(tile), np.inf, np.float32)
        if nearest_cells:
            distance = nearest_cells.read_distances(tile)
        if len(exterior) == 0:
            return distance
        rows, columns = (np.arange(span.start, span.stop) for span in tile)
        edge_dy = np.minimum(rows, shape[0] - 1 - rows)[:, None] * scale[0]
        edge_dx = np.minimum(columns, shape[1] - 1 - columns) * scale[1]
        is_near_edge = distance > np.minimum(edge_dy, edge_dx)
        cells = np.argwhere(is_near_edge) + get_origin(tile)
        offset = exterior[tree.query((cells + 0.5) * scale, eps=1e-3)[1]] - (cells + 0.5)
        offset *= np.column_stack([sizes.height[cells[:, 0]], sizes.width[cells[:, 0]]])
        distance[is_near_edge] = np.minimum(distance[is_near_edge], np.hypot(*offset.T))
        return distance

    return TiledArray(shape, NAN, job).update_tiles(measure_tile, make_tiles(shape), job)


def _sample_exterior_points(geometries: list[ogr.Geometry], grid: Grid, job: Job) -> NDArray:
    """Return (row, column) points along `geometries` outside `grid`, denser for nearer ones."""
    outline = grid.sample_outline()
    low, high = outline.min(axis=0), outline.max(axis=0)
    cell_size = math.hypot(*grid.transform[1:3])
    points = []
    for geometry in geometries:
        job.raise_if_cancelled()
        bounds = get_corners(geometry)
        if grid.transform[2] == 0 and (bounds >= low).all() and (bounds <= high).all():
            continue
        gap = np.maximum(low - bounds.max(axis=0), bounds.min(axis=0) - high).max()
        edges = geometry.Boundary() if geometry.GetDimension() == 2 else geometry.Clone()
        for part in list_simple_parts(edges):
            part.Segmentize(max(cell_size, gap / 50, np.ptp(bounds) / 1e6))
            points += part.GetPoints()
    positions = np.column_stack(grid.to_positions(np.reshape(points, (-1, 2)), grid.crs))
    return positions[((positions < 0) | (positions >= grid.shape)).any(axis=1)]
