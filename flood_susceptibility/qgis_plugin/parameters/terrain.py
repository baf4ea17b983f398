"""The parameters for a DEM, a feature stack and factors."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...io.dem.choices import AUTOMATIC, ELEVATION_UNITS, INFLOW_MODES, ZERO_MEANINGS
from ..algorithm_run import AlgorithmRun
from . import factories

if TYPE_CHECKING:
    from ...features.factors import Factors

ELEVATION_OPTIONS = ("DEM_TILES", "Z_UNIT", "ZERO_MEANS")
RESOURCE_OPTIONS = ("MEMORY_LIMIT", "WORK_DIRECTORY", "SCHEDULER")
DEM_OPTIONS = (
    *ELEVATION_OPTIONS,
    "INFLOWS",
    "INFLOW_POINTS",
    "INFLOW_AREA_FIELD",
    *RESOURCE_OPTIONS,
)
_UNITS = (AUTOMATIC, *ELEVATION_UNITS)
_UNIT_HELP = (
    "Automatic takes the unit that the file states, else that of its CRS (metres for degrees)."
)
_STRICT_UNIT_HELP = (
    "Automatic takes the unit that the file states, else metres. If the file states none and its "
    "CRS is in feet, you must choose."
)


def make_dem_input() -> factories.Parameter:
    help_text = (
        "Ground heights as downloaded, in any CRS. It needs no filling or reprojecting. Include "
        "the upstream catchment if you can."
    )
    return factories.make_raster("DEM", "Elevation model (DEM)", help_text)


def make_rivers_input() -> factories.Parameter:
    help_text = (
        "Lines that water must follow. They count as streams, and those that enter from outside "
        "the DEM as large rivers."
    )
    return factories.make_vector(
        "RIVERS", "Mapped rivers", help_text, factories.LINES, optional=True
    )


def make_factor_parameters() -> list[factories.Parameter]:
    factors_help = "Rasters of numbers, such as rainfall or NDVI, in any CRS and cell size."
    categorical_factors_help = "Rasters of classes, such as land cover or soil."
    distance_to_help = "Vector layers, such as roads. Each gives a band of distances in metres."
    return [
        factories.make_layer_list("FACTORS", "Factors", factors_help, factories.RASTER),
        factories.make_layer_list(
            "CATEGORICAL_FACTORS", "Categorical factors", categorical_factors_help, factories.RASTER
        ),
        factories.make_layer_list(
            "DISTANCE_TO", "Distance to", distance_to_help, factories.GEOMETRY
        ),
    ]


def read_factors(run: AlgorithmRun) -> Factors:
    from ...features.factors import Factors

    return Factors(**run.read_keywords("FACTORS", "CATEGORICAL_FACTORS", "DISTANCE_TO"))


def make_ground_input() -> factories.Parameter:
    help_text = (
        "Heights of the bare ground, in any CRS. Trees and buildings in it make depths wrong."
    )
    return factories.make_raster("DEM", "Elevation model (DEM)", help_text)


def make_map_unit_choice() -> factories.Parameter:
    label = "Unit of the depths or water levels"
    return factories.make_choice("MAP_UNIT", label, _STRICT_UNIT_HELP, _UNITS, AUTOMATIC)


def make_dem_options() -> list[factories.Parameter]:
    return [*make_elevation_options(), *make_inflow_options(), *make_resource_options()]


def make_elevation_options(is_unit_strict: bool = False) -> list[factories.Parameter]:
    unit_help = (
        f"{_STRICT_UNIT_HELP if is_unit_strict else _UNIT_HELP} Choosing a unit also skips the "
        "checks that the DEM is plausible."
    )
    tiles_help = "The other files of a DEM that came in tiles. They are joined with the DEM."
    return [
        factories.make_layer_list("DEM_TILES", "Further DEM tiles", tiles_help, factories.RASTER),
        factories.make_choice("Z_UNIT", "Unit of the heights", unit_help, _UNITS, AUTOMATIC),
        factories.make_choice(
            "ZERO_MEANS",
            "Heights of 0 and below",
            "Automatic masks the sea, its bed, and zeros that stand for nodata. Land keeps them.",
            ZERO_MEANINGS,
            AUTOMATIC,
        ),
    ]


def make_inflow_options() -> list[factories.Parameter]:
    return [
        factories.make_choice(
            "INFLOWS",
            "Rivers that enter the DEM",
            "Automatic finds them, and routes them as the large rivers that they are. Empty: "
            "Automatic for the Extended features, else None.",
            INFLOW_MODES,
        ),
        factories.make_vector(
            "INFLOW_POINTS",
            "Points where rivers enter",
            "They are always routed, and replace the detected inflows near them.",
            factories.POINTS,
            optional=True,
        ),
        factories.make_field(
            "INFLOW_AREA_FIELD",
            "Upstream area field (km²)",
            "The catchment of each point beyond the DEM. Empty: estimated from the valley.",
            "INFLOW_POINTS",
        ),
    ]


def make_resource_options() -> list[factories.Parameter]:
    memory_help = (
        "Empty: 3 GB, or half of what is free if that is less. Results do not depend on it."
    )
    directory_help = (
        "Holds what exceeds the memory limit, until the job ends. Empty: the output's directory."
    )
    return [
        factories.make_number("MEMORY_LIMIT", "Memory limit (GB)", memory_help, float, maximum=1e6),
        factories.make_directory("WORK_DIRECTORY", "Work directory", directory_help),
        make_scheduler_input("the work directory"),
    ]


def make_scheduler_input(shared_input: str) -> factories.Parameter:
    help_text = (
        "The address of a running cluster, such as tcp://127.0.0.1:8786. Its workers need "
        f"access to {shared_input}. Empty: this computer."
    )
    return factories.make_text("SCHEDULER", "Dask scheduler", help_text)


def make_inflow_output() -> factories.Parameter:
    help_text = "Where rivers enter the DEM, with area_km2, and whether it is estimated and routed."
    return factories.make_vector_output(
        "OUTPUT_INFLOWS", "Inflows", help_text, factories.POINTS, optional=True
    )


def make_margin_options(dem_help: str) -> list[factories.Parameter]:
    """Return the parameters that `Main rivers only` needs in an algorithm without a DEM input."""
    return [
        factories.make_raster("DEM", "Elevation model (DEM)", dem_help, optional=True),
        make_rivers_input(),
        *make_dem_options(),
    ]


def make_stack_input(optional: bool = False) -> factories.Parameter:
    help_text = "A raster with one named band for each feature, such as Terrain features makes."
    return factories.make_raster("STACK", "Feature stack", help_text, optional)
