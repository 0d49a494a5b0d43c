"""Scripted agents with known defects, which the lab must name rightly. They are instruments, and no model."""
