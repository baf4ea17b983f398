"""Scores a susceptibility raster against known floods."""

from ....metrics.names import SCORE_NAMES
from ...algorithm import Algorithm
from ...algorithm_run import AlgorithmRun
from ...parameters import factories
from ...parameters.floods import make_flood_parameters, make_sampling_parameters, read_flood_inputs
from ...parameters.maps import make_band_options, make_susceptibility_input
from ...parameters.outputs import make_report_outputs
from ...parameters.terrain import DEM_OPTIONS, make_margin_options
from ...styles.raster import style_classes


class EvaluateMap(Algorithm):
    identifier = "evaluatemap"
    title = "Evaluate map"
    group_id = "check"
    summary = "Scores any susceptibility raster against known floods."
    details = (
        "The raster may come from any tool, and hold probabilities, classes or an index. Every "
        "studied cell counts once. The Brier score and the calibration error need values from 0 "
        "to 1.\n\n"
        "Use floods that the map was not made from: scores on its own training floods flatter it."
    )
    keywords = "validate,accuracy,roc,auc,confusion,hits,misses,false alarms"
    number_outputs = {key.upper(): name for key, name in SCORE_NAMES.items()}  # noqa: RUF012

    def make_parameters(self) -> list[factories.Parameter]:
        output_help = "1 hit, 2 miss, 3 false alarm, 4 rightly dry; nodata where not studied."
        return [
            make_susceptibility_input(),
            *make_flood_parameters(),
            factories.make_number(
                "THRESHOLD",
                "Flood-prone from this value",
                "In the raster's unit. Empty: the map's own threshold, or else the best one.",
                float,
                minimum=-1e12,
            ),
            *factories.mark_advanced(
                *make_band_options(),
                *make_sampling_parameters(),
                *make_margin_options("For Main rivers only, to find the marginal area."),
            ),
            factories.make_raster_output(
                "OUTPUT", "Hits and misses", output_help, optional=True, enabled=True
            ),
            *make_report_outputs(),
        ]

    def run_workflow(self, run: AlgorithmRun) -> dict[str, float | None]:
        from ....workflows.check.evaluate_map import evaluate_map

        evaluation = evaluate_map(
            run["INPUT"],
            read_flood_inputs(run),
            output=run.prepare_output("OUTPUT", style_classes),
            **run.prepare_report(),
            **run.read_keywords("THRESHOLD", "BAND", "LOW_IS_PRONE", "DEM", "RIVERS", *DEM_OPTIONS),
            job=run.job,
        )
        return {name: evaluation.scores.get(name.lower()) for name in self.number_outputs}
