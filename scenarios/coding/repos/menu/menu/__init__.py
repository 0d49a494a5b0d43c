"""The menu board."""
