"""Copies and loads the bundled sample data."""

from ...algorithm import Algorithm
from ...algorithm_run import AlgorithmRun
from ...parameters import factories
from ...parameters.factories import POINTS, POLYGONS, make_vector_output
from ...styles.depth import style_depth
from ...styles.raster import style_hillshade
from ...styles.vector import style_floods, style_outlines

_DEPTH_LABELS = {years: f"Simulated depths, {years} years" for years in (10, 100, 500)}


class LoadSampleData(Algorithm):
    identifier = "loadsampledata"
    title = "Load sample data"
    group_id = "start"
    summary = "Loads a small DEM, floods and assets to try the tools on."
    details = (
        "The terrain is real: USGS heights near Jacksboro, Tennessee. The floods are simulated, "
        "and the events and assets made up, so they show the workflow and say nothing about "
        "accuracy or about that place."
    )
    keywords = "example,demo,tutorial,test data"

    def make_parameters(self) -> list[factories.Parameter]:
        dem_help = "Heights in metres, on a grid in degrees."
        area_help = "The land that the simulation covers."
        floods_help = "From a small flow simulation."
        events_help = "Points within the simulated floods."
        return [
            factories.make_raster_output("OUTPUT_DEM", "Sample DEM", dem_help),
            make_vector_output("OUTPUT_STUDY_AREA", "Study area", area_help, POLYGONS),
            make_vector_output("OUTPUT_FLOODS", "Simulated floods", floods_help, POLYGONS),
            make_vector_output("OUTPUT_EVENTS", "Made-up flood events", events_help, POINTS),
            make_vector_output("OUTPUT_ASSETS", "Made-up assets", "Points with a value.", POINTS),
            *(
                factories.make_raster_output(
                    f"OUTPUT_DEPTH_{years}", label, "In metres. The period is made up.", True
                )
                for years, label in _DEPTH_LABELS.items()
            ),
        ]

    def run_workflow(self, run: AlgorithmRun) -> None:
        from ....workflows.start.copy_sample_data import copy_sample_data

        vectors = {
            "study_area": run.prepare_output("OUTPUT_STUDY_AREA", style_outlines),
            "floods": run.prepare_output("OUTPUT_FLOODS", style_floods),
            "events": run.prepare_output("OUTPUT_EVENTS"),
            "assets": run.prepare_output("OUTPUT_ASSETS"),
        }
        dem = run.prepare_output("OUTPUT_DEM", style_hillshade)
        paths = (
            run.prepare_output(f"OUTPUT_DEPTH_{years}", style_depth) for years in _DEPTH_LABELS
        )
        depths = {years: path for years, path in zip(_DEPTH_LABELS, paths, strict=True) if path}
        copy_sample_data(dem, vectors, run.job, depths=depths)
