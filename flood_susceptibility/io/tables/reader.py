"""Open tables as vector layers: rows with coordinate columns become points."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from osgeo import ogr

from ...core import InputError, Job, format_list
from ..sources import Layer, Source, to_layer
from ..vector.reader import POINT_WKB, Vector, decode_column
from . import sheets
from .columns import is_text, parse_numbers
from .coordinate_fields import GEOGRAPHIC, NEUTRAL, TableOptions, find_coordinate_fields, infer_crs
from .field_names import match_names, reserve_name

_SAMPLED_ROW_COUNT = 1000
# Numbers whose separator cannot group thousands.
_DECIMAL = r"[+-]?(?:0{0}\d+|\d{{4,}}{0}\d+|[\d{1}]+{0}(?:\d{{1,2}}|\d{{4,}}))"
_DECIMAL_COMMA = re.compile(_DECIMAL.format(",", "."))
_DECIMAL_POINT = re.compile(_DECIMAL.format(r"\.", ","))
_COMMA_NOTATION = re.compile(r"\s*(?:[+-]?(?:\d+|[1-9]\d{0,2}(?:\.\d{3})+)(?:,\d+)?)?\s*")
_PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,14})(?:\.\d*[1-9])?(?:[eE][+-]\d\d)?")


def open_vector(
    source: Source,
    job: Job,
    options: TableOptions | None = None,
    expected_fields: Sequence[str | None] = (),
) -> Vector:
    """Open a vector layer or a table. `expected_fields` help to find a sheet's header row."""
    layer, options = to_layer(source), options or TableOptions()
    if sheets.is_sheet(layer):
        names = [name for name in (*expected_fields, options.x_field, options.y_field) if name]
        return _read_sheet(layer, names, options, job)
    vector = Vector(layer, job)
    if vector.has_geometry:
        if options.table_crs and not vector.declared_crs:  # such as a CSV file with a WKT column
            vector = Vector(replace(layer, crs=options.table_crs), job)
        if options.x_field:
            job.log(f'Layer "{layer.name}" has geometries, so X_FIELD and Y_FIELD do not apply.')
    elif find_coordinate_fields(vector.fields, options, layer):
        columns = dict(zip(vector.fields, vector.read_raw_columns(vector.fields), strict=True))
        return Table(layer, columns, options, job)
    return vector


def _read_sheet(layer: Layer, field_names: list[str], options: TableOptions, job: Job) -> "Table":
    with sheets.disable_workbook_headers():
        header = sheets.find_header(layer, field_names)
        cells = Vector(header.layer, job)
        raw_columns = cells.read_raw_columns(cells.fields)
    sheets.check_quotes(layer, raw_columns)
    rows = sheets.find_data_rows(header, raw_columns)
    if len(rows) == 0:
        raise layer.make_error(f"has no data rows below its header, {format_list(header.cells)}.")
    if skipped_count := len(raw_columns[0]) - header.row_index - 1 - len(rows):
        job.log(
            f'Layer "{layer.name}": skipped {skipped_count:,} rows that are empty or hold units, '
            "totals or notes."
        )
    columns, used_names = {}, set[str]()
    for number, (name, column) in enumerate(zip(header.cells, raw_columns, strict=True), start=1):
        if name or any(decode_column(column[rows])):
            columns[reserve_name(name or f"field_{number}", used_names)] = column[rows]
    return Table(layer, columns, options, job)


class Table(Vector):
    """Columns in memory. It is a point layer if it has a pair of coordinate fields."""

    def __init__(
        self, layer: Layer, raw_columns: dict[str, NDArray], options: TableOptions, job: Job
    ) -> None:
        self.layer, self._job, self._raw_columns = layer, job, raw_columns
        self._geometries, self._ragged_array_cache = {}, {}
        self.fields, self.key, self.declared_crs = list(raw_columns), "", ""
        self._coordinates = self._read_coordinates(options)
        self.has_geometry = self._coordinates is not None
        self._declared_type = ogr.wkbPoint if self.has_geometry else ogr.wkbNone

    def _read_coordinates(self, options: TableOptions) -> NDArray | None:
        if (fields := find_coordinate_fields(self.fields, options, self.layer)) is None:
            return None
        columns = [self.read_column(fields.x), self.read_column(fields.y)]
        is_guessed = fields.kind == NEUTRAL and not options.x_field
        if is_guessed and len(set(columns[1])) <= 2 < self.row_count:
            return None  # "y" is a label
        if fields.kind == GEOGRAPHIC and all(map(is_text, columns)):  # no degree has thousands
            columns = [np.array([t and t.replace(",", ".") for t in c], object) for c in columns]
        x = parse_numbers(columns[0], self.layer, fields.x, keep_infinity=True)
        y = parse_numbers(columns[1], self.layer, fields.y, keep_infinity=True)
        points = np.column_stack([x, y])
        self.declared_crs = options.table_crs or self.layer.crs or infer_crs(points, fields.kind)
        self._job.log(f'Layer "{self.layer.name}": points from "{fields.x}" and "{fields.y}".')
        return points

    def make_no_geometry_error(self) -> InputError:
        if "\ufffd" in "".join(self.fields):
            message = 'has a header that is not UTF-8. Save it as "CSV UTF-8" or XLSX.'
            return self.layer.make_error(message)
        return super().make_no_geometry_error()

    def make_missing_crs_error(self) -> InputError:
        return self.layer.make_error(
            "has coordinates that are not longitude and latitude. Give their CRS (TABLE_CRS, "
            "under Advanced)."
        )

    @cached_property
    def ids(self) -> NDArray:
        return np.arange(len(self._raw_columns[self.fields[0]])) + 1

    def read_columns(self, fields: Sequence[str], require_utf8: bool = True) -> list[NDArray]:
        names = [self.fields[i] for i in match_names(fields, self.fields, self.layer, "fields")]
        raw_columns = [self._raw_columns[name] for name in names]
        columns = [decode_column(column) for column in self._job.iter_cancellable(raw_columns)]
        for index, (name, column) in enumerate(zip(names, columns, strict=True)):
            if not is_text(column):
                continue
            if require_utf8 and "\ufffd" in "".join([name, *filter(None, column)]):
                raise self.layer.make_error(
                    f'has text that is not UTF-8 in the field "{name}". Save it as "CSV UTF-8" or '
                    "XLSX."
                )
            if self._has_decimal_commas and all(_COMMA_NOTATION.fullmatch(t or "") for t in column):
                texts = (text and text.replace(".", "").replace(",", ".") for text in column)
                columns[index] = np.fromiter(texts, object, len(column))
        return columns

    @cached_property
    def _has_decimal_commas(self) -> bool:
        """Judged on all columns, since one like 1,250 or 250.000 cannot show it alone."""
        rows = np.arange(min(self.row_count, _SAMPLED_ROW_COUNT))
        texts = set(filter(None, sheets.read_cells([*self._raw_columns.values()], rows).flat))
        has_commas = any(map(_DECIMAL_COMMA.fullmatch, texts))
        return has_commas and not any(map(_DECIMAL_POINT.fullmatch, texts))

    @cached_property
    def raw_points(self) -> NDArray:
        if self._coordinates is None:
            raise self.make_no_geometry_error()
        return self._coordinates

    @cached_property
    def _wkb(self) -> list[bytes]:
        records = np.empty(self.row_count, POINT_WKB)
        records["order"], records["type"], records["xy"] = ogr.wkbNDR, ogr.wkbPoint, self.raw_points
        is_located = np.isfinite(self.raw_points).all(axis=1).tolist()
        wkbs = records.view(f"V{POINT_WKB.itemsize}").tolist()
        return [wkb if located else b"" for wkb, located in zip(wkbs, is_located, strict=True)]

    @property
    def dimension(self) -> int:
        return 0


def infer_column_type(column: NDArray) -> NDArray:
    """Return a column for an output: numbers, unless that would alter a code such as 007."""
    if is_text(column):
        if not any(column) or not all(map(_PLAIN_NUMBER.fullmatch, filter(None, column))):
            return column
        column = np.array([text or None for text in column], float)
    is_null = np.isnan(column)
    if (np.abs(column[~is_null]) < 1e15).all() and not (column[~is_null] % 1).any():
        return np.ma.array(np.nan_to_num(column), np.int64, mask=is_null)
    return column
