"""The parameters that turn a table into points."""

from . import factories

TABLE_OPTIONS = ("X_FIELD", "Y_FIELD", "TABLE_CRS")


def make_table_options() -> list[factories.Parameter]:
    table_crs_help = "Empty: WGS 84 for longitudes and latitudes. Other coordinates need it."
    return [
        factories.make_text(
            "X_FIELD",
            "Name of the x or longitude field",
            "For a table without geometry. Empty: found by its name, such as lon, x or easting.",
        ),
        factories.make_text(
            "Y_FIELD",
            "Name of the y or latitude field",
            "For a table without geometry. Empty: found by its name, such as lat, y or northing.",
        ),
        factories.make_crs("TABLE_CRS", "CRS of a table's coordinates", table_crs_help),
    ]
