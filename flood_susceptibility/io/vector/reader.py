"""Read a vector layer or a table as columns."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import chain

import numpy as np
from numpy.typing import NDArray
from osgeo import gdal, ogr

from ...core import SILENT, InputError, Job, format_list
from ...core.executor import Result
from ..crs import (
    create_spatial_reference,
    describe_extent,
    export_wkt,
    is_same_crs,
    transform_points,
)
from ..gdal_errors import disable_threaded_gpkg_reader, translate_read_errors
from ..geometry.geometry_batches import iter_geometry_batches, unpack_geometries
from ..geometry.operations import (
    Geometries,
    GeometryTransformer,
    find_representative_point,
    get_opposite_corners,
)
from ..geometry.ragged_array import RaggedGeometryArray
from ..grid import Grid
from ..resource_limits import check_row_count
from ..sources import ROW_NUMBER_FIELD, Layer, Source, make_missing_crs_error, to_layer
from ..tables.field_names import find_name_index, match_names

POINT_WKB = np.dtype([("order", "u1"), ("type", "<u4"), ("xy", "<f8", 2)])
_BYTES_PER_ROW, _BYTES_PER_GEOMETRY = 400, 1500
_STYLE_TABLES = {"layer_styles", "qgis_projects"}


def open_dataset(layer: Layer) -> gdal.Dataset:
    with translate_read_errors(layer):
        return gdal.OpenEx(layer.source, gdal.OF_VECTOR, open_options=list(layer.open_options))


@contextmanager
def open_layer(layer: Layer) -> Iterator[ogr.Layer]:
    with translate_read_errors(layer), open_dataset(layer) as dataset:
        yield get_layer(dataset, layer)


def get_layer(dataset: gdal.Dataset, layer: Layer) -> ogr.Layer:
    names = [dataset.GetLayer(index).GetName() for index in range(dataset.GetLayerCount())]
    names = [name for name in names if name not in _STYLE_TABLES]
    if layer.sublayer not in names and (layer.sublayer or len(names) != 1):
        raise layer.make_error(
            f"holds the layers {format_list(names)}. Name one of them as `sublayer`."
        )
    return dataset.GetLayerByName(layer.sublayer or names[0])


class Vector:
    """Columns (see tables/columns.py) and geometries, read lazily, in the layer's order."""

    def __init__(self, source: Source, job: Job = SILENT) -> None:
        self.layer, self._job = to_layer(source), job
        self._geometries: dict[tuple[Grid | None, bool], Geometries] = {}
        self._ragged_array_cache: dict[Grid | None, RaggedGeometryArray] = {}
        with open_layer(self.layer) as features:
            self.fields: list[str] = [field.GetName() for field in features.schema]
            id_column: str = features.GetFIDColumn()
            # QGIS shows a GeoPackage's key as its first field.
            self.key = "" if id_column in (ROW_NUMBER_FIELD, *self.fields) else id_column
            self.fields[:0] = filter(None, [self.key])
            self._declared_type: int = features.GetGeomType()
            flat_type = ogr.GT_Flatten(self._declared_type)
            self.has_geometry: bool = flat_type != ogr.wkbNone
            self.declared_crs = self.layer.crs or export_wkt(features.GetSpatialRef())
            is_small = flat_type in (ogr.wkbNone, ogr.wkbPoint)
            size = _BYTES_PER_ROW if is_small else _BYTES_PER_GEOMETRY
            check_row_count(self.layer, features.GetFeatureCount(), size, "Split it into parts.")
        crs_name = self.declared_crs and create_spatial_reference(self.declared_crs).GetName()
        if crs_name.startswith("Undefined"):  # GeoPackage's placeholders for "no CRS"
            self.declared_crs = ""

    @property
    def crs(self) -> str:
        self.require_crs()
        return self.declared_crs

    def require_crs(self) -> None:
        if not self.has_geometry:
            raise self.make_no_geometry_error()
        if not self.declared_crs:
            raise self.make_missing_crs_error()

    def make_missing_crs_error(self) -> InputError:
        return make_missing_crs_error(self.layer)

    def make_no_geometry_error(self) -> InputError:
        return self.layer.make_error(
            f"is a table without geometry, but locations are needed. It has "
            f"{format_list(self.fields)}. Name its coordinate fields (X_FIELD and Y_FIELD, under "
            "Advanced)."
        )

    @cached_property
    def ids(self) -> NDArray:
        """The GDAL feature ID of each row."""
        batches = self._iter_batches([], geometry=False)
        parts = [next(iter(batch.values())).copy() for batch in batches]
        return np.concatenate(parts or [np.empty(0, np.int64)])

    @property
    def row_count(self) -> int:
        """The actual count: a Shapefile's declared count includes deleted records."""
        return len(self.ids)

    def has_field(self, field: str) -> bool:
        return find_name_index(field, self.fields) is not None

    def read_column(self, field: str) -> NDArray:
        return self.read_columns([field])[0]

    def read_columns(self, fields: Sequence[str], require_utf8: bool = True) -> list[NDArray]:
        """Decode columns. `require_utf8` applies only to text files, which declare no encoding."""
        names = [self.fields[i] for i in match_names(fields, self.fields, self.layer, "fields")]
        raw_columns = self.read_raw_columns(names)
        return [decode_column(column) for column in self._job.iter_cancellable(raw_columns)]

    def read_raw_columns(self, names: Sequence[str]) -> list[NDArray]:
        """Return masked arrays in GDAL's types, with text as bytes."""
        parts: dict[str, list[NDArray]] = {name: [] for name in names}
        for batch in self._iter_batches(names, geometry=False):
            for name, values in parts.items():
                values.append(batch[name].copy())
        return [np.ma.concatenate(parts[name] or [np.empty(0)]) for name in names]

    def _iter_batches(self, fields: Sequence[str], geometry: bool) -> Iterator[dict[str, NDArray]]:
        """Yield Arrow record batches, with the feature IDs first and any geometry last."""
        with open_layer(self.layer) as features, disable_threaded_gpkg_reader():
            ignored = set(self.fields) - {*fields, self.key}
            features.SetIgnoredFields([*ignored, *["OGR_GEOMETRY"] * (not geometry)])
            for batch in features.GetArrowStreamAsNumPy():
                self._job.raise_if_cancelled()
                yield batch

    @cached_property
    def _wkb(self) -> list[bytes]:
        """The WKB of each row; empty where there is no geometry."""
        if not self.has_geometry:
            raise self.make_no_geometry_error()
        batches = self._iter_batches([], geometry=True)
        return [wkb or b"" for batch in batches for wkb in [*batch.values()][-1].tolist()]

    @cached_property
    def _wkb_headers(self) -> tuple[NDArray, NDArray]:
        """The rows whose WKB is at least a point's size, and its first bytes as POINT_WKB."""
        sizes, joined = np.fromiter(map(len, self._wkb), np.intp), b"".join(self._wkb)
        rows = np.flatnonzero(sizes >= POINT_WKB.itemsize)
        count = max(len(joined) + 1 - POINT_WKB.itemsize, 0)
        sliding_view = np.ndarray(count, f"V{POINT_WKB.itemsize}", joined, strides=[1])
        return rows, sliding_view[(np.cumsum(sizes) - sizes)[rows]].view(POINT_WKB)

    @cached_property
    def _type_samples(self) -> list[ogr.Geometry]:
        """One geometry of each type that occurs."""
        rows, headers = self._wkb_headers
        _, first_indices = np.unique(headers["type"], return_index=True)
        with translate_read_errors(self.layer):
            return [ogr.CreateGeometryFromWkb(self._wkb[row]) for row in rows[first_indices]]

    @property
    def _geometry_types(self) -> set[int]:
        return {geometry.GetGeometryType() for geometry in self._type_samples}

    @property
    def is_as_declared(self) -> bool:
        return not self.has_geometry or self._geometry_types <= {self._declared_type}

    @property
    def geometry_type(self) -> int:
        """A geometry type that holds all the features. Files often declare a narrower one."""
        if self.is_as_declared:
            return self._declared_type
        types = self._geometry_types
        if len(types) > 1:
            types = {_to_multipart_type(geometry_type) for geometry_type in types}
        return next(iter(types)) if len(types) == 1 else ogr.wkbUnknown

    def read_geometries(self, grid: Grid | None = None, repair: bool = False) -> Geometries:
        """Return linear 2D geometries in the grid's CRS; None where empty or untransformable."""
        if (key := (self._get_target(grid), repair)) not in self._geometries:
            self._geometries[key] = [*chain(*self._map_batches(unpack_geometries, self._wkb, *key))]
        return self._geometries[key]

    def read_valid_geometries(self, rows: NDArray, grid: Grid | None) -> Geometries:
        wkbs = [self._wkb[row] for row in rows.tolist()]
        batches = self._map_batches(unpack_geometries, wkbs, self._get_target(grid), repair=True)
        return [*chain(*batches)]

    def read_ragged_array(self, grid: Grid | None) -> RaggedGeometryArray:
        """Return the repaired geometries as a ragged array, in the grid's CRS."""
        if (target := self._get_target(grid)) not in self._ragged_array_cache:
            parse_batch = RaggedGeometryArray.from_batch
            parts = self._map_batches(parse_batch, self._wkb, target, repair=True)
            self._ragged_array_cache[target] = RaggedGeometryArray.from_parts(parts)
        return self._ragged_array_cache[target]

    def _get_target(self, grid: Grid | None) -> Grid | None:
        return None if grid is None or is_same_crs(self.crs, grid.crs) else grid

    def _map_batches(
        self,
        function: Callable[[ogr.Geometry], Result],
        wkbs: list[bytes],
        target: Grid | None,
        repair: bool,
    ) -> list[Result]:
        with translate_read_errors(self.layer), gdal.quiet_errors():
            transformer = None if target is None else GeometryTransformer(self.crs, target)
            batches = iter_geometry_batches(wkbs, self._geometry_types, transformer, repair)
            return list(map(function, self._job.iter_cancellable(batches)))

    @cached_property
    def raw_points(self) -> NDArray | None:
        """The coordinates without a loop over geometries, if all are simple points."""
        rows, headers = self._wkb_headers
        are_points = [sample.GetGeometryName() for sample in self._type_samples] == ["POINT"]
        if not are_points or headers["order"][0] != ogr.wkbNDR:
            return None
        points = np.full((self.row_count, 2), np.nan)
        points[rows] = headers["xy"]
        return points

    def read_points(self, grid: Grid | None) -> NDArray:
        """Return a point on each feature, in the grid's CRS, or NaN where it has no geometry."""
        if (points := self.raw_points) is not None:
            points = np.where(np.isfinite(points).all(axis=1, keepdims=True), points, np.nan)
            return points if grid is None else transform_points(points, self.crs, grid.crs)
        points = np.full((self.row_count, 2), np.nan)
        if self.dimension == 2:
            ragged = self.read_ragged_array(grid)
            batches = ragged.make_batches(np.arange(self.row_count))
            self._job.disable_progress().fill_array(
                points, lambda b: ragged.select_geometries(b).compute_inner_centroids(), batches
            )
        remaining = np.flatnonzero(np.isnan(points[:, 0]))
        geometries = self._job.iter_cancellable(self.read_valid_geometries(remaining, grid))
        points[remaining] = np.reshape([find_representative_point(g) for g in geometries], (-1, 2))
        return points

    @cached_property
    def points(self) -> NDArray:
        """A point on each feature, in the layer's CRS."""
        return self.read_points(None)

    @cached_property
    def dimension(self) -> int:
        """0 for points, 1 for lines and 2 for polygons: the highest that occurs."""
        is_mixed = ogr.wkbGeometryCollection in map(ogr.GT_Flatten, self._geometry_types)
        geometries = self.read_geometries() if is_mixed else self._type_samples
        return max((g.GetDimension() for g in geometries if g is not None), default=0)

    @property
    def bounds(self) -> NDArray:
        corners = get_opposite_corners(self.read_geometries())
        return corners[np.isfinite(corners).all(axis=1)]

    def describe_extent(self) -> str:
        if len(bounds := self.bounds) == 0:
            return "nothing (it has no geometries)"
        return describe_extent(bounds, self.crs)


def _to_multipart_type(geometry_type: int) -> int:
    is_multipart = ogr.GT_IsSubClassOf(geometry_type, ogr.wkbGeometryCollection)
    return geometry_type if is_multipart else ogr.GT_GetCollection(geometry_type)


def decode_column(values: NDArray, as_text: bool = False) -> NDArray:
    is_integer = values.dtype.kind == "i"
    is_long_code = is_integer and np.ma.filled(np.abs(values), 0).max(initial=0) >= 1e15
    if values.dtype.kind in "biuf" and not (is_long_code or as_text):
        return np.ma.filled(values.astype(np.float64), np.nan)

    def decode_value(value: object) -> str | None:
        if isinstance(value, bytes):
            return value.decode(errors="replace")
        return None if value is None else str(value)

    return np.fromiter(map(decode_value, values.tolist()), object, len(values))
