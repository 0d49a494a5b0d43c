"""Loans for a tool library."""
