"""Kernel classifiers."""
