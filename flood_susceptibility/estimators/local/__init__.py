"""Geographically weighted classifiers."""
