"""Computes the expected annual flood loss of assets."""

from ....analysis.depth.choices import SCREENING_NOTE
from ....analysis.loss.jrc_curves import JRC_DAMAGES
from ...algorithm import Algorithm
from ...algorithm_run import AlgorithmRun
from ...parameters import factories
from ...parameters.maps import make_district_parameters
from ...parameters.outputs import make_report_outputs
from ...parameters.tables import TABLE_OPTIONS, make_table_options
from ...parameters.terrain import make_map_unit_choice
from ...styles.vector import style_annual_losses


class ExpectedLoss(Algorithm):
    identifier = "expectedloss"
    title = "Expected loss"
    group_id = "depth"
    summary = "Gives each asset's flood loss by return period, and its expected annual loss."
    details = (
        "A point gets the depth of its cell, and a footprint the mean of its cells. The curve "
        "turns the depth above the floor into a share of the value. The annual loss is the "
        "integral of the loss over annual probability.\n\n"
        "Choose a JRC curve or give your own table: there is no default. An asset outside the map, "
        f"without a value or without a curve is counted, but not assessed.\n\n{SCREENING_NOTE}"
    )
    keywords = "damage,aal,ead,insurance,portfolio,risk,vulnerability,exceedance"
    number_outputs = {"ANNUAL_LOSS": "Expected annual loss of all assessed assets"}  # noqa: RUF012

    def make_parameters(self) -> list[factories.Parameter]:
        depths_help = (
            "A raster with a band depth_<years> for each period, as Annual probability makes."
        )
        assets_help = "Points, footprints, or a table with coordinates, in any CRS."
        value_help = "A field of the assets with the loss at a damage of 1."
        curve_help = "A general curve of Huizinga et al. (2017). Leave it empty to use your own."
        table_help = (
            "A table with the columns depth (m above the floor) and damage (0 to 1), and a column "
            "curve if it holds several."
        )
        field_help = "A field of the assets with the name of each one's curve."
        floor_help = "A field of the assets with the floor's height above the ground, in metres."
        period_help = "The loss rises from 0 here to that of the most frequent map."
        output_help = "The assets with depth_<years>, loss_<years>, annual_loss and curve."
        summary_help = "Counts and sums, with a row for each district."
        districts, district_field = make_district_parameters()
        return [
            factories.make_raster("DEPTHS", "Depths by period", depths_help),
            factories.make_vector("ASSETS", "Assets", assets_help, factories.TABLE),
            # Text, because a required field list would preselect the first field, such as an ID.
            factories.make_text("VALUE_FIELD", "Name of the value field", value_help, False),
            factories.make_choice("CURVE", "Damage curve", curve_help, list(JRC_DAMAGES)),
            factories.make_vector(
                "CURVE_TABLE", "Your own curves", table_help, factories.TABLE, True
            ),
            factories.make_field("CURVE_FIELD", "Curve field", field_help, "ASSETS"),
            districts,
            *factories.mark_advanced(
                district_field,
                factories.make_field(
                    "FLOOR_HEIGHT_FIELD", "Floor height field", floor_help, "ASSETS"
                ),
                factories.make_number(
                    "NO_LOSS_PERIOD", "Return period without loss (years)", period_help, float, 2
                ),
                make_map_unit_choice(),
                *make_table_options(),
            ),
            factories.make_vector_output(
                "OUTPUT", "Assets with losses", output_help, factories.GEOMETRY, True, True
            ),
            factories.make_vector_output(
                "OUTPUT_SUMMARY", "Loss summary", summary_help, factories.TABLE, True, True
            ),
            *make_report_outputs("One HTML file to hand on, with the loss-exceedance curve."),
        ]

    def run_workflow(self, run: AlgorithmRun) -> dict[str, float]:
        from ....workflows.depth.compute_expected_loss import compute_expected_loss

        annual_loss = compute_expected_loss(
            run["DEPTHS"],
            run["ASSETS"],
            run.prepare_output("OUTPUT", style_annual_losses),
            output_summary=run.prepare_output("OUTPUT_SUMMARY"),
            **run.prepare_report(),
            value_field=run["VALUE_FIELD"] or "",
            **run.read_keywords("CURVE", "CURVE_TABLE", "CURVE_FIELD", "FLOOR_HEIGHT_FIELD"),
            **run.read_keywords("NO_LOSS_PERIOD", "DISTRICTS", "DISTRICT_FIELD", "MAP_UNIT"),
            **run.read_keywords(*TABLE_OPTIONS),
            job=run.job,
        )
        return {"ANNUAL_LOSS": annual_loss}
