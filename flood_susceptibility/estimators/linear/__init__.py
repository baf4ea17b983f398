"""Global linear classifiers."""
