"""Counts and sums the assets in each zone."""

from ...algorithm import Algorithm
from ...algorithm_run import AlgorithmRun
from ...parameters import factories
from ...parameters.maps import make_district_parameters
from ...parameters.tables import TABLE_OPTIONS, make_table_options
from ...styles.vector import make_zone_style


class Exposure(Algorithm):
    identifier = "exposure"
    title = "Exposure"
    group_id = "deliver"
    summary = "Counts and sums the assets, people or land in each zone."
    details = (
        "An asset is counted, with all its value, in the zone at its point, or at the centre of "
        "its line or polygon. Lengths (length_m) and areas (area_m2) are divided exactly among "
        "the zones, and spread_value divides each value in the same proportion.\n\n"
        "A raster's counts are summed. Whatever lies outside the map has a row of its own, so the "
        "totals add up."
    )
    keywords = "assets,buildings,population,roads,insurance,portfolio,value at risk,zonal"

    def make_parameters(self) -> list[factories.Parameter]:
        value_field_help = "A field of the assets to sum, such as the insured value."
        output_help = "A row for each district and zone, with the zone's range of values."
        return [
            factories.make_raster(
                "ZONES", "Zones", "A raster of zones from 1 to 5, such as Classify zones makes."
            ),
            factories.make_layer(
                "ASSETS",
                "Assets",
                "Points, lines, polygons, a table with coordinates, or a raster of counts per "
                "cell, in any CRS. Empty: the table gives km² and percent of the mapped land.",
                [factories.TABLE, factories.RASTER],
                optional=True,
            ),
            factories.make_text("VALUE_FIELD", "Name of the value field", value_field_help),
            *make_district_parameters(),
            *factories.mark_advanced(*make_table_options()),
            factories.make_vector_output("OUTPUT", "Exposure", output_help, factories.TABLE),
            factories.make_vector_output(
                "OUTPUT_ASSETS",
                "Assets with their zone",
                "The assets in their order, with zone, zone_name, zone_range and any district.",
                factories.GEOMETRY,
                optional=True,
            ),
        ]

    def run_workflow(self, run: AlgorithmRun) -> None:
        from ....workflows.deliver.exposure import exposure

        exposure(
            run["ZONES"],
            run["ASSETS"],
            run.prepare_output("OUTPUT"),
            output_assets=run.prepare_output("OUTPUT_ASSETS", make_zone_style(run["ZONES"])),
            **run.read_keywords("VALUE_FIELD", "DISTRICTS", "DISTRICT_FIELD", *TABLE_OPTIONS),
            job=run.job,
        )
