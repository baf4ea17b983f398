"""Read and check a DEM."""
