"""Combines flood maps of several return periods into annual probabilities."""

from ....analysis.depth.choices import DEPTH, MAP_TYPES, SCREENING_NOTE
from ....core import InputError
from ...algorithm import Algorithm
from ...algorithm_run import AlgorithmRun
from ...dependencies import TRAINING_LIBRARIES, check_libraries
from ...parameters import factories
from ...parameters.floods import make_nodata_choice, make_study_area_input
from ...parameters.modeling import make_seed
from ...parameters.terrain import (
    DEM_OPTIONS,
    make_elevation_options,
    make_ground_input,
    make_inflow_options,
    make_map_unit_choice,
    make_resource_options,
    make_rivers_input,
)
from ...styles.depth import style_annual_probability, style_depth


class AnnualProbability(Algorithm):
    identifier = "annualprobability"
    title = "Annual probability"
    group_id = "depth"
    summary = "Turns flood maps of several return periods into each cell's annual probability."
    details = (
        "Between two maps, the water is taken to rise evenly with the logarithm of the period. A "
        "cell in the most frequent flood has at least that probability, and one outside the "
        "rarest has less than that, written as 0. Ground that was not studied is nodata.\n\n"
        "This is the chance of flooding in any one year. Map flood susceptibility gives something "
        f"else: the probability of lying in one reference flood.\n\n{SCREENING_NOTE}"
    )
    keywords = "return period,aep,exceedance,frequency,fema,depth grid,insurance"

    def make_parameters(self) -> list[factories.Parameter]:
        maps_help = "One layer for each return period, on any grid. Extents can be polygons."
        periods_help = "In the order of the flood maps, such as 10,100,500."
        type_help = "For extents, the depths are estimated as in Flood depth."
        extend_help = (
            "The default model learns each period's flood, and maps the rest of the DEM. A last "
            'band, "modelled", is 1 there. The rivers, the inflows and the seed serve only this.'
        )
        output_help = "The chance of flooding in any one year, from 0 to 1."
        depths_help = (
            "In metres, with a band depth_<years> for each period. Expected loss reads it."
        )
        return [
            make_ground_input(),
            factories.make_layer_list(
                "FLOOD_MAPS", "Flood maps", maps_help, factories.ANY_LAYER, optional=False
            ),
            factories.make_text("RETURN_PERIODS", "Return periods (years)", periods_help, False),
            factories.make_choice("MAP_TYPE", "The maps hold", type_help, MAP_TYPES, DEPTH),
            make_study_area_input(),
            factories.make_flag("EXTEND", "Model the ground not studied", extend_help, False),
            *factories.mark_advanced(
                make_nodata_choice(),
                factories.make_flag(
                    "ALL_FLOODED", "Every polygon is a flood", "Whatever its fields say.", False
                ),
                make_map_unit_choice(),
                *make_elevation_options(is_unit_strict=True),
                make_rivers_input(),
                *make_inflow_options(),
                *make_resource_options(),
                make_seed(),
            ),
            factories.make_raster_output("OUTPUT", "Annual probability", output_help),
            factories.make_raster_output(
                "OUTPUT_DEPTHS", "Depths by period", depths_help, optional=True, enabled=True
            ),
        ]

    def run_workflow(self, run: AlgorithmRun) -> None:
        from ....workflows.depth.map_annual_probability import map_annual_probability

        if run["EXTEND"] and (error_message := check_libraries(TRAINING_LIBRARIES)):
            raise InputError(f"{error_message} Or leave out EXTEND.")
        map_annual_probability(
            run["DEM"],
            run["FLOOD_MAPS"] or [],
            run.read_numbers("RETURN_PERIODS"),
            run.prepare_output("OUTPUT", style_annual_probability),
            output_depths=run.prepare_output("OUTPUT_DEPTHS", style_depth),
            **run.read_keywords("MAP_TYPE", "MAP_UNIT", "STUDY_AREA", "NODATA_MEANS", "EXTEND"),
            **run.read_keywords("ALL_FLOODED", "RIVERS", "SEED", *DEM_OPTIONS),
            job=run.job,
        )
