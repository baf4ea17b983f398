"""The toolbox group "Depth and loss"."""
