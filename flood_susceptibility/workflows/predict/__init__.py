"""The toolbox group "Predict"."""
