"""A tree search for cases in which an agent's memory makes it fail. The engine runs it."""
