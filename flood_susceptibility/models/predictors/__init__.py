"""Fitted functions from features to scores, in NumPy alone."""
