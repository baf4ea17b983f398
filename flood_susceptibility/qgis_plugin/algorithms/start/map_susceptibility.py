"""Runs the whole workflow, from a DEM and known floods to a probability map."""

from ....analysis.zone_choices import KNOWN_FLOOD_RULES, MINIMUM_HIGH
from ....estimators.registry import DEFAULT_METHOD, METHODS
from ....features.catalog import FEATURE_SETS
from ...algorithm import Algorithm
from ...algorithm_run import AlgorithmRun
from ...dependencies import TRAINING_LIBRARIES
from ...parameters import factories, outputs, terrain
from ...parameters.floods import make_flood_parameters, make_sampling_parameters, read_flood_inputs
from ...parameters.modeling import make_fold_count, make_prevalence, make_sample_count, make_seed
from ...styles.raster import (
    style_applicability,
    style_classes,
    style_first_band,
    style_probability,
    style_uncertainty,
)


class MapSusceptibility(Algorithm):
    identifier = "mapsusceptibility"
    title = "Map flood susceptibility"
    group_id = "start"
    summary = "Makes a flood-probability map of a whole DEM from floods known in part of it."
    details = (
        "Only the DEM and the known floods are needed. The tool derives terrain features, learns "
        "what flooded ground looks like, and maps it everywhere.\n\n"
        "AUC is for gaps between the known floods, and AUC_EXTENSION for ground beyond them: 0.5 "
        "is guessing and 1 is perfect. The log says how the flood layer was read.\n\n"
        "The map screens for ground like that which is known to flood. It is no hydraulic model, "
        "and gives neither depths nor annual probabilities."
    )
    keywords = "susceptibility,hazard,probability,floodplain,machine learning,dem,one step"
    required_libraries = TRAINING_LIBRARIES
    number_outputs = outputs.TRAINING_OUTPUTS

    def make_parameters(self) -> list[factories.Parameter]:
        method_help = "The ensemble is the most accurate, and adapts to the amount of evidence."
        stack_help = "With the flood model, it scores buildings or addresses at once."
        return [
            terrain.make_dem_input(),
            *make_flood_parameters(),
            *make_sampling_parameters(detects_coverage=True),
            factories.make_choice("METHOD", "Method", method_help, list(METHODS), DEFAULT_METHOD),
            terrain.make_rivers_input(),
            *factories.mark_advanced(
                *terrain.make_factor_parameters(),
                factories.make_choice(
                    "FEATURE_SET",
                    "Terrain features",
                    "Empty: Extended, or Classic six if COVERAGE is Main rivers only.",
                    list(FEATURE_SETS),
                ),
                *terrain.make_dem_options(),
                make_sample_count(None),
                make_prevalence(),
                make_fold_count(),
                make_seed(),
                factories.make_choice(
                    "KNOWN_FLOODS",
                    "Zone of known floods",
                    "Whether land that the flood layer marks as flooded is at least High, "
                    "whatever the model says. Probabilities and scores stay the model's own.",
                    KNOWN_FLOOD_RULES,
                    MINIMUM_HIGH,
                ),
            ),
            outputs.make_probability_output(),
            outputs.make_zones_output("OUTPUT_ZONES", optional=True),
            outputs.make_applicability_output(),
            outputs.make_uncertainty_output(),
            outputs.make_labels_output(),
            terrain.make_inflow_output(),
            factories.make_raster_output(
                "OUTPUT_STACK", "Feature stack", stack_help, optional=True
            ),
            outputs.make_model_output(optional=True),
            *outputs.make_report_outputs(),
        ]

    def run_workflow(self, run: AlgorithmRun) -> dict[str, float | None]:
        from ....workflows.start.map_susceptibility import map_susceptibility

        result = map_susceptibility(
            run["DEM"],
            read_flood_inputs(run),
            run.prepare_output("OUTPUT", style_probability),
            rivers=run["RIVERS"],
            factors=terrain.read_factors(run),
            output_zones=run.prepare_output("OUTPUT_ZONES", style_classes),
            output_applicability=run.prepare_output("OUTPUT_APPLICABILITY", style_applicability),
            output_uncertainty=run.prepare_output("OUTPUT_UNCERTAINTY", style_uncertainty),
            output_inflows=run.prepare_output("OUTPUT_INFLOWS"),
            output_stack=run.prepare_output("OUTPUT_STACK", style_first_band),
            **run.prepare_report(),
            output_labels=run.prepare_output("OUTPUT_LABELS", style_classes),
            output_model=run.prepare_output("OUTPUT_MODEL"),
            **run.read_keywords("METHOD", "FEATURE_SET", *terrain.DEM_OPTIONS),
            **run.read_keywords("COUNT", "PREVALENCE", "FOLDS", "SEED", "KNOWN_FLOODS"),
            job=run.job,
        )
        return {name: result.model.scores.get(name.lower()) for name in self.number_outputs}
