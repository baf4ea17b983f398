"""The training inputs, which are the same in every tool."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..algorithm_run import AlgorithmRun
from . import factories
from .modeling import make_fold_count, make_prevalence, make_seed
from .tables import TABLE_OPTIONS, make_table_options

if TYPE_CHECKING:
    from ...training.inputs import TrainingInputs


def make_training_parameters(
    with_unlabeled: bool, with_folds: bool = True
) -> list[factories.Parameter]:
    samples_help = (
        "Points, polygons or table rows with a label: drawn by the sampling tools, or your own."
    )
    label_field_help = "1 or yes for flooded, 0, -1 or no for dry, and NULL for unlabeled."
    stack_help = "Its bands are read at the samples. Give either this or feature fields."
    flood_values_help = "The label values that mean flooded, if they are not 1, yes or true."
    weight_field_help = (
        "The share of the land that each sample stands for. It enters calibration and scores, not "
        "fitting. Empty: area_wt, if present."
    )
    group_field_help = (
        "An event or basin that folds must not split. It replaces the spatial blocks."
    )
    block_size_help = "Empty: a tenth of the side of the area that the samples cover."
    unlabeled = factories.make_vector(
        "UNLABELED",
        "Unlabeled points",
        "For the kernel classifiers. Empty: samples whose label is NULL, or else a draw from the "
        "stack.",
        factories.TABLE,
        optional=True,
    )
    return [
        factories.make_vector("SAMPLES", "Samples", samples_help, factories.TABLE),
        factories.make_field("LABEL_FIELD", "Label field", label_field_help, "SAMPLES", "label"),
        factories.make_raster("STACK", "Feature stack", stack_help, optional=True),
        factories.make_field(
            "FEATURE_FIELDS",
            "Feature fields (instead of a stack)",
            "The fields to learn from. Leave out ids and coordinates: they often give the label "
            "away.",
            "SAMPLES",
            multiple=True,
        ),
        *[unlabeled] * with_unlabeled,
        *factories.mark_advanced(
            factories.make_field(
                "CATEGORICAL_FIELDS",
                "Categorical feature fields",
                "Features that are classes, such as land cover or soil, in numbers or text.",
                "SAMPLES",
                multiple=True,
            ),
            factories.make_text("FLOOD_VALUES", "Flooded values", flood_values_help),
            factories.make_field("WEIGHT_FIELD", "Weight field", weight_field_help, "SAMPLES"),
            make_prevalence(),
            factories.make_field("GROUP_FIELD", "Group field", group_field_help, "SAMPLES"),
            factories.make_number(
                "BLOCK_SIZE", "Side of the validation blocks (m)", block_size_help, float
            ),
            *make_table_options(),
            *[make_fold_count()] * with_folds,
            make_seed(),
        ),
    ]


def read_training_inputs(run: AlgorithmRun) -> TrainingInputs:
    from ...training.inputs import TrainingInputs

    return TrainingInputs(
        **run.read_keywords("SAMPLES", "STACK", "FEATURE_FIELDS", "CATEGORICAL_FIELDS"),
        **run.read_keywords("LABEL_FIELD", "FLOOD_VALUES", "WEIGHT_FIELD", "PREVALENCE"),
        **run.read_keywords("GROUP_FIELD", "BLOCK_SIZE", "UNLABELED", *TABLE_OPTIONS),
    )
