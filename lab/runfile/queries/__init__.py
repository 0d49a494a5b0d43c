"""The named queries that the rest of the lab asks of a run file, grouped by subject."""
