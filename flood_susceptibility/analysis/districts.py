"""Assign points, geometries and cells to named districts. Where two overlap, the first is used."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from osgeo import ogr

from ..core import Job
from ..core.categories import format_category
from ..io.geometry.operations import filter_by_dimension, get_opposite_corners
from ..io.geometry.overlay import iter_points_within
from ..io.grid import Grid, make_covering_grid, make_overlap_error
from ..io.raster.rasterize import burn_values, rasterize_mask
from ..io.sources import Layer
from ..io.tables.columns import is_text
from ..io.vector.reader import Vector

OUTSIDE_DISTRICTS = "Outside the districts"
_BORDER_GRID_CELL_COUNT = 1 << 21


class Districts:
    """Polygons with the same name form one district. The last of `names` is OUTSIDE_DISTRICTS."""

    def __init__(self, vector: Vector | None, field: str | None, grid: Grid) -> None:
        names: list[str] = []
        geometries: list[ogr.Geometry | None] = []
        if vector is not None:
            names = _read_names(vector, field)
            geometries = vector.read_geometries(grid, repair=True)
        index_by_name = {name: index for index, name in enumerate(dict.fromkeys(names))}
        self.names = np.array([*index_by_name, OUTSIDE_DISTRICTS], object)
        rows = [
            i for i, geometry in enumerate(geometries) if geometry and geometry.GetDimension() == 2
        ]
        self._polygons: list[ogr.Geometry] = [geometries[index] for index in rows]
        self._district_indices = [index_by_name[names[index]] for index in rows]
        self._boxes = np.reshape([geometry.GetEnvelope() for geometry in self._polygons], (-1, 4))
        self._prepared_polygons = [geometry.CreatePreparedGeometry() for geometry in self._polygons]
        self._outside_index, self._crs = len(index_by_name), grid.crs
        self._vector = vector

    def find_overlapping(self, grid: Grid) -> list[int]:
        """Return the indices of the polygons whose bounding boxes intersect that of `grid`."""
        outline = grid.sample_outline()
        (west, south), (east, north) = outline.min(axis=0), outline.max(axis=0)
        return self._query_boxes(west, east, south, north)

    def warn_if_disjoint(self, target: Layer, grid: Grid, job: Job) -> None:
        """Warn if no district reaches `grid`, which must be in the districts' CRS."""
        if (vector := self._vector) is not None and not self.find_overlapping(grid):
            job.warn(str(make_overlap_error(vector.layer, vector.describe_extent(), target, grid)))

    def locate_points(self, points: NDArray, job: Job) -> NDArray:
        districts = np.full(len(points), self._outside_index)
        if self._polygons:
            members = iter_points_within(self._polygons[::-1], points, job)
            for district, point_indices in zip(self._district_indices[::-1], members, strict=True):
                districts[point_indices] = district
        return districts

    def locate_cells(self, grid: Grid, job: Job) -> NDArray:
        """Return each cell's district index. `grid` must be in the districts' CRS."""
        districts = np.full(grid.shape, self._outside_index, np.int32)
        if overlapping := self.find_overlapping(grid)[::-1]:
            shapes = ((self._polygons[i], self._district_indices[i]) for i in overlapping)
            burn_values(districts, grid, shapes, job)
        return districts

    def is_near_border(self, boxes: NDArray, job: Job) -> NDArray:
        """Return which `boxes` of a `RaggedGeometryArray` are near a district border."""
        if not self._polygons:
            return np.zeros(boxes.shape[1], bool)
        corners = get_opposite_corners(self._polygons)
        margin = np.ptp(corners, axis=0).max() / 100
        padded_corners = np.vstack([corners - margin, corners + margin])
        grid = make_covering_grid(padded_corners, self._crs, _BORDER_GRID_CELL_COUNT)
        boundaries = (polygon.Boundary() for polygon in self._polygons)
        borders = rasterize_mask(boundaries, grid, job, touched=True).to_numpy()
        summed_area = np.pad(borders, (1, 0)).cumsum(axis=0).cumsum(axis=1)
        (west, south), (east, north) = np.nan_to_num(boxes).transpose(0, 2, 1)
        x, cell_size, _, y, _, _ = grid.transform
        height, width = grid.shape
        top, bottom = _compute_cell_range((y - north) / cell_size, (y - south) / cell_size, height)
        left, right = _compute_cell_range((west - x) / cell_size, (east - x) / cell_size, width)
        counts_to_bottom = summed_area[bottom, right] - summed_area[bottom, left]
        counts_to_top = summed_area[top, right] - summed_area[top, left]
        return (counts_to_bottom > counts_to_top) & ~np.isnan(boxes[0, :, 0])

    def split_geometry(self, geometry: ogr.Geometry) -> Iterator[tuple[int, ogr.Geometry]]:
        """Yield the district index and the part of a valid line or polygon in each district."""
        dimension = geometry.GetDimension()
        for index in self._query_boxes(*geometry.GetEnvelope()):
            if self._prepared_polygons[index].Contains(geometry):
                yield self._district_indices[index], geometry
                return
            if self._prepared_polygons[index].Intersects(geometry):
                district = self._polygons[index]
                part = filter_by_dimension(geometry.Intersection(district), dimension)
                if not part.IsEmpty():
                    yield self._district_indices[index], part
                geometry = filter_by_dimension(geometry.Difference(district), dimension)
                if geometry.IsEmpty():
                    return
        yield self._outside_index, geometry

    def _query_boxes(self, west: float, east: float, south: float, north: float) -> list[int]:
        overlaps = self._boxes * [1, -1, 1, -1] <= [east, -west, north, -south]
        return np.flatnonzero(overlaps.all(axis=1)).tolist()


def _compute_cell_range(first: NDArray, last: NDArray, size: int) -> NDArray:
    """Return the start and stop indices around fractional positions, with a one-cell margin."""
    return np.clip(np.floor([first - 1, last + 2]), 0, size).astype(np.intp)


def _read_names(vector: Vector, field: str | None) -> list[str]:
    """Return the values of `field`, or else of the first text field with unique values."""
    columns = vector.read_columns([field] if field else vector.fields)
    if not field:
        columns = [c for c in columns if is_text(c) and len(set(c)) == vector.row_count]
    values = columns[0].tolist() if columns else range(1, vector.row_count + 1)
    return [
        "(no name)" if value is None or value != value else format_category(value)
        for value in values
    ]
