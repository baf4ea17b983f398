"""Read, resample and write rasters."""
