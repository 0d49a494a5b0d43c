"""Gives each piece of work the recorded calls that may answer it."""
