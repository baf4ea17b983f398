"""Names of validations and class weightings. No imports, because the toolbox loads this module."""

VALIDATIONS = ("spatial blocks", "regions", "random folds", "80/20 split")
SPATIAL, REGIONS, RANDOM, SPLIT = VALIDATIONS
DEFAULT_TEST_FRACTION = 0.2

TRUE_PREVALENCE, ASSUMED_PREVALENCE, BALANCED = "true shares", "assumed shares", "balanced"
