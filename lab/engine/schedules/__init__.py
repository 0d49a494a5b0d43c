"""A schedule says what work is left in a run."""
