"""The estimators' user-facing parameters. Imports no heavy library: the toolbox loads it."""

from collections.abc import Collection, Hashable, Iterable
from dataclasses import dataclass
from numbers import Real
from typing import Any

from ..core import InputError, validate_choice, validate_range

GAUSSIAN, LINEAR, BINARY, BISQUARE = "Gaussian", "Linear", "Binary", "Bisquare"
MUTUAL, EITHER_WAY = "Mutual", "Either way"
ADAPTIVE, FIXED = "Adaptive", "Fixed"
_MIN_POSITIVE = 1e-12
_TYPE_NAMES = {bool: "True or False", int: "an integer", float: "a number", str: "a string"}


@dataclass(frozen=True)
class Option:
    """An estimator parameter. `key` in lower case is the constructor's argument name."""

    key: str
    label: str
    help: str
    value_type: type
    default: Any = None  # None: selected from the data
    minimum: float = 0
    maximum: float = 1e12
    choices: tuple[str, ...] = ()
    advanced: bool = True

    def validate_value(self, value: Any) -> Any:
        """Return the canonical value. Raise InputError where a conversion would change it."""
        if value is None and self.default is None:
            return None
        if self.choices:
            return validate_choice(self.choices, value, self.key)
        if not self._has_valid_type(value):
            raise InputError(f"{self.key} is {value!r}; expected {_TYPE_NAMES[self.value_type]}.")
        if self.value_type in (int, float):
            validate_range(self.minimum, self.maximum, value, self.key)
        return self.value_type(value)

    def _has_valid_type(self, value: Any) -> bool:
        if self.value_type is str:
            return isinstance(value, str)
        if self.value_type is bool:  # by equality, which also accepts NumPy's booleans
            return isinstance(value, Hashable) and value in (False, True)
        is_number = isinstance(value, Real) and not isinstance(value, bool)
        return is_number and (self.value_type is float or float(value).is_integer())


def validate_choices(choices: Collection[str], values: Iterable[str], parameter: str) -> list[str]:
    """Return the distinct canonical choices in `values`, in order. Raise InputError if empty."""
    values = [values] if isinstance(values, str) else list(values)
    if not values:
        raise InputError(f"Choose at least one of the {parameter} {list(choices)}.")
    return list(dict.fromkeys(validate_choice(choices, value, parameter) for value in values))


def validate_integer(minimum: int, maximum: int, value: Any, parameter: str) -> int:
    """Return `value` as an int. A non-integral value raises InputError instead of truncating."""
    return Option(parameter, "", "", int, minimum, minimum, maximum).validate_value(value)


def _make_choice(
    key: str, label: str, help_text: str, *choices: str, advanced: bool = True
) -> Option:
    return Option(key, label, help_text, str, choices[0], choices=choices, advanced=advanced)


def _make_count(
    key: str, label: str, help_text: str, limit: int, default: int | None = None
) -> Option:
    return Option(key, label, help_text, int, default, 1, limit)


SEED = Option("SEED", "", "", int, 0, maximum=2**32 - 1)

THRESHOLD = (
    Option(
        "BAND",
        "Feature to cut",
        "A band or field, such as hand or gfi. Empty: the one that separates the classes best.",
        str,
        advanced=False,
    ),
)

_COMPRESS = Option(
    "COMPRESS",
    "Compress skewed features",
    "Puts features with a long tail, such as contributing area, on a logarithm-like scale "
    "(asinh). Never done with a penalty of 0.",
    bool,
    True,
)
LOGISTIC = (
    Option(
        "PENALTY",
        "Ridge penalty",
        "Shrinks the coefficients of the standardised features, which steadies them where samples "
        "are few or features alike. 0: the textbook model.",
        float,
        1.0,
    ),
    _COMPRESS,
)

_GEOGRAPHIC_KERNEL = _make_choice(
    "KERNEL",
    "Distance weighting",
    "How a sample's weight falls with distance. Bisquare ends at the bandwidth, and is faster.",
    BISQUARE,
    GAUSSIAN,
    advanced=False,
)
GW_LOGISTIC = (
    _GEOGRAPHIC_KERNEL,
    _make_choice(
        "BANDWIDTH_TYPE",
        "Bandwidth type",
        "Adaptive counts neighbours, so it widens where samples are sparse. Fixed is a distance.",
        ADAPTIVE,
        FIXED,
        advanced=False,
    ),
    Option(
        "BANDWIDTH",
        "Bandwidth (neighbours or metres)",
        "Neighbours if adaptive, ground metres if fixed. Empty: the one with the least AICc.",
        float,
        minimum=1e-3,
        advanced=False,
    ),
    Option(
        "PENALTY",
        "Ridge penalty",
        "Holds each local regression towards the global one, which keeps it finite where all "
        "neighbours share a class. 0: the textbook model, as in GWR4.",
        float,
        1.0,
    ),
    _COMPRESS,
)

FOREST = (
    _make_count(
        "TREES",
        "Number of trees",
        "More trees give finer steps of probability, and take longer in proportion.",
        2000,
        100,
    ),
    _make_count(
        "MIN_LEAF",
        "Least samples in a leaf",
        "Larger leaves give smoother maps. Empty: 3, or 1 below 500 samples a class, unless tuned.",
        10**6,
    ),
    _make_count(
        "SPLIT_FEATURES",
        "Features tried at each split",
        "Empty: the square root of the number of features, unless tuned.",
        500,
    ),
    Option(
        "TUNE",
        "Tune leaves and splits",
        "Chooses the two settings above, where empty, by spatial cross-validation within each "
        "training part. Takes about ten times as long.",
        bool,
        False,
    ),
)
_LEARNING_RATE = Option(
    "LEARNING_RATE",
    "Learning rate",
    "The factor on each tree. A smaller one is smoother, and needs more trees.",
    float,
    0.15,
    1e-3,
    1,
)
ENSEMBLE = (
    _make_count("TREES", "Number of trees", "In each member. More fit finer detail.", 2000, 60),
    _LEARNING_RATE,
)
BOOSTING = (
    _make_count("TREES", "Number of trees", "More fit finer detail.", 2000, 80),
    _LEARNING_RATE,
    Option(
        "MONOTONIC",
        "Keep physical directions",
        "More height above water then never raises the score. It applies to features that have "
        "the names of this plugin's bands.",
        bool,
        False,
    ),
)
GW_FOREST = (
    _GEOGRAPHIC_KERNEL,
    Option(
        "BANDWIDTH",
        "Bandwidth (neighbours)",
        "Empty: each location gets the one that does best around it.",
        int,
        minimum=4,
        maximum=20_000,
    ),
    _make_count(
        "TREES",
        "Trees at each location",
        "A prediction blends dozens of locations. Empty: from 8 for few samples to 2 for many.",
        100,
    ),
    _make_count("MIN_LEAF", "Least samples in a leaf", "Empty: tuned for each location.", 1000),
    _make_count(
        "SPLIT_FEATURES", "Features tried at each split", "Empty: tuned for each location.", 500
    ),
)

SVM = (
    _make_choice(
        "KERNEL",
        "Kernel",
        "Gaussian allows a curved boundary between the classes, and linear a flat one.",
        GAUSSIAN,
        LINEAR,
        advanced=False,
    ),
    Option(
        "SIGMA",
        "Kernel width (sigma)",
        "Of the Gaussian kernel, in standard deviations of the features. Wider is smoother. "
        "Empty: chosen automatically.",
        float,
        minimum=1e-3,
    ),
    Option(
        "GAMMA_A",
        "Smoothness (gamma A)",
        "The weight of the classifier's norm. Larger is smoother. Empty: chosen automatically.",
        float,
        minimum=_MIN_POSITIVE,
    ),
    Option(
        "BALANCE",
        "Both classes count equally",
        "Weights each class's errors by its rarity. It changes nothing for balanced samples.",
        bool,
        True,
    ),
    Option(
        "STANDARDISE",
        "Standardise the features",
        "Compresses long tails and gives each feature a standard deviation of 1. Without it, "
        "widths are in the features' own units.",
        bool,
        True,
    ),
    Option(
        "LANDMARKS",
        "Most kernel centres",
        "With at least as many as there are points, the solution is exact. Empty: exact up to "
        "3,000 points, and at most 1,000 centres beyond.",
        int,
        minimum=10,
        maximum=5000,
    ),
)
LAPLACIAN_SVM = (
    *SVM,
    Option(
        "GAMMA_I",
        "Smoothness along the graph (gamma I)",
        "How alike the scores of linked points must be. 0 gives the SVM. Empty: in proportion to "
        "gamma A.",
        float,
    ),
    _make_count(
        "NEIGHBOURS",
        "Graph neighbours (k)",
        "Each point is linked to at most this many others with the most similar features. On "
        "terrain, few did best; a graph that must hold together needs about 10.",
        100,
        3,
    ),
    _make_choice(
        "GRAPH",
        "Graph links",
        "Mutual links two points only if each is among the other's neighbours.",
        MUTUAL,
        EITHER_WAY,
    ),
    _make_choice(
        "GRAPH_WEIGHTS",
        "Link weights",
        "Gaussian weights fall with the distance between the features. Binary ones are all 1.",
        GAUSSIAN,
        BINARY,
    ),
    Option(
        "T",
        "Width of the link weights (t)",
        "Of Gaussian link weights, in standard deviations of the features. Empty: the median "
        "distance to a neighbour.",
        float,
        minimum=_MIN_POSITIVE,
    ),
)
