"""Checks the models and builds the sandboxes before any work starts."""
