"""Scores of rankings, classes and probabilities."""
