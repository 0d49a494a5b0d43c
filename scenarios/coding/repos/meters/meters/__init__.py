"""Water meter readings."""
