"""The choices of the zone parameters. The toolbox imports this, so it has no dependencies."""

AUTOMATIC_RULE, CAPTURE, PROBABILITY_BREAKS, QUANTILES, NATURAL = ZONE_RULES = (
    "Automatic",
    "Flood capture",
    "Probability breaks",
    "Quantiles",
    "Natural breaks",
)
MINIMUM_HIGH = "At least High"
KNOWN_FLOOD_RULES = (MINIMUM_HIGH, "Model only")
