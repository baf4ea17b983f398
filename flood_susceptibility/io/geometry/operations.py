"""Transform, repair and decompose single geometries."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray
from osgeo import ogr, osr

from ..crs import create_spatial_reference, transform_points
from ..grid import Grid

Geometries = list[ogr.Geometry | None]
_METRES_PER_DEGREE = 111_000
_MAX_EDGE_LENGTH_M, _CLIP_MARGIN_M = 1000, 1_500_000


def get_opposite_corners(geometries: Iterable[ogr.Geometry | None]) -> NDArray:
    """Return the lower left and upper right corner of each geometry's bounding box."""
    boxes = [geometry.GetEnvelope() for geometry in geometries if geometry is not None]
    return np.reshape(boxes, (-1, 2, 2)).transpose(0, 2, 1).reshape(-1, 2)


def get_corners(geometry: ogr.Geometry) -> NDArray:
    """Return the four corners of the bounding box."""
    west, east, south, north = geometry.GetEnvelope()
    return np.array([(west, south), (east, south), (east, north), (west, north)])


class GeometryTransformer:
    """Transforms 2D geometries to a grid's CRS.

    Long edges are densified, because they curve. A continent-sized geometry is first clipped to
    a box around the grid, because a projection fails far outside its area of use.
    """

    def __init__(self, crs: str, grid: Grid) -> None:
        srs = create_spatial_reference(crs)
        self._transform = osr.CoordinateTransformation(srs, create_spatial_reference(grid.crs))
        metres_per_unit = _METRES_PER_DEGREE if srs.IsGeographic() else srs.GetLinearUnits()
        self._max_edge_length = _MAX_EDGE_LENGTH_M / metres_per_unit
        self._margin = _CLIP_MARGIN_M / metres_per_unit
        outline, self._clip_box = transform_points(grid.sample_outline(), grid.crs, crs), None
        if np.isfinite(outline).all():
            lower, upper = outline.min(axis=0) - self._margin, outline.max(axis=0) + self._margin
            self._clip_box = _make_box(lower, upper)

    def is_oversized(self, geometry: ogr.Geometry) -> bool:
        return _measure_extent(geometry) > 2 * self._margin

    def transform_geometry(self, geometry: ogr.Geometry) -> ogr.Geometry | None:
        """Return the transformed geometry, or None on failure. May modify `geometry` in place."""
        extent = _measure_extent(geometry)
        if extent > 2 * self._margin and self._clip_box and (dimension := geometry.GetDimension()):
            geometry = repair_geometry(geometry).Intersection(self._clip_box)
            geometry = filter_by_dimension(geometry, dimension)
        geometry.Segmentize(max(self._max_edge_length, extent / 1e5))
        try:
            return None if geometry.Transform(self._transform) or geometry.IsEmpty() else geometry
        except RuntimeError:
            return None


def _measure_extent(geometry: ogr.Geometry) -> float:
    west, east, south, north = geometry.GetEnvelope()
    return max(east - west, north - south)


def _make_box(lower: NDArray, upper: NDArray) -> ogr.Geometry:
    ring, box = ogr.Geometry(ogr.wkbLinearRing), ogr.Geometry(ogr.wkbPolygon)
    for x, y in (lower, (upper[0], lower[1]), upper, (lower[0], upper[1]), lower):
        ring.AddPoint_2D(x, y)
    box.AddGeometry(ring)
    return box


def is_valid(geometry: ogr.Geometry) -> bool:
    try:
        return geometry.IsValid()
    except RuntimeError:  # GEOS cannot represent an unclosed ring, or a line of one point
        return False


def repair_geometry(geometry: ogr.Geometry) -> ogr.Geometry:
    """Return a valid geometry of one dimension, with overlaps dissolved; empty on a NaN vertex."""
    if geometry.GetGeometryType() != ogr.wkbGeometryCollection and is_valid(geometry):
        return geometry
    repaired = ogr.Geometry(ogr.wkbGeometryCollection)
    paths = (path for part in list_simple_parts(geometry) for path in list_members(part) or [part])
    if not all(np.isfinite(path.GetPoints() or ()).all() for path in paths):
        return repaired
    geometry.CloseRings()
    for part in map(ogr.Geometry.Clone, list_simple_parts(geometry)):
        for index in reversed(range(part.GetGeometryCount())):
            if part.GetGeometryRef(index).GetPointCount() < 4:
                part.RemoveGeometry(index)
        if part.GetDimension() != 1 or part.GetPointCount() > 1:
            repaired.AddGeometry(part.MakeValid())
    result = filter_by_dimension(repaired, geometry.GetDimension())
    if result.IsEmpty():  # no length or area, but still a location
        return make_point(*get_corners(geometry).mean(axis=0))
    return result.UnionCascaded() if result.GetDimension() == 2 else result


def filter_by_dimension(geometry: ogr.Geometry, dimension: int) -> ogr.Geometry:
    """Return the parts of `dimension`, dropping points and lines left by clipping or repair."""
    multipart_types = ogr.wkbMultiPoint, ogr.wkbMultiLineString, ogr.wkbMultiPolygon
    result = ogr.Geometry(multipart_types[dimension])
    for part in list_simple_parts(geometry):
        if part.GetDimension() == dimension:
            result.AddGeometry(part)
    return result


def list_members(geometry: ogr.Geometry) -> list[ogr.Geometry]:
    """Return a collection's parts or a polygon's rings, as references that `geometry` owns."""
    return [geometry.GetGeometryRef(index) for index in range(geometry.GetGeometryCount())]


def list_simple_parts(geometry: ogr.Geometry) -> list[ogr.Geometry]:
    """Return the non-empty single parts of a 2D `geometry`, as references that it owns."""
    if geometry.GetGeometryType() <= ogr.wkbPolygon:
        return [] if geometry.IsEmpty() else [geometry]
    return [part for member in list_members(geometry) for part in list_simple_parts(member)]


def make_point(x: float, y: float) -> ogr.Geometry:
    point = ogr.Geometry(ogr.wkbPoint)
    point.AddPoint_2D(x, y)
    return point


def find_representative_point(geometry: ogr.Geometry | None) -> tuple[float, float]:
    """Return a valid line's midpoint, else the centroid, or a surface point if that is outside."""
    if geometry is None:
        return np.nan, np.nan
    if geometry.GetDimension() < 2 and len(parts := list_simple_parts(geometry)) == 1:
        line = parts[0]
        return (line.Value(line.Length() / 2) if line.GetDimension() else line).GetPoint_2D()
    centroid = geometry.Centroid()
    return (centroid if geometry.Intersects(centroid) else geometry.PointOnSurface()).GetPoint_2D()
