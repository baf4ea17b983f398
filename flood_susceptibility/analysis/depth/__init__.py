"""Water levels and depths from flood extents, and annual probabilities from return periods."""
