"""Terrain bands, factors and stacks."""
