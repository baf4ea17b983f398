"""Losses of assets, from depths and damage curves."""
