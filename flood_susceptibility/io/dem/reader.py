"""Read a DEM as downloaded, and condition it for routing."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...core import Job, validate_choice
from ...core.tiled_array import TiledArray
from ...hydrology.artifacts import find_resampled_fill, mask_cells, mask_fill_plateaus
from ...hydrology.sea import LandTest, find_sea, find_zero_fill
from ...hydrology.voids import interpolate_voids
from ..crs import create_spatial_reference
from ..grid import Grid
from ..raster.reader import Raster
from ..sources import Layer, Source
from .checks import check_elevation_range, check_not_image, determine_elevation_unit
from .choices import AUTOMATIC, ELEVATION_UNITS, ZERO_MEANINGS
from .mosaic import Mosaic, MosaicLayer


@dataclass(frozen=True)
class DemOptions:
    z_unit: str = AUTOMATIC
    zero_means: str = AUTOMATIC
    is_unit_strict: bool = False  # for depths, which a wrongly assumed unit would scale

    def __post_init__(self) -> None:
        z_units = [AUTOMATIC, *ELEVATION_UNITS]
        for name, choices in (("z_unit", z_units), ("zero_means", ZERO_MEANINGS)):
            choice = validate_choice(choices, getattr(self, name), name.upper())
            object.__setattr__(self, name, choice)


@dataclass(frozen=True)
class Dem:
    """The arrays lie on `grid`, which is north-up. `file_grid` is the file's orientation."""

    layer: Layer
    elevation: TiledArray  # NaN for nodata and for the sea
    unit: str
    metres_per_unit: float
    grid: Grid
    file_grid: Grid
    elevation_crs: str  # with the file's vertical CRS, if that has the unit of `elevation`
    sea: TiledArray | None
    interpolated_cells: NDArray  # sorted flat indices on `file_grid`

    def convert_to_metres(self) -> TiledArray:
        factor = np.float32(self.metres_per_unit)
        return self.elevation if factor == 1 else self.elevation * factor


def open_dem(source: Source) -> Raster:
    """Open a DEM for `read_dem`, with the checks that need none of its values."""
    raster = Mosaic(source) if isinstance(source, MosaicLayer) else Raster(source)
    raster.check_not_rgb("heights")
    if not np.isfinite(raster.grid.sizes.mean_side_m):
        problem = "lies outside the area where its CRS is defined. Check the CRS."
        raise raster.layer.make_error(problem)
    return raster


def read_dem(
    raster: Raster, options: DemOptions, job: Job, land_test: LandTest | None = None
) -> Dem:
    """`land_test` can veto apparent sea bed. Its masks lie on the north-up grid."""
    raster.check_single_band("heights", job)
    unit, metres_per_unit = determine_elevation_unit(
        raster, options.z_unit, job, is_strict=options.is_unit_strict
    )
    grid = raster.grid.orient_north_up()
    read_job, void_job = job.split(3, 1)
    elevation = raster.read_array(read_job).flip_axes(raster.grid.north_up_slices)
    elevation = _mask_fill_values(
        raster, elevation, options, metres_per_unit, job.disable_progress()
    )
    if not elevation.blocks:
        raise raster.layer.make_error("has no heights: every cell is nodata.")
    if options.z_unit == AUTOMATIC:
        check_not_image(raster, elevation)
        check_elevation_range(raster, elevation, unit, metres_per_unit)
    job.log(
        f'DEM "{raster.layer.name}": {grid.shape[1]:,} by {grid.shape[0]:,} cells of '
        f"{grid.sizes.width.mean():.4g} m by {grid.sizes.height.mean():.4g} m."
    )
    elevation, voids = interpolate_voids(elevation, void_job)
    if len(cells := voids.find_cells()):
        job.log(
            f"Interpolated {len(cells):,} cells in small voids and seams. "
            "They are mapped, but count as outside the area of applicability."
        )
    sea = None
    if options.zero_means == AUTOMATIC:
        sea = find_sea(elevation, metres_per_unit, job.disable_progress(), land_test)
    if sea is not None:
        elevation = _mask_sea(raster.layer, elevation, sea, grid, job)
    crs, srs = grid.crs, create_spatial_reference(raster.full_crs)
    if srs.IsCompound() and np.isclose(srs.GetTargetLinearUnits("VERT_CS"), metres_per_unit):
        crs = raster.full_crs
    cells = np.sort(raster.grid.convert_north_up_cells(cells))
    return Dem(raster.layer, elevation, unit, metres_per_unit, grid, raster.grid, crs, sea, cells)


def _mask_fill_values(
    raster: Raster, elevation: TiledArray, options: DemOptions, metres_per_unit: float, job: Job
) -> TiledArray:
    scale = raster.grid.sizes.mean_side_m, metres_per_unit
    elevation, fill_values = mask_fill_plateaus(elevation, *scale)
    raster.undeclared_nodata.update(fill_values)
    is_mixed = find_resampled_fill(elevation, bool(raster.undeclared_nodata), *scale, job)
    if count := is_mixed.count_cells():
        elevation = mask_cells(elevation, is_mixed)
        job.log(
            f'Layer "{raster.layer.name}" has {count:,} cells in which resampling mixed elevations '
            "with a fill value: read as nodata."
        )
    if options.zero_means == AUTOMATIC:
        is_fill = find_zero_fill(elevation, metres_per_unit, job)
        if is_fill.any():
            elevation = mask_cells(elevation, is_fill)
            raster.undeclared_nodata.add(0)
    raster.log_undeclared_nodata(job)
    return elevation


def _mask_sea(
    layer: Layer, elevation: TiledArray, sea: TiledArray, grid: Grid, job: Job
) -> TiledArray:
    advice = 'If that is land, choose "Land" for ZERO_MEANS (under Advanced).'
    if not (elevation := mask_cells(elevation, sea)).blocks:
        raise layer.make_error(f"lies entirely at or below 0, so all of it reads as sea. {advice}")
    (job.warn if sea.count_cells() > 0.9 * sea.size else job.log)(
        f"Sea: {grid.compute_area_km2(sea):,.2f} km² at or below 0 that reach the DEM's boundary. "
        f"They are nodata in all results. {advice}"
    )
    return elevation
