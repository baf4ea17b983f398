"""Estimates water levels and depths from a flood extent."""

from ....analysis.depth.choices import SCREENING_NOTE
from ...algorithm import Algorithm
from ...algorithm_run import AlgorithmRun
from ...parameters import factories
from ...parameters.floods import make_flood_parameters, read_flood_inputs
from ...parameters.terrain import (
    ELEVATION_OPTIONS,
    RESOURCE_OPTIONS,
    make_elevation_options,
    make_ground_input,
    make_resource_options,
)
from ...styles.depth import style_depth, style_depth_uncertainty, style_water_level


class FloodDepth(Algorithm):
    identifier = "flooddepth"
    title = "Flood depth"
    group_id = "depth"
    summary = "Turns a flood extent into water level and depth."
    details = (
        "The ground along the shoreline gives the water level. Separate water bodies and the two "
        "sides of a dike keep their own levels. A border with land that was not studied is no "
        "shoreline.\n\n"
        "The extent can be polygons, a satellite mask, or a probability map of this plugin, which "
        f"is cut at 0.5 unless Flooded values says otherwise.\n\n{SCREENING_NOTE}"
    )
    keywords = "inundation,water surface,water level,fwdet,satellite,sar"

    def make_parameters(self) -> list[factories.Parameter]:
        floods_help = "Flood polygons or a raster of flooded cells, in any CRS."
        depth_help = "In metres: 0 on dry land, and nodata where not studied."
        level_help = "In metres above the DEM's datum, on flooded cells."
        uncertainty_help = (
            "In metres: the spread (RMS) of the nearby shoreline's levels around the surface. It "
            "cannot show an error that the whole shoreline shares."
        )
        return [
            make_ground_input(),
            *make_flood_parameters(floods_help=floods_help),
            *factories.mark_advanced(
                *make_elevation_options(is_unit_strict=True), *make_resource_options()
            ),
            factories.make_raster_output("OUTPUT", "Flood depth", depth_help),
            factories.make_raster_output("OUTPUT_LEVEL", "Water level", level_help, optional=True),
            factories.make_raster_output(
                "OUTPUT_UNCERTAINTY", "Depth uncertainty", uncertainty_help, optional=True
            ),
        ]

    def run_workflow(self, run: AlgorithmRun) -> None:
        from ....workflows.depth.estimate_flood_depth import estimate_flood_depth

        estimate_flood_depth(
            run["DEM"],
            read_flood_inputs(run),
            run.prepare_output("OUTPUT", style_depth),
            output_level=run.prepare_output("OUTPUT_LEVEL", style_water_level),
            output_uncertainty=run.prepare_output("OUTPUT_UNCERTAINTY", style_depth_uncertainty),
            **run.read_keywords(*ELEVATION_OPTIONS, *RESOURCE_OPTIONS),
            job=run.job,
        )
