"""The flood inputs, which are the same in every tool."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...evidence.options import COVERAGES, NODATA_MEANINGS
from ..algorithm_run import AlgorithmRun
from . import factories
from .tables import TABLE_OPTIONS, make_table_options

if TYPE_CHECKING:
    from ...evidence.inputs import FloodInputs


_FLOODS_HELP = (
    "Flood polygons, lines or points, a table with coordinates, or a raster of flooded cells or "
    "water depths, in any CRS. It may cover only part of the area."
)


def make_study_area_input() -> factories.Parameter:
    return factories.make_layer(
        "STUDY_AREA",
        "Area that the flood map covers",
        "Polygons, or a raster's cells above 0. Unflooded land inside is dry; land outside is not "
        "studied. Empty: the hull around the floods, unless the flood layer marks dry land itself.",
        [factories.POLYGONS, factories.RASTER],
        optional=True,
    )


def make_nodata_choice() -> factories.Parameter:
    help_text = "For raster floods. Empty: not studied if the raster has zeros for dry land."
    return factories.make_choice("NODATA_MEANS", "Nodata means", help_text, NODATA_MEANINGS)


def make_flood_parameters(
    optional: bool = False, floods_help: str = _FLOODS_HELP
) -> list[factories.Parameter]:
    flood_field_help = "For vector floods: the field that tells flooded features from others."
    all_flooded_help = (
        "Whatever its fields say. For a raster, such as water levels: every cell that has a value."
    )
    dry_values_help = "Values that mean dry. All other values are then not studied."
    return [
        factories.make_layer(
            "FLOODS", "Known floods", floods_help, [factories.TABLE, factories.RASTER], optional
        ),
        make_study_area_input(),
        *factories.mark_advanced(
            factories.make_text("FLOOD_FIELD", "Name of the flood field", flood_field_help),
            factories.make_flag("ALL_FLOODED", "Every feature is a flood", all_flooded_help, False),
            factories.make_text(
                "FLOOD_VALUES",
                "Flooded values",
                "Raster or field values that mean flooded, such as 1,2 or A,AE or >0.5 or 2..4.",
            ),
            factories.make_text("DRY_VALUES", "Dry values", dry_values_help),
            make_nodata_choice(),
            factories.make_layer(
                "EXCLUDE",
                "Areas to leave out",
                "Polygons, or a raster's cells above 0, that count as neither flooded nor dry, "
                "such as permanent water.",
                [factories.POLYGONS, factories.RASTER],
                optional=True,
            ),
            *make_table_options(),
        ),
    ]


def make_sampling_parameters(detects_coverage: bool = False) -> list[factories.Parameter]:
    """Return the additional flood parameters of the algorithms that sample points."""
    coverages = COVERAGES if detects_coverage else COVERAGES[1:]
    help_text = (
        "All rivers takes an unflooded valley as dry. Main rivers only takes the valleys of "
        "unmapped tributaries as not studied, which harms a map that does cover them."
    )
    if detects_coverage:
        help_text = (
            "Automatic recognises a map that stops at a river size, and rates the valleys of "
            "smaller streams by their likeness to the mapped ones. All rivers takes them as dry, "
            "and Main rivers only as not studied."
        )
    return [
        factories.make_choice(
            "COVERAGE", "Rivers that the flood map covers", help_text, coverages, coverages[0]
        ),
        *factories.mark_advanced(
            factories.make_vector(
                "BACKGROUND",
                "Places that could have reported a flood",
                "For flood points: a portfolio or buildings, from which the dry samples are "
                "drawn. It keeps the model from learning where people live.",
                factories.TABLE,
                optional=True,
            ),
            factories.make_number(
                "POINT_TOLERANCE",
                "Tolerance of flood points (m)",
                "No dry sample lies this near a flood point, and a point on nodata moves up to "
                "this far. Empty: 100 m, or two cells if that is more.",
                float,
                maximum=1e5,
            ),
        ),
    ]


def read_flood_inputs(run: AlgorithmRun) -> FloodInputs:
    from ...evidence.inputs import FloodInputs

    return FloodInputs(
        run["FLOODS"],
        field=run["FLOOD_FIELD"],
        **run.read_keywords("FLOOD_VALUES", "DRY_VALUES", "NODATA_MEANS", "STUDY_AREA", "EXCLUDE"),
        **run.read_keywords("COVERAGE", "BACKGROUND", "POINT_TOLERANCE", "ALL_FLOODED"),
        **run.read_keywords(*TABLE_OPTIONS),
    )
