"""The toolbox group "Samples"."""
