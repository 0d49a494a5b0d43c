"""Runs inside the sandbox, on the standard library alone, except for a task's own pytest file."""
