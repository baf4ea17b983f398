"""Read a vector layer's feature values from its fields, or by sampling a stack."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ..core import Job
from ..io.crs import create_spatial_reference
from ..io.grid import make_overlap_error
from ..io.sources import Source, make_missing_crs_error
from ..io.tables.columns import clean_column, parse_numbers
from ..io.tables.reader import Table
from ..io.vector.point_locations import check_point_locations, mask_placeholder_origins
from ..io.vector.reader import Vector
from ..models.band import Band
from ..models.encoding import Encoding
from .stack import Stack


def open_polygons(source: Source, job: Job) -> Vector:
    vector = Vector(source, job)
    if not vector.has_geometry or vector.dimension != 2:
        raise vector.layer.make_error("has no polygons.")
    return vector


def read_locations(vector: Vector, job: Job) -> NDArray | None:
    """Return the features' points. Without a CRS, assume metres unless they could be degrees."""
    if not vector.has_geometry or np.isnan(vector.points).all():
        return None
    points = mask_placeholder_origins(vector.points)
    if vector.declared_crs and create_spatial_reference(vector.declared_crs).IsGeographic():
        if (latitude := np.nanmax(np.abs(points[:, 1]))) > 90:
            raise vector.layer.make_error(
                f"has the impossible latitude {latitude:g}. Check whether x and y are swapped "
                "(X_FIELD and Y_FIELD), or check its CRS."
            )
    elif not vector.declared_crs:
        if np.nanmax(np.abs(points)) <= 360 and not isinstance(vector, Table):
            raise make_missing_crs_error(vector.layer)
        advice = " If they are not, give TABLE_CRS." if isinstance(vector, Table) else ""
        name = vector.layer.name
        job.warn(f'Layer "{name}" has no CRS: its coordinates are taken as metres.{advice}')
    return points


def read_stack_columns(
    vector: Vector, stack: Stack, bands: Sequence[Band], job: Job
) -> list[NDArray]:
    """Sample `bands` at each feature's point, with NaN for features outside `stack`."""
    band_numbers = stack.match_bands(bands)
    cells = stack.grid.find_cells(vector.points, vector.crs)
    check_point_locations(vector, cells, stack.grid, stack.layer, job)
    if len(cells) and (cells < 0).all():
        raise make_overlap_error(vector.layer, vector.describe_extent(), stack.layer, stack.grid)
    return list(stack.read_cells(band_numbers, cells, job).T)


def read_field_columns(vector: Vector, bands: Sequence[Band]) -> list[NDArray]:
    columns = vector.read_columns([band.name for band in bands])
    return [
        clean_column(column) if band.categorical else parse_numbers(column, vector.layer, band.name)
        for band, column in zip(bands, columns, strict=True)
    ]


def encode_columns(encoding: Encoding, columns: Sequence[NDArray]) -> NDArray:
    """Return the Float32 feature matrix for a model, with NaN for missing values."""
    values = np.empty((len(columns[0]), len(columns)), np.float32, order="F")
    for index, (band, column) in enumerate(zip(encoding.bands, columns, strict=True)):
        values[:, index] = (
            encoding.encode_categories(band.name, column) if band.categorical else column
        )
    return values
