"""Describes each factor before modelling."""

from ...algorithm import Algorithm
from ...algorithm_run import AlgorithmRun
from ...dependencies import TRAINING_LIBRARIES
from ...parameters import factories
from ...parameters.outputs import make_report_outputs
from ...parameters.training import make_training_parameters, read_training_inputs


class ScreenFactors(Algorithm):
    identifier = "screenfactors"
    title = "Screen factors"
    group_id = "check"
    summary = "Tabulates each factor's collinearity, information and frequency ratios."
    details = (
        "For each factor, numeric or categorical: its variance inflation factor (VIF), its "
        "strongest correlation with another, and its mutual information with the label. For each "
        "of its classes: the frequency ratio, which is its share of the floods over its share of "
        "the land."
    )
    keywords = "vif,multicollinearity,correlation,mutual information,frequency ratio,thesis"
    required_libraries = TRAINING_LIBRARIES

    def make_parameters(self) -> list[factories.Parameter]:
        output_help = "A row for each class of each factor: its categories, or fifths of the land."
        unused = "GROUP_FIELD", "BLOCK_SIZE", "SEED"
        inputs = make_training_parameters(with_unlabeled=False, with_folds=False)
        return [
            *(parameter for parameter in inputs if parameter.name() not in unused),
            factories.make_vector_output(
                "OUTPUT", "Factor statistics", output_help, factories.TABLE
            ),
            *make_report_outputs("One HTML file with the tables and charts."),
        ]

    def run_workflow(self, run: AlgorithmRun) -> None:
        from ....workflows.check.screen_factors import screen_factors

        screen_factors(
            read_training_inputs(run),
            run.prepare_output("OUTPUT"),
            **run.prepare_report(),
            job=run.job,
        )
