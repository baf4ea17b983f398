"""Read tables, and parse their values."""
