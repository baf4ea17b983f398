"""Write vector layers and tables in the format given by the file suffix."""

import math
import re
import struct
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from numpy.typing import NDArray
from osgeo import gdal, ogr

from ...core import InputError, Job
from ..crs import create_spatial_reference
from ..datasets import check_files_can_grow, create_dataset, translate_write_errors
from ..geometry.operations import make_point
from ..output_transaction import OutputTransaction
from ..sources import ROW_NUMBER_FIELD, WORKING_COPY_SUFFIX, PathLike
from ..tables.field_names import find_name_index, reserve_name, truncate_name
from ..tables.reader import Table, infer_column_type
from .joining import StoredFeatures, join_columns, rename_field, store_features, store_geometries
from .reader import Vector, open_layer

DRIVERS = {
    ".gpkg": "GPKG",
    ".shp": "ESRI Shapefile",
    ".geojson": "GeoJSON",
    ".fgb": "FlatGeobuf",
    ".csv": "CSV",
    ".xlsx": "XLSX",
    ".ods": "ODS",
}
_LAYER_OPTIONS = {
    "GPKG": ["SPATIAL_INDEX=NO"],  # see _create_spatial_index
    "ESRI Shapefile": ["ENCODING=UTF-8"],
    "FlatGeobuf": ["SPATIAL_INDEX=NO"],  # the index would reorder the rows
    "CSV": ["WRITE_BOM=YES"],
}
_FIELD_TYPES = {"f": ogr.OFTReal, "O": ogr.OFTString}
# Prefixes that spreadsheets evaluate in a CSV file, or that GDAL stores as an ODS formula.
_FORMULA_PREFIXES = {".csv": ("=", "+", "-", "@", "\t", "\r"), ".ods": ("of:=",)}


# A field definition with its values, or with the index of the source field that it copies.
Field = tuple[ogr.FieldDefn, NDArray | int]
# GDAL rejects leading ASCII punctuation other than "_". The rest is reserved for system tables.
_RESERVED_TABLE_NAME = re.compile(
    r"[!-/:-@\[-^`{-~]|gpkg|sqlite_"
    r"|(?:geometry_columns|spatial_ref_sys|ogr_empty_table|layer_styles)$",
    re.IGNORECASE,
)
_INVALID_SHEET_CHARACTERS = re.compile(r"[][:*?/\\]|^'|'$")
_MAX_SHEET_NAME_LENGTH = 31


@dataclass(frozen=True)
class VectorOutput:
    path: Path
    name: str
    is_working_copy: bool = False

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower()


def stage_vector(outputs: OutputTransaction, destination: PathLike) -> VectorOutput:
    if (suffix := Path(destination).suffix.lower()) not in DRIVERS:
        raise InputError(
            f'The name of the output "{destination}" must end in one of {list(DRIVERS)}.'
        )
    is_working_copy = str(destination).endswith(WORKING_COPY_SUFFIX)
    name = make_layer_name(Path(destination).stem, DRIVERS[suffix])
    return VectorOutput(outputs.stage_file(destination), name, is_working_copy)


def to_columns(rows: Sequence[Mapping[str, Any]]) -> dict[str, NDArray]:
    return {
        name: np.array([row[name] for row in rows], object if isinstance(first, str) else None)
        for name, first in rows[0].items()
    }


def iter_point_geometries(points: NDArray) -> Iterator[ogr.Geometry]:
    for x, y in points.tolist():
        yield make_point(x, y) if math.isfinite(x + y) else ogr.Geometry(ogr.wkbPoint)


def make_line_geometry(points: NDArray) -> ogr.Geometry:
    header = struct.pack("<BII", ogr.wkbNDR, ogr.wkbLineString, len(points))
    return ogr.CreateGeometryFromWkb(header + points.astype("<f8").tobytes())


def write_features(
    output: VectorOutput,
    columns: Mapping[str, NDArray],
    job: Job,
    geometry_spec: tuple[Iterable[ogr.Geometry], int, str] | None = None,
) -> None:
    """Write a layer; `geometry_spec` is (geometries, type, CRS). NaN and masked become NULL."""
    row_count = len(next(iter(columns.values())))
    geometries, wkb_type, crs = geometry_spec or ([None] * row_count, ogr.wkbNone, "")
    store_job, join_job = job.split(2, 1)
    with _create_temp_directory(output) as directory:
        stored = store_geometries(geometries, row_count, wkb_type, crs, directory, store_job)
        _write_layer(output, stored, _make_fields(columns), wkb_type, crs, directory, join_job)


def copy_features(
    output: VectorOutput,
    source: Vector,
    columns: Mapping[str, NDArray],
    job: Job,
    keep: NDArray | None = None,
    rename_conflicts: bool = False,
) -> None:
    """Copy the features of `source`, or the rows `keep`, in order and with `columns` added.

    A source field with the name of a column is replaced or, with `rename_conflicts`, renamed.
    """
    names = _map_field_names(source, list(columns), rename_conflicts, job)
    rows, fields = slice(None) if keep is None else keep, list[Field]()
    # GDAL cannot write the extent of a point at infinity.
    raw_points = source.raw_points if source.has_geometry else None
    has_infinity = raw_points is not None and np.isinf(raw_points).any()
    if isinstance(source, Table) or has_infinity:
        copied = {
            new: infer_column_type(source.read_column(old))[rows] for old, new in names.items()
        }
        points = source.has_geometry and iter_point_geometries(source.points[rows])
        geometries = (points, ogr.wkbPoint, source.declared_crs) if points else None
        write_features(output, copied | dict(columns), job, geometries)
        return
    with open_layer(source.layer) as features:
        definitions = {field.GetName(): field for field in features.schema}
        for old, new in names.items():
            if old == source.key:
                fields += _make_fields({new: source.ids[rows]})
            elif output.suffix in _FORMULA_PREFIXES and definitions[old].GetType() == ogr.OFTString:
                fields += _make_fields({new: source.read_column(old)[rows].astype(object)})
            else:
                fields.append((rename_field(definitions[old], new), list(definitions).index(old)))
    with _create_temp_directory(output) as directory:
        stored = store_features(source, directory, job)
        stored, fields = replace(stored, ids=stored.ids[rows]), fields + _make_fields(columns)
        wkb_type, crs = source.geometry_type, source.declared_crs
        _write_layer(output, stored, fields, wkb_type, crs, directory, job, names.get(source.key))


def _make_fields(columns: Mapping[str, NDArray]) -> list[Field]:
    return [
        (ogr.FieldDefn(name, _FIELD_TYPES.get(column.dtype.kind, ogr.OFTInteger64)), column)
        for name, column in columns.items()
    ]


def _map_field_names(
    source: Vector, added: list[str], rename_conflicts: bool, job: Job
) -> dict[str, str]:
    """Map each source field that is copied to its name in the output."""
    names: dict[str, str] = {}
    used_names = {name.casefold() for name in added}
    for old in source.fields:
        if not rename_conflicts and find_name_index(old, added) is not None:
            job.log(f'The field "{old}" is replaced.')
            continue
        names[old] = reserve_name(old, used_names, "own_{previous}")
        if names[old] != old:
            job.log(f'The field "{old}" is kept as "{names[old]}".')
    return names


def _escape_formula(text: str, prefixes: tuple[str, ...]) -> str:
    """Prefix `text` with a quote if a spreadsheet would evaluate it as a formula."""
    content = text.lstrip()  # spreadsheets can trim whitespace on import
    if len(text) < 2 or not (text.startswith(prefixes) or content.startswith(prefixes)):
        return text
    digits = content[1:].replace(".", "").replace(",", "")
    is_number = content.startswith(("+", "-")) and digits.isdigit()
    return text if is_number else "'" + text


def _escape_field(field: Field, prefixes: tuple[str, ...]) -> Field:
    definition, values = field
    if not isinstance(values, int) and values.dtype == object:
        values = np.array([text and _escape_formula(text, prefixes) for text in values], object)
    return rename_field(definition, _escape_formula(definition.GetName(), prefixes)), values


@contextmanager
def _create_temp_directory(output: VectorOutput) -> Iterator[Path]:
    with (
        TemporaryDirectory(dir=output.path.parent) as directory,
        translate_write_errors(output.path),
        gdal.quiet_errors(),  # a Shapefile warns of every truncated name
    ):
        yield Path(directory)


def _write_layer(
    output: VectorOutput,
    stored: StoredFeatures,
    fields: list[Field],
    wkb_type: int,
    crs: str,
    directory: Path,
    job: Job,
    key: str | None = None,
) -> None:
    """Write the output file. The field `key`, if given, must be unique and increasing."""
    driver = DRIVERS[output.suffix]
    if prefixes := _FORMULA_PREFIXES.get(output.suffix):
        fields = [_escape_field(field, prefixes) for field in fields]
    names = [definition.GetName() for definition, _ in fields]
    options = _build_layer_options(output, driver, names, wkb_type, crs, key)
    with create_dataset(driver, output.path) as dataset:
        srs = create_spatial_reference(crs) if crs else None
        layer = dataset.CreateLayer(output.name, srs, wkb_type, options)
        for (definition, _), name in zip(fields, names, strict=True):
            # GDAL would truncate a name inside a multibyte character.
            stored_name = truncate_name(name) if output.suffix == ".shp" else name
            layer.CreateField(rename_field(definition, stored_name))
        pairs = zip(names, (field.GetName() for field in layer.schema), strict=False)
        if driver == "ESRI Shapefile" and (renames := [f"{a} as {b}" for a, b in pairs if a != b]):
            job.log(f"A Shapefile keeps ten letters of a name: {', '.join(renames)}.")
        columns = [values for _, values in fields]
        join_columns(stored, columns, (dataset, layer), directory, job)
        if driver == "GPKG" and wkb_type != ogr.wkbNone and not output.is_working_copy:
            job.raise_if_cancelled()
            _create_spatial_index(dataset, layer)
    check_files_can_grow(output.path.parent)


def _create_spatial_index(dataset: gdal.Dataset, layer: ogr.Layer) -> None:
    """Build the index explicitly: when GDAL builds it on closing, a full disk is not reported."""
    names = (name.replace("'", "''") for name in (layer.GetName(), layer.GetGeometryColumn()))
    result = dataset.ExecuteSQL("SELECT CreateSpatialIndex('{}', '{}')".format(*names))
    dataset.ReleaseResultSet(result)


def _build_layer_options(
    output: VectorOutput, driver: str, names: list[str], wkb_type: int, crs: str, key: str | None
) -> list[str]:
    options, used_names = list(_LAYER_OPTIONS.get(driver, ())), {name.casefold() for name in names}
    if driver == "GPKG":
        default_key = ROW_NUMBER_FIELD if output.is_working_copy else "fid"
        options.append(f"FID={key or reserve_name(default_key, used_names)}")
        options.append(f"GEOMETRY_NAME={reserve_name('geom', used_names)}")
    if driver == "CSV" and ogr.GT_Flatten(wkb_type) == ogr.wkbPoint and not used_names & {"x", "y"}:
        options.append("GEOMETRY=AS_XY")
    srs = create_spatial_reference(crs) if driver == "GeoJSON" and crs else None
    if srs is not None and srs.GetAuthorityName(None) != "EPSG":
        options += ["RFC7946=YES", "COORDINATE_PRECISION=9"]  # it can name no other CRS
    return options


def make_nullable(values: NDArray, missing: NDArray) -> NDArray:
    """Return `values` as integers, with NULL where `missing`."""
    return np.ma.array(values, np.int64, mask=missing)


def make_layer_name(name: str, driver: str) -> str:
    """Return `name`, altered only if the format of the GDAL `driver` cannot store it."""
    if driver in ("GPKG", "SQLite") and _RESERVED_TABLE_NAME.match(name):
        return f"layer_{name}"
    if driver in ("XLSX", "ODS"):
        return _INVALID_SHEET_CHARACTERS.sub("_", name[:_MAX_SHEET_NAME_LENGTH])
    return name
