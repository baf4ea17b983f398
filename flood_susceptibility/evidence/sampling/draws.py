"""Sample cells at random, and compute their weights."""

import numpy as np
from numpy.typing import NDArray

from ...core.tiled_array import TiledArray
from ...hydrology.distance import CellSizes


def draw_cells(mask: TiledArray, count: int, generator: np.random.Generator) -> NDArray:
    """Return up to `count` random cells of `mask` as sorted flat indices, without listing all.

    Each is drawn from its own equal run of cells, so that chance leaves no part undersampled.
    """
    total = mask.count_cells()
    count = min(count, total)
    strata = np.arange(count + 1) * total // max(count, 1)
    return mask.find_ranked_cells(generator.integers(strata[:-1], strata[1:]))


def compute_balanced_counts(
    flooded_count: int, dry_count: int, count: int, is_weighted: bool
) -> tuple[int, int]:
    """Return the flooded and dry sample counts: half each, or all of a class that has fewer.

    If not `is_weighted`, no weights restore the prevalence, so both are at most the smaller class's
    size.
    """
    if not is_weighted:
        return (min(flooded_count, dry_count, count // 2),) * 2
    if flooded_count + dry_count <= count:
        return flooded_count, dry_count
    return min(flooded_count, count // 2), min(dry_count, count - count // 2)


def compute_area_weights(cells: NDArray, mask: TiledArray, sizes: CellSizes) -> NDArray:
    """Return the area of `mask`, in km², that each of `cells` represents."""
    areas = sizes.area_km2[cells // mask.shape[1]]
    return areas / areas.sum() * (mask.count_by_row() @ sizes.area_km2)
