"""Measures accuracy as a function of the number of labels."""

from ....estimators.registry import FEW_LABEL_METHODS, LABEL_COUNTS, METHODS
from ...algorithm import Algorithm
from ...algorithm_run import AlgorithmRun
from ...dependencies import TRAINING_LIBRARIES
from ...parameters import factories
from ...parameters.outputs import make_report_outputs
from ...parameters.training import make_training_parameters, read_training_inputs


class LearningCurve(Algorithm):
    identifier = "learningcurve"
    title = "Learning curve"
    group_id = "check"
    summary = "Shows whether more labels, or more unlabeled points, would improve the map."
    details = (
        "For growing numbers of labels and repeated draws, all methods get the same labels from "
        "one half of the ground, and are tested on the other half. The Laplacian SVM also runs "
        "with a quarter of the unlabeled points.\n\n"
        "This is the comparison of Gnecco et al. (2017), on your samples and with a spatial test."
    )
    keywords = "few labels,sample size,semi-supervised,experiment,accuracy"
    required_libraries = TRAINING_LIBRARIES

    def make_parameters(self) -> list[factories.Parameter]:
        output_help = (
            "A row for each method and number of labels: means, with low_ and high_ bounds of 95% "
            "intervals."
        )
        return [
            *make_training_parameters(with_unlabeled=True, with_folds=False),
            factories.make_choice(
                "METHODS",
                "Methods",
                "Differences are measured from the first.",
                list(METHODS),
                list(FEW_LABEL_METHODS),
                multiple=True,
            ),
            *factories.mark_advanced(
                factories.make_text(
                    "LABEL_COUNTS",
                    "Numbers of labels",
                    f"Both classes together. Empty: {', '.join(map(str, LABEL_COUNTS))}.",
                ),
                factories.make_number(
                    "DRAWS", "Draws", "More draws narrow the intervals.", int, 10, 2, 1000
                ),
            ),
            factories.make_vector_output("OUTPUT", "Learning curves", output_help, factories.TABLE),
            *make_report_outputs(),
        ]

    def run_workflow(self, run: AlgorithmRun) -> None:
        from ....workflows.check.learning_curve import learning_curve

        learning_curve(
            read_training_inputs(run),
            run.prepare_output("OUTPUT"),
            label_counts=[int(count) for count in run.read_numbers("LABEL_COUNTS")] or LABEL_COUNTS,
            **run.prepare_report(),
            **run.read_keywords("METHODS", "DRAWS", "SEED"),
            job=run.job,
        )
