"""The flood inputs that all tools have in common, and the masks read from a flood layer."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

from numpy.typing import NDArray

from ..core import InputError, Job, validate_choice
from ..core.tiled_array import TiledArray
from ..io.grid import Grid
from ..io.raster.reader import Raster
from ..io.sources import Layer, Source, to_layer
from ..io.tables.coordinate_fields import TableOptions
from .options import AUTOMATIC_COVERAGE, COVERAGES, NODATA_MEANINGS


@dataclass(frozen=True)
class FloodInputs:
    """The flood evidence and how to read it. docs/flood-evidence.md gives the rules.

    Parameters
    ----------
    floods : Source
        A raster of flood classes or depths, a vector layer, or a table with coordinates.
    field : str, optional
        The field of a vector layer or table that separates flooded from dry features.
    flood_values, dry_values : str, optional
        The flooded and the dry values of `field` or of the raster, in its units, such as
        "1,2", "A, AE", ">0.5" or "2..4".
    nodata_means : {"Dry", "Not studied"}, optional
        The label of a flood raster's nodata cells. By default it is inferred from the values.
    study_area : Source, optional
        Polygons, or a raster's cells above 0. Cells outside it are not studied.
    exclude : Source, optional
        Polygons, or a raster's cells above 0. Cells inside it are not studied.
    coverage : {"Automatic", "All rivers", "Main rivers only"}, default "Automatic"
        The rivers that `floods` maps. "Main rivers only" limits dry cells to the marginal area.
        With "Automatic", `map_susceptibility` recognises a map that leaves tributaries out; other
        functions take it as "All rivers".
    background : Source, optional
        The locations that could have reported a flood. Used for flood points without dry points.
    point_tolerance : float, optional
        In metres: the radius around a flood point without implied dry cells, and the maximum
        distance that a point on nodata is moved. The default is the larger of 100 m and two cells.
    all_flooded : bool, default False
        Label every feature, or every raster cell with a value, as flooded. It cannot be combined
        with `field`, `flood_values` or `dry_values`.
    x_field, y_field : str, optional
        A table's coordinate fields, in the units of `table_crs`. By default, detected by name.
    table_crs : str, optional
        The CRS of a table's coordinates: WKT, or a code such as "EPSG:32632".
    """

    floods: Source
    field: str | None = None
    flood_values: str | None = None
    dry_values: str | None = None
    nodata_means: str | None = None
    study_area: Source | None = None
    exclude: Source | None = None
    coverage: str = AUTOMATIC_COVERAGE
    background: Source | None = None
    point_tolerance: float | None = None  # metres
    all_flooded: bool = False
    x_field: str | None = None
    y_field: str | None = None
    table_crs: str | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "coverage", validate_choice(COVERAGES, self.coverage, "COVERAGE"))
        if self.nodata_means:
            meaning = validate_choice(NODATA_MEANINGS, self.nodata_means, "NODATA_MEANS")
            object.__setattr__(self, "nodata_means", meaning)
        if self.all_flooded and (self.field or self.flood_values or self.dry_values):
            raise InputError(
                "ALL_FLOODED makes every feature a flood, so FLOOD_FIELD, FLOOD_VALUES and "
                "DRY_VALUES must be empty."
            )

    @property
    def layer(self) -> Layer:
        return to_layer(self.floods)

    @property
    def sources(self) -> tuple[Source | None, ...]:
        return self.floods, self.study_area, self.exclude, self.background

    @property
    def table_options(self) -> TableOptions:
        return TableOptions(self.x_field, self.y_field, self.table_crs)


@dataclass(frozen=True)
class TargetGrid:
    """The grid on which evidence is read, and the layer that it belongs to."""

    grid: Grid
    layer: Layer
    # Returns elevations at flat indices, or other values that are low on flood-prone ground.
    sample_elevation: Callable[[NDArray], NDArray] | None = None

    @classmethod
    def from_dem(cls, raster: Raster, grid: Grid, job: Job) -> Self:
        """Return the target on `grid`, which is the DEM's own grid or that turned north-up."""

        def sample_elevation(cells: NDArray) -> NDArray:
            cells = cells if grid == raster.grid else raster.grid.convert_north_up_cells(cells)
            return raster.read_cells([1], cells, job.disable_progress())[:, 0]

        return cls(grid, raster.layer, sample_elevation)


@dataclass(frozen=True)
class EvidenceMasks:
    flooded: TiledArray
    dry: TiledArray | None  # None if the layer has no explicit dry cells
    description: str
    are_points: bool = False
    unknown: TiledArray | None = None  # cells that the layer itself marks as not studied
    extent: TiledArray | None = None  # the flooded cells without those of points and lines
