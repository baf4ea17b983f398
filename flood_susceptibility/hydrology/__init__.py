"""DEM conditioning and flow routing on arrays."""
