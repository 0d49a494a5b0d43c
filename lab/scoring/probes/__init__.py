"""Probes: what each does to a snapshot, and the proof that it was done."""
