"""Draws flooded and dry points."""

from ...algorithm import Algorithm
from ...algorithm_run import AlgorithmRun
from ...parameters.factories import POINTS, Parameter, make_vector_output, mark_advanced
from ...parameters.floods import make_flood_parameters, make_sampling_parameters, read_flood_inputs
from ...parameters.modeling import make_sample_count, make_seed
from ...parameters.outputs import make_labels_output
from ...parameters.terrain import DEM_OPTIONS, make_margin_options, make_stack_input
from ...styles.raster import style_classes
from ...styles.vector import style_samples


class SampleLabeled(Algorithm):
    identifier = "samplelabeled"
    title = "Sample flooded and dry points"
    group_id = "samples"
    summary = "Draws training points from a flood map or flood points, with the stack's values."
    details = (
        "Every cell is flooded, dry or not studied, and only the first two are sampled. The log "
        "says how the flood layer was read.\n\n"
        "The field label is 1 or 0. The field area_wt is the share of the studied land that a "
        "point stands for, which lets training give true probabilities from balanced samples."
    )
    keywords = "training,points,labels,inventory,random,balanced"

    def make_parameters(self) -> list[Parameter]:
        return [
            make_stack_input(),
            *make_flood_parameters(),
            *make_sampling_parameters(),
            make_sample_count(),
            *mark_advanced(
                *make_margin_options("For Main rivers only. Empty: the stack's elevation band."),
                make_seed(),
            ),
            make_vector_output("OUTPUT", "Samples", "Points at cell centres.", POINTS),
            make_labels_output(),
        ]

    def run_workflow(self, run: AlgorithmRun) -> None:
        from ....workflows.samples.sample_labeled import sample_labeled

        sample_labeled(
            run["STACK"],
            read_flood_inputs(run),
            run.prepare_output("OUTPUT", style_samples),
            output_labels=run.prepare_output("OUTPUT_LABELS", style_classes),
            **run.read_keywords("COUNT", "DEM", "RIVERS", "SEED", *DEM_OPTIONS),
            job=run.job,
        )
