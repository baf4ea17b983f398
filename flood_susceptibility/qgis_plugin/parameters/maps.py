"""The parameters for a map as input, and for the districts to sum it by."""

from .factories import (
    POLYGONS,
    Parameter,
    make_extent,
    make_field,
    make_flag,
    make_raster,
    make_text,
    make_vector,
)


def make_band_options() -> list[Parameter]:
    low_is_prone_help = (
        "For an index such as a height above rivers. The direction of this plugin's own bands is "
        "known without it."
    )
    return [
        make_text("BAND", "Band", "A band's name or number, for a raster that has several."),
        make_flag("LOW_IS_PRONE", "Low values are flood-prone", low_is_prone_help, False),
    ]


def make_cell_extent() -> Parameter:
    return make_extent("EXTENT", "Extent", "Only the cells whose centres lie in it. Empty: all.")


def make_district_parameters() -> list[Parameter]:
    field_help = "Empty: the first text field with a name for each, else the row number."
    return [
        make_vector("DISTRICTS", "Districts", "Polygons to report by.", POLYGONS, optional=True),
        make_field("DISTRICT_FIELD", "District name field", field_help, "DISTRICTS"),
    ]


def make_susceptibility_input() -> Parameter:
    help_text = "A probability map, or any raster that ranks flood-prone ground."
    return make_raster("INPUT", "Susceptibility map", help_text)
