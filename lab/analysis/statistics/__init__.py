"""Means, confidence intervals and the papers' estimators."""
