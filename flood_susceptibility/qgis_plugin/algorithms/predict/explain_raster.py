"""Explains a model's prediction for each cell of a stack."""

from ...algorithm import Algorithm
from ...algorithm_run import AlgorithmRun
from ...parameters import factories
from ...parameters.maps import make_cell_extent
from ...parameters.terrain import make_stack_input
from ...styles.raster import style_classes, style_shap_values


class ExplainRaster(Algorithm):
    identifier = "explainraster"
    title = "Explain raster"
    group_id = "predict"
    summary = "Shows why each cell has its value, and which features drive it most."
    details = (
        "It writes SHAP values: each feature's share of the cell's log-odds. With the base value, "
        "they add up to the map of Predict raster. They show what the model does, not what causes "
        "floods.\n\n"
        "They are exact for the ensemble, boosting and linear models. For other methods they are "
        "sampled, which is slow and limited to 100,000 cells."
    )
    keywords = "shap,shapley,explain,why,driver,attribution,xai"

    def make_parameters(self) -> list[factories.Parameter]:
        shap_help = "In log-odds: a band for each feature, location if it is used, and base_value."
        driver_help = "The group of features that moves the cell's value most, up or down."
        return [
            factories.make_model("A .floodmodel file from one of the training tools."),
            make_stack_input(),
            make_cell_extent(),
            factories.make_raster_output("OUTPUT", "SHAP values", shap_help),
            factories.make_raster_output(
                "OUTPUT_DRIVER", "Strongest driver", driver_help, True, True
            ),
        ]

    def run_workflow(self, run: AlgorithmRun) -> None:
        from ....workflows.predict.explain_raster import explain_raster

        explain_raster(
            run["MODEL"],
            run["STACK"],
            run.prepare_output("OUTPUT", style_shap_values),
            extent=run.read_extent("EXTENT", "STACK"),
            output_driver=run.prepare_output("OUTPUT_DRIVER", style_classes),
            job=run.job,
        )
