"""Data sources and output files, through GDAL."""
