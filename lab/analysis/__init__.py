"""From a run's episodes to its figures: pairs, gains, diagnoses, harm and comparisons."""
