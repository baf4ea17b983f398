"""Read a study area, an exclusion or a background, from vectors or from a raster."""

import numpy as np

from ..core import InputError, Job, format_list
from ..core.tiled_array import TiledArray
from ..io.grid import make_overlap_error
from ..io.raster.rasterize import rasterize_mask
from ..io.raster.reader import Raster, is_raster
from ..io.sources import Source, to_layer
from ..io.tables.coordinate_fields import TableOptions
from ..io.tables.reader import open_vector
from .inputs import TargetGrid
from .raster_evidence import scan_raster


def read_area_mask(
    source: Source,
    target: TargetGrid,
    job: Job,
    all_touched: bool = False,
    table_options: TableOptions | None = None,
) -> TiledArray:
    """Return the mask of the cells that `source` covers. Raise InputError if it is empty."""
    mask, overlap_error = _read_mask(source, target, job, all_touched, table_options)
    if overlap_error:
        raise overlap_error
    return mask


def read_exclusion_mask(source: Source, target: TargetGrid, job: Job) -> TiledArray:
    """Return the cells that `source` covers. Warn if there are none, and reject a class raster."""
    mask, overlap_error = _read_mask(source, target, job, allow_classes=False)
    if overlap_error:
        job.warn(str(overlap_error))
    return mask


def _read_mask(
    source: Source,
    target: TargetGrid,
    job: Job,
    all_touched: bool = False,
    table_options: TableOptions | None = None,
    allow_classes: bool = True,
) -> tuple[TiledArray, InputError | None]:
    layer, grid = to_layer(source), target.grid
    if not is_raster(layer):
        vector = open_vector(layer, job, table_options)
        mask = rasterize_mask(vector.read_geometries(grid), grid, job, all_touched)
        if mask.any():
            return mask, None
        return mask, make_overlap_error(layer, vector.describe_extent(), target.layer, grid)
    with Raster(layer) as raster:
        raster.check_single_band("a mask", job)
        summary, (mask,) = scan_raster(
            raster, target, lambda v: [(v > 0) & np.isfinite(v)], job.disable_progress()
        )
        if summary.are_classes and not allow_classes and sum(summary.values > 0) > 1:
            raise layer.make_error(
                f"has the classes {format_list(summary.values.tolist())}, but EXCLUDE needs a "
                "mask: 1 where land is left out, and 0 or nodata elsewhere."
            )
        if mask.any():
            return mask, None
        if summary.value_count:
            return mask, layer.make_error(f'has no value above 0 on "{target.layer.name}".')
        return mask, make_overlap_error(layer, raster.grid.describe_extent(), target.layer, grid)
