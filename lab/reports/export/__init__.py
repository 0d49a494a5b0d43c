"""Gets a run's data out: as tables, as OTLP, and as the study file that repeats it."""
