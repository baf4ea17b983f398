"""Find the table in a CSV file or a workbook: its sheet, header row and data rows."""

import re
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from osgeo import gdal, ogr

from ...core import format_list
from ..gdal_errors import translate_read_errors
from ..sources import Layer
from ..vector.reader import decode_column, open_dataset
from .columns import clean_column, is_missing
from .coordinate_fields import parse_axis
from .field_names import find_name_index

TEXT_SUFFIXES, WORKBOOK_SUFFIXES = (".csv", ".tsv", ".txt"), (".xlsx", ".ods")
_MAX_PREAMBLE_ROW_COUNT, _MAX_UNITS_ROW_COUNT, _MAX_FOOTER_ROW_COUNT = 40, 2, 5
_SAMPLED_ROW_COUNT = 200
_NUMBER = re.compile(r"[+\-\N{MINUS SIGN}]?[\d.,\s]*\d[.,]?(?:e[+-]?\d+)?", re.IGNORECASE)
_TOTAL = re.compile(r"(?:grand |sub)?totals?|sum|summe|gesamt|average|mean", re.IGNORECASE)


@dataclass(frozen=True)
class SheetRow:
    layer: Layer  # opens the cells as text, without a header
    row_index: int  # among that layer's rows
    cells: list[str]


def is_sheet(layer: Layer) -> bool:
    """Return whether this is a table of untyped cells, whose layout people choose."""
    suffix = Path(layer.source).suffix.lower()
    if suffix not in TEXT_SUFFIXES + WORKBOOK_SUFFIXES:
        return False
    if not _read_bytes(layer, 1):
        raise layer.make_error("is empty.")
    if suffix in WORKBOOK_SUFFIXES:
        return True
    # A program wrote it if it has a WKT column, or field types in a .csvt file.
    try:
        with translate_read_errors(layer), gdal.quiet_errors(), open_dataset(layer) as dataset:
            features = dataset.GetLayer()
            types = {field.GetType() for field in features.schema}
            return features.GetGeomType() == ogr.wkbNone and types <= {ogr.OFTString}
    except ValueError:  # GDAL rejects a first line without separators
        return True


def disable_workbook_headers() -> AbstractContextManager[None]:
    """Needed around all reading of sheets: the open option reaches only a workbook's first one."""
    return gdal.config_options({"OGR_XLSX_HEADERS": "DISABLE", "OGR_ODS_HEADERS": "DISABLE"})


def find_header(layer: Layer, expected_fields: Sequence[str]) -> SheetRow:
    """Return the row that names the most coordinate fields and `expected_fields`."""
    is_text = Path(layer.source).suffix.lower() in TEXT_SUFFIXES
    rows = list(_iter_text_rows(layer) if is_text else _iter_workbook_rows(layer))
    text_counts = np.array([sum(map(bool, row.cells)) for row in rows], int)
    if not text_counts.any():
        raise layer.make_error("is empty.")
    match_counts = np.array([_count_matches(row.cells, expected_fields) for row in rows])
    if not match_counts.any():
        return rows[np.argmax(2 * text_counts > text_counts.max())]
    best = [rows[index] for index in np.flatnonzero(match_counts == match_counts.max())]
    if len(sheets := list(dict.fromkeys(row.layer.sublayer for row in best))) > 1:
        raise layer.make_error(
            f"has such a table on each of the sheets {format_list(sheets)}. Add one sheet to QGIS "
            f'as a layer, or name it: "{Path(layer.source).name}|layername={sheets[0]}" in '
            "Processing, `sublayer` in Python."
        )
    # A title can name the same fields as the header below it, and the header can be repeated.
    return next(row for row in best if row.cells == best[-1].cells)


def _count_matches(cells: list[str], expected_fields: Sequence[str]) -> int:
    axes = {axis[1] for cell in cells if (axis := parse_axis(cell))}
    return len(axes) + sum(find_name_index(name, cells) is not None for name in expected_fields)


def _read_bytes(layer: Layer, max_count: int) -> bytes:
    with translate_read_errors(layer):
        file = gdal.VSIFOpenExL(layer.source, "rb", True)
        content = bytes(gdal.VSIFReadL(1, max_count, file) or b"")
        gdal.VSIFCloseL(file)
    return content


def _read_first_lines(layer: Layer) -> list[bytes]:
    content = _read_bytes(layer, gdal.VSIStatL(layer.source).size)
    if (index := content.find(b"\0")) >= 0:  # GDAL would drop the rest of such a line
        line_number = content.count(b"\n", 0, index) + 1
        problem = "is UTF-16 text" if index < 4 else f"has a NUL character in line {line_number}"
        raise layer.make_error(f'{problem}. Save it as "CSV UTF-8" or XLSX.')
    return content[: 1 << 18].splitlines(keepends=True)[:_MAX_PREAMBLE_ROW_COUNT]


def _iter_text_rows(layer: Layer) -> Iterator[SheetRow]:
    """GDAL takes the separator and the column count from the first line, so each is made first."""
    offset = 0
    for line in _read_first_lines(layer):
        source = f"CSV:/vsisubfile/{offset},{layer.source}"
        options = [*layer.open_options, "HEADERS=NO"]
        subfile = replace(layer, source=source, sublayer=None, open_options=options)
        offset += len(line)
        if line.removeprefix(b"\xef\xbb\xbf").strip() and line.count(b'"') % 2 == 0:
            with translate_read_errors(layer), gdal.quiet_errors(), open_dataset(subfile) as csv:
                yield from islice(_iter_rows(csv.GetLayer(), subfile), 1)


def _iter_workbook_rows(layer: Layer) -> Iterator[SheetRow]:
    with translate_read_errors(layer), open_dataset(layer) as dataset:
        names = [dataset.GetLayer(index).GetName() for index in range(dataset.GetLayerCount())]
        if layer.sublayer and layer.sublayer not in names:
            raise layer.make_error(f'has no sheet "{layer.sublayer}". It has {format_list(names)}.')
        for name in [layer.sublayer] if layer.sublayer else names:
            rows = _iter_rows(dataset.GetLayerByName(name), replace(layer, sublayer=name))
            yield from islice(rows, _MAX_PREAMBLE_ROW_COUNT)


def _iter_rows(features: ogr.Layer, layer: Layer) -> Iterator[SheetRow]:
    for row_index, row in enumerate(features):
        cells = (row.GetFieldAsBinary(index) or b"" for index in range(row.GetFieldCount()))
        yield SheetRow(layer, row_index, [bytes(c).decode(errors="replace").strip() for c in cells])


def find_data_rows(header: SheetRow, columns: Sequence[NDArray]) -> NDArray:
    """Return the indices of the rows below the header that hold data.

    Empty rows, repeated headers, rows of units, totals and footnotes are left out.
    """
    rows = np.arange(header.row_index + 1, len(columns[0]))
    empty = repeated = rows
    for name, column in zip(header.cells, columns, strict=True):
        if len(candidates := np.union1d(empty, repeated)):
            cells = np.array([(text or "").strip() for text in decode_column(column[candidates])])
            empty = np.intersect1d(empty, candidates[cells == ""], assume_unique=True)
            repeated = np.intersect1d(repeated, candidates[cells == name], assume_unique=True)
    rows = np.setdiff1d(rows, np.union1d(empty, repeated), assume_unique=True)
    first_cells = read_cells(columns, rows[:_SAMPLED_ROW_COUNT])
    is_number = np.vectorize(lambda text: bool(text and _NUMBER.fullmatch(text)), [bool])
    value_counts = (~is_missing(first_cells)).sum(axis=0)
    numeric_columns = is_number(first_cells).sum(axis=0) * 2 > value_counts
    for cells in first_cells[:_MAX_UNITS_ROW_COUNT, numeric_columns]:
        if is_number(cells).any() or is_missing(cells).all():
            break
        rows = rows[1:]
    for cells in read_cells(columns, rows[-_MAX_FOOTER_ROW_COUNT:])[::-1]:
        texts = cells[~is_missing(cells)]
        is_note = len(texts) == 1 and numeric_columns.sum() > 1 and not is_number(texts).any()
        if not (is_note or (len(texts) and _TOTAL.fullmatch(texts[0].rstrip(":")))):
            break
        rows = rows[:-1]
    return rows


def check_quotes(layer: Layer, columns: Sequence[NDArray]) -> None:
    """Raise if a cell holds whole rows, as between two quotation marks that were never closed."""
    for column in columns:
        for row_index, cell in enumerate(column.tolist()):
            if isinstance(cell, bytes) and b"\n" in cell:
                line = cell.split(b"\n")[1]
                has_all_cells = max(map(line.count, b",;\t")) >= max(len(columns) - 1, 1)
                if has_all_cells and re.search(rb"\d[.,]\d", line):
                    raise layer.make_error(
                        f"has a quotation mark in row {row_index} that is not closed, so the "
                        "following rows became part of that cell. Remove the mark."
                    )


def read_cells(columns: Sequence[NDArray], rows: NDArray) -> NDArray:
    """Return a (rows, columns) array of text, with None for missing values."""
    texts = [clean_column(decode_column(column[rows], as_text=True)) for column in columns]
    return np.column_stack(texts)
