"""Read the mapped rivers and the inflow points that guide flow routing."""

from dataclasses import dataclass, replace

import numpy as np

from ..core import InputError, Job, validate_choice
from ..core.tiled_array import TiledArray
from ..hydrology.inflows import InflowPoint
from ..io.dem.choices import AUTOMATIC, INFLOW_MODES
from ..io.grid import Grid, make_overlap_error
from ..io.raster.rasterize import rasterize_mask
from ..io.raster.reader import Raster
from ..io.sources import Source
from ..io.tables.columns import parse_numbers
from ..io.tables.reader import open_vector
from ..io.vector.reader import Vector

_MAX_INFLOW_POINT_COUNT = 1000


@dataclass(frozen=True)
class RiverInputs:
    """What the user knows of the rivers: RIVERS, INFLOWS, INFLOW_POINTS and INFLOW_AREA_FIELD."""

    rivers: Source | None = None
    inflows: str | None = None
    inflow_points: Source | None = None
    inflow_area_field: str | None = None

    def __post_init__(self) -> None:
        if self.inflows:
            mode = validate_choice(INFLOW_MODES, self.inflows, "INFLOWS")
            object.__setattr__(self, "inflows", mode)
        if self.inflow_area_field and self.inflow_points is None:
            raise InputError("INFLOW_AREA_FIELD needs INFLOW_POINTS (under Advanced).")

    @property
    def sources(self) -> tuple[Source | None, ...]:
        return self.rivers, self.inflow_points

    def resolve_inflows(self, is_automatic_by_default: bool) -> "RiverInputs":
        return replace(
            self, inflows=self.inflows or (AUTOMATIC if is_automatic_by_default else None)
        )

    @property
    def routes_inflows(self) -> bool:
        return self.inflows == AUTOMATIC or self.inflow_points is not None

    def read_on_grid(self, raster: Raster, job: Job) -> "Rivers":
        """Read the layers on the raster's north-up grid, so that a bad one fails before routing."""
        grid, mask = raster.grid.orient_north_up(), None
        if self.rivers is not None:
            vector = Vector(self.rivers, job)
            if not (mask := rasterize_mask(vector.read_geometries(grid), grid, job)).any():
                raise make_overlap_error(vector.layer, vector.describe_extent(), raster.layer, grid)
        return Rivers(mask, self._read_points(grid, job), self.inflows == AUTOMATIC)

    def _read_points(self, grid: Grid, job: Job) -> list[InflowPoint]:
        if self.inflow_points is None:
            return []
        vector = open_vector(self.inflow_points, job)
        vector.require_crs()
        if not 0 < vector.row_count <= _MAX_INFLOW_POINT_COUNT or vector.dimension != 0:
            expected = f"1 to {_MAX_INFLOW_POINT_COUNT:,} points"
            raise vector.layer.make_error(f"must hold {expected}, to serve as INFLOW_POINTS.")
        positions = np.column_stack(grid.to_positions(vector.points, vector.crs)) - 0.5
        if not np.isfinite(positions).all():
            raise vector.layer.make_error("has a row without a location in the DEM's CRS.")
        areas = np.full(len(positions), np.nan)
        if field := self.inflow_area_field:
            areas = parse_numbers(vector.read_column(field), vector.layer, field)
            if (areas <= 0).any():
                problem = f'has an upstream area of {np.nanmin(areas):g} in "{field}".'
                raise vector.layer.make_error(f"{problem} It must be above 0 km², or empty.")
        input_areas = [None if np.isnan(area) else area for area in areas.tolist()]
        return list(map(InflowPoint, positions, input_areas))


@dataclass(frozen=True)
class Rivers:
    mask: TiledArray | None  # of the mapped rivers
    inflow_points: list[InflowPoint]
    detects_inflows: bool

    @property
    def routes_inflows(self) -> bool:
        return self.detects_inflows or bool(self.inflow_points)
