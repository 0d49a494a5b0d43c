"""New people for the `cimemories` suite, which a model writes."""
