"""Feature importance, partial dependence and collinearity."""
