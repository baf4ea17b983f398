"""The numeric settings of sampling, training and prediction."""

from ...estimators.registry import DEFAULT_FOLDS
from ...evidence.options import DEFAULT_SAMPLE_COUNT, MAX_SAMPLE_COUNT
from .factories import Parameter, make_number


def make_seed() -> Parameter:
    return make_number("SEED", "Random seed", "The same seed gives the same result.", int, 0)


def make_sample_count(default: int | None = DEFAULT_SAMPLE_COUNT) -> Parameter:
    help_text = "Points to draw: half flooded, half dry."
    if default is None:
        help_text = (
            "Half flooded, half dry. Empty: 60,000 for the ensemble, 30,000 for gradient "
            "boosting, else 10,000."
        )
    return make_number("COUNT", "Number of samples", help_text, int, default, 4, MAX_SAMPLE_COUNT)


def make_fold_count() -> Parameter:
    help_text = (
        "Each fold's blocks of ground are held out in turn. 0 skips validation, and with it the "
        "AUC and the fitted calibration."
    )
    return make_number("FOLDS", "Validation folds", help_text, int, DEFAULT_FOLDS, 0, 20)


def make_prevalence() -> Parameter:
    help_text = (
        "The share of the studied land that floods, if you know it better than the samples do. "
        "It turns a relative score into a probability."
    )
    return make_number("PREVALENCE", "True flooded share (0 to 1)", help_text, float, maximum=1)


def make_threshold() -> Parameter:
    help_text = "Empty: the model's own threshold, which balances misses and false alarms."
    return make_number(
        "THRESHOLD", "Flood-prone from this probability (0 to 1)", help_text, float, maximum=1
    )
