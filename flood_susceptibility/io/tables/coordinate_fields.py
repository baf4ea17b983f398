"""Find the coordinate columns of a table, and their CRS."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...core import InputError, format_list
from ..crs import create_spatial_reference, export_wkt
from ..sources import Layer
from .field_names import match_names

GEOGRAPHIC, PROJECTED, NEUTRAL = "geographic", "projected", "neutral"
_AXIS_WORDS = {
    GEOGRAPHIC: (
        {"lon", "long", "lng", "longitude", "longitud", "longitudine", "längengrad", "经度"},
        {"lat", "latitude", "latitud", "latitudine", "breitengrad", "纬度"},
    ),
    PROJECTED: ({"easting", "eastings", "rechtswert"}, {"northing", "northings", "hochwert"}),
    NEUTRAL: ({"x", "xcoord"}, {"y", "ycoord"}),
}
# Other words make "x" and "y" the components of some other quantity, as in "slope_x".
_NEUTRAL_QUALIFIERS = re.compile(r"point|coord\w*|cent(?:re|er|roid)|pos\w*|utm\w*|wgs\w*|m|\d+")


@dataclass(frozen=True)
class TableOptions:
    """How the rows of a table become points. Empty fields are found by their names."""

    x_field: str | None = None
    y_field: str | None = None
    table_crs: str | None = None  # WKT, or a code such as "EPSG:32632"

    def __post_init__(self) -> None:
        if bool(self.x_field) != bool(self.y_field):
            raise InputError("Give both X_FIELD and Y_FIELD (under Advanced), or neither.")
        try:
            wkt = self.table_crs and export_wkt(create_spatial_reference(self.table_crs))
            object.__setattr__(self, "table_crs", wkt)
        except RuntimeError as error:
            raise InputError(f'TABLE_CRS is "{self.table_crs}", which is no known CRS.') from error


@dataclass(frozen=True)
class CoordinateFields:
    x: str
    y: str
    kind: str  # what the names say about the CRS


def parse_axis(name: str) -> tuple[str, int, frozenset[str]] | None:
    """Return the kind, the axis (0 for x) and the other words of a coordinate column's name."""
    without_unit = re.sub(r"\(.*\)|\[.*\]", " ", re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", name))
    words = set(re.findall(r"[^\W\d_]+|\d+", without_unit.casefold()))
    for kind, axes in _AXIS_WORDS.items():
        for axis, axis_words in enumerate(axes):
            qualifiers = frozenset(words - axis_words - {"xy"[axis]})
            is_coordinate = kind != NEUTRAL or all(map(_NEUTRAL_QUALIFIERS.fullmatch, qualifiers))
            if words & axis_words and is_coordinate:
                return kind, axis, qualifiers
    return None


def find_coordinate_fields(
    fields: Sequence[str], options: TableOptions, layer: Layer
) -> CoordinateFields | None:
    if options.x_field and options.y_field:
        names = [options.x_field, options.y_field]
        x, y = (fields[index] for index in match_names(names, fields, layer, "fields"))
        return CoordinateFields(x, y, (parse_axis(x) or [NEUTRAL])[0])
    axes = {field: axis for field in fields if (axis := parse_axis(field))}
    pairs = [
        CoordinateFields(x, y, kind)
        for x, (kind, axis, qualifiers) in axes.items()
        for y in axes
        if axis == 0 and axes[y] == (kind, 1, qualifiers)
    ]
    crs = options.table_crs
    is_projected = bool(crs and not create_spatial_reference(crs).IsGeographic())
    pairs = [pair for pair in pairs if (pair.kind == GEOGRAPHIC) != is_projected] or pairs
    if len(pairs) > 1:
        raise layer.make_error(
            f"has several pairs of coordinate fields: {format_list(f'{p.x}/{p.y}' for p in pairs)}"
            ". Choose one with X_FIELD and Y_FIELD (under Advanced)."
        )
    return pairs[0] if pairs else None


def infer_crs(points: NDArray, kind: str) -> str:
    """Return WGS 84 for longitudes and latitudes, and "" for any other coordinates."""
    located = points[np.isfinite(points).all(axis=1)]
    if kind == PROJECTED or (len(located) and np.median(np.abs(located), axis=0).max() > 360):
        return ""
    if kind == NEUTRAL and (
        (np.abs(located) > [360, 90]).any(axis=1).sum() > len(located) / 10
        or not (located % 1).any(axis=0).all()  # row and column numbers
    ):
        return ""
    return export_wkt(create_spatial_reference("EPSG:4326"))
