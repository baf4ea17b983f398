"""Products derived from a susceptibility map."""
