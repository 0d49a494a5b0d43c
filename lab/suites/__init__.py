"""Suites that are made from a data set or from tasks. Each becomes ordinary families."""
