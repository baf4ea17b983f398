"""The toolbox group "Compare and evaluate"."""
