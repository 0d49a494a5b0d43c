"""What the commands, the Python interface and the tests ask of the engine."""
