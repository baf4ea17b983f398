"""Buffer and snap flood points, to allow for their positional error."""

import numpy as np

from ..core import Job
from ..core.tiled_array import TiledArray
from ..core.tiling import expand_window
from ..hydrology.distance import CellSizes
from ..hydrology.nearest import NearestCells


def buffer_cells(mask: TiledArray, sizes: CellSizes, radius_m: float, job: Job) -> TiledArray:
    """Return the cells within `radius_m` of `mask`."""
    if not mask.any():
        return mask
    nearest = NearestCells(mask, sizes, job.disable_progress())
    margin = int(radius_m / min(sizes.height.min(), sizes.width.min())) + 1
    tiles = mask.add_adjacent_tiles(mask.tiles, margin)
    return mask.update_tiles(lambda tile: nearest.read_distances(tile) <= radius_m, tiles)


def snap_to_usable(
    mask: TiledArray, usable: TiledArray, sizes: CellSizes, radius_m: float
) -> TiledArray:
    """Move unusable cells of `mask` (as on water) to the nearest `usable` cell in `radius_m`."""
    cells = []
    for cell in mask.job.iter_cancellable((mask & ~usable).find_cells().tolist()):
        row, column = divmod(cell, mask.shape[1])
        steps = np.array([sizes.height[row], sizes.width[row]])
        radii = np.minimum(radius_m / steps, mask.shape).astype(int)
        window = expand_window((slice(row, row + 1), slice(column, column + 1)), *radii.tolist())
        offsets = np.argwhere(usable[window]) - radii
        distance = np.hypot(*(offsets * steps).T)
        if len(distance) and distance.min() <= radius_m:
            cells.append(cell + offsets[distance.argmin()] @ (mask.shape[1], 1))
    return (mask & usable).replace_cells(np.array(cells, np.int64), True)
