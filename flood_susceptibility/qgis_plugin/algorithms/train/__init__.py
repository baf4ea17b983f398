"""The toolbox group "Train"."""
