"""Ranks the ground of a DEM without any flood data."""

from ...algorithm import Algorithm
from ...algorithm_run import AlgorithmRun
from ...parameters import factories, terrain
from ...styles.raster import style_probability, style_zones


class ScreenDem(Algorithm):
    identifier = "screendem"
    title = "Screen a DEM without flood data"
    group_id = "start"
    summary = "Gives a first, uncalibrated ranking of flood-prone ground from a DEM alone."
    details = (
        "A small fixed model rates each cell by its height above rivers and valley floors. The "
        "score is relative, and no chance of flooding. On very flat terrain it fails, and the log "
        "says so.\n\nWith any known floods, even a few points, use Map flood susceptibility."
    )
    keywords = "ungauged,no data,gfi,geomorphic,hand,screening,floodplain"

    def make_parameters(self) -> list[factories.Parameter]:
        output_help = "From 0 to 1: higher is more flood-prone. It is no probability."
        zones_help = (
            "From 1 to 5, each with a fifth of the area. They rank, and are no hazard zones."
        )
        return [
            terrain.make_dem_input(),
            terrain.make_rivers_input(),
            *factories.mark_advanced(*terrain.make_dem_options()),
            factories.make_raster_output("OUTPUT", "Terrain screening", output_help),
            factories.make_raster_output("OUTPUT_ZONES", "Zones", zones_help, True, True),
        ]

    def run_workflow(self, run: AlgorithmRun) -> None:
        from ....workflows.start.screen_dem import screen_dem

        screen_dem(
            run["DEM"],
            run.prepare_output("OUTPUT", style_probability),
            output_zones=run.prepare_output("OUTPUT_ZONES", style_zones),
            **run.read_keywords("RIVERS", *terrain.DEM_OPTIONS),
            job=run.job,
        )
