"""Shows a run: the report, the terminal, the viewer and the exports."""
