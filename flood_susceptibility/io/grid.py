"""The georeferencing of a raster's cells, and their ground sizes."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..core import InputError
from ..core.tiled_array import TiledArray
from ..core.tiling import Window
from ..hydrology.distance import CellSizes
from .crs import (
    SCALE_TOLERANCE,
    compute_ground_distances,
    create_spatial_reference,
    describe_extent,
    is_same_crs,
    transform_points,
)
from .sources import Layer


@dataclass(frozen=True)
class Grid:
    transform: tuple[float, ...]  # GDAL's geotransform
    shape: tuple[int, int]
    crs: str

    @property
    def cell_count(self) -> int:
        return self.shape[0] * self.shape[1]

    @property
    def full_window(self) -> Window:
        return slice(0, self.shape[0]), slice(0, self.shape[1])

    @property
    def _axes(self) -> NDArray:
        """The x and y steps of one column (first row) and of one row (second)."""
        return np.reshape(self.transform, (2, 3))[:, 1:].T

    def to_coordinates(self, rows: NDArray | float, columns: NDArray | float) -> NDArray:
        """Return the coordinates of fractional cell positions; 0, 0 is the grid's outer corner."""
        rows, columns = np.broadcast_arrays(rows, columns)
        x, x_by_column, x_by_row, y, y_by_column, y_by_row = self.transform
        east, north = x + columns * x_by_column, y + columns * y_by_column
        east, north = east + rows * x_by_row, north + rows * y_by_row
        return np.column_stack([east.ravel(), north.ravel()])

    def get_centres(self, cells: NDArray) -> NDArray:
        rows, columns = np.divmod(cells, self.shape[1])
        return self.to_coordinates(rows + 0.5, columns + 0.5)

    @cached_property
    def _longitude_range(self) -> tuple[float, float] | None:
        """The west and east edge in degrees, or None if the CRS is not geographic."""
        x = self.sample_outline()[:, 0]
        return (x.min(), x.max()) if create_spatial_reference(self.crs).IsGeographic() else None

    @property
    def wrapped_copies(self) -> list["Grid"]:
        """This grid and, if it extends beyond ±180°, its copy shifted by a full turn."""
        west, east = self._longitude_range or (0, 0)
        shifts = [-360] * int(east > 180 + 1e-6) + [360] * int(west < -180 - 1e-6)
        x, *rest = self.transform
        return [self, *(Grid((x + shift, *rest), self.shape, self.crs) for shift in shifts)]

    def to_positions(self, points: NDArray, crs: str) -> tuple[NDArray, NDArray]:
        """Return the fractional rows and columns of `points`, in either longitude convention."""
        points = transform_points(points, crs, self.crs)
        offsets = points - self.transform[::3]
        if self._longitude_range:
            (west, east), x = self._longitude_range, points[:, 0]
            offsets[x < (min(west, 0) if east > 180 else min(west, -180)), 0] += 360
            offsets[x > (max(east, 0) if west < -180 else max(east, 180)), 0] -= 360
        columns, rows = np.linalg.solve(self._axes.T, offsets.T)
        return rows, columns

    def find_cells(self, points: NDArray, crs: str) -> NDArray:
        """Return the flat index of each point's cell, or -1 outside the grid."""
        rows, columns = np.floor(self.to_positions(points, crs))
        inside = (rows >= 0) & (rows < self.shape[0]) & (columns >= 0) & (columns < self.shape[1])
        return np.where(inside, rows * self.shape[1] + columns, -1).astype(np.intp)

    def sample_outline(self) -> NDArray:
        """Return points along the grid's boundary, dense enough to trace it in another CRS."""
        ramp, zeros = np.linspace(0, 1, 21), np.zeros(21)
        rows = np.concatenate([zeros, ramp, zeros + 1, ramp[::-1]])
        columns = np.concatenate([ramp, zeros + 1, ramp[::-1], zeros])
        return self.to_coordinates(rows * self.shape[0], columns * self.shape[1])

    def describe_extent(self) -> str:
        return describe_extent(self.sample_outline(), self.crs)

    def find_window(self, points: NDArray, crs: str, margin: int) -> Window | None:
        """Return the window of the points' bounding box plus `margin` cells, or None if empty."""
        window = []
        for positions, size in zip(self.to_positions(points, crs), self.shape, strict=True):
            finite = positions[np.isfinite(positions)]
            if len(finite) == 0:
                return None
            start, stop = math.floor(finite.min()) - margin, math.floor(finite.max()) + 1 + margin
            window.append(slice(max(start, 0), min(stop, size)))
        return (window[0], window[1]) if all(span.start < span.stop for span in window) else None

    def crop_to(self, window: Window) -> "Grid":
        rows, columns = window
        x, y = self.to_coordinates(rows.start, columns.start)[0].tolist()
        transform = (x, *self.transform[1:3], y, *self.transform[4:])
        return Grid(transform, (rows.stop - rows.start, columns.stop - columns.start), self.crs)

    def rescale_cells(self, factor: float) -> "Grid":
        """Return a grid with cells `factor` times as wide that covers at least this extent."""
        x, x_by_column, x_by_row, y, y_by_column, y_by_row = self.transform
        steps = [factor * step for step in (x_by_column, x_by_row, y_by_column, y_by_row)]
        rows, columns = (math.ceil(size / factor - 1e-6) for size in self.shape)
        return Grid((x, *steps[:2], y, *steps[2:]), (rows, columns), self.crs)

    def find_offset(self, other: "Grid") -> tuple[int, int] | None:
        """Return the row and column of `other` at which this grid starts, if their cells align."""
        if not is_same_crs(self.crs, other.crs):
            return None
        corners = np.array([0, 0, self.shape[0]]), np.array([0, self.shape[1], 0])
        shift = np.subtract(other.to_positions(self.to_coordinates(*corners), other.crs), corners)
        row, column = rounded = np.round(shift[:, :1])
        return (int(row[0]), int(column[0])) if np.abs(shift - rounded).max() < 1e-3 else None

    @property
    def north_up_slices(self) -> Window:
        """Slices that turn an array on this grid to north-up and east-right, and back."""
        _, x_by_column, x_by_row, _, y_by_column, y_by_row = self.transform
        column_step = -1 if x_by_column < -abs(y_by_column) else 1
        mirrored = (x_by_column * y_by_row - x_by_row * y_by_column) * column_step > 0
        return slice(None, None, -1 if mirrored else 1), slice(None, None, column_step)

    def orient_north_up(self) -> "Grid":
        """Return the grid of an array that has been indexed with `north_up_slices`."""
        row_step, column_step = (flip.step for flip in self.north_up_slices)
        if row_step == column_step == 1:
            return self  # with its cached sizes
        origin = self.shape[0] * (row_step < 0), self.shape[1] * (column_step < 0)
        x, y = self.to_coordinates(*origin)[0].tolist()
        (x_by_column, y_by_column), (x_by_row, y_by_row) = self._axes * [[column_step], [row_step]]
        return Grid((x, x_by_column, x_by_row, y, y_by_column, y_by_row), self.shape, self.crs)

    def convert_north_up_cells(self, cells: NDArray) -> NDArray:
        """Convert flat indices on the north-up grid to flat indices on this grid."""
        (height, width), (row_flip, column_flip) = self.shape, self.north_up_slices
        rows, columns = np.divmod(cells, width)
        rows, columns = np.arange(height)[row_flip][rows], np.arange(width)[column_flip][columns]
        return rows * width + columns

    @property
    def top_azimuth(self) -> float:
        """The direction of the raster's top, in radians clockwise from the CRS's north."""
        return math.atan2(-self.transform[2], -self.transform[5])

    def _measure_cell_sizes(self, rows: NDArray) -> CellSizes:
        middle_column, lengths = self.shape[1] / 2, []
        for row_offset, column_offset in ((0, 0.5), (0.5, 0)):  # the width, then the height
            start = self.to_coordinates(rows - row_offset, middle_column - column_offset)
            end = self.to_coordinates(rows + row_offset, middle_column + column_offset)
            lengths.append(compute_ground_distances(start, end, self.crs))
        return CellSizes(*lengths)

    @cached_property
    def sizes(self) -> CellSizes:
        """Cell sizes on the ellipsoid along the middle column; nominal if true to scale."""
        sizes = self._measure_cell_sizes(np.arange(self.shape[0]) + 0.5)
        srs = create_spatial_reference(self.crs)
        nominal = np.hypot(*self._axes.T) * srs.GetLinearUnits()
        measured = np.column_stack([sizes.width, sizes.height])
        if np.allclose(measured, nominal, SCALE_TOLERANCE, 0) and not srs.IsGeographic():
            return CellSizes.make_uniform(self.shape[0], *nominal)
        return sizes

    def compute_sizes_at(self, rows: NDArray) -> CellSizes:
        """Return the sizes of cells centred on fractional `rows`, which may be outside the grid."""
        knots, sizes = np.arange(self.shape[0]) + 0.5, self.sizes
        if np.ptp(sizes.width) and len(rows) and (rows.min() < 0 or rows.max() > self.shape[0]):
            before = np.linspace(min(rows.min(), -1), 0, 200)
            after = np.linspace(len(knots), max(rows.max(), len(knots) + 1), 200)
            knots = np.concatenate([before, knots, after])
            sizes = self._measure_cell_sizes(knots)
        return CellSizes(np.interp(rows, knots, sizes.width), np.interp(rows, knots, sizes.height))

    def compute_area_km2(self, mask: TiledArray) -> float:
        return float(mask.count_by_row() @ self.sizes.area_km2)


def make_covering_grid(points: NDArray, crs: str, cell_count: float) -> Grid:
    """Return a grid of about `cell_count` square cells over the bounding box of `points`."""
    (west, south), (east, north) = points.min(axis=0).tolist(), points.max(axis=0).tolist()
    side = math.sqrt((east - west) * (north - south) / cell_count) or 1.0
    shape = max(math.ceil((north - south) / side), 1), max(math.ceil((east - west) / side), 1)
    return Grid((west, side, 0, north, 0, -side), shape, crs)


def make_overlap_error(layer: Layer, extent: str, target: Layer, grid: Grid) -> InputError:
    return layer.make_error(
        f'does not overlap "{target.name}". It covers {extent}, and "{target.name}" covers '
        f"{grid.describe_extent()}. Check the CRS of both."
    )
