"""Writes a pipeline as SQL, or as Python for Polars or pandas."""
