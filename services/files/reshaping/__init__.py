"""Reads and writes whole tables as Polars frames, for pipelines."""
