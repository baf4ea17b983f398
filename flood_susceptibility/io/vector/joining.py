"""Write features and new columns to a layer, without a Python loop over fields.

The columns go into an SQLite table, which is joined to a GeoPackage's features as they are copied.
"""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from osgeo import gdal, ogr

from ...core import Job, make_slices
from ..crs import create_spatial_reference
from ..datasets import create_dataset
from ..gdal_errors import make_progress_callback, translate_read_errors
from ..sources import Layer
from .reader import Vector, get_layer, open_dataset

_ROW_CHUNK_SIZE, _MAX_VARIABLES = 100_000, 999
_SQL_TYPES = {"f": "REAL", "O": "TEXT"}
OpenLayer = tuple[gdal.Dataset, ogr.Layer]  # a layer, after the open dataset that owns it


@dataclass(frozen=True)
class StoredFeatures:
    """A subset of the features of a GeoPackage table, by feature ID."""

    layer: Layer
    ids: NDArray


def store_geometries(
    geometries: Iterable[ogr.Geometry | None],
    row_count: int,
    geometry_type: int,
    crs: str,
    directory: Path,
    job: Job,
) -> StoredFeatures:
    """Write `geometries` to a temporary GeoPackage. All are None for a table without geometry."""
    with _create_temp_table(directory, geometry_type, crs, []) as (_, layer):
        feature = ogr.Feature(layer.GetLayerDefn())
        layer.StartTransaction()
        for feature_id, geometry in enumerate(geometries, start=1):
            if feature_id % 256 == 0:
                job.report_progress(feature_id / row_count)
            if geometry is not None:
                feature.SetGeometry(geometry)
            feature.SetFID(feature_id)
            layer.CreateFeature(feature)
        layer.CommitTransaction()
    return _get_temp_features(directory, row_count)


def store_features(source: Vector, directory: Path, job: Job) -> StoredFeatures:
    """Copy `source` to a temporary GeoPackage, unless it is one with an accurate geometry type."""
    with translate_read_errors(source.layer), open_dataset(source.layer) as dataset:
        features = get_layer(dataset, source.layer)
        is_geopackage = dataset.GetDriver().ShortName == "GPKG" and features.GetFIDColumn()
        if is_geopackage and source.is_as_declared:
            return StoredFeatures(source.layer, source.ids)
        fields = [rename_field(field, f"field_{i}") for i, field in enumerate(features.schema)]
        geometry_type, crs = source.geometry_type, source.declared_crs
        with _create_temp_table(directory, geometry_type, crs, fields) as target:
            _append_features(dataset, target, [features.GetName()], job)
    return _get_temp_features(directory, source.row_count)


def join_columns(
    stored: StoredFeatures,
    fields: Sequence[NDArray | int],
    target: OpenLayer,
    directory: Path,
    job: Job,
) -> None:
    """Fill `target`. Each of `fields` is a column of values, or the index of a stored field."""
    columns = {f"added_{i}": field for i, field in enumerate(fields) if not isinstance(field, int)}
    path = str(_write_table(directory / "added.sqlite", {"id": stored.ids, **columns}, job))
    option = "PRELUDE_STATEMENTS=ATTACH '{}' AS added".format(path.replace("'", "''"))
    with open_dataset(replace(stored.layer, open_options=[option])) as dataset:
        for query in _iter_queries(get_layer(dataset, stored.layer), fields, len(stored.ids), job):
            _append_features(dataset, target, ["-sql", query], job)


def _quote_identifier(name: str) -> str:
    return '"{}"'.format(name.replace('"', '""'))


def _iter_queries(
    features: ogr.Layer, fields: Sequence[NDArray | int], row_count: int, job: Job
) -> Iterator[str]:
    """Yield a SELECT statement for each chunk of rows, with any geometry after the fields."""
    stored = [f"own.{_quote_identifier(field.GetName())}" for field in features.schema]
    selected = [stored[f] if isinstance(f, int) else f"new.added_{i}" for i, f in enumerate(fields)]
    selected = [f"{column} AS field_{index}" for index, column in enumerate(selected)]
    if geometry_column := features.GetGeometryColumn():
        selected.append(f"own.{_quote_identifier(geometry_column)}")
    query = (
        f"SELECT {', '.join(selected)} FROM added.added AS new CROSS JOIN "  # nosec B608
        f"main.{_quote_identifier(features.GetName())} AS own "
        f"ON own.{_quote_identifier(features.GetFIDColumn())} = new.id"
    )
    for rows in make_slices(0, row_count, _ROW_CHUNK_SIZE):
        job.report_progress(rows.start / row_count)
        yield f"{query} WHERE new.rowid BETWEEN {rows.start + 1} AND {rows.stop} ORDER BY new.rowid"


def rename_field(field: ogr.FieldDefn, name: str) -> ogr.FieldDefn:
    copy = ogr.FieldDefn(name, field.GetType())
    copy.SetSubType(field.GetSubType())
    return copy


def _append_features(source: gdal.Dataset, target: OpenLayer, options: list[str], job: Job) -> None:
    """Append features to `target`, matching fields by position and without reprojecting."""
    dataset, layer = target
    options = ["-append", "-nln", layer.GetName(), "-fieldmap", "identity", "-unsetFid", *options]
    if ogr.GT_IsSubClassOf(layer.GetGeomType(), ogr.wkbGeometryCollection):
        options += ["-nlt", "PROMOTE_TO_MULTI"]
    with (
        gdal.config_option("OGR2OGR_USE_ARROW_API", "NO"),  # it would match the fields by name
        make_progress_callback(job.disable_progress()) as callback,
    ):
        if not gdal.VectorTranslate(dataset, source, options=options, callback=callback):
            raise RuntimeError(gdal.GetLastErrorMsg())


@contextmanager
def _create_temp_table(
    directory: Path, geometry_type: int, crs: str, fields: Sequence[ogr.FieldDefn]
) -> Iterator[OpenLayer]:
    with create_dataset("GPKG", directory / "features.gpkg") as dataset:
        srs = create_spatial_reference(crs) if crs else None
        layer = dataset.CreateLayer("features", srs, geometry_type, ["SPATIAL_INDEX=NO"])
        for field in fields:
            layer.CreateField(field)
        yield dataset, layer


def _get_temp_features(directory: Path, count: int) -> StoredFeatures:
    return StoredFeatures(Layer(str(directory / "features.gpkg"), "features"), np.arange(count) + 1)


def _write_table(path: Path, columns: dict[str, NDArray], job: Job) -> Path:
    """Write `columns` to an SQLite table. NaN, infinity and masked values become NULL."""
    schema = (f"{name} {_SQL_TYPES.get(c.dtype.kind, 'INTEGER')}" for name, c in columns.items())
    width = len(columns)
    row = f"({', '.join('?' * width)})"
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("PRAGMA synchronous = OFF")
        database.execute(f"CREATE TABLE added ({', '.join(schema)})")
        for rows in make_slices(0, len(columns["id"]), 5 * _ROW_CHUNK_SIZE // width):
            job.raise_if_cancelled()
            parts = (column[rows] for column in columns.values())
            masked = (np.ma.masked_invalid(p) if p.dtype.kind == "f" else p for p in parts)
            values = [*chain.from_iterable(zip(*(part.tolist() for part in masked), strict=True))]
            # Many rows in each statement are twice as fast as executemany.
            for chunk in make_slices(0, len(values), width * (_MAX_VARIABLES // width or 1)):
                placeholders = ", ".join([row] * ((chunk.stop - chunk.start) // width))
                database.execute(f"INSERT INTO added VALUES {placeholders}", values[chunk])  # nosec B608
    return path
