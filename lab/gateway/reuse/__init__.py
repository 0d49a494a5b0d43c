"""Answers a model call with the reply that the same request got before."""
