"""The page that shows runs: served on loopback, or written as one file."""
