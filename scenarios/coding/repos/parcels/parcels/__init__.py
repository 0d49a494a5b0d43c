"""Books and tracks parcels."""
