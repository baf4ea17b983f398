"""Draws points without labels."""

from ....evidence import options
from ...algorithm import Algorithm
from ...algorithm_run import AlgorithmRun
from ...parameters import factories
from ...parameters.modeling import make_seed
from ...parameters.terrain import make_stack_input
from ...styles.vector import style_samples


class SampleUnlabeled(Algorithm):
    identifier = "sampleunlabeled"
    title = "Sample unlabeled points"
    group_id = "samples"
    summary = "Draws points whose flood status is unknown, for the Laplacian SVM."
    details = "They show what kinds of terrain there are, and which are alike. Their label is NULL."
    keywords = "semi-supervised,random,points,manifold,stratified"

    def make_parameters(self) -> list[factories.Parameter]:
        area_help = "Polygons to draw within. Empty: the whole stack."
        output_help = "At cell centres, with the stack's values."
        return [
            make_stack_input(),
            factories.make_vector("AREA", "Area", area_help, factories.POLYGONS, optional=True),
            factories.make_number(
                "COUNT",
                "Number of points",
                "At most one a cell.",
                int,
                options.DEFAULT_UNLABELED_COUNT,
                1,
                options.MAX_SAMPLE_COUNT,
            ),
            factories.make_choice(
                "DRAW",
                "How to draw",
                "Spreading favours rare kinds of terrain, and puts half of the points on valley "
                "floors (the lowest fifth by HAND). Uniform gives every cell the same chance.",
                options.UNLABELED_DRAWS,
                options.STRATIFIED,
            ),
            *factories.mark_advanced(make_seed()),
            factories.make_vector_output(
                "OUTPUT", "Unlabeled points", output_help, factories.POINTS
            ),
        ]

    def run_workflow(self, run: AlgorithmRun) -> None:
        from ....workflows.samples.sample_unlabeled import sample_unlabeled

        stack, output = run["STACK"], run.prepare_output("OUTPUT", style_samples)
        kwargs = run.read_keywords("AREA", "COUNT", "DRAW", "SEED")
        sample_unlabeled(stack, output, **kwargs, job=run.job)
