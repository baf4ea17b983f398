"""Trained models as plain data, and their file format."""
