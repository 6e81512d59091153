"""Models that can only be refitted: scikit-learn's estimators and users' functions."""
