"""Runs work on Ray: a private instance on this machine, or a cluster."""
