"""Frameworks: their manifests, finding one by name or by path, and getting its package or its source."""
