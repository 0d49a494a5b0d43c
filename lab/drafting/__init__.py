"""Has a model write families, and keeps those that are sound."""
