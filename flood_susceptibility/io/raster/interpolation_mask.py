"""Record in a stack's metadata which cells rest on interpolated elevations.

A band would become a feature, so the cells are stored as compressed flat indices.
"""

import base64
import json
import zlib

import numpy as np
from numpy.typing import NDArray
from osgeo import gdal

from ..grid import Grid, Window

_DOMAIN, _KEY = "FLOOD_SUSCEPTIBILITY", "INTERPOLATED_CELLS"


def write_interpolated_cells(dataset: gdal.Dataset, grid: Grid, cells: NDArray) -> None:
    """`cells` holds sorted flat indices on `grid`."""
    if len(cells):
        encoded = base64.b64encode(zlib.compress(np.diff(cells, prepend=0).astype("<u4").tobytes()))
        record = {"grid": [grid.transform, grid.shape], "cells": encoded.decode()}
        dataset.SetMetadataItem(_KEY, json.dumps(record), _DOMAIN)


def read_interpolated_cells(dataset: gdal.Dataset, grid: Grid) -> NDArray:
    """Return sorted flat indices on `grid`, which may be a crop of the recorded grid."""
    if not (text := dataset.GetMetadataItem(_KEY, _DOMAIN)):
        return np.empty(0, np.int64)
    record = json.loads(text)
    transform, (height, width) = record["grid"]
    steps = zlib.decompressobj().decompress(base64.b64decode(record["cells"]), 4 * height * width)
    recorded_grid = Grid(tuple(transform), (height, width), grid.crs)
    centres = recorded_grid.get_centres(np.cumsum(np.frombuffer(steps, "<u4"), dtype=np.int64))
    cells = np.unique(grid.find_cells(centres, grid.crs))
    return cells[cells >= 0]


def rasterize_cells(cells: NDArray, grid: Grid, window: Window) -> NDArray:
    """Return a mask of `window` that is true at the sorted flat indices `cells`."""
    (rows, columns), width = window, grid.shape[1]
    start, stop = np.searchsorted(cells, [rows.start * width, rows.stop * width])
    row, column = np.divmod(cells[start:stop], width)
    is_inside = (column >= columns.start) & (column < columns.stop)
    mask = np.zeros((rows.stop - rows.start, columns.stop - columns.start), bool)
    mask[row[is_inside] - rows.start, column[is_inside] - columns.start] = True
    return mask
