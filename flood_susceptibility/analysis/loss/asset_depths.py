"""Read the bands of a raster at assets: at a point, or averaged over a footprint."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from ...core import Job
from ...core.chunking import expand_ranges, split_runs
from ...io.geometry.ragged_array import RaggedGeometryArray
from ...io.grid import Grid
from ...io.raster.reader import Raster
from ...io.vector.point_locations import check_point_locations
from ...io.vector.reader import Vector

_CELL_CHUNK_SIZE = 1 << 21
_DEPTH_RANGE_M = (-9, 99)  # values beyond it are undeclared nodata


def sample_bands_at_assets(
    raster: Raster,
    band_numbers: list[int],
    assets: Vector,
    points: NDArray,
    metres_per_unit: float,
    job: Job,
) -> NDArray:
    """Return (assets, bands) values; NaN for an asset that has no cell with all of them.

    A polygon gets the mean of the cells whose centres it holds. One that holds none, and any other
    geometry, gets the cell at its row of `points`.
    """
    grid, (point_job, footprint_job) = raster.grid, job.split(1, 3 * (assets.dimension == 2))
    cells = grid.find_cells(points, grid.crs)
    if assets.raw_points is not None:
        check_point_locations(assets, cells, grid, raster.layer, job)

    def read_depths(cells: NDArray, read_job: Job) -> NDArray:
        depths = raster.read_cells(band_numbers, cells, read_job).astype(float)
        low, high = np.divide(_DEPTH_RANGE_M, metres_per_unit)
        depths[~((depths > low) & (depths < high)).all(axis=1)] = np.nan
        return np.maximum(depths, 0)

    values = read_depths(cells, point_job)
    if assets.dimension < 2:
        return values
    geometries = assets.read_ragged_array(grid)
    order = np.argsort(cells)  # so that a batch reads few windows
    sums, counts = np.zeros_like(values), np.zeros(len(values))
    batches = geometries.make_batches(order[geometries.dimensions[order] == 2])
    for batch_index, batch in enumerate(batches):
        footprint_job.report_progress(batch_index / len(batches))
        for indices, inner_cells in iter_inner_cells(geometries.select_geometries(batch), grid):
            cell_values = read_depths(inner_cells, job.disable_progress())
            is_valid = ~np.isnan(cell_values).any(axis=1)
            counts[batch] += np.bincount(indices, is_valid, len(batch))
            for band, column in enumerate(cell_values[is_valid].T):
                sums[batch, band] += np.bincount(indices[is_valid], column, len(batch))
    return np.divide(sums, counts[:, None], out=values, where=counts[:, None] > 0)


def iter_inner_cells(
    polygons: RaggedGeometryArray, grid: Grid
) -> Iterator[tuple[NDArray, NDArray]]:
    """Yield chunks of polygon indices, and of the cells whose centres those polygons hold.

    Along each row of centres, a polygon's edges alternately start and end a run of inner cells.
    """
    positions = np.column_stack(grid.to_positions(polygons.vertices, grid.crs)) - 0.5
    start, end, owners, signs = polygons.compute_edges(positions)
    edge_rows = np.sort([start[:, 0], end[:, 0]], axis=0)
    first_rows, stop_rows = np.ceil(edge_rows).clip(0, grid.shape[0]).astype(np.intp)
    edges, rows = expand_ranges(first_rows, (stop_rows - first_rows) * (signs != 0))
    start, vectors, owners = start[edges], (end - start)[edges], owners[edges]
    columns = start[:, 1] + (rows - start[:, 0]) * vectors[:, 1] / vectors[:, 0]
    order = np.lexsort([columns, rows, owners])
    bounds = np.ceil(columns[order]).clip(0, grid.shape[1]).astype(np.intp)
    first_cells = rows[order[::2]] * grid.shape[1] + bounds[::2]
    lengths, owners = bounds[1::2] - bounds[::2], owners[order[::2]]
    for runs in split_runs(np.arange(len(lengths)), np.cumsum(lengths) // _CELL_CHUNK_SIZE):
        run_indices, cells = expand_ranges(first_cells[runs], lengths[runs])
        yield owners[runs][run_indices], cells
