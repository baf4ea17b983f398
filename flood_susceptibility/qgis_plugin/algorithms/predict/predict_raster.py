"""Applies a model to a stack."""

from ...algorithm import Algorithm
from ...algorithm_run import AlgorithmRun
from ...parameters import factories
from ...parameters.maps import make_cell_extent
from ...parameters.modeling import make_threshold
from ...parameters.outputs import (
    make_applicability_output,
    make_probability_output,
    make_uncertainty_output,
)
from ...parameters.terrain import make_scheduler_input, make_stack_input
from ...styles.raster import (
    style_applicability,
    style_classes,
    style_probability,
    style_uncertainty,
)


class PredictRaster(Algorithm):
    identifier = "predictraster"
    title = "Predict raster"
    group_id = "predict"
    summary = "Applies a flood model to every cell of a feature stack."
    details = (
        "Bands are matched to the model's features by name, in any order. The stack is read block "
        "by block, so its size is not limited by memory."
    )
    keywords = "predict,apply,probability,map,classify,inference"

    def make_parameters(self) -> list[factories.Parameter]:
        class_help = "1 where the probability reaches the threshold, else 0."
        return [
            factories.make_model("A .floodmodel file from one of the training tools."),
            make_stack_input(),
            *factories.mark_advanced(
                make_cell_extent(), make_threshold(), make_scheduler_input("the stack")
            ),
            make_probability_output(),
            factories.make_raster_output(
                "OUTPUT_CLASS", "Flood-prone or not", class_help, optional=True
            ),
            make_applicability_output(),
            make_uncertainty_output(),
        ]

    def run_workflow(self, run: AlgorithmRun) -> None:
        from ....workflows.predict.predict_raster import predict_raster

        predict_raster(
            run["MODEL"],
            run["STACK"],
            run.prepare_output("OUTPUT", style_probability),
            extent=run.read_extent("EXTENT", "STACK"),
            threshold=run["THRESHOLD"],
            output_class=run.prepare_output("OUTPUT_CLASS", style_classes),
            output_applicability=run.prepare_output("OUTPUT_APPLICABILITY", style_applicability),
            output_uncertainty=run.prepare_output("OUTPUT_UNCERTAINTY", style_uncertainty),
            scheduler=run["SCHEDULER"],
            job=run.job,
        )
