"""Reports, comparisons, estimates and traces as terminal text."""
