"""What a run is made of: from options for a new run, or from the run file for an existing one."""
