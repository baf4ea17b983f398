"""Process hundreds of geometries as one collection, to amortize the overhead of GDAL calls.

Each step is tried on the whole batch first, and per geometry only if one of them requires it.
"""

import struct
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np
from osgeo import ogr

from ...core.chunking import split_runs
from . import operations
from .operations import Geometries, GeometryTransformer, list_members

_BATCH_BYTES = 1 << 16
_HEADER = struct.Struct("<BII")
_EMPTY_WKB = _HEADER.pack(ogr.wkbNDR, ogr.wkbGeometryCollection, 0)
# Unlike a multipolygon, these can be valid with parts that overlap.
_MIXED_TYPES = {ogr.wkbGeometryCollection, ogr.wkbPolyhedralSurface, ogr.wkbTIN, ogr.wkbTriangle}


def iter_geometry_batches(
    wkbs: Sequence[bytes],
    types: Iterable[int],
    transformer: GeometryTransformer | None,
    repair: bool,
) -> Iterator[ogr.Geometry]:
    """Yield one or more batches of linear 2D geometries, empty where missing or untransformable."""
    has_basic_types = _MIXED_TYPES.isdisjoint(map(ogr.GT_Flatten, types))
    ends = np.cumsum(np.fromiter(map(len, wkbs), np.intp))
    for rows in split_runs(np.arange(len(wkbs)), ends // _BATCH_BYTES) or [np.arange(0)]:
        batch = _parse_batch([wkbs[row] or _EMPTY_WKB for row in rows.tolist()])
        batch = batch.GetLinearGeometry() if batch.HasCurveGeometry() else batch
        batch.FlattenTo2D()
        if not has_basic_types:
            batch = _convert_meshes(batch)
        if transformer:
            transform = transformer.transform_geometry
            result = None if transformer.is_oversized(batch) else transform(batch.Clone())
            batch = _map_members(transform, batch) if result is None else result
        if repair and not (has_basic_types and _is_batch_valid(batch)):
            batch = _map_members(operations.repair_geometry, batch)
        yield batch


def pack_geometries(geometries: Iterable[ogr.Geometry | None]) -> ogr.Geometry:
    batch, empty = map(ogr.CreateGeometryFromWkb, [_EMPTY_WKB] * 2)
    for geometry in geometries:
        batch.AddGeometry(empty if geometry is None else geometry)
    return batch


def unpack_geometries(batch: ogr.Geometry) -> Geometries:
    return [None if geometry.IsEmpty() else geometry.Clone() for geometry in list_members(batch)]


def _parse_batch(wkbs: list[bytes]) -> ogr.Geometry:
    header = _HEADER.pack(ogr.wkbNDR, ogr.wkbGeometryCollection, len(wkbs))
    try:
        return ogr.CreateGeometryFromWkb(b"".join([header, *wkbs]))
    except RuntimeError:  # some writers pad each WKB
        return pack_geometries(map(ogr.CreateGeometryFromWkb, wkbs))


def _is_batch_valid(batch: ogr.Geometry) -> bool:
    # In a collection of polygons alone, GDAL would split multipolygons and miss overlaps.
    batch.AddGeometry(operations.make_point(0, 0))
    is_batch_valid = operations.is_valid(batch)
    batch.RemoveGeometry(batch.GetGeometryCount() - 1)
    return is_batch_valid


def _convert_meshes(geometry: ogr.Geometry) -> ogr.Geometry:
    """Convert 3D surfaces, as in a multipatch Shapefile, to multipolygons of their faces."""
    if (wkb_type := geometry.GetGeometryType()) == ogr.wkbGeometryCollection:
        return pack_geometries(map(_convert_meshes, list_members(geometry)))
    is_basic = wkb_type <= ogr.wkbMultiPolygon
    return geometry if is_basic else ogr.ForceTo(geometry, ogr.wkbMultiPolygon)


def _map_members(
    function: Callable[[ogr.Geometry], ogr.Geometry | None], batch: ogr.Geometry
) -> ogr.Geometry:
    members = list_members(batch)
    return pack_geometries(None if member.IsEmpty() else function(member) for member in members)
