"""The marginal area: the land that a flood map of only the main rivers shows to be dry."""

from collections.abc import Callable
from functools import partial

from ..core import InputError, Job
from ..core.tiled_array import TiledArray
from ..features.catalog import STREAM_CELLS
from ..features.river_inputs import RiverInputs
from ..features.routing import TERRAIN_BYTES_PER_CELL, find_inflows
from ..hydrology.boundary import build_routing_surface
from ..hydrology.drainage import Drainage, route_flow
from ..io.dem.reader import DemOptions, open_dem, read_dem
from ..io.grid import Grid, make_overlap_error
from ..io.raster.band_reader import ArrayReader
from ..io.raster.reader import Raster
from ..io.raster.resample import CONTINUOUS, Resampler
from ..io.sources import Source
from .options import MAIN_RIVERS

MARGIN_BYTES_PER_CELL = TERRAIN_BYTES_PER_CELL + 4  # with the resampled DEM


def compute_marginal_area(
    flooded: TiledArray, drainage: Drainage, stream_area: float, job: Job
) -> TiledArray:
    """Return the unflooded cells whose flow path reaches a flood before any other stream."""
    ends = drainage.trace_paths(
        lambda tile: [flooded[tile] | drainage.read_streams(tile, stream_area)], [flooded], job
    )
    return TiledArray(flooded.shape, False, job).update_tiles(
        lambda tile: (ends.read_values(tile) > 0) & ~flooded[tile] & drainage.read_land(tile),
        drainage.filled.tiles,
    )


def find_marginal_area(flooded: TiledArray, drainage: Drainage, grid: Grid, job: Job) -> TiledArray:
    """Return the marginal area on `grid`, like `flooded`. `drainage` is on the north-up grid."""
    stream_area, flips = grid.sizes.compute_area_km2(STREAM_CELLS), grid.north_up_slices
    margin = compute_marginal_area(flooded.flip_axes(flips), drainage, stream_area, job)
    return margin.flip_axes(flips)


def prepare_marginal_area_finder(
    raster: Raster,
    elevation_band_number: int | None,
    dem: Source | None,
    options: DemOptions,
    river_inputs: RiverInputs,
    job: Job,
) -> Callable[[TiledArray], TiledArray]:
    """Route on the raster's grid: over `dem`, or else over its band `elevation_band_number`."""
    grid, rivers = raster.grid.orient_north_up(), river_inputs.read_on_grid(raster, job)
    if dem is not None:
        with open_dem(dem) as dem_raster:
            if dem_raster.grid.find_window(grid.sample_outline(), grid.crs, margin=0) is None:
                extent = dem_raster.grid.describe_extent()
                raise make_overlap_error(dem_raster.layer, extent, raster.layer, grid)
            dem_data = read_dem(dem_raster, options, job.disable_progress())
        source = ArrayReader(dem_data.convert_to_metres(), dem_data.grid, dem_data.layer)
        elevation = Resampler(source, grid, CONTINUOUS).read_array(job.disable_progress())
    elif elevation_band_number:
        elevation = raster.read_array(job.disable_progress(), elevation_band_number)
        elevation = elevation.flip_axes(raster.grid.north_up_slices)
    else:
        raise InputError(
            f'"{raster.layer.name}" has no band "elevation", so COVERAGE "{MAIN_RIVERS}" needs a '
            "DEM (under Advanced)."
        )
    surface = build_routing_surface(elevation, None, job.disable_progress())
    inflows = find_inflows(surface, grid, rivers, job) if rivers.routes_inflows else []
    drainage = route_flow(elevation, surface, grid.sizes, job, rivers.mask, 1.0, inflows)
    tracing_job = job.disable_progress()
    return partial(find_marginal_area, drainage=drainage, grid=raster.grid, job=tracing_job)
