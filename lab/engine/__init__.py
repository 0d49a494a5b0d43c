"""Runs a study. The commands, the Python interface and the tests all go through here."""
