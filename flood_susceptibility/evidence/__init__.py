"""Flood inputs as flooded, dry and not-studied cells."""
