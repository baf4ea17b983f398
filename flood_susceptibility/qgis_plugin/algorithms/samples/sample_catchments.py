"""Draws flooded and dry catchments."""

from ...algorithm import Algorithm
from ...algorithm_run import AlgorithmRun
from ...parameters import factories
from ...parameters.floods import make_flood_parameters, read_flood_inputs
from ...parameters.modeling import make_seed
from ...styles.vector import style_samples


class SampleCatchments(Algorithm):
    identifier = "samplecatchments"
    title = "Sample catchments"
    group_id = "samples"
    summary = "Takes the catchments that hold a flood, and as many others at random."
    details = (
        "The field label is 1 or 0, and area_wt says how many catchments each stands for.\n\n"
        "For flood events as points, all the catchments count as studied unless you give a study "
        "area. Events do not show how many catchments flood, so area_wt is then empty, and a "
        "model gives a relative score."
    )
    keywords = "training,flash flood,events,inventory,watershed,basin,balanced"

    def make_parameters(self) -> list[factories.Parameter]:
        catchments_help = "Polygons, such as Catchment factors makes."
        output_help = "The drawn catchments, with all their fields."
        return [
            factories.make_vector("CATCHMENTS", "Catchments", catchments_help, factories.POLYGONS),
            *make_flood_parameters(),
            *factories.mark_advanced(make_seed()),
            factories.make_vector_output("OUTPUT", "Samples", output_help, factories.POLYGONS),
        ]

    def run_workflow(self, run: AlgorithmRun) -> None:
        from ....workflows.samples.sample_catchments import sample_catchments

        catchments, floods = run["CATCHMENTS"], read_flood_inputs(run)
        output = run.prepare_output("OUTPUT", style_samples)
        sample_catchments(catchments, floods, output, seed=run["SEED"], job=run.job)
