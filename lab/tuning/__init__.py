"""Improves a text setting with GEPA: the split, the rewards, what the reflector is told, and the test."""
