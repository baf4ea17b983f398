"""Compares methods on identical folds."""

from ....estimators.registry import DEFAULT_COMPARED_METHODS, METHODS
from ....training.validation_names import DEFAULT_TEST_FRACTION, SPATIAL, VALIDATIONS
from ...algorithm import Algorithm
from ...algorithm_run import AlgorithmRun
from ...dependencies import TRAINING_LIBRARIES
from ...parameters import factories
from ...parameters.outputs import AUC_OUTPUT, make_model_output, make_report_outputs
from ...parameters.training import make_training_parameters, read_training_inputs


class CompareModels(Algorithm):
    identifier = "comparemodels"
    title = "Compare models"
    group_id = "check"
    summary = "Scores several methods on the same held-out samples, and saves the best."
    details = (
        "Spatial blocks show how well a method fills gaps in a flood map, and regions how well it "
        "extends one. Random folds and the 80/20 split flatter, and are there for comparison with "
        "publications.\n\nThe best single-feature threshold and elevation alone are always added "
        "as baselines. Each method is fitted 26 times, so start with fewer samples or validations "
        "for the geographically weighted ones."
    )
    keywords = "benchmark,cross-validation,accuracy,auc,select,best,baseline"
    required_libraries = TRAINING_LIBRARIES
    number_outputs = AUC_OUTPUT

    def make_parameters(self) -> list[factories.Parameter]:
        help_text = "The first of them, in the order listed, decides which method is best."
        validations = factories.make_choice(
            "VALIDATIONS", "Validations", help_text, VALIDATIONS, list(VALIDATIONS), multiple=True
        )
        fraction_help = "For the validation 80/20 split: 0.3 makes it a 70/30 split."
        output_help = (
            "A row for each method and validation. Fields with low_ and high_ bound 95% intervals."
        )
        return [
            *make_training_parameters(with_unlabeled=True),
            factories.make_choice(
                "METHODS",
                "Methods",
                "Each with its default settings.",
                list(METHODS),
                list(DEFAULT_COMPARED_METHODS),
                multiple=True,
            ),
            *factories.mark_advanced(
                validations,
                factories.make_number(
                    "TEST_FRACTION",
                    "Test share of the split",
                    fraction_help,
                    float,
                    DEFAULT_TEST_FRACTION,
                    0.05,
                    0.5,
                ),
            ),
            factories.make_vector_output("OUTPUT", "Scores", output_help, factories.TABLE),
            make_model_output(optional=True, label="Best model"),
            *make_report_outputs(),
        ]

    def run_workflow(self, run: AlgorithmRun) -> dict[str, float | None]:
        from ....workflows.check.compare_models import compare_models

        best_method, results = compare_models(
            read_training_inputs(run),
            run.prepare_output("OUTPUT"),
            output_model=run.prepare_output("OUTPUT_MODEL"),
            **run.prepare_report(),
            **run.read_keywords("METHODS", "VALIDATIONS", "FOLDS", "TEST_FRACTION", "SEED"),
            job=run.job,
        )
        first_result = results[best_method][0]
        return {"AUC": first_result.scores["auc"] if first_result.validation == SPATIAL else None}
