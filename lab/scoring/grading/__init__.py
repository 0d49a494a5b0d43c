"""Verdicts that need more than a rule: a judge's, and those of tests on a model's code."""
