"""scikit-learn estimators and their registry."""
