"""Applies a model to a vector layer or a table."""

from ...algorithm import Algorithm
from ...algorithm_run import AlgorithmRun
from ...parameters import factories
from ...parameters.modeling import make_threshold
from ...parameters.tables import TABLE_OPTIONS, make_table_options
from ...parameters.terrain import make_stack_input
from ...styles.raster import style_probability
from ...styles.vector import style_scored_features


class PredictFeatures(Algorithm):
    identifier = "predictfeatures"
    title = "Predict points, polygons or rows"
    group_id = "predict"
    summary = "Applies a flood model to addresses, catchments or table rows."
    details = (
        "With a stack, features are read at each point, or at a point on each line or polygon. "
        "Without one, they come from the fields that have the features' names.\n\n"
        "The output adds probability, flood_prone, applicable (0 where the row is unlike the "
        "training samples), and prob_lower and prob_upper (a 90% interval). "
        "They are NULL where a feature has no value."
    )
    keywords = "predict,apply,score,addresses,portfolio,catchments,table,features"

    def make_parameters(self) -> list[factories.Parameter]:
        cell_size_help = "Empty: the stack's grid, or else about 4 million cells."
        explain_help = "Adds three reasons in words, and each feature's SHAP value in log-odds."
        raster_help = "For polygons only. It can go on to Classify zones."
        return [
            factories.make_model("A .floodmodel file from one of the training tools."),
            factories.make_vector(
                "INPUT", "Layer to score", "Points, lines, polygons or a table.", factories.TABLE
            ),
            make_stack_input(optional=True),
            factories.make_flag("EXPLAIN", "Explain each value", explain_help, False),
            *factories.mark_advanced(
                make_threshold(),
                factories.make_number(
                    "CELL_SIZE", "Cell size of the raster (m)", cell_size_help, float
                ),
                *make_table_options(),
            ),
            factories.make_vector_output(
                "OUTPUT", "Scored layer", "The input, in its order.", factories.GEOMETRY
            ),
            factories.make_raster_output(
                "OUTPUT_RASTER", "Polygons' scores as a raster", raster_help, optional=True
            ),
        ]

    def run_workflow(self, run: AlgorithmRun) -> None:
        from ....workflows.predict.predict_features import predict_features

        predict_features(
            run["MODEL"],
            run["INPUT"],
            run.prepare_output("OUTPUT", style_scored_features),
            output_raster=run.prepare_output("OUTPUT_RASTER", style_probability),
            **run.read_keywords("STACK", "THRESHOLD", "CELL_SIZE", "EXPLAIN", *TABLE_OPTIONS),
            job=run.job,
        )
