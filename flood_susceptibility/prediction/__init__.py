"""Apply a model to rows and rasters."""
