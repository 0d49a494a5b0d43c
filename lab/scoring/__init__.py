"""The score and the evidence of one episode: pure functions of what was observed."""
