"""The judge: its rubrics, and the reading of its verdicts."""
