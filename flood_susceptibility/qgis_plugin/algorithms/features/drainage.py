"""Fill, flow directions, contributing area and streams."""

from ...algorithm import Algorithm
from ...algorithm_run import AlgorithmRun
from ...parameters import factories
from ...parameters.terrain import (
    DEM_OPTIONS,
    make_dem_input,
    make_dem_options,
    make_inflow_output,
    make_rivers_input,
)
from ...styles.raster import style_contributing_area, style_directions, style_first_band
from ...styles.vector import style_streams


class Drainage(Algorithm):
    identifier = "drainage"
    title = "Drainage"
    group_id = "features"
    summary = "Fills a DEM and finds its flow directions, contributing area and streams."
    details = (
        "Water leaves at the edge, at nodata that reaches the edge, and into the sea. It crosses "
        "enclosed voids and seams between tiles. On flats it keeps to the original low ground.\n\n"
        "The fill equals priority-flood, and directions are D8."
    )
    keywords = "hydrology,fill sinks,flow direction,flow accumulation,d8,streams,strahler,channels"

    def make_parameters(self) -> list[factories.Parameter]:
        stream_area_help = (
            "The contributing area from which a cell is a stream. Empty: that of 1,000 cells."
        )
        return [
            make_dem_input(),
            make_rivers_input(),
            factories.make_number("STREAM_AREA", "Streams start at (km²)", stream_area_help, float),
            *factories.mark_advanced(*make_dem_options()),
            factories.make_raster_output(
                "OUTPUT_AREA", "Contributing area", "In km², the cell's own included."
            ),
            factories.make_vector_output(
                "OUTPUT_STREAMS",
                "Streams",
                "Lines drawn downstream, with strahler, area_km2 and length_m.",
                factories.LINES,
                optional=True,
                enabled=True,
            ),
            factories.make_raster_output(
                "OUTPUT_FILLED", "Filled DEM", "In the DEM's own height unit.", optional=True
            ),
            factories.make_raster_output(
                "OUTPUT_DIRECTION",
                "Flow direction",
                "ESRI codes: 1 east, 2 south-east, 4 south, and so on to 128 north-east; 0 at "
                "outlets.",
                optional=True,
            ),
            make_inflow_output(),
        ]

    def run_workflow(self, run: AlgorithmRun) -> None:
        from ....workflows.features.drainage import drainage

        drainage(
            run["DEM"],
            run.prepare_output("OUTPUT_AREA", style_contributing_area),
            output_filled=run.prepare_output("OUTPUT_FILLED", style_first_band),
            output_direction=run.prepare_output("OUTPUT_DIRECTION", style_directions),
            output_streams=run.prepare_output("OUTPUT_STREAMS", style_streams),
            output_inflows=run.prepare_output("OUTPUT_INFLOWS"),
            **run.read_keywords("STREAM_AREA", "RIVERS", *DEM_OPTIONS),
            job=run.job,
        )
