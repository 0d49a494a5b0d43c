"""Runs inside the sandbox, on the standard library alone."""
