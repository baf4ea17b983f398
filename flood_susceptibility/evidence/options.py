"""Choices and defaults for sampling. The toolbox imports this, so it has no dependencies."""

AUTOMATIC_COVERAGE, ALL_RIVERS, MAIN_RIVERS = COVERAGES = (
    "Automatic",
    "All rivers",
    "Main rivers only",
)
MEANS_DRY, MEANS_NOT_STUDIED = NODATA_MEANINGS = ("Dry", "Not studied")
DEFAULT_SAMPLE_COUNT = 10_000
MAX_SAMPLE_COUNT = 1_000_000
STRATIFIED = "Spread over the features"
UNLABELED_DRAWS = (STRATIFIED, "Uniform")
DEFAULT_UNLABELED_COUNT = 3000
