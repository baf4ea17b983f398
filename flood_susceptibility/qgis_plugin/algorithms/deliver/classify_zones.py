"""Classifies a susceptibility raster into five zones."""

from ....analysis.zone_choices import AUTOMATIC_RULE, ZONE_RULES
from ...algorithm import Algorithm
from ...algorithm_run import AlgorithmRun
from ...parameters import factories
from ...parameters.floods import make_flood_parameters, read_flood_inputs
from ...parameters.maps import make_band_options, make_susceptibility_input
from ...parameters.outputs import make_zones_output
from ...styles.raster import style_classes
from ...styles.vector import make_zone_style


class ClassifyZones(Algorithm):
    identifier = "classifyzones"
    title = "Classify zones"
    group_id = "deliver"
    summary = "Cuts a susceptibility raster into five zones, from very low to very high."
    details = (
        "By flood capture, Very high holds half of the floods, High a quarter, Moderate 15%, Low "
        "8% and Very low 2%. On this plugin's maps, Automatic also keeps the breaks at or below "
        "the values 0.02, 0.1, 0.25 and 0.5, so that no name understates the chance of flooding. "
        "Other rasters need the known floods; without them they get fifths of the area.\n\n"
        "The raster's attribute table has each zone's range, area and share of the floods. Land "
        "without a value stays nodata."
    )
    keywords = "zoning,classes,reclassify,jenks,natural breaks,quantiles,planning"

    def make_parameters(self) -> list[factories.Parameter]:
        rule_help = (
            "Automatic: the safest rule that the raster allows. Flood capture: by shares of the "
            "floods. Probability breaks: at fixed values. Quantiles: by shares of the area. "
            "Natural breaks: with the least variance within zones."
        )
        least_cells_help = (
            "In the polygons, smaller patches join their largest neighbour. The raster keeps them."
        )
        polygons_help = "Valid polygons without gaps or overlaps, with zone, name and range."
        return [
            make_susceptibility_input(),
            factories.make_choice("RULE", "Rule", rule_help, ZONE_RULES, AUTOMATIC_RULE),
            *make_flood_parameters(optional=True),
            *factories.mark_advanced(
                *make_band_options(),
                factories.make_text(
                    "BREAKS",
                    "Four breaks",
                    "Rising values, or shares (0 to 1) of the floods or the area below each "
                    "break. Empty: 0.02, 0.1, 0.25, 0.5 for flood capture, else 0.2, 0.4, 0.6, "
                    "0.8. With Automatic, they are shares of the floods.",
                ),
                factories.make_number(
                    "LEAST_CELLS", "Smallest polygon (cells)", least_cells_help, int, 4, 1
                ),
            ),
            make_zones_output("OUTPUT"),
            factories.make_vector_output(
                "OUTPUT_POLYGONS", "Zone polygons", polygons_help, factories.POLYGONS, optional=True
            ),
        ]

    def run_workflow(self, run: AlgorithmRun) -> None:
        from ....workflows.deliver.classify_zones import classify_zones

        output = run.prepare_output("OUTPUT", style_classes)
        classify_zones(
            run["INPUT"],
            output,
            breaks=run.read_numbers("BREAKS"),
            floods=read_flood_inputs(run) if run["FLOODS"] else None,
            output_polygons=run.prepare_output("OUTPUT_POLYGONS", make_zone_style(output)),
            **run.read_keywords("RULE", "BAND", "LOW_IS_PRONE", "LEAST_CELLS"),
            job=run.job,
        )
