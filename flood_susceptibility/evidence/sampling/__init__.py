"""Draw labeled and unlabeled cells."""
