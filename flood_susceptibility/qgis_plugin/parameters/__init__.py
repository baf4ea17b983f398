"""Processing parameters that several algorithms share."""
