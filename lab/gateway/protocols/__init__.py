"""The framework's side."""
