"""Runs one episode or one grading. Nothing here knows of Ray or writes to the run file."""
