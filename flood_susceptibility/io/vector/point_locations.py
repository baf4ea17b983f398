"""Locate a layer's points on a grid, and account for those that have no cell."""

import numpy as np
from numpy.typing import NDArray

from ...core import Job
from ..crs import transform_points
from ..grid import Grid
from ..sources import Layer
from .reader import Vector


def check_point_locations(
    vector: Vector, cells: NDArray, grid: Grid, target: Layer, job: Job
) -> None:
    """Log why features have the cell -1, and raise if their x and y are swapped."""
    if (is_unlocated := cells < 0).sum() == 0:
        return
    points = vector.points if vector.raw_points is None else vector.raw_points
    is_blank = is_unlocated & np.isnan(points).any(axis=1)
    is_infinite = is_unlocated & ~is_blank & np.isinf(points).any(axis=1)
    is_origin = is_unlocated & (points == 0).all(axis=1)
    is_outside = is_unlocated & ~(is_blank | is_infinite | is_origin)
    if swapped_count := _count_swapped(points[is_outside], vector.crs, grid):
        raise vector.layer.make_error(
            f'has {swapped_count:,} of {vector.row_count:,} features outside "{target.name}" that '
            "would lie inside it with x and y swapped. Swap them (Swap X and Y coordinates, or "
            "X_FIELD and Y_FIELD for a table), or remove them."
        )
    reasons = {
        "without coordinates": is_blank,
        "with infinite coordinates": is_infinite,
        "at 0, 0": is_origin,
        f'outside "{target.name}"': is_outside,
    }
    counts = ", ".join(f"{mask.sum():,} {reason}" for reason, mask in reasons.items() if mask.any())
    job.warn(
        f'Layer "{vector.layer.name}": {is_unlocated.sum():,} of {vector.row_count:,} features '
        f"have no cell ({counts})."
    )


def _count_swapped(outside_points: NDArray, crs: str, grid: Grid) -> int:
    """Count the points that swapping x and y moves onto the grid, unless that is coincidence.

    Swapping mirrors a location in the line x = y. A layer that extends from the grid to its mirror
    image has points there by chance, and then also has some halfway between them.
    """
    is_swapped = grid.find_cells(outside_points[:, ::-1], crs) >= 0
    if not is_swapped.any():
        return 0
    outline = transform_points(grid.sample_outline(), grid.crs, crs)
    centre = np.nanmean(outline, axis=0)
    mirror_distance = abs(centre[0] - centre[1]) * np.sqrt(2)
    radius = np.nanmax(np.hypot(*(outline - centre).T))
    is_between = np.hypot(*(outside_points - centre.mean()).T) < max(mirror_distance / 4, radius)
    return 0 if is_between.any() and not is_swapped.all() else int(is_swapped.sum())


def mask_placeholder_origins(points: NDArray) -> NDArray:
    """Return the points with NaN for 0, 0, unless the other points lie around the origin."""
    is_origin = (points == 0).all(axis=1)
    others = points[~is_origin & ~np.isnan(points).any(axis=1)]
    if not is_origin.any() or len(others) == 0:
        return points
    margin = np.ptp(others, axis=0) / 10
    if (others.min(axis=0) - margin <= 0).all() and (others.max(axis=0) + margin >= 0).all():
        return points
    return np.where(is_origin[:, None], np.nan, points)
