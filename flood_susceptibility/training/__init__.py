"""Read samples, and fit, calibrate and validate models."""
